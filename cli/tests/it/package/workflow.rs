//! The workflows of a project on a kit. No step that reaches a registry is run.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::kit::{Kit, files};
use super::{PLAIN, on_kit};
use crate::diff::project::{commit, git};
use crate::support::{Folder, Ran, outside};

const CHECK: &str = ".github/workflows/surefoot.yml";
const RELEASE: &str = ".github/workflows/surefoot-release.yml";

fn jobs(project: &Folder, file: &str) -> Value {
    serde_saphyr::from_str::<Value>(&project.read(file)).unwrap()["jobs"].take()
}

/// A step of a job, to run in `folder`. `runner` holds the runner's own files.
fn step(job: &Value, name: &str, folder: &Path, runner: &Folder) -> Command {
    let mut steps = job["steps"].as_array().unwrap().iter();
    let script = steps.find(|step| step["name"] == name).unwrap()["run"].as_str().unwrap();
    let own = Path::new(env!("CARGO_BIN_EXE_surefoot")).with_file_name("");
    let path =
        env::join_paths([own].into_iter().chain(env::split_paths(&env::var("PATH").unwrap())));
    let mut bash = Command::new("bash");
    bash.args(["-eo", "pipefail", "-c", script]).current_dir(folder).env("PATH", path.unwrap());
    bash.env("RUNNER_TEMP", runner.path(""));
    bash.env("RUNTIME_FOLDER", job["env"]["RUNTIME_FOLDER"].as_str().unwrap_or_default());
    bash.envs(["GITHUB_ENV", "GITHUB_PATH"].map(|name| (name, runner.path(name))));
    bash
}

fn shell(folder: &Path, script: &str) -> String {
    Ran::of(Command::new("bash").args(["-ec", script]).current_dir(folder)).exits(0).stdout
}

#[test]
fn it_publishes_the_projects_languages_and_builds_with_no_credentials() {
    let folder = on_kit(&Kit::new(), "--lang python,kotlin --release-workflow");
    assert!(!folder.path(CHECK).exists());
    let jobs = jobs(&folder, RELEASE);
    let mut names: Vec<_> = jobs.as_object().unwrap().keys().collect();
    names.sort();
    assert_eq!(names, ["maven", "package", "pypi"]);
    assert_eq!(jobs["package"]["steps"][0]["with"]["submodules"], true);
    let building = jobs["package"].to_string();
    assert!(!building.contains("secrets.") && !building.contains("id-token"));
    // An expression in a script would make code of its value.
    let steps = jobs.as_object().unwrap().values().flat_map(|job| job["steps"].as_array().unwrap());
    assert!(steps.filter_map(|step| step["run"].as_str()).all(|script| !script.contains("${{")));
}

#[test]
#[ignore = "slow: needs actionlint and shellcheck"]
fn actionlint_accepts_both() {
    let folder = on_kit(&Kit::new(), "--workflow --release-workflow");
    let lint = || {
        let mut actionlint = Command::new(outside("SUREFOOT_ACTIONLINT"));
        actionlint.arg("-shellcheck").arg(outside("SUREFOOT_SHELLCHECK"));
        Ran::of(actionlint.args([CHECK, RELEASE]).current_dir(folder.path("")))
    };
    lint().exits(0);
    // It does read the scripts.
    folder.write(RELEASE, folder.read(RELEASE).replace("git tag \"$version\"", "git tag $version"));
    assert!(lint().exits(1).stdout.contains("SC2086"));
}

#[test]
#[ignore = "slow: needs curl, jq and openssl, as GitHub's runners have them"]
fn its_steps_take_only_the_named_kit_build_the_packages_and_tag_the_swift_one() {
    let (kit, runner) = (Kit::new(), Folder::new());
    let folder = on_kit(&kit, &format!("{PLAIN} --release-workflow"));
    fs::remove_dir_all(folder.path(".surefoot")).unwrap();
    let jobs = jobs(&folder, RELEASE);
    let building = |name| step(&jobs["package"], name, &folder.path(""), &runner);

    let home = kit.folder().with_file_name("");
    let sum = shell(&home, "tar -czf kit.tar.gz a-kit && sha256sum kit.tar.gz")[..64].to_owned();
    let url = format!("file://{}", home.join("kit.tar.gz").display());
    Ran::of(&mut building("Get Surefoot")).exits(1).says("set the repository variable");
    Ran::of(building("Get Surefoot").env("URL", &url).env("SHA256", "0".repeat(64))).exits(1);
    assert!(!folder.path(".surefoot").exists());
    Ran::of(building("Get Surefoot").env("URL", &url).env("SHA256", sum)).exits(0);

    let variables = runner.read("GITHUB_ENV");
    let (name, value) = variables.trim().split_once('=').unwrap();
    Ran::of(building("Build the packages").env(name, value)).exits(0);
    Ran::of(building("Check the tag").env("GITHUB_REF_NAME", "v1.0.0")).exits(0);
    Ran::of(building("Check the tag").env("GITHUB_REF_NAME", "v1.0.1")).exits(1);

    let (old, packages) = (Folder::new(), runner.path("packages"));
    commit(&old);
    let origin = runner.path("origin");
    git(&old, &format!("clone --quiet --bare . {}", origin.display()));
    shell(&packages, "git clone --quiet ../origin repository");
    let mut tag = step(&jobs["swift"], "Commit and tag the Swift package", &packages, &runner);
    Ran::of(tag.env("GITHUB_ACTOR", "test")).exits(0);
    let tagged = shell(&origin, "git ls-tree -r --name-only 1.0.0");
    assert!(tagged.lines().eq(files(&packages.join("swift/AcmeSdk")).keys()), "{tagged}");
}

#[test]
#[ignore = "slow: needs gpg and a JDK"]
fn each_of_mavens_files_is_signed_for_the_upload() {
    let (folder, runner) = (on_kit(&Kit::new(), "--lang kotlin --release-workflow"), Folder::new());
    for home in ["ours", "theirs"] {
        fs::create_dir(runner.path(home)).unwrap();
        fs::set_permissions(runner.path(home), fs::Permissions::from_mode(0o700)).unwrap();
    }
    let key = shell(
        &runner.path(""),
        "mkdir -p kotlin/a/1 && touch kotlin/a/1/a-1.{jar,pom,jar.md5}
         gpg='gpg --homedir ours --batch --pinentry-mode loopback --passphrase word'
         trap 'gpgconf --homedir ours --kill all' EXIT
         $gpg --quick-generate-key test@example.com ed25519
         $gpg --armor --export-secret-keys",
    );
    let mut sign = step(&jobs(&folder, RELEASE)["maven"], "Sign", &runner.path(""), &runner);
    sign.env("GNUPGHOME", runner.path("theirs")).env("KEY", key).env("PASSPHRASE", "word");
    let signed = Ran::of(&mut sign);
    shell(&runner.path(""), "gpgconf --homedir theirs --kill all");
    signed.exits(0);
    let verify = "mkdir bundle && cd bundle && jar --extract --file ../bundle.zip
        for end in jar pom; do gpg --homedir ../ours --verify a/1/a-1.$end{.asc,}; done";
    shell(&runner.path(""), verify);
    assert_eq!(files(&runner.path("bundle")).len(), 5);
}
