//! `${name.path}` in a case: server addresses, earlier results and earlier requests.

use serde_json::Value;

use crate::Failure;

#[derive(Clone, Debug, Default)]
pub(crate) struct Variables(Value);

impl Variables {
    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0[name] = value.into();
    }

    /// Fills in every variable. A string that is one variable alone takes its type.
    pub fn substitute(&self, template: &Value) -> Result<Value, Failure> {
        match template {
            Value::String(text) => match split(text) {
                Some(("", path, "")) => self.get(path).cloned(),
                _ => self.interpolate(text).map(Value::String),
            },
            Value::Array(items) => items.iter().map(|item| self.substitute(item)).collect(),
            Value::Object(members) => {
                let filled =
                    members.iter().map(|(name, v)| Ok((name.clone(), self.substitute(v)?)));
                filled.collect::<Result<_, _>>().map(Value::Object)
            }
            other => Ok(other.clone()),
        }
    }

    pub fn interpolate(&self, mut text: &str) -> Result<String, Failure> {
        let mut filled = String::new();
        while let Some((before, path, after)) = split(text) {
            filled.push_str(before);
            match self.get(path)? {
                Value::String(value) => filled.push_str(value),
                value => filled.push_str(&value.to_string()),
            }
            text = after;
        }
        Ok(filled + text)
    }

    fn get(&self, path: &str) -> Result<&Value, Failure> {
        field(&self.0, path).ok_or_else(|| Failure::new(format!("${{{path}}}"), "a value", "none"))
    }
}

fn split(text: &str) -> Option<(&str, &str, &str)> {
    let (before, rest) = text.split_once("${")?;
    let (path, after) = rest.split_once('}')?;
    Some((before, path, after))
}

/// The value at a dotted path, unless it is null or absent.
pub(crate) fn field<'a>(root: &'a Value, path: &str) -> Option<&'a Value> {
    root.pointer(&format!("/{}", path.replace('.', "/"))).filter(|value| !value.is_null())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_lone_variable_keeps_its_type_and_a_missing_one_fails() {
        let mut variables = Variables::default();
        variables.set("first", json!({"items": [{"n": 1}]}));
        let template = json!(["${first.items.0}", "n=${first.items.0.n}!"]);
        assert_eq!(variables.substitute(&template), Ok(json!([{"n": 1}, "n=1!"])));
        assert_eq!(variables.interpolate("${first.error}").unwrap_err().place, "${first.error}");
    }
}
