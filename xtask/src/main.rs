//! The project's own commands, run as `cargo xtask COMMAND`.

mod bench;
mod breaks;
mod chroot;
mod cli;
mod corpus;
mod demo;
mod dist;
mod ffi;
mod files;
mod languages;
mod notices;
mod platform;
mod release;
mod shell;
mod steps;
mod test;
mod toolchains;

use std::process::ExitCode;

use clap::Parser;

/// Build, test and try Surefoot
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Generate an SDK and pay through a failing network with it, beside a plain retry loop
    Demo(demo::Options),
    /// Serve a page on which to pay through a failing network
    Playground,
    /// Install missing toolchains, then lint, type-check and test
    Test(test::Options),
    /// Generate and compile an SDK for every document in a folder
    Corpus(corpus::Options),
    /// Ask each compiler whether `surefoot diff` predicts what breaks
    Breaks(breaks::Options),
    /// Measure the SDKs and the generator beside their peers
    Bench(bench::Options),
    /// Build the kit, which is everything that ships, in dist/
    Dist(dist::Options),
    /// Merge other machines' kits into dist/, and make the kit's archive
    Pack(dist::PackOptions),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Demo(options) => demo::run(&options),
        Task::Test(options) => test::run(&options),
        Task::Corpus(options) => corpus::run(&options),
        Task::Breaks(options) => breaks::run(&options),
        Task::Bench(options) => bench::run(&options),
        Task::Dist(options) => dist::run(&options),
        Task::Pack(options) => dist::pack(&options),
        Task::Playground => languages::typescript::playground(),
    };
    match result {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_alias_chooses_its_language_and_no_other() {
        let Task::Dist(dist) = Task::parse_from(["xtask", "dist", "npm", "cli"]) else { panic!() };
        let chosen: Vec<_> = languages::chosen(&dist.targets).map(|it| it.names()[0]).collect();
        assert_eq!(chosen, ["rust", "typescript"]);
        assert!(Task::try_parse_from(["xtask", "dist", "release"]).is_err());
    }
}
