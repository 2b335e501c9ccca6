//! What is known of a value in a program, and what the methods of strings and lists make of it.

use std::rc::Rc;

use crate::texts::{GAP, Texts};

/// For lists and records, which can hold themselves twice over at each step.
const MAX_ITEMS: usize = 1000;

#[derive(Clone, PartialEq)]
pub enum Value {
    Text(Texts),
    /// A list, or a record, whose items have keys.
    Items(Rc<Items>),
    /// Snowpark's session, or JavaScript's `snowflake`.
    Session,
    /// A Snowpark table, with the number of the event that reads it.
    Table(usize),
    Unknown,
}

#[derive(PartialEq)]
pub struct Items {
    pub all: Vec<(Option<String>, Value)>,
    /// With those inside them.
    count: usize,
}

/// The arguments of a call, each with its keyword if it has one.
pub struct Arguments(pub Vec<(Option<String>, Value)>);

impl Arguments {
    pub fn get(&self, position: usize, keyword: &str) -> Option<&Value> {
        let named = self
            .0
            .iter()
            .find(|(key, _)| key.as_deref() == Some(keyword));
        let placed = self.0.get(position).filter(|(key, _)| key.is_none());
        named.or(placed).map(|(_, value)| value)
    }

    pub fn text(&self, position: usize, keyword: &str) -> Texts {
        self.get(position, keyword)
            .map_or_else(Texts::unknown, Value::text)
    }
}

impl Value {
    pub fn items(all: Vec<(Option<String>, Self)>) -> Self {
        let inner = |value: &Self| {
            if let Self::Items(items) = value {
                items.count
            } else {
                0
            }
        };
        let count = all.iter().map(|(_, value)| 1 + inner(value)).sum();
        if count > MAX_ITEMS {
            Self::Unknown
        } else {
            Self::Items(Rc::new(Items { all, count }))
        }
    }

    pub fn text(&self) -> Texts {
        if let Self::Text(texts) = self {
            texts.clone()
        } else {
            Texts::unknown()
        }
    }

    /// A table's name, which Snowpark also takes as a list of its parts.
    pub fn name(&self) -> Texts {
        if let Self::Items(parts) = self {
            parts.joined(&Texts::known("."))
        } else {
            self.text()
        }
    }

    pub fn or(&self, other: &Self) -> Self {
        match (self, other) {
            _ if self == other => self.clone(),
            (Self::Text(_), _) | (_, Self::Text(_)) => Self::Text(self.text().or(&other.text())),
            (Self::Items(own), Self::Items(other)) if own.keys().eq(other.keys()) => {
                let pairs = own.all.iter().zip(&other.all);
                Self::items(
                    pairs
                        .map(|((key, own), (_, other))| (key.clone(), own.or(other)))
                        .collect(),
                )
            }
            // One way added to a list: what both hold is known, and something may follow.
            (Self::Items(own), Self::Items(other)) => {
                let longer = if own.all.len() < other.all.len() {
                    other
                } else {
                    own
                };
                Self::items(
                    longer
                        .all
                        .iter()
                        .cloned()
                        .chain([(None, Self::Unknown)])
                        .collect(),
                )
            }
            _ => Self::Unknown,
        }
    }

    pub fn sum(operands: Vec<Self>) -> Self {
        let lists = operands.iter().map(|operand| {
            if let Self::Items(items) = operand {
                Some(&items.all)
            } else {
                None
            }
        });
        match lists.collect::<Option<Vec<_>>>() {
            Some(lists) if !lists.is_empty() => Self::items(
                lists
                    .into_iter()
                    .flatten()
                    .take(MAX_ITEMS + 1)
                    .cloned()
                    .collect(),
            ),
            _ => Self::Text(Texts::concat(operands.iter().map(Self::text))),
        }
    }

    pub fn item(&self, key: &Self) -> Self {
        let key = key.text();
        let (Self::Items(items), Some(key)) = (self, key.single()) else {
            return Self::Unknown;
        };
        let named = items
            .all
            .iter()
            .find(|(own, _)| own.as_deref() == Some(key));
        match named.or_else(|| items.all.get(key.parse::<usize>().ok()?)) {
            Some((_, value)) => value.clone(),
            None if key.contains(GAP) => {
                let values = items.all.iter().map(|(_, value)| value.clone());
                values
                    .reduce(|any, value| any.or(&value))
                    .unwrap_or(Self::Unknown)
            }
            None => Self::Unknown,
        }
    }

