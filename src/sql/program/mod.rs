//! Finds the SQL that a procedure in JavaScript or Python runs.
//!
//! Each language's syntax tree is reduced to one small `Code` tree, and `walk` follows texts through that to the
//! calls that run them. A string that reaches no such call, like a message, is never taken for SQL.

mod code;
mod event;
mod javascript;
mod python;
mod syntax;
#[cfg(test)]
mod tests;
mod value;
mod walk;

pub use event::Event;

pub fn javascript(body: &str) -> Vec<Event> {
    javascript::read(body).map_or(vec![Event::Opaque], |code| walk::events(&code, false))
}

pub fn python(body: &str) -> Vec<Event> {
    python::read(body).map_or(vec![Event::Opaque], |code| walk::events(&code, true))
}
