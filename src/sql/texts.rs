//! What a piece of SQL that is built at run time can turn out to be.

use std::collections::BTreeMap;
use std::rc::Rc;

/// Stands in a text for a part that is only known at run time. It reads as a name, or as a part of one.
pub const GAP: &str = "FROSTWATCH$GAP";
const MAX_TEXTS: usize = 16;
/// In bytes, of all the texts together.
const LARGEST: usize = 256 << 10;
const MAX_VARIABLES: usize = 500;

/// One text for each way through the code that builds it.
#[derive(Clone, Debug, PartialEq)]
pub struct Texts(Vec<Rc<str>>);

impl Texts {
    pub fn known(text: &str) -> Self {
        Self(vec![text.into()])
    }

    pub fn unknown() -> Self {
        Self::known(GAP)
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(|text| &**text)
    }

    /// The text, if it can be only one.
    pub fn single(&self) -> Option<&str> {
        if let [text] = self.0.as_slice() {
            Some(text)
        } else {
            None
        }
    }

    pub fn concat(pieces: impl IntoIterator<Item = Self>) -> Self {
        let all = pieces.into_iter().reduce(|start, next| start.then(&next));
        all.unwrap_or_else(|| Self::known(""))
    }

    pub fn or(mut self, other: &Self) -> Self {
        for text in &other.0 {
            if !self.0.contains(text) {
                self.0.push(text.clone());
            }
        }
        if self.0.len() > MAX_TEXTS {
            self.common()
        } else {
            self
        }
    }

    pub fn map(&self, change: impl Fn(&str) -> String) -> Self {
        Self(self.iter().map(|text| change(text).into()).collect())
    }

    pub fn replace(&self, pattern: &Self, with: &Self) -> Self {
        let Some(pattern) = pattern
            .single()
            .filter(|text| !text.is_empty() && !text.contains(GAP))
        else {
            return Self::unknown();
        };
        let with = with.common();
        let places: usize = self.iter().map(|text| text.matches(pattern).count()).sum();
        if self.size() + places * with.size() > LARGEST {
            return Self::unknown();
        }
        self.map(|text| text.replace(pattern, with.single().unwrap_or(GAP)))
    }

    fn then(&self, next: &Self) -> Self {
        if self.0.len() * next.0.len() > MAX_TEXTS {
            return self.common().then(next);
        }
        if self.size() * next.0.len() + next.size() * self.0.len() > LARGEST {
            return Self::unknown();
        }
        let joined = self
            .iter()
            .flat_map(|start| next.iter().map(move |end| [start, end].concat().into()));
        Self(joined.collect())
    }

    /// The start and the end that all the texts share, with a gap between.
    fn common(&self) -> Self {
        let [first, others @ ..] = self.0.as_slice() else {
            return Self::unknown();
        };
        if others.is_empty() {
            return self.clone();
        }
        let start = others
            .iter()
            .map(|other| shared(first.chars(), other.chars()))
            .min()
            .unwrap_or(0);
        let ends = others
            .iter()
            .map(|other| shared(first[start..].chars().rev(), other[start..].chars().rev()));
        let end = first.len() - ends.min().unwrap_or(0);
        Self::known(&[&first[..start], GAP, &first[end..]].concat())
    }

    fn size(&self) -> usize {
        self.iter().map(str::len).sum()
    }
}

/// In bytes.
fn shared(left: impl Iterator<Item = char>, right: impl Iterator<Item = char>) -> usize {
    let same = left.zip(right).take_while(|(left, right)| left == right);
    same.map(|(letter, _)| letter.len_utf8()).sum()
}

/// The values of a body's variables at one point of it.
#[derive(Clone)]
pub struct Variables<T>(BTreeMap<Rc<str>, T>);

impl<T> Default for Variables<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T: Clone> Variables<T> {
    pub fn get(&self, name: &str) -> Option<&T> {
        self.0.get(name)
    }

    /// Past a limit, a new variable stays unknown.
    pub fn set(&mut self, name: &str, value: T) {
        if self.0.len() < MAX_VARIABLES || self.0.contains_key(name) {
            self.0.insert(name.into(), value);
        }
    }

    /// Where two ways through the code meet. `either` gets `None` for a way that did not set the variable.
    pub fn meet(&mut self, other: &Self, either: impl Fn(&T, Option<&T>) -> T) {
        for (name, value) in &mut self.0 {
            *value = either(value, other.0.get(name));
        }
        for (name, value) in &other.0 {
            if !self.0.contains_key(name) {
                self.set(name, either(value, None));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn too_many_ways_keep_what_they_share() {
        let digit = (0..10)
            .map(|digit| Texts::known(&digit.to_string()))
            .reduce(|all, one| all.or(&one))
            .unwrap();
        let pieces = [
            Texts::known("é = "),
            digit.clone(),
            Texts::known(" + "),
            digit,
        ];
        let all = Texts::concat(pieces);
        assert_eq!(all.iter().next(), Some(&*format!("é = {GAP} + 0")));
    }

    #[test]
    fn text_that_keeps_doubling_stays_small() {
        let doubled = (0..100).fold(Texts::known("x"), |text, _| text.then(&text));
        assert!(doubled.size() <= LARGEST);
    }
}
