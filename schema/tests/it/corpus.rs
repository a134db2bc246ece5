use std::path::PathBuf;
use std::{env, fs};

use surefoot_generator::Options;
use surefoot_schema::{Content, Format, Recipe, Spec};

#[test]
#[ignore = "needs real documents in SUREFOOT_CORPUS"]
fn every_request_and_reply_of_real_documents_can_be_made() {
    let folder = env::var_os("SUREFOOT_CORPUS").expect("SUREFOOT_CORPUS names the documents");
    let files = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let is_document =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "json" || it == "yaml");
    let (mut made, mut failures) = (0, Vec::new());
    for path in files.filter(is_document) {
        let spec = Spec::load(&path, &[], &Options::default()).unwrap();
        for (seed, endpoint) in (0..).zip(spec.endpoints()) {
            let operation = &spec.model[endpoint.id()];
            let place =
                format!("{} {}", path.file_name().unwrap().display(), operation.descriptor.name);
            let has_value = |it: &&Content| {
                matches!(it.format, Format::Json | Format::Form | Format::Multipart)
            };
            let body = endpoint.bodies.first().filter(has_value);
            let reply = endpoint.success().and_then(|it| it.contents.first()).filter(has_value);
            for (content, recipe) in [(body, Recipe::request(seed)), (reply, Recipe::reply(seed))] {
                let Some(content) = content else { continue };
                let value = spec.make_content(content, recipe);
                made += 1;
                if !value.fits {
                    let misfits = spec.check(content.schema, recipe.direction, &value.value);
                    failures.push(format!("{place} {:?}: {}", recipe.direction, misfits[0]));
                }
            }
        }
    }
    assert!(made > 0, "there is no document");
    assert!(failures.is_empty(), "{} of {made}:\n{}", failures.len(), failures.join("\n"));
}
