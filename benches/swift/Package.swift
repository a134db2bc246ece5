// swift-tools-version: 6.0
// `cargo xtask bench swift` builds it beside the payments SDK.

import PackageDescription

let package = Package(
    name: "bench",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Payments", path: "../payments")],
    targets: [.executableTarget(name: "bench", dependencies: ["Payments"], path: "Sources")]
)
