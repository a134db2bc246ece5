//! Checks a request against the part of JSON Schema that the document's requests use.

use serde_json::{Map, Value};

use super::document::{members, resolve};
use crate::problem::Problem;

#[derive(Clone, Copy)]
pub struct Schema(&'static Value);

impl Schema {
    pub(super) fn new(schema: &'static Value) -> Self {
        Self(resolve(schema))
    }

    pub fn property(self, name: &str) -> Option<Self> {
        self.0["properties"].get(name).map(Self::new)
    }

    pub fn is_binary(self) -> bool {
        self.0["format"] == "binary"
    }

    pub fn default(self) -> Option<Value> {
        self.0.get("default").cloned()
    }

    /// The value that a parameter's text stands for. Text that stands for none fails its check.
    pub fn parse(self, text: &str) -> Value {
        let number = text.parse::<i64>().ok().filter(|_| self.0["type"] == "integer");
        number.map_or_else(|| text.into(), Value::from)
    }

    /// `place` is a parameter's name, or a JSON Pointer into the body.
    pub fn check(self, value: &Value, place: &str) -> Result<(), Problem> {
        if let Some(allowed) = self.0["enum"].as_array().filter(|known| !known.contains(value)) {
            let allowed: Vec<_> = allowed.iter().map(Value::to_string).collect();
            return Err(Problem::invalid(place, format!("must be one of {}", allowed.join(", "))));
        }
        match (self.0["type"].as_str().unwrap_or_default(), value) {
            // An upload has been replaced by its description.
            (_, Value::Object(_)) if self.is_binary() => Ok(()),
            ("object", Value::Object(fields)) => self.check_object(fields, place),
            ("array", Value::Array(items)) => {
                self.within(items.len() as i128, ["minItems", "maxItems"], " items", place)?;
                let schema = Self::new(&self.0["items"]);
                let mut items = items.iter().enumerate();
                items.try_for_each(|(index, item)| schema.check(item, &format!("{place}/{index}")))
            }
            ("string", Value::String(text)) => {
                let length = text.chars().count() as i128;
                self.within(length, ["minLength", "maxLength"], " characters", place)
            }
            ("integer", Value::Number(number)) if let Some(number) = number.as_i128() => {
                self.within(number, ["minimum", "maximum"], "", place)
            }
            (expected, _) => Err(Problem::invalid(place, format!("must be of type {expected}"))),
        }
    }

    fn check_object(self, fields: &Map<String, Value>, place: &str) -> Result<(), Problem> {
        for (name, value) in fields {
            let place = format!("{place}/{}", name.chars().take(64).collect::<String>());
            match self.property(name) {
                Some(schema) => schema.check(value, &place)?,
                None if self.0["additionalProperties"] == false => {
                    let known: Vec<_> = members(&self.0["properties"]).map(|it| it.0).collect();
                    let rule = format!("is not a field; the fields are {}", known.join(", "));
                    return Err(Problem::invalid(&place, rule));
                }
                None => {}
            }
        }
        let required = self.0["required"].as_array().into_iter().flatten();
        match required.filter_map(Value::as_str).find(|name| !fields.contains_key(*name)) {
            Some(name) => Err(Problem::invalid(&format!("{place}/{name}"), "is required")),
            None => Ok(()),
        }
    }

    fn within(self, size: i128, bounds: [&str; 2], unit: &str, place: &str) -> Result<(), Problem> {
        let verb = if unit.is_empty() { "be" } else { "have" };
        let (side, limit) = match bounds.map(|keyword| self.0[keyword].as_i64()) {
            [Some(least), _] if size < least.into() => ("least", least),
            [_, Some(most)] if size > most.into() => ("most", most),
            _ => return Ok(()),
        };
        let rule = format!("must {verb} at {side} {limit}{unit}");
        Err(Problem::invalid(place, rule).with("limit", limit))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::payments::document::INPUTS;

    #[test]
    fn requests_use_no_keyword_that_goes_unchecked() {
        const KNOWN: &str = "type enum format default description minimum maximum minLength \
            maxLength minItems maxItems items properties required additionalProperties";
        fn visit(schema: Schema) {
            for (keyword, _) in members(schema.0) {
                assert!(KNOWN.split(' ').any(|known| known == keyword), "{keyword}");
            }
            let properties = members(&schema.0["properties"]).map(|(_, property)| property);
            properties.chain(schema.0.get("items")).map(Schema::new).for_each(visit);
        }
        for operation in INPUTS.iter() {
            let query = operation.query.iter().map(|parameter| parameter.schema);
            query.chain(operation.body.map(|(_, schema)| schema)).for_each(visit);
        }
    }
}
