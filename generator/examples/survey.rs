//! Generates one SDK for `cargo xtask corpus`, and prints what became of the document.
//!
//! Usage: `survey DOCUMENT LANGUAGE OUT RUNTIME`. Each line printed is `NAME=VALUE`.

use std::error::Error;
use std::path::PathBuf;
use std::process::ExitCode;
use std::{env, fs};

use surefoot_generator::{Language, Options, Target, generate, load, round_trip_program};

fn main() -> ExitCode {
    match survey() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn survey() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = env::args_os().skip(1).map(PathBuf::from).collect();
    let [document, language, out, runtime] =
        <[_; 4]>::try_from(arguments).map_err(|_| "usage: survey DOCUMENT LANGUAGE OUT RUNTIME")?;
    let language = Language::ALL.into_iter().find(|one| language.as_os_str() == one.name());
    let language = language.ok_or("there is no such language")?;
    let loaded = load(&document, &[], &Options::default())?;
    let model = &loaded.model;
    generate(
        model,
        &[Target { language, out: out.clone(), runtime: Some(runtime), bundle: false }],
    )?
    .apply()?;
    match language {
        Language::Rust => fs::write(out.join("src/main.rs"), round_trip_program(model))?,
        Language::Python => {
            fs::write(out.join("examples.py"), surefoot_generator::python_examples(model))?;
        }
        Language::Kotlin => {
            let program = surefoot_generator::kotlin_examples(model);
            fs::write(out.join("src/main/kotlin/Examples.kt"), program)?;
        }
        Language::Swift => {
            fs::write(out.join("Examples.swift"), surefoot_generator::swift_examples(model))?;
        }
        Language::TypeScript => {}
    }

    println!("operations={}", model.primary_operations().count());
    println!("types={}", model.types.len());
    println!("typed={}", model.coverage.share_typed());
    println!("examples={}", model.examples.len());
    for skipped in &model.skipped {
        println!("skipped={} {}: {}", skipped.method, skipped.path.escape_debug(), skipped.reason);
    }
    Ok(())
}
