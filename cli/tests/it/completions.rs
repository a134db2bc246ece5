//! Each shell loads its script and is asked to complete a line.

use std::process::Command;

use crate::support::{Folder, Ran, Running, outside};

/// A line, and a word that must be offered for its end.
const LINES: [(&str, &str); 4] = [
    ("surefoot gen", "generate"),
    ("surefoot call --idem", "--idempotency-key"),
    ("surefoot generate --lang py", "python"),
    ("surefoot inspect --overlay ap", "api.yaml"),
];

const BASH: &str = r#"
source ./_surefoot
read -ra COMP_WORDS <<< "$LINE"
COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
registered=$(complete -p surefoot)
registered=${registered#*-F }
"${registered%% *}" surefoot "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
echo "${COMPREPLY[@]}"
"#;

const FISH: &str = "source ./_surefoot; complete --do-complete $LINE";

/// zsh completes only on a terminal. There the line is run, by a function that prints its words.
const ZSH: &str = r#"
zmodload zsh/zpty
zpty shell "$SHELL" -f -i
zpty -w shell 'fpath=($PWD $fpath); autoload compinit; compinit -u -D; surefoot() { echo $* > words }'
zpty -w shell "$LINE"$'\t'
zpty -w shell exit
zpty -r shell > /dev/null
cat words
"#;

fn completes(shell: &str, program: impl AsRef<std::ffi::OsStr>, script: &str) {
    let folder = Folder::new();
    folder.write("_surefoot", folder.run(&format!("completions {shell}")).exits(0).stdout);
    for (line, word) in LINES {
        let mut shell = Command::new(&program);
        shell.args(["-c", script]).current_dir(folder.path(""));
        shell.env("LINE", line).env("SHELL", &program).env("HOME", folder.path(""));
        let offered = Ran::of(&mut shell).exits(0).stdout;
        assert!(offered.split_whitespace().any(|each| each == word), "{line}: {offered}");
    }
}

#[test]
fn bash_completes_commands_options_values_and_files() {
    completes("bash", "bash", BASH);
}

#[test]
#[ignore = "slow: needs fish"]
fn fish_completes_commands_options_values_and_files() {
    completes("fish", outside("SUREFOOT_FISH"), FISH);
}

#[test]
#[ignore = "slow: needs zsh"]
fn zsh_completes_commands_options_values_and_files() {
    completes("zsh", outside("SUREFOOT_ZSH"), ZSH);
}

#[test]
fn a_closed_pipe_is_no_error() {
    let folder = Folder::new();
    let unread = Running::start(&mut folder.command("completions zsh")).close_pipe().finish();
    assert_eq!(unread.exits(0).stderr, "");
}
