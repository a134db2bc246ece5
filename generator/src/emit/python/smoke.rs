//! The smoke test, for pytest.

use super::{Context, client, resources, sample, syntax};
use crate::emit::layout::{Code, Doc};
use crate::emit::manual::Usage;
use crate::emit::smoke::{self, NO_URL, TOKEN, TOKEN_VARIABLE, URL_VARIABLE};
use crate::output::{File, NOTICE};

pub const COMMAND: &str = "pytest tests/test_smoke.py";

const USAGE: Usage = Usage {
    nothing: "CALL",
    value: "CALL",
    listing: "pager = CALL\nnext(pager.pages())",
    events: "with CALL as stream:\n    next(iter(stream), None)",
    download: "CALL.read()",
    handle: "CALL.wait()",
    batch: "CALL",
};

pub fn file(context: &Context<'_>) -> File {
    let (model, package) = (context.model, &context.package);
    let client = format!("sdk.{}", resources::class(context, &model.root));
    let token = client::credential_keyword(model);
    let mut code = Code::default();
    syntax::docstring(&mut code, &[Doc::Ours(smoke::ABOUT)]);
    code.gap();
    code.lines(&format!(
        r#"import os
from collections.abc import Iterator
from pathlib import Path

import pytest

import {package} as sdk

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def client(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Iterator[{client}]:
    url = os.environ.get("{URL_VARIABLE}")
    if not url:
        pytest.fail("{NO_URL}", pytrace=False)
    monkeypatch.chdir(tmp_path)
    Path("file.bin").write_bytes(b"content")
    token = os.environ.get("{TOKEN_VARIABLE}") or "{TOKEN}"
    with {client}(base_url=url, {token}=token, strict=True) as client:
        yield client"#
    ));
    for method in smoke::methods(model) {
        let name = method.operation.full_name.snake();
        code.lines("\n\n");
        code.open(format!("def test_{name}(client: {client}) -> None:"));
        let [before, after, rest] = USAGE.around(method.returns);
        code.expr(before, &sample::call(&method), after);
        code.lines(rest);
        code.dedent();
    }
    File::generated("tests/test_smoke.py", format!("# {NOTICE}\n\n{}", code.finish()))
}
