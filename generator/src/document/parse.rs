//! Reads YAML and JSON into nodes.

mod json;

use std::collections::HashMap;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, ScanError, Tag};
use indexmap::IndexMap;

use super::MAX_DEPTH;
use super::node::{Mark, Node, Value, json_number};

/// What is wrong in a file, before it is known by name.
pub(super) struct Fault {
    pub mark: Mark,
    pub message: String,
    pub remedy: String,
}

impl Fault {
    pub fn new(mark: Mark, message: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { mark, message: message.into(), remedy: remedy.into() }
    }

    pub fn too_deep(mark: Mark) -> Self {
        let message = format!("values are nested more than {MAX_DEPTH} deep");
        Self::new(mark, message, "move the inner schemas to `components`, and use `$ref`")
    }
}

/// Bounds the memory that copies take, so that a small file cannot become a huge tree.
pub(super) struct CopyBudget(usize);

impl CopyBudget {
    pub fn for_input(bytes: usize) -> Self {
        Self((64 << 20) + bytes * 16)
    }

    /// Pays for a copy of `node` that will stand `depth` levels down.
    pub fn spend(&mut self, node: &Node, depth: usize, mark: Mark) -> Result<(), Fault> {
        let (bytes, height) = node.extent();
        if depth + height > MAX_DEPTH {
            return Err(Fault::too_deep(mark));
        }
        self.0 = self.0.checked_sub(bytes).ok_or_else(|| {
            let message = "aliases or copies expand to far more than the size of the input";
            Fault::new(mark, message, "share large values with `$ref`, which makes no copy")
        })?;
        Ok(())
    }
}

/// A list or map whose end has not been reached.
struct Open {
    node: Node,
    anchor: usize,
    key: Option<(Box<str>, Mark)>,
}

struct Builder {
    open: Vec<Open>,
    anchors: HashMap<usize, Node>,
    budget: CopyBudget,
    root: Option<Node>,
}

/// Nearly all JSON is YAML, whose parser gives the better errors. But YAML limits the length of a
/// key, and forbids some characters that JSON allows.
pub(super) fn parse(text: &str, file: u32) -> Result<Node, Fault> {
    yaml(text, file).or_else(|fault| json::parse(text, file).unwrap_or(Err(fault)))
}

fn yaml(text: &str, file: u32) -> Result<Node, Fault> {
    let at = |marker: &Marker| Mark {
        file,
        line: marker.line() as u32,
        column: marker.col() as u32 + 1,
    };
    let options = granit_parser::options! {
        flow_nesting_limit: MAX_DEPTH,
        block_nesting_limit: MAX_DEPTH,
    };
    let mut builder = Builder::new(text);
    for event in Parser::new_from_str_with_options(text, options) {
        let (event, span) = event.map_err(|error| syntax(&error, at(error.marker()), text))?;
        builder.take(event, at(&span.start))?;
    }
    builder.root.ok_or_else(|| {
        Fault::new(
            Mark { file, ..Mark::default() },
            "the file is empty",
            "give a file of JSON or YAML",
        )
    })
}

fn syntax(error: &ScanError, mark: Mark, text: &str) -> Fault {
    if matches!(error.kind(), ErrorKind::RecursionLimitExceeded) {
        return Fault::too_deep(mark);
    }
    // A parser often notices a fault a line or two after it.
    let mut near =
        text.lines().take(mark.line as usize).skip((mark.line as usize).saturating_sub(3));
    let otherwise = "check the brackets, quotes and indentation at this place and just before it";
    let remedy = near.find_map(slip).unwrap_or(otherwise);
    Fault::new(mark, format!("this is not valid JSON or YAML: {}", error.info()), remedy)
}

/// The remedy for what pasting or merging has left in a line, which can be hard to see.
fn slip(line: &str) -> Option<&'static str> {
    let content = line.trim_start();
    Some(match line {
        _ if content.starts_with("```") => "remove the Markdown fence",
        _ if line.starts_with("<<<<<<<") || line.starts_with("=======") => {
            "resolve the merge conflict"
        }
        _ if content.starts_with("//") || content.starts_with("/*") => {
            "remove the comment; JSON has none, and YAML's begin with `#`"
        }
        _ if line.contains('\u{a0}') => "replace the no-break space (U+00A0) with an ordinary one",
        _ if line.trim_start_matches(' ').starts_with('\t')
            && !content.starts_with(['"', '{', '}', '[', ']']) =>
        {
            "indent with spaces, not tabs"
        }
        _ => return None,
    })
}

impl Builder {
    fn new(text: &str) -> Self {
        let budget = CopyBudget::for_input(text.len());
        Self { open: Vec::new(), anchors: HashMap::new(), budget, root: None }
    }

