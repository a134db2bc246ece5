//! The macros that make a plain struct or enum a [`Model`](super::Model).

/// Makes a struct a model, given each field's name on the wire.
///
/// The struct also has `extra: Extra`. If undeclared fields have a type, their map comes last,
/// after `..`. Debug output hides the fields listed in `secret ["name"]`.
///
/// ```
/// use surefoot_typed::model::{Extra, Maybe};
///
/// pub struct Payment {
///     pub id: String,
///     pub note: Maybe<String>,
///     pub extra: Extra,
/// }
///
/// surefoot_typed::object!(Payment { id: required "id", note: optional "customerNote" });
/// ```
#[macro_export]
macro_rules! object {
    ($name:ident { $($field:ident: $presence:ident $wire:literal),* $(,)? $(..$additional:ident $(,)?)? } $(secret [$($secret:literal),*])?) => {
        const _: () = {
            use $crate::model::support as __;

            static __SHAPE: __::Shape = __::Shape {
                name: ::std::stringify!($name),
                fields: &[$(__::Field::new($wire, $crate::object!(@$presence))),*],
                secrets: &[$($($secret),*)?],
            };

            impl $crate::model::Model for $name {
                const SHAPE: ::std::option::Option<&'static __::Shape> = ::std::option::Option::Some(&__SHAPE);

                fn blank() -> Self {
                    Self {
                        $($field: $crate::model::Model::blank(),)*
                        $($additional: $crate::model::Model::blank(),)?
                        extra: $crate::model::Extra::new(),
                    }
                }

                fn read(&mut self, reader: &mut __::Reader<'_>) -> __::Read {
                    let additional = $crate::object!(@some $(&mut self.$additional)?);
                    __::read_object(reader, &__SHAPE, &mut [$(&mut self.$field),*], additional, &mut self.extra)
                }

                fn view(&self) -> __::View<'_> {
                    let additional = $crate::object!(@some $(&self.$additional)?);
                    __::Object::view(&__SHAPE, &[$(&self.$field),*], additional, &self.extra)
                }
            }

            impl ::std::fmt::Debug for $name {
                fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                    __::Object::debug(self, f)
                }
            }
        };
        $crate::__traits!($name);
    };
    (@required) => { true };
    (@optional) => { false };
    (@some) => { ::std::option::Option::None };
    (@some $map:expr) => { ::std::option::Option::Some($map as _) };
}

/// Makes an enum a model, given the string for each member. It also has `Unrecognised(String)`.
#[macro_export]
macro_rules! string_enum {
    ($name:ident { $($member:ident = $wire:literal),* $(,)? }) => {
        impl $name {
            /// The value as it is on the wire.
            pub fn as_str(&self) -> &str {
                match self {
                    $(Self::$member => $wire,)*
                    Self::Unrecognised(text) => text,
                }
            }
        }

        impl ::std::convert::From<&str> for $name {
            fn from(text: &str) -> Self {
                match text {
                    $($wire => Self::$member,)*
                    _ => Self::Unrecognised(text.into()),
                }
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl $crate::model::Model for $name {
            fn blank() -> Self {
                Self::Unrecognised(::std::string::String::new())
            }

            fn read(&mut self, reader: &mut $crate::model::support::Reader<'_>) -> $crate::model::support::Read {
                $crate::model::support::read_text(reader).map(|text| *self = Self::from(&*text))
            }

            fn view(&self) -> $crate::model::support::View<'_> {
                $crate::model::support::View::Text(self.as_str())
            }
        }

        $crate::__traits!($name);
    };
}

/// Makes an enum a model, given the JSON text of each member. It also has `Unrecognised(Json)`.
#[macro_export]
macro_rules! json_enum {
    ($name:ident { $($member:ident = $json:literal),* $(,)? }) => {
        impl $name {
            /// The value as JSON text.
            pub fn as_json(&self) -> &str {
                match self {
                    $(Self::$member => $json,)*
                    Self::Unrecognised(json) => json.text(),
                }
            }
        }

        impl $crate::model::Model for $name {
            fn blank() -> Self {
                Self::Unrecognised($crate::model::Model::blank())
            }

            fn read(&mut self, reader: &mut $crate::model::support::Reader<'_>) -> $crate::model::support::Read {
                const MEMBERS: &[$name] = &[$($name::$member),*];
                let found = $crate::model::support::read_literal(reader, &[$($json),*])?;
                *self = found.map_or_else(Self::Unrecognised, |index| MEMBERS[index].clone());
                ::std::result::Result::Ok(())
            }

            fn view(&self) -> $crate::model::support::View<'_> {
                $crate::model::support::View::Literal(self.as_json())
            }
        }

        $crate::__traits!($name);
    };
}

