public func heading(_ text: String) -> String { text.prefix(1).uppercased() + text.dropFirst() }