    /// What a method or a function gives, if it is one that builds a list.
    pub fn list_method(&self, name: &str, arguments: &Arguments) -> Option<Self> {
        let list =
            |items: Vec<Self>| Self::items(items.into_iter().map(|item| (None, item)).collect());
        let subject = if *self == Self::Unknown {
            arguments.get(0, "")?
        } else {
            self
        };
        let items: Vec<_> = match (subject, name) {
            (Self::Text(text), "split") => {
                let separator = arguments.text(0, "sep");
                let pieces = text.single()?.split(
                    separator
                        .single()
                        .filter(|text| !text.is_empty() && *text != GAP)?,
                );
                pieces
                    .take(MAX_ITEMS + 1)
                    .map(|piece| Self::Text(Texts::known(piece)))
                    .collect()
            }
            (Self::Items(items), "items" | "entries" | "enumerate" | "keys" | "values") => {
                let entry = |(position, (key, value)): (usize, &(Option<String>, Self))| {
                    let key = Self::Text(Texts::known(
                        &key.clone().unwrap_or_else(|| position.to_string()),
                    ));
                    match name {
                        "keys" => key,
                        "values" => value.clone(),
                        _ => list(vec![key, value.clone()]),
                    }
                };
                items.all.iter().enumerate().map(entry).collect()
            }
            _ => return None,
        };
        Some(list(items))
    }

    /// What a method gives, if it is one that builds a text.
    pub fn method(&self, name: &str, arguments: &Arguments) -> Option<Texts> {
        let first = arguments.0.first().map(|(_, value)| value);
        Some(match (self, name, first) {
            (Self::Items(list), "join", separator) => {
                list.joined(&separator.map_or(Texts::known(","), Self::text))
            }
            (Self::Text(separator), "join", Some(Self::Items(list))) => list.joined(separator),
            (Self::Text(text), "trim" | "strip" | "lstrip" | "rstrip" | "toString", None) => {
                text.clone()
            }
            (Self::Text(text), "toUpperCase" | "upper", None) => text.map(str::to_uppercase),
            (Self::Text(text), "concat", _) => Texts::concat(
                [text.clone()]
                    .into_iter()
                    .chain(arguments.0.iter().map(|(_, value)| value.text())),
            ),
            (Self::Text(text), "replace" | "replaceAll", Some(pattern)) => {
                text.replace(&pattern.text(), &arguments.text(1, ""))
            }
            (Self::Text(text), "format", _) => formatted(text.single()?, arguments),
            (Self::Text(text), "%", Some(values)) => interpolated(text.single()?, values),
            (_, "dedent" | "cleandoc" | "str" | "String", Some(text)) => text.text(),
            _ => return None,
        })
    }
}

impl Items {
    fn keys(&self) -> impl Iterator<Item = &Option<String>> {
        self.all.iter().map(|(key, _)| key)
    }

    fn joined(&self, separator: &Texts) -> Texts {
        let pieces = self
            .all
            .iter()
            .flat_map(|(_, item)| [separator.clone(), item.text()]);
        Texts::concat(pieces.skip(1))
    }
}

/// Python's `"{} {name}".format(…)`.
fn formatted(mut template: &str, arguments: &Arguments) -> Texts {
    let (mut pieces, mut unnumbered) = (Vec::new(), 0..);
    while let Some((start, rest)) = template.split_once('{') {
        pieces.push(Texts::known(&start.replace("}}", "}")));
        if let Some(rest) = rest.strip_prefix('{') {
            pieces.push(Texts::known("{"));
            template = rest;
            continue;
        }
        let (field, rest) = rest.split_once('}').unwrap_or((rest, ""));
        let position = if field.is_empty() {
            unnumbered.next()
        } else {
            field.parse().ok()
        };
        pieces.push(arguments.text(position.unwrap_or(usize::MAX), field));
        template = rest;
    }
    Texts::concat(
        pieces
            .into_iter()
            .chain([Texts::known(&template.replace("}}", "}"))]),
    )
}

/// Python's `"%s %(name)s" % values`.
fn interpolated(mut template: &str, values: &Value) -> Texts {
    let values = Arguments(if let Value::Items(items) = values {
        items.all.clone()
    } else {
        vec![(None, values.clone())]
    });
    let (mut pieces, mut position) = (Vec::new(), 0);
    while let Some((start, rest)) = template.split_once('%') {
        pieces.push(Texts::known(start));
        let (key, rest) = rest
            .strip_prefix('(')
            .and_then(|rest| rest.split_once(')'))
            .unwrap_or(("", rest));
        let mut letters = rest.chars();
        if letters.next() == Some('%') {
            pieces.push(Texts::known("%"));
        } else {
            pieces.push(if rest.starts_with(['s', 'd']) {
                values.text(position, key)
            } else {
                Texts::unknown()
            });
            position += 1;
        }
        template = letters.as_str();
    }
    Texts::concat(pieces.into_iter().chain([Texts::known(template)]))
}
