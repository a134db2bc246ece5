//! The smoke test, for Swift Testing.

use super::{Context, initialiser, sample, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::manual::Usage;
use crate::emit::smoke::{self, NO_URL, TOKEN, TOKEN_VARIABLE, URL_VARIABLE};
use crate::output::{File, NOTICE};

pub const COMMAND: &str = "swift test --filter Smoke";

const USAGE: Usage = Usage {
    nothing: "try await CALL",
    value: "_ = try await CALL",
    listing: "let items = CALL\n_ = try await items.firstPage()",
    events: "let events = try await CALL\nfor try await _ in events { break }",
    download: "let file = try await CALL\n_ = try await file.data()",
    handle: "let handle = try await CALL\n_ = try await handle.wait()",
    batch: "_ = try await CALL",
};

/// Its entry in `Package.swift`.
pub fn target(module: &str) -> String {
    format!(".testTarget(name: \"{module}Smoke\", dependencies: [\"{module}\"])")
}

/// The calls are apart from the test, so that no name of the API's meets one of Testing's.
pub fn files(context: &Context<'_>) -> [File; 2] {
    let (module, client) = (&context.module, &context.client);
    let token = initialiser::credential(context.model);
    let (mut calls, mut tests) = (Code::default(), Code::default());
    calls.lines(&format!("import {module}\n\n"));
    calls.open("struct SmokeCalls {");
    calls.line(format!("let client: {client}"));
    calls.gap();
    calls.block(
        "init(url: String, token: String) throws {",
        format!(
            "client = try {client}(baseURL: url, {token}: token, options: .init(strict: true))"
        ),
    );
    tests.lines("import Foundation\nimport Testing\n\n");
    tests.docs("//", &[Doc::Ours(smoke::ABOUT)]);
    tests.open("@Suite(.serialized) struct Smoke {");
    tests.lines(&format!(
        r#"let calls: SmokeCalls

init() throws {{
    let environment = ProcessInfo.processInfo.environment
    let url = environment["{URL_VARIABLE}"] ?? ""
    try #require(!url.isEmpty, "{NO_URL}")
    calls = try SmokeCalls(url: url, token: environment["{TOKEN_VARIABLE}"] ?? "{TOKEN}")
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("{module}Smoke")
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    try Data("content".utf8).write(to: folder.appendingPathComponent("file.bin"))
    try #require(FileManager.default.changeCurrentDirectoryPath(folder.path))
}}"#
    ));
    for method in smoke::methods(context.model) {
        let name = format!("call{}", method.operation.full_name.pascal());
        // A deprecated function may use what is deprecated.
        let allowance = "@available(*, deprecated)";
        tests.gap();
        tests.line(allowance);
        tests.line(format!("@Test func {name}() async throws {{ try await calls.{name}() }}"));
        calls.gap();
        calls.line(allowance);
        calls.open(format!("func {name}() async throws {{"));
        let [before, after, rest] = USAGE.around(method.returns);
        syntax::write(&mut calls, before, &sample::call(context, &method), after);
        calls.lines(rest);
        calls.close("}");
    }
    [("SmokeCalls", calls), ("Smoke", tests)].map(|(name, mut code)| {
        code.close("}");
        let path = format!("Tests/{module}Smoke/{name}.swift");
        File::generated(path, format!("// {NOTICE}\n\n{}", code.finish()))
    })
}