/// Makes an enum a union, given how each variant is recognised. It also has `Unrecognised(Json)`.
///
/// A variant holds one value, of the kind of JSON that follows its name, or is the fixed value that
/// follows `=`. `by "member"` names the discriminator. In braces, a variant may list:
///
/// - `statuses`, of the replies that have its type;
/// - `tags`, the values of the discriminator that name it;
/// - `values`, one of which it must be;
/// - `required`, the members that it must have;
/// - `constants`, as `"member": value`, which it must not contradict.
///
/// ```
/// use surefoot_typed::model::Json;
///
/// #[derive(Debug)]
/// pub enum Limit {
///     Count(i64),
///     Unlimited,
///     Unrecognised(Json),
/// }
///
/// surefoot_typed::union!(Limit { Count: Integer { values [10, 100] }, Unlimited = "inf" });
/// ```
#[macro_export]
macro_rules! union {
    (
        $name:ident $(by $discriminator:literal)? {
            $($variant:ident $(: $kind:ident)? $(= $fixed:literal)? $({ $($key:ident $list:tt),* $(,)? })?),* $(,)?
        }
    ) => {
        const _: () = {
            use $crate::model::support as __;

            enum __Index { $($variant),* }

            static __TABLE: __::Table = __::Table {
                discriminator: $crate::object!(@some $($discriminator)?),
                variants: &[$(__::Variant {
                    $($($key: $crate::union!(@$key $list),)*)?
                    ..$(__::Variant::of(__::Kind::$kind, $name::$variant))?
                    $(__::Variant::fixed(&[$crate::union!(@literal $fixed)]))?
                }),*],
            };

            impl __::Union for $name {
                fn select(&mut self, index: usize) -> ::std::option::Option<&mut dyn __::Slot> {
                    $(if index == __Index::$variant as usize {
                        *self = Self::$variant $(($crate::union!(@for $kind $crate::model::Model::blank())))?;
                    })*
                    match self {
                        $($(Self::$variant(value) => $crate::union!(@for $kind ::std::option::Option::Some(value)),)?)*
                        _ => ::std::option::Option::None,
                    }
                }

                fn set_unrecognised(&mut self, value: $crate::model::Json) {
                    *self = Self::Unrecognised(value);
                }
            }

            impl $crate::model::Model for $name {
                fn blank() -> Self {
                    Self::Unrecognised($crate::model::Model::blank())
                }

                fn read(&mut self, reader: &mut __::Reader<'_>) -> __::Read {
                    __::read_union(reader, &__TABLE, self)
                }

                fn view(&self) -> __::View<'_> {
                    match self {
                        $(
                            $(Self::$variant(value) => $crate::union!(@for $kind $crate::model::Model::view(value)),)?
                            $(Self::$variant => $crate::union!(@literal $fixed).view(),)?
                        )*
                        Self::Unrecognised(json) => $crate::model::Model::view(json),
                    }
                }
            }
        };
        $crate::__traits!($name);
    };
    // Mentions the kind, so that the expression appears only for a variant that has one.
    (@for $kind:ident $expression:expr) => { $expression };
    (@literal $value:literal) => {
        $crate::model::support::Literal::new(::std::stringify!($value), ::std::concat!($value))
    };
    (@statuses $list:tt) => { &$list };
    (@required $list:tt) => { &$list };
    (@constants [$($member:literal: $value:literal),* $(,)?]) => {
        &[$(($member, $crate::union!(@literal $value))),*]
    };
    (@$tags_or_values:ident [$($value:literal),* $(,)?]) => {
        &[$($crate::union!(@literal $value)),*]
    };
}

/// The traits that follow from being a model.
#[doc(hidden)]
#[macro_export]
macro_rules! __traits {
    ($name:ident) => {
        impl $crate::Decode for $name {
            type Decoder = $crate::typed::Models;
        }

        impl $crate::model::support::serde::Serialize for $name {
            fn serialize<__S>(&self, serializer: __S) -> ::std::result::Result<__S::Ok, __S::Error>
            where
                __S: $crate::model::support::serde::Serializer,
            {
                $crate::model::support::serialize(self, serializer)
            }
        }

        impl<'de> $crate::model::support::serde::Deserialize<'de> for $name {
            fn deserialize<__D>(deserializer: __D) -> ::std::result::Result<Self, __D::Error>
            where
                __D: $crate::model::support::serde::Deserializer<'de>,
            {
                $crate::model::support::deserialize(deserializer)
            }
        }
    };
}
