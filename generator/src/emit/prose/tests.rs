use proptest::prelude::*;
use pulldown_cmark::{BrokenLink, CodeBlockKind};

use super::*;

fn rewritten(markdown: &str) -> String {
    lines(markdown, 40).join("\n")
}

#[test]
fn ordinary_markdown_keeps_its_meaning() {
    let markdown = "# Limits\nSee [the guide](https://example.com/a) or\n[this](/local), and `a b`.\n\n\
                    1. one that is long enough to need a second line\n   * two\n\n\
                    | a | b |\n|--|--|\n| 1 | https://example.com. |";
    assert_eq!(
        rewritten(markdown),
        "**Limits**\n\nSee [the guide](https://example.com/a)\nor this, and `a b`.\n\n\
         1. one that is long enough to need a\n   second line\n- two\n\n\
         | a | b |\n|---|---|\n| 1 | <https://example.com>. |"
    );
}

#[test]
fn code_is_never_a_test() {
    assert_eq!(rewritten("    panic!()"), "```text\npanic!()\n```");
    assert_eq!(rewritten("> ~~~rust\n> ```\n"), "````text\n```\n````");
}

#[test]
fn html_becomes_text() {
    let html = "<p>Use <code>id</code> &amp; <a href=\"/x\">more</a>.</p><script>x</script>";
    assert_eq!(rewritten(html), "Use `id` & more.\n\n\\<script>x\\</script>");
    assert_eq!(rewritten("a Vec<T>, b[0]\u{202e}\rc"), "a Vec\\<T>, b\\[0\\] c");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000,
        rng_seed: prop::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn whatever_is_written_stays_text(pieces in prop::collection::vec(prop::sample::select(&[
        "`", "```", "~~~", "    ", " ", "\n", "\n\n", "\r", "\t", "- ", "1. ", "> ", "# ", "*", "**", "_",
        "[", "]", "[x]", "](", ")", ": ", "!", "<", ">", "<x>", "<p>", "<code>", "</code>", "<!--",
        "\\", "|", "a|b\n-|-\n", "&#13;", "&#96;", "&lt;", "https://a.example", "javascript:", "word",
    ]), 0..24)) {
        let text = lines(&pieces.concat(), 12).join("\n");
        prop_assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
        let reference = |link: BrokenLink<'_>| Some((link.reference.to_string().into(), "".into()));
        for event in Parser::new_with_broken_link_callback(&text, Options::ENABLE_TABLES, Some(reference)) {
            let is_text = match &event {
                Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => false,
                Event::Start(Tag::CodeBlock(kind)) => *kind == CodeBlockKind::Fenced("text".into()),
                Event::Start(Tag::Link { dest_url, .. }) => dest_url.starts_with("https://"),
                _ => true,
            };
            prop_assert!(is_text, "{event:?} in {text:?}");
        }
    }
}
