//! Small values that several settings share.

use std::fmt;
use std::time::Duration;

use serde::de::value::{MapAccessDeserializer, StrDeserializer};
use serde::de::{self, Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::node::Node;
use crate::read::{self, FromJson, Json};

/// A JSON Pointer (RFC 6901) into a body, such as `/error/code`. Empty means the whole body.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(try_from = "String")]
pub struct Pointer(String);

impl Pointer {
    /// In a pointer to sensitive fields, the step to every item or member.
    pub const ANY: &str = "*";
    /// In a pointer to sensitive fields, any number of steps, or none.
    pub const ANY_DEPTH: &str = "**";

    /// The pointer that follows these member names from the root.
    pub fn to<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> Self {
        let mut pointer = Self::default();
        names.into_iter().for_each(|name| pointer.push(name.as_ref()));
        pointer
    }

    fn push(&mut self, name: &str) {
        self.0.push('/');
        for letter in name.chars() {
            match letter {
                '~' => self.0.push_str("~0"),
                '/' => self.0.push_str("~1"),
                _ => self.0.push(letter),
            }
        }
    }

    /// The pointer as it is written, with its escapes.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The unescaped member names, outermost first.
    pub fn segments(&self) -> impl Iterator<Item = String> + '_ {
        self.0.split('/').skip(1).map(|segment| segment.replace("~1", "/").replace("~0", "~"))
    }

    /// The innermost step that names a member, and is not an index or a wildcard.
    pub fn last_name(&self) -> Option<String> {
        self.segments()
            .filter(|step| step.contains(|c: char| c != '*' && !c.is_ascii_digit()))
            .last()
    }
}

impl TryFrom<String> for Pointer {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.is_empty() || text.starts_with('/') {
            return Ok(Self(text));
        }
        Err(format!("`{text}` is not a JSON Pointer; write `/{}`", text.replace('.', "/")))
    }
}

impl FromJson for Pointer {
    fn blank() -> Self {
        Self::default()
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        *self = Self::try_from(json.parse::<String>()?).map_err(|why| read::refuse(&why))?;
        Ok(())
    }
}

impl fmt::Display for Pointer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A length of time with its unit, such as `500ms`, `30s` or `24h`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
pub struct Period(pub Duration);

impl Period {
    const EXPECTED: &str = "a time with its unit, such as `30s` or `24h`";
}

impl FromJson for Period {
    fn blank() -> Self {
        Self(Duration::ZERO)
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        self.0 = humantime::parse_duration(&json.text(Self::EXPECTED)?).map_err(|_| {
            let quoted = String::from_utf8_lossy(json.0);
            read::refuse(&format!("invalid value: string {quoted}, expected {}", Self::EXPECTED))
        })?;
        Ok(())
    }
}

impl Serialize for Period {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&humantime::format_duration(self.0))
    }
}

impl<'de> Deserialize<'de> for Period {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WithUnit;
        impl Visitor<'_> for WithUnit {
            type Value = Period;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(Period::EXPECTED)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Period, E> {
                let invalid = |_| E::invalid_value(de::Unexpected::Str(text), &self);
                humantime::parse_duration(text).map(Period).map_err(invalid)
            }
        }
        deserializer.deserialize_str(WithUnit)
    }
}

/// A place in a request: `{ query: cursor }`, `{ header: X-Cursor }` or `{ body: /cursor }`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Slot {
    /// The query parameter with this name.
    Query(String),
    /// The header with this name.
    Header(String),
    /// This field of the body.
    Body(Pointer),
}

impl FromJson for Slot {
    fn blank() -> Self {
        Self::Query(String::new())
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        let (place, content) = json.variant("enum Slot")?;
        *self = match &*place {
            "query" => Self::Query(content.parse()?),
            "header" => Self::Header(content.parse()?),
            "body" => Self::Body(content.parse()?),
            other => return Err(read::unknown_variant(other, &["query", "header", "body"])),
        };
        Ok(())
    }
}

/// A setting that `false` switches off.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OrFalse<T> {
    /// Switched off, whatever the profile's default.
    False,
    /// Switched on, with these settings.
    Value(T),
}

impl<T> OrFalse<T> {
    /// `None` if it is switched off.
    pub fn value(&self) -> Option<&T> {
        match self {
            Self::False => None,
            Self::Value(value) => Some(value),
        }
    }
}

const SETTING_OR_FALSE: &str = "a setting, or `false` for none";

impl<T: FromJson> FromJson for OrFalse<T> {
    fn blank() -> Self {
        Self::False
    }

    fn read(&mut self, json: Json<'_>) -> read::Result<()> {
        match Node::try_parse(json.0)? {
            Node::Literal("false") => {}
            Node::Text(_) | Node::Object(_) => *self = Self::Value(json.parse()?),
            _ => return Err(json.mismatch(SETTING_OR_FALSE)),
        }
        Ok(())
    }
}

impl<T: Serialize> Serialize for OrFalse<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::False => serializer.serialize_bool(false),
            Self::Value(value) => value.serialize(serializer),
        }
    }
}

// An untagged enum would replace the inner type's error, which names the key at fault.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for OrFalse<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Either<T>(std::marker::PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = OrFalse<T>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(SETTING_OR_FALSE)
            }

            fn visit_bool<E: de::Error>(self, value: bool) -> Result<Self::Value, E> {
                if value {
                    return Err(E::invalid_value(de::Unexpected::Bool(true), &self));
                }
                Ok(OrFalse::False)
            }

            fn visit_str<E: de::Error>(self, text: &str) -> Result<Self::Value, E> {
                T::deserialize(StrDeserializer::new(text)).map(OrFalse::Value)
            }

            fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
                T::deserialize(MapAccessDeserializer::new(map)).map(OrFalse::Value)
            }
        }
        deserializer.deserialize_any(Either(std::marker::PhantomData))
    }
}

#[cfg(feature = "schema")]
impl<T: schemars::JsonSchema> schemars::JsonSchema for OrFalse<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> std::borrow::Cow<'static, str> {
        format!("{}OrFalse", T::schema_name()).into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({ "anyOf": [{ "const": false }, generator.subschema_for::<T>()] })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pointer_escapes_and_restores_its_names() {
        let pointer = Pointer::to(["a/b", "~1"]);
        assert_eq!(pointer.as_str(), "/a~1b/~01");
        assert_eq!(pointer.segments().collect::<Vec<_>>(), ["a/b", "~1"]);
    }

    #[test]
    fn a_dotted_path_is_refused_with_its_pointer_form() {
        let error = serde_json::from_str::<Pointer>(r#""error.code""#).unwrap_err();
        assert!(error.to_string().contains("write `/error/code`"), "{error}");
    }

    #[test]
    fn a_period_needs_a_unit() {
        let day: Period = serde_json::from_str(r#""24h""#).unwrap();
        assert_eq!(day.0, Duration::from_secs(86_400));
        let error = serde_json::from_str::<Period>("30").unwrap_err();
        assert!(error.to_string().contains("such as `30s`"), "{error}");
    }
}
