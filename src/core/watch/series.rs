//! Writes the lines of one metric for one object.

use crate::base::{Span, Time};

pub struct Series<'a> {
    text: &'a mut Vec<u8>,
    name: &'a str,
    /// The names of the labels that the metric adds.
    label_names: &'a [&'a str],
    /// The object's labels, each followed by a comma.
    labels: &'a [u8],
}

/// What a series can hold. `None` writes no series, since unknown is never 0.
pub trait Sample {
    fn number(self) -> Option<f64>;
}

macro_rules! values {
    ($($type:ty => $convert:expr,)*) => {$(
        impl Sample for $type {
            fn number(self) -> Option<f64> {
                Some($convert(self))
            }
        }
    )*};
}

values! {
    f64 => std::convert::identity,
    bool => f64::from,
    u64 => |count| count as f64,
    usize => |count| count as f64,
    Span => Span::as_seconds,
    Time => Time::epoch_seconds,
}

impl<T: Sample> Sample for Option<T> {
    fn number(self) -> Option<f64> {
        self?.number()
    }
}

impl<'a> Series<'a> {
    pub fn new(
        text: &'a mut Vec<u8>,
        name: &'a str,
        labels: &'a [u8],
        label_names: &'a [&'a str],
    ) -> Self {
        Self {
            text,
            name,
            label_names,
            labels,
        }
    }

    pub fn put(&mut self, value: impl Sample) {
        self.put_with(&[], value);
    }

    /// `values` go with the declaration's labels, in order.
    pub fn put_with(&mut self, values: &[&str], value: impl Sample) {
        debug_assert_eq!(values.len(), self.label_names.len());
        self.write(
            self.labels,
            self.label_names.iter().copied().zip(values.iter().copied()),
            value,
        );
    }

    /// Writes a series that has only these labels.
    pub fn put_alone(&mut self, labels: &[(String, String)], value: impl Sample) {
        self.write(
            &[],
            labels
                .iter()
                .map(|(key, value)| (key.as_str(), value.as_str())),
            value,
        );
    }

    fn write<'l>(
        &mut self,
        common: &[u8],
        labels: impl Iterator<Item = (&'l str, &'l str)>,
        value: impl Sample,
    ) {
        let Some(number) = value.number().filter(|number| number.is_finite()) else {
            return;
        };
        self.text.extend_from_slice(self.name.as_bytes());
        self.text.push(b'{');
        self.text.extend_from_slice(common);
        labels.for_each(|(key, value)| label(self.text, key, value));
        self.text.pop();
        self.text.extend_from_slice(b"} ");
        if (number as i64) as f64 == number {
            self.text
                .extend_from_slice(itoa::Buffer::new().format(number as i64).as_bytes());
        } else {
            self.text
                .extend_from_slice(ryu::Buffer::new().format_finite(number).as_bytes());
        }
        self.text.push(b'\n');
    }
}

/// Appends `key="value",`.
pub fn label(text: &mut Vec<u8>, key: &str, value: &str) {
    text.extend_from_slice(key.as_bytes());
    text.extend_from_slice(b"=\"");
    if value
        .bytes()
        .any(|byte| matches!(byte, b'\\' | b'"' | b'\n'))
    {
        text.extend_from_slice(
            value
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n")
                .as_bytes(),
        );
    } else {
        text.extend_from_slice(value.as_bytes());
    }
    text.extend_from_slice(b"\",");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_are_escaped_and_unknown_is_absent() {
        let mut text = Vec::new();
        let mut series = Series::new(&mut text, "m", b"a=\"b\",", &["l"]);
        series.put_with(&["x\"} 1\n\\"], Span(1500));
        series.put_with(&["y"], None::<bool>);
        series.put_with(&["z"], true);
        assert_eq!(
            String::from_utf8(text).unwrap(),
            "m{a=\"b\",l=\"x\\\"} 1\\n\\\\\"} 1.5\nm{a=\"b\",l=\"z\"} 1\n"
        );
    }
}
