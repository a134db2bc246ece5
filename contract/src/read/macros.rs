//! How a type says what its JSON is.

/// Implements [`FromJson`](crate::read::FromJson) for a struct. It does not compile unless every
/// field is listed. One whose member has another name is listed as `field = "name"`.
#[doc(hidden)]
#[macro_export]
macro_rules! record {
    (
        $type:ident;
        required: $($required:ident $(= $required_name:literal)?),*;
        optional: $($(#[$when:meta])? $optional:ident $(= $optional_name:literal)?),*;
        others: $others:ident;
    ) => {
        impl $crate::read::FromJson for $type {
            fn blank() -> Self {
                Self {
                    $($required: $crate::read::FromJson::blank(),)*
                    $($(#[$when])? $optional: $crate::read::FromJson::blank(),)*
                }
            }

            fn read(&mut self, json: $crate::read::Json<'_>) -> $crate::read::Result<()> {
                const SHAPE: $crate::read::Shape = $crate::read::Shape {
                    name: stringify!($type),
                    members: &[
                        $($crate::record!(@name $required $($required_name)?),)*
                        $($(#[$when])? $crate::record!(@name $optional $($optional_name)?),)*
                    ],
                    required: <[&str]>::len(&[$(stringify!($required)),*]),
                    others: $crate::read::Others::$others,
                };
                json.record(
                    &SHAPE,
                    &mut [$(&mut self.$required,)* $($(#[$when])? &mut self.$optional,)*],
                )
            }
        }
    };
    (@name $field:ident) => { stringify!($field) };
    (@name $field:ident $name:literal) => { $name };
}

/// Reads the content of an enum's variant that has named fields, and ignores other members.
#[doc(hidden)]
#[macro_export]
macro_rules! variant {
    (
        $json:expr => $variant:ident;
        required: $($required:ident),*;
        optional: $($optional:ident),*;
    ) => {{
        const SHAPE: $crate::read::Shape = $crate::read::Shape {
            name: stringify!($variant),
            members: &[$(stringify!($required),)* $(stringify!($optional),)*],
            required: <[&str]>::len(&[$(stringify!($required)),*]),
            others: $crate::read::Others::Ignored,
        };
        let mut value = Self::$variant {
            $($required: $crate::read::FromJson::blank(),)*
            $($optional: $crate::read::FromJson::blank(),)*
        };
        if let Self::$variant { $($required,)* $($optional,)* } = &mut value {
            $json.record(&SHAPE, &mut [$($required,)* $($optional,)*])?;
        }
        value
    }};
}

/// Implements [`FromJson`](crate::read::FromJson) for enums whose variants have no content. Each is
/// given with its blank variant, which must be its default if it has one.
#[doc(hidden)]
#[macro_export]
macro_rules! words {
    ($($type:ident::$blank:ident),+) => {$(
        impl $crate::read::FromJson for $type {
            fn blank() -> Self {
                Self::$blank
            }

            fn read(&mut self, json: $crate::read::Json<'_>) -> $crate::read::Result<()> {
                *self = json.word(concat!("enum ", stringify!($type)))?;
                Ok(())
            }
        }
    )+};
}
