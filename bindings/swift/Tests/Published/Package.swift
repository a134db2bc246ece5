// swift-tools-version: 6.0

import PackageDescription

let package = Package(
    name: "program",
    platforms: [.macOS(.v13)],
    dependencies: [
        .package(name: "Payments", path: "../payments"), .package(name: "Svix", path: "../svix"),
    ],
    targets: [
        .executableTarget(name: "program", dependencies: ["Payments", "Svix"], path: "Sources")
    ]
)
