//! A bar for each comparison that has an aim, as SVG.

use super::page::Results;
use super::section::Row;

const WIDTH: f64 = 800.0;
/// Where the bars begin, and how long the longest may be.
const LEFT: f64 = 250.0;
const SPAN: f64 = 470.0;
const TOP: f64 = 76.0;
const LINE: f64 = 19.0;

const STYLE: &str = "text { font: 12px system-ui, sans-serif; fill: #1f2328 } \
    .bold { font-weight: 600 } .faint { fill: #59636e } \
    .end { text-anchor: end } .middle { text-anchor: middle } \
    .met { fill: #54aeff } .missed { fill: #ffb77c } \
    path { stroke: #1f2328 } .grid { stroke: #d8dee4 } .peer { stroke: #59636e } \
    .aim { fill: none; stroke-width: 2 }";

pub fn draw(results: &Results) -> String {
    let sections = super::titles().filter_map(|title| results.get_key_value(title));
    let rows = sections.flat_map(|(title, section)| {
        section.rows.iter().filter(|row| row.target.is_some()).map(move |row| (title, row))
    });
    let rows: Vec<_> = rows.collect();
    let most = rows.iter().map(|(_, row)| row.ratio[2]).fold(1.5, f64::max);
    let step = (most / 4.0).ceil() / 2.0;
    let ticks = (most / step).ceil();
    let x = |ratio: f64| (LEFT + ratio / (ticks * step) * SPAN).round();

    let (mut bars, mut y) = (Vec::new(), TOP - 8.0);
    for group in rows.chunk_by(|a, b| a.0 == b.0 && a.1.peer == b.1.peer) {
        y += LINE + 8.0;
        let (name, first) = &group[0];
        bars.push(heading(y, name, &first.peer));
        for (_, row) in group {
            y += LINE;
            bars.push(bar(y, row, x));
        }
    }

    let (top, bottom, height) = (TOP + LINE, y + 12.0, y + 40.0);
    let mut svg = vec![
        format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}">"#),
        format!("<style>{STYLE}</style>"),
        format!(r##"<rect width="{WIDTH}" height="{height}" fill="#fff"/>"##),
        text(16.0, 26.0, "bold", "Surefoot's CPU as a multiple of its peer's. Shorter is better."),
        legend(50.0),
    ];
    for ratio in (0..=ticks as u32).map(|tick| f64::from(tick) * step) {
        let class = if ratio == 1.0 { "peer" } else { "grid" };
        svg.push(format!(r#"<path class="{class}" d="M{} {top}V{bottom}"/>"#, x(ratio)));
        svg.push(text(x(ratio), bottom + 16.0, "faint middle", &format!("{ratio}×")));
    }
    [svg, bars].concat().join("\n") + "\n</svg>\n"
}

/// On a white band, since a long one crosses the grid.
fn heading(y: f64, name: &str, peer: &str) -> String {
    let band = format!(r##"<rect y="{}" width="{WIDTH}" height="{LINE}" fill="#fff"/>"##, y - 14.0);
    band + &text(16.0, y, "bold", &format!("{name}, beside {peer}"))
}

/// `y` is the baseline of its text.
fn bar(y: f64, row: &Row, x: impl Fn(f64) -> f64) -> String {
    let [low, ratio, high] = row.ratio.map(&x);
    let class = if row.misses_target() { "missed" } else { "met" };
    [
        text(LEFT - 10.0, y, "end", &row.case),
        block(LEFT, y, ratio - LEFT, class),
        whisker(low, high, y),
        aim(x(row.target.unwrap_or_default()), y),
        text(WIDTH - 16.0, y, "end", &format!("{:.2}×", row.ratio[1])),
    ]
    .concat()
}

fn legend(y: f64) -> String {
    [
        block(16.0, y, 18.0, "met") + &text(40.0, y, "faint", "median, within the aim"),
        block(200.0, y, 18.0, "missed") + &text(224.0, y, "faint", "median, over the aim"),
        whisker(376.0, 394.0, y) + &text(400.0, y, "faint", "quartiles"),
        aim(486.0, y) + &text(494.0, y, "faint", "the aim"),
    ]
    .concat()
}

fn block(x: f64, y: f64, width: f64, class: &str) -> String {
    format!(r#"<rect class="{class}" x="{x}" y="{}" width="{width}" height="12"/>"#, y - 10.0)
}

fn whisker(from: f64, to: f64, y: f64) -> String {
    format!(r#"<path d="M{from} {}H{to}"/>"#, y - 4.0)
}

fn aim(x: f64, y: f64) -> String {
    format!(r#"<path class="aim" d="M{x} {}v16"/>"#, y - 12.0)
}

fn text(x: f64, y: f64, class: &str, words: &str) -> String {
    let words = words.replace('&', "&amp;").replace('<', "&lt;");
    format!(r#"<text class="{class}" x="{x}" y="{y}">{words}</text>"#)
}
