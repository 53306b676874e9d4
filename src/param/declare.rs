//! The three macros that declare what a scene can hold.

/// Declares a struct and its parameters. A field reads `key: Type = default, modifier(…), …;`, where the default is
/// JSON and the modifiers are methods of [`Field`](super::Field). The doc comments are the help that users see.
macro_rules! record {
    ($(
        $(#[doc = $help:literal])+
        pub struct $name:ident {$(
            $(#[doc = $field_help:literal])+
            $key:ident: $type:ty $(= $default:tt)? $(, $modifier:ident($($argument:expr),*))*;
        )*}
    )+) => {$(
        $(#[doc = $help])+
        #[derive(Clone, Debug)]
        #[allow(dead_code, reason = "paths read some keys, such as ids, from the document")]
        pub struct $name {$(
            $(#[doc = $field_help])+
            pub $key: $type,
        )*}

        impl $name {
            pub const RECORD: &'static $crate::param::Record = &$crate::param::Record {
                name: stringify!($name),
                // Only the schema and the reference read it, and the page has neither.
                help: if cfg!(feature = "cli") { concat!($($help),+).trim_ascii() } else { "" },
                fields: &[$(
                    $crate::param::Field::new(
                        stringify!($key),
                        concat!($($field_help),+).trim_ascii(),
                        <$type as $crate::param::Param>::KIND,
                    )
                    $(.or(|| serde_json::json!($default)))?
                    $(.$modifier($($argument),*))*,
                )*],
            };
        }

        impl $crate::param::Param for $name {
            const KIND: $crate::param::Kind = $crate::param::Kind::Record(Self::RECORD);
            fn read(value: &serde_json::Value) -> Self {
                let [$($key),*] = Self::RECORD.fields else { unreachable!("each key has one field") };
                Self { $($key: $key.read(value)),* }
            }
        }
    )+};
}

/// Declares an enum whose variants a scene names by text.
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident { $($(#[$variant_meta:meta])* $variant:ident = $text:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$variant_meta])* $variant),+ }

        #[allow(dead_code, reason = "not every choice is listed or printed")]
        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $text),+ }
            }
        }

        impl $crate::param::Param for $name {
            const KIND: $crate::param::Kind = $crate::param::Kind::Choice(&[$($text),+]);
            fn read(value: &serde_json::Value) -> Self {
                Self::ALL.iter().copied().find(|choice| value == choice.name()).unwrap_or(Self::ALL[0])
            }
        }
    };
}

/// Declares a list item that has a `type`. Each line `"type" => file::Record,` brings in one file, whose record then
/// appears in the checks, the schema and the reference. The named method gives it as the trait that they all share.
macro_rules! registry {
    (
        $(#[$meta:meta])*
        pub struct $name:ident { common: $common:ty, fn $method:ident[$($generics:tt)*] -> $shared:ty }
        $($text:literal => $module:ident::$record:ident,)+
    ) => {
        $(mod $module;)+

        #[derive(Clone, Debug)]
        enum Variant { $($record($module::$record)),+ }

        $(#[$meta])*
        #[derive(Clone, Debug)]
        pub struct $name {
            pub common: $common,
            variant: Variant,
        }

        impl $name {
            pub fn $method<$($generics)*>(&self) -> &$shared {
                match &self.variant { $(Variant::$record(record) => record),+ }
            }
        }

        impl $crate::param::Param for $name {
            const KIND: $crate::param::Kind = $crate::param::Kind::Family(&$crate::param::Family {
                common: <$common>::RECORD,
                types: &[$(($text, $module::$record::RECORD)),+],
            });
            fn read(value: &serde_json::Value) -> Self {
                let variant = match value["type"].as_str() {
                    $(Some($text) => Variant::$record($crate::param::Param::read(value)),)+
                    _ => unreachable!("the type was checked"),
                };
                Self { common: $crate::param::Param::read(value), variant }
            }
        }
    };
}

pub(crate) use {choice, record, registry};
