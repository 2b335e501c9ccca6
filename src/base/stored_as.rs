//! Keeps what is on disk apart from the model.

/// Declares the stored type of a model type, and makes the model serialize through it.
///
/// Each line gives a key on disk, and then the model's field that it fills. Renaming a field therefore changes no
/// file. A key that older files lack takes `#[serde(default)]`, and `..` fills the fields that are not stored.
#[macro_export]
macro_rules! stored_as {
    (
        $(#[$about:meta])*
        struct $stored:ident for $model:ident $(<$item:ident>)? {
            $($(#[$option:meta])* $key:literal => $field:ident: $type:ty,)*
            $(..$rest:expr)?
        }
    ) => {
        $(#[$about])*
        #[derive(serde::Deserialize)]
        struct $stored $(<$item>)? {
            $($(#[$option])* #[serde(rename = $key)] $field: $type,)*
        }

        impl<'de $(, $item: serde::Deserialize<'de>)?> serde::Deserialize<'de> for $model $(<$item>)? {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                let $stored { $($field),* } = $stored::deserialize(input)?;
                Ok(Self { $($field,)* $(..$rest)? })
            }
        }

        impl $(<$item: serde::Serialize>)? serde::Serialize for $model $(<$item>)? {
            fn serialize<S: serde::Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
                use serde::ser::SerializeMap;
                let mut map = output.serialize_map(None)?;
                $(map.serialize_entry::<str, $type>($key, &self.$field)?;)*
                map.end()
            }
        }
    };
}