    fn take(&mut self, event: Event<'_>, mark: Mark) -> Result<(), Fault> {
        match event {
            Event::Scalar { value, style, anchor_id, tag, .. } => {
                let is_key =
                    self.open.last().is_some_and(|open| open.node.is_map() && open.key.is_none());
                let value = if is_key {
                    Value::String(value.into())
                } else {
                    scalar(&value, style, tag.as_deref())
                };
                self.add(Node { value, mark }, anchor_id)
            }
            Event::SequenceStart { anchor_id, .. } => {
                self.begin(Value::List(Vec::new()), anchor_id, mark)
            }
            Event::MappingStart { anchor_id, .. } => {
                self.begin(Value::Map(Box::default()), anchor_id, mark)
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.end(),
            Event::Alias { anchor_id, .. } => {
                let node = self.anchors.get(&anchor_id).ok_or_else(|| {
                    let message = "this alias stands inside the value that it names";
                    Fault::new(mark, message, "write a recursive schema with `$ref`")
                })?;
                self.budget.spend(node, self.open.len(), mark)?;
                self.add(node.clone(), 0)
            }
            _ => Ok(()),
        }
    }

    fn begin(&mut self, value: Value, anchor: usize, mark: Mark) -> Result<(), Fault> {
        if self.open.len() == MAX_DEPTH {
            return Err(Fault::too_deep(mark));
        }
        self.open.push(Open { node: Node { value, mark }, anchor, key: None });
        Ok(())
    }

    fn end(&mut self) -> Result<(), Fault> {
        let Some(Open { mut node, anchor, .. }) = self.open.pop() else { return Ok(()) };
        if let Value::Map(members) = &mut node.value {
            merge_keys(members);
            members.shrink_to_fit();
        }
        self.add(node, anchor)
    }

    fn add(&mut self, mut node: Node, anchor: usize) -> Result<(), Fault> {
        if anchor != 0 {
            self.budget.spend(&node, 0, node.mark)?;
            self.anchors.insert(anchor, node.clone());
        }
        let Some((parent, above)) = self.open.split_last_mut() else { return self.finish(node) };
        match (&mut parent.node.value, parent.key.take()) {
            (Value::List(items), _) => items.push(node),
            (Value::Map(members), Some((key, mark))) => {
                node.mark = mark;
                if let Some(earlier) = members.get_mut(&key) {
                    let mut keys = above.iter().filter_map(|open| open.key.as_ref());
                    let harmless =
                        is_commentary(&key) || keys.any(|(key, _)| key.starts_with("example"));
                    repeat(&key, earlier, node, harmless)?;
                } else {
                    members.insert(key, node);
                }
            }
            _ => {
                let key = node.as_text().ok_or_else(|| {
                    let remedy = "put quotes round text that begins with `{` or `[`";
                    Fault::new(node.mark, "a list or map stands where a key should", remedy)
                })?;
                parent.key = Some((key.into(), node.mark));
            }
        }
        Ok(())
    }

    fn finish(&mut self, node: Node) -> Result<(), Fault> {
        if node.is_null() {
            return Ok(());
        }
        let mark = node.mark;
        match self.root.replace(node) {
            None => Ok(()),
            Some(_) => Err(Fault::new(
                mark,
                "a second document begins here",
                "keep one document in each file",
            )),
        }
    }
}

fn is_commentary(key: &str) -> bool {
    matches!(key, "description" | "summary" | "example")
}

/// Readers disagree on which of two values counts, so one that shapes the SDK is refused.
fn repeat(key: &str, earlier: &mut Node, later: Node, harmless: bool) -> Result<(), Fault> {
    let harmless = harmless || *earlier == later;
    match (&mut earlier.value, key) {
        (Value::List(sources), "<<") => sources.push(later),
        (_, "<<") => earlier.value = Value::List(vec![earlier.clone(), later]),
        _ if harmless => *earlier = later,
        _ => {
            let message =
                format!("`{key}` is given twice; it is also on line {}", earlier.mark.line);
            return Err(Fault::new(later.mark, message, "merge the two, or remove one"));
        }
    }
    Ok(())
}

/// Replaces YAML's `<<` with the members that it brings, in its place.
fn merge_keys(members: &mut IndexMap<Box<str>, Node>) {
    let mergeable = |node: &Node| node.is_map() || node.items().first().is_some_and(Node::is_map);
    if !members.get("<<").is_some_and(mergeable) {
        return;
    }
    for (key, node) in std::mem::take(members) {
        if &*key != "<<" {
            members.insert(key, node);
            continue;
        }
        let sources = if node.is_map() { std::slice::from_ref(&node) } else { node.items() };
        for (key, inherited) in sources.iter().flat_map(Node::members) {
            members.entry(key.into()).or_insert_with(|| inherited.clone());
        }
    }
}

/// YAML 1.2's core schema, so `no`, `on` and dates are text.
fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>) -> Value {
    let plain = matches!(style, ScalarStyle::Plain { .. });
    if !plain || tag.is_some_and(|tag| tag.is_yaml_core_schema_tag("str")) {
        return Value::String(text.into());
    }
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ if json_number(text).is_some() => Value::Number(text.into()),
        _ => Value::String(text.into()),
    }
}
