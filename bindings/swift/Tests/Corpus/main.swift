// Passes a document's examples through its SDK's types, for `cargo xtask corpus`.

import Foundation

@testable import Surefoot

func check<T: JSONConvertible>(_ type: T.Type, _ subject: String, _ text: String) {
    let subject = subject.debugDescription
    var reader = _Reader()
    do {
        let json = try JSON(fromJSONData: Data(text.utf8))
        let written = try JSON(fromJSONData: T._read(json, &reader).toJSONData())
        if written != json {
            print("changed \(subject): \(written)")
        } else {
            print(reader.misfits.first.map { "misfits \(subject): \($0)" } ?? "fits \(subject)")
        }
    } catch {
        print("refused \(subject): \(error)")
    }
}

checkExamples()
