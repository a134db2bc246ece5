// swift-tools-version: 6.0
// `cargo xtask dist swift` adds the native library and its glue to a copy of this folder.

import PackageDescription

let package = Package(
    name: "Surefoot",
    platforms: [.iOS(.v16), .macOS(.v13)],
    products: [.library(name: "Surefoot", targets: ["Surefoot"])],
    targets: [
        .target(name: "Surefoot", dependencies: ["SurefootGlue"]),
        .target(
            name: "SurefootGlue",
            dependencies: ["SurefootNative"],
            swiftSettings: [.swiftLanguageMode(.v5)],
            linkerSettings: linkerSettings
        ),
        native,
    ]
)

#if os(macOS)
    var native: Target {
        .binaryTarget(name: "SurefootNative", path: "Native/SurefootNative.xcframework")
    }
    var linkerSettings: [LinkerSetting] {
        ["CoreFoundation", "Security", "SystemConfiguration"].map { .linkedFramework($0) }
    }
#else
    // SwiftPM has no binary targets here.
    var native: Target { .systemLibrary(name: "SurefootNative", path: "Native/include") }
    var linkerSettings: [LinkerSetting] {
        [
            .unsafeFlags(["-L", Context.packageDirectory + "/Native"]),
            .linkedLibrary("SurefootNative"),
        ]
    }
#endif
