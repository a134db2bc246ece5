use std::io;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Finding, Report, Verdict};

type Xml = Writer<Vec<u8>>;

/// JUnit XML, with a test case for each finding. One that was not checked is skipped, and an
/// incomplete audit is an error.
pub fn junit(report: &Report) -> String {
    let mut xml = Writer::new_with_indent(Vec::new(), b' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))
        .and_then(|()| {
            xml.create_element("testsuites").write_inner_content(|xml| suite(xml, report))
        })
        .expect("writing to memory cannot fail");
    String::from_utf8_lossy(xml.get_ref()).into_owned() + "\n"
}

fn suite(xml: &mut Xml, report: &Report) -> io::Result<()> {
    let errors = usize::from(report.incomplete.is_some());
    let suite = xml.create_element("testsuite").with_attributes([
        ("name", format!("surefoot audit {}", report.base_url).as_str()),
        ("tests", &(report.findings.len() + errors).to_string()),
        ("failures", &report.count(Verdict::Broken).to_string()),
        ("errors", &errors.to_string()),
        ("skipped", &report.count(Verdict::NotChecked).to_string()),
    ]);
    suite.write_inner_content(|xml| {
        report.findings.iter().try_for_each(|finding| case(xml, finding))?;
        if let Some(why) = &report.incomplete {
            let case = xml
                .create_element("testcase")
                .with_attributes([("classname", "*"), ("name", "complete")]);
            case.write_inner_content(|xml| {
                xml.create_element("error")
                    .with_attribute(("message", why.as_str()))
                    .write_empty()
                    .map(drop)
            })?;
        }
        let made = report.made.iter().map(|made| format!("\nmade: {made}"));
        let notes: String = [report.caveat.to_owned()].into_iter().chain(made).collect();
        xml.create_element("system-out").write_text_content(BytesText::new(&notes)).map(drop)
    })?;
    Ok(())
}

fn case(xml: &mut Xml, finding: &Finding) -> io::Result<()> {
    let names = [("classname", finding.operation.as_str()), ("name", finding.check)];
    xml.create_element("testcase").with_attributes(names).write_inner_content(|xml| {
        let message = ("message", finding.evidence.as_str());
        let element = match finding.verdict {
            Verdict::Held => xml.create_element("system-out"),
            Verdict::Broken => {
                xml.create_element("failure").with_attributes([message, ("type", &finding.title())])
            }
            Verdict::NotChecked => xml.create_element("skipped").with_attribute(message),
        };
        element.write_text_content(BytesText::new(&finding.details().join("\n"))).map(drop)
    })?;
    Ok(())
}
