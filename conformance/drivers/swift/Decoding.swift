// The `decode` command: what the typed models make of a reply.

import Conformance
import Foundation

extension Command {
    func decode(_ samples: SamplesResource) async throws {
        let result: any JSONConvertible
        (answer["variants"], answer["values"]) = ([:], [:])
        switch try text("operation") {
        case "samples.get":
            let sample = try await samples.get()
            (answer["variants"], answer["values"]) = (variants(sample), values(sample))
            result = sample
        case "samples.create":
            result = try await samples.create()
            answer["variants"] = object(["reply": variant(result)])
        case "samples.find": result = try await samples.find()
        case "samples.refresh": result = try await samples.refresh()
        case "samples.describe": result = try await samples.describe()
        case "samples.peek": result = try await samples.peek()
        case let other: throw DriverFault(lacks: other)
        }
        answer["written"] = .string(String(decoding: try result.toJSONData(), as: UTF8.self))
    }
}

/// The protocol's name for a union's case.
private func variant(_ union: Any) -> String? {
    guard let (label, value) = Mirror(reflecting: union).children.first else { return nil }
    if value is any APIModel { return String(describing: type(of: value)) }
    return label?.replacingOccurrences(of: "List", with: "s")
}

private func variants(_ sample: Sample) -> JSON {
    let tree = sample.tree.map { top in
        sequence(first: top) { tree in
            switch tree {
            case .left(let left): left.next
            case .right(let right): right.next
            case .counter, .unrecognised: nil
            }
        }.map(variant)
    }
    return object([
        "pick": sample.pick.flatMap(variant), "figure": sample.figure.flatMap(variant),
        "gauge": (sample.panel?.gauge).flatMap(variant), "scalar": sample.scalar.flatMap(variant),
        "tree": tree,
    ])
}

private func values(_ sample: Sample) -> JSON {
    func finite(_ number: Double?) -> Double? { number?.isFinite == true ? number : nil }
    return object([
        "count": sample.count?.description, "small": sample.small?.description,
        "price": sample.price?.text, "ratio": finite(sample.ratio),
        "quote": finite(sample.quote?.price), "blob": sample.blob?.data?.map { Int($0) },
        "at": millis(sample.at?.date),
        "day": (sample.day?.components).map { [$0.year, $0.month, $0.day] },
        "shelf": sample.shelf?.additionalProperties.mapValues(\.count),
    ])
}
