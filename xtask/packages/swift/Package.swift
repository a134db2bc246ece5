// swift-tools-version: 6.0

import PackageDescription

let package = Package(
    name: "customer",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Svix", path: "../packages/swift/Svix")],
    targets: [.executableTarget(name: "customer", dependencies: ["Svix"], path: "Sources")]
)
