//! Real servers, each called through the document that it serves and with no overlay.

mod audit;

use std::collections::BTreeSet;
use std::net::TcpStream;
use std::os::unix::fs::{MetadataExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde_json::{Value, json};

use super::{free_port, outside};
use crate::support::{Folder, Process, Ran, checkout, wait_up_to};

/// Enough of a document to fetch the real one.
const BOOTSTRAP: &str = "openapi: 3.1.0
info: { title: Documents, version: '1' }
paths:
  /DOCUMENT:
    get:
      operationId: fetch
      responses: { 200: { content: { application/json: {} } } }";

struct Served {
    _server: Process,
    folder: Folder,
    url: String,
    token: Option<String>,
}

impl Served {
    fn start(server: &mut Command, port: u16, document: &str) -> Self {
        let server = Process(server.stdout(Stdio::null()).spawn().unwrap());
        // Prefect needs half a minute of a core to itself.
        wait_up_to(Duration::from_secs(900), || TcpStream::connect(("127.0.0.1", port)).is_ok());
        let (folder, url) = (Folder::new(), format!("http://127.0.0.1:{port}"));
        let served = Self { _server: server, folder, url, token: None };
        served.folder.write("api.yaml", BOOTSTRAP.replace("DOCUMENT", document));
        served.folder.write("api.yaml", served.call("fetch").stdout);
        served
    }

    fn command(&self, line: &str) -> Command {
        let mut call =
            self.folder.command(&format!("call api.yaml {line} --base-url {}", self.url));
        call.envs(self.token.iter().map(|token| ("SUREFOOT_TOKEN", token)));
        call
    }

    #[track_caller]
    fn call(&self, line: &str) -> Ran {
        Ran::of(&mut self.command(line)).exits(0)
    }

    /// The write fails with this kind of error, whose message has the server's reason.
    #[track_caller]
    fn assert_refuses(&self, line: &str, kind: &str, reason: &str) -> Value {
        let error = Ran::of(&mut self.command(&format!("{line} --json"))).exits(1).json();
        assert_eq!([&error["kind"], &error["outcome"]], [kind, "not_applied"], "{error}");
        assert!(error["message"].as_str().unwrap().contains(reason), "{error}");
        error
    }

    #[track_caller]
    fn assert_lists(&self, line: &str, held: usize) {
        let items = self.call(&format!("{line} --all")).lines();
        let distinct: BTreeSet<_> = items.iter().map(Value::to_string).collect();
        assert_eq!((items.len(), distinct.len()), (held, held), "{line}");
    }
}

#[test]
#[ignore = "slow: runs a FastAPI application"]
fn fastapi_pages_takes_forms_and_uploads_and_explains_refusals() {
    let port = free_port();
    let mut server = Command::new(outside("SUREFOOT_FASTAPI_PYTHON"));
    server.arg(checkout().join("cli/tests/programs/library.py")).arg(port.to_string());
    let library = Served::start(&mut server, port, "openapi.json");

    for listing in [
        "sliced_sliced_get",
        "modelled_modelled_get",
        "in_bulk_batch_post --body {}",
        "from_zero_from_zero_get",
        "from_one_from_one_get",
        "paginated_numbered_get",
        "paginated_offset_get",
        "paginated_linked_get",
    ] {
        library.assert_lists(listing, 123);
    }

    let review = json!({ "tags": ["a b", "c&d"], "book": { "id": 7 } });
    assert_eq!(library.call(&format!("review_reviews_post --body '{review}'")).json(), review);
    ["a.png", "b.jpg"].into_iter().for_each(|name| library.folder.write(name, "image"));
    let upload =
        r#"cover_covers_post --body '{"title":"é"}' --file images=a.png --file images=b.jpg"#;
    let expected = json!({ "title": "é", "types": ["image/png", "image/jpeg"] });
    assert_eq!(library.call(upload).json(), expected);

    let lend = |id: &str| format!(r#"lend_loans_post --body '{{"id":{id}}}'"#);
    library.assert_refuses(&lend("7"), "conflict", "Book 7 is on loan");
    let refused = library.assert_refuses(&lend("1.5"), "bad_request", "body.id: Input should be");
    assert_eq!(refused["violations"][0]["code"], "int_from_float");
    let line = "reserve_holds_post -p reader=Nobody";
    let refused = library.assert_refuses(line, "bad_request", "query.reader: Value error");
    assert!(refused["body"].as_str().unwrap().contains("Nobody has no card"));
    assert_eq!(refused["violations"][0]["message"], "Value error, [redacted] has no card");
}

/// Compiles the Spring Boot application into `classes`, and starts it with these settings.
fn spring(classes: &Folder, settings: &[&str]) -> Served {
    let (java, port) = (outside("SUREFOOT_JAVA"), free_port());
    let classpath = env::join_paths([classes.path(""), outside("SUREFOOT_SPRING").join("*")]);
    let classpath = classpath.unwrap();
    let mut compile = Command::new(fs::canonicalize(&java).unwrap().with_file_name("javac"));
    compile.args(["-parameters", "-cp"]).arg(&classpath).arg("-d").arg(classes.path(""));
    Ran::of(compile.arg(checkout().join("cli/tests/programs/spring/Library.java"))).exits(0);

    let mut server = Command::new(java);
    server.args(["-XX:TieredStopAtLevel=1", "-cp"]).arg(classpath).arg("library.Library");
    server.arg(format!("--server.tomcat.basedir={}", classes.path("tomcat").display()));
    Served::start(server.arg(format!("--server.port={port}")).args(settings), port, "v3/api-docs")
}

/// `first` is the number of the first page.
fn assert_spring_lists(library: &Served, first: usize) {
    for listing in ["page", "model", "slice", "list"] {
        library.assert_lists(listing, 123);
        library.assert_lists(&format!("{listing} -p size=50"), 123);
        library.assert_lists(&format!("{listing} -p size=10 -p page={}", first + 1), 113);
    }
    for listing in ["pageByObject", "modelByObject", "sliceByObject"] {
        for (pageable, held) in [
            (json!({}), 123),
            (json!({ "size": 50 }), 123),
            (json!({ "size": 10, "page": first }), 123),
            (json!({ "size": 10, "page": first + 1 }), 113),
        ] {
            library.assert_lists(&format!("{listing} -p 'pageable={pageable}'"), held);
        }
    }
    library.assert_lists("byHand", 123);
    library.assert_lists(r#"search --body '{"fromShelf":1}'"#, 62);
}

#[test]
#[ignore = "slow: runs a Spring Boot application"]
fn spring_pages_sorts_takes_forms_and_uploads_and_explains_refusals() {
    let classes = Folder::new();
    let library = spring(&classes, &[]);
    assert_spring_lists(&library, 0);

    // Even ids are on shelf 0, and odd ones on shelf 1.
    let sorted: Vec<_> = (2..=122).rev().step_by(2).chain((1..=123).rev().step_by(2)).collect();
    for line in [
        "page -p sort=shelf,asc -p sort=id,desc",
        r#"sliceByObject -p 'pageable={"sort":["shelf,asc","id,desc"]}'"#,
    ] {
        let books = library.call(&format!("{line} --all")).lines();
        assert_eq!(books.iter().map(|book| book["id"].clone()).collect::<Vec<_>>(), sorted);
    }

    let review = json!({ "title": "é + ü", "tags": ["a b", "c&d"] });
    assert_eq!(library.call(&format!("review --body '{review}'")).json(), review);
    ["a.png", "b.jpg"].into_iter().for_each(|name| library.folder.write(name, b"\xff\0\r\n"));
    let upload =
        format!(r#"cover --body '{{"review":{review}}}' --file images=a.png --file images=b.jpg"#);
    let images = [["a.png", "image/png", "ff000d0a"], ["b.jpg", "image/jpeg", "ff000d0a"]];
    assert_eq!(library.call(&upload).json(), json!({ "review": review, "images": images }));
    assert_eq!(library.command("scan").output().unwrap().stdout, b"%PDF\xff\0\xfe\x80");

    library.assert_refuses(r#"review --body '{"title":" "}'"#, "bad_request", "Invalid request");
    let conflict = library.assert_refuses("lend -p book=7", "conflict", "Book 7 is on loan");
    assert_eq!(conflict["code"], "on_loan");
}

#[test]
#[ignore = "slow: runs a Spring Boot application"]
fn springs_own_error_page_gives_violations() {
    let settings = [
        "--spring.mvc.problemdetails.enabled=false",
        "--spring.web.error.include-binding-errors=always",
    ];
    let classes = Folder::new();
    let line = r#"review --body '{"title":" "}'"#;
    let refused = spring(&classes, &settings).assert_refuses(line, "bad_request", "title: ");
    let violation = &refused["violations"][0];
    assert_eq!([&violation["field"], &violation["code"]], ["title", "NotBlank"]);
}

/// With this setting a request counts pages from 1, while a reply's `number` still counts from 0.
#[test]
#[ignore = "slow: runs a Spring Boot application"]
fn spring_gives_every_item_when_pages_count_from_one_and_their_size_is_capped() {
    let settings = [
        "--spring.data.web.pageable.one-indexed-parameters=true",
        "--spring.data.web.pageable.max-page-size=30",
    ];
    assert_spring_lists(&spring(&Folder::new(), &settings), 1);
}

/// Gitea, with all of its files in `home`. It does not run as root, so root runs it as `nobody`.
fn gitea(home: &Folder, line: &str) -> Command {
    let mut command = Command::new(home.path("gitea"));
    command.args(["--work-path", home.path("").to_str().unwrap(), "--config", "app.ini"]);
    command.args(line.split(' ')).current_dir(home.path("")).env("HOME", home.path(""));
    let owner = fs::metadata(home.path("")).unwrap();
    if owner.uid() == NOBODY {
        command.uid(NOBODY).gid(NOBODY).env("USER", "nobody");
    }
    command
}

const NOBODY: u32 = 65534;

/// A new Gitea in `home`, with a token of its one user, `owner`.
fn start_gitea(home: &Folder) -> Served {
    let port = free_port();
    fs::copy(outside("SUREFOOT_GITEA"), home.path("gitea")).unwrap();
    home.write(
        "app.ini",
        format!(
            "[server]\nHTTP_ADDR = 127.0.0.1\nHTTP_PORT = {port}\nDISABLE_SSH = true\nOFFLINE_MODE = true\n\
             [api]\nDEFAULT_PAGING_NUM = 5\nDEFAULT_GIT_TREES_PER_PAGE = 5\n\
             [database]\nDB_TYPE = sqlite3\n[security]\nINSTALL_LOCK = true\n\
             [cron.update_checker]\nENABLED = false\n[log]\nLEVEL = Error\n"
        ),
    );
    if fs::metadata(home.path("")).unwrap().uid() == 0 {
        for name in ["", "app.ini"] {
            chown(home.path(name), Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
    Ran::of(&mut gitea(home, "migrate")).exits(0);
    let user = "admin user create --username owner --random-password --email owner@example.com \
                --must-change-password=false --access-token";
    let created = Ran::of(&mut gitea(home, user)).exits(0).stdout;
    let mut api = Served::start(&mut gitea(home, "web"), port, "swagger.v1.json");
    api.token = created.split_whitespace().last().map(str::to_owned);
    api.url += "/api/v1";
    api
}

#[test]
#[ignore = "slow: runs Gitea"]
fn gitea_gives_every_item() {
    const HELD: usize = 12;
    let home = Folder::new();
    let api = start_gitea(&home);

    let repository = "-p owner=owner -p repo=r0";
    let mut files = Vec::new();
    for n in 0..HELD {
        api.call(&format!("createCurrentUserRepo --body '{}'", json!({ "name": format!("r{n}") })));
        api.call(&format!("issueCreateIssue {repository} --body '{}'", json!({ "title": "t" })));
        let label = json!({ "name": format!("l{n}"), "color": "#00aabb" });
        api.call(&format!("issueCreateLabel {repository} --body '{label}'"));
        files.push(json!({ "operation": "create", "path": format!("f{n}"), "content": "eA==" }));
    }
    let change = format!("repoChangeFiles {repository} --body '{}'", json!({ "files": files }));
    let commit = api.call(&change).json()["commit"]["sha"].as_str().unwrap().to_owned();
    for n in 0..HELD {
        let status = json!({ "context": format!("c{n}"), "state": "success" });
        api.call(&format!("repoCreateStatus {repository} -p sha={commit} --body '{status}'"));
    }

    for listing in [
        "userCurrentListRepos".to_owned(),
        "repoSearch".to_owned(),
        "issueSearchIssues -p limit=4".to_owned(),
        format!("issueListIssues {repository}"),
        format!("issueListLabels {repository}"),
        format!("GetTree {repository} -p sha={commit}"),
        format!("repoListStatuses {repository} -p sha={commit}"),
        format!("repoGetCombinedStatusByRef {repository} -p ref={commit}"),
    ] {
        api.assert_lists(&listing, HELD);
    }
}
