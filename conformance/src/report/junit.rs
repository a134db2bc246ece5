use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{CaseResult, Report, Verdict, features, line};

/// JUnit XML, with a test suite for each driver. An unsupported case is skipped.
pub fn junit(reports: &[Report]) -> String {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    let written = writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)));
    written
        .and_then(|()| {
            let suites = writer.create_element("testsuites");
            suites.write_inner_content(|writer| reports.iter().try_for_each(|r| suite(writer, r)))
        })
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(writer.get_ref()).into_owned() + "\n"
}

fn suite(writer: &mut Writer<Vec<u8>>, report: &Report) -> io::Result<()> {
    let (driver, totals) = (line(&report.driver), report.totals());
    writer
        .create_element("testsuite")
        .with_attributes([
            ("name", driver.as_str()),
            ("tests", &totals.all().to_string()),
            ("failures", &totals.failed.to_string()),
            ("skipped", &totals.unsupported.to_string()),
            ("time", &format!("{:.3}", report.elapsed.as_secs_f64())),
        ])
        .write_inner_content(|writer| {
            report.cases.iter().try_for_each(|c| case(writer, &driver, c))
        })
        .map(drop)
}

fn case(writer: &mut Writer<Vec<u8>>, driver: &str, case: &CaseResult) -> io::Result<()> {
    let element = writer.create_element("testcase").with_attributes([
        ("classname", driver),
        ("name", &line(&case.name)),
        ("time", &format!("{:.3}", case.elapsed.as_secs_f64())),
    ]);
    match &case.verdict {
        Verdict::Passed => element.write_empty(),
        Verdict::Unsupported(lacking) => element.write_inner_content(|writer| {
            let message = format!("the driver lacks {}", features(lacking));
            let skipped = writer.create_element("skipped");
            skipped.with_attribute(("message", message.as_str())).write_empty().map(drop)
        }),
        Verdict::Failed { failures, stderr } => element.write_inner_content(|writer| {
            let message = failures.first().map(|first| line(&first.place)).unwrap_or_default();
            let details: Vec<_> = failures.iter().map(ToString::to_string).collect();
            writer
                .create_element("failure")
                .with_attribute(("message", message.as_str()))
                .write_text_content(BytesText::new(&details.join("\n")))?;
            let stderr: Vec<_> = stderr.iter().map(|text| line(text)).collect();
            let log = writer.create_element("system-err");
            log.write_text_content(BytesText::new(&stderr.join("\n"))).map(drop)
        }),
    }
    .map(drop)
}
