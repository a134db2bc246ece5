// swift-tools-version: 6.0
// It expects the SDK of `examples/payments/openapi.yaml` in a folder beside this one.

import PackageDescription

let package = Package(
    name: "pay",
    platforms: [.macOS(.v13)],
    dependencies: [.package(name: "Payments", path: "../payments")],
    targets: [.executableTarget(name: "pay", dependencies: ["Payments"], path: "Sources")]
)
