//! Follows a program down every branch, with what is known of its variables, and notes the SQL that it runs.

use std::collections::BTreeSet;
use std::mem::{replace, take};

use super::code::{Call, Code, Function};
use super::event::Event;
use super::value::{Arguments, Value};
use crate::texts::{Texts, Variables};

/// Past either of these the rest of a program is opaque.
const MAX_STEPS: usize = 50_000;
const DEEPEST_CODE: usize = 200;

/// `has_handler` is true where Snowflake calls a function of the body, and gives it the session.
pub fn events(code: &Code, has_handler: bool) -> Vec<Event> {
    let mut walk = Interpreter::default();
    walk.declare(code);
    walk.variables.set("snowflake", Value::Session);
    walk.value(code);
    // The functions that nothing names come first, so that the others get their arguments from them.
    let (named, entries): (Vec<_>, Vec<_>) = walk
        .functions
        .iter()
        .copied()
        .partition(|(name, _)| walk.named.contains(name));
    for (name, function) in entries.into_iter().chain(named) {
        if !walk.entered.contains(name) {
            let session = has_handler.then_some((None, Value::Session));
            walk.enter(function, &Arguments(Vec::from_iter(session)));
        }
    }
    if walk.is_cut || has_handler && walk.functions.is_empty() {
        walk.events.push(Event::Opaque);
    }
    walk.events
}

#[derive(Default)]
struct Interpreter<'a> {
    events: Vec<Event>,
    variables: Variables<Value>,
    functions: Vec<(&'a str, &'a Function)>,
    /// The names that some call has.
    named: BTreeSet<&'a str>,
    entered: BTreeSet<&'a str>,
    /// What the function that is being followed may return.
    returned: Option<Value>,
    steps: usize,
    depth: usize,
    is_cut: bool,
}

impl<'a> Interpreter<'a> {
    /// A function can be called above its definition.
    fn declare(&mut self, code: &'a Code) {
        let mut pending = vec![code];
        while let Some(code) = pending.pop() {
            match code {
                Code::Function(function) => {
                    self.functions
                        .extend(function.name.as_deref().map(|name| (name, &**function)));
                    pending.push(&function.body);
                }
                Code::Call(call) => {
                    self.named.insert(&call.name);
                    pending.extend(
                        call.arguments
                            .iter()
                            .map(|(_, argument)| argument)
                            .chain(&call.receiver),
                    );
                }
                Code::Concat(parts)
                | Code::List(parts)
                | Code::Choice(parts)
                | Code::Sequence(parts)
                | Code::Other(parts) => {
                    pending.extend(parts.iter().rev());
                }
                Code::Record(entries) => pending.extend(entries.iter().map(|(_, value)| value)),
                Code::Item {
                    of: first,
                    key: second,
                }
                | Code::Loop {
                    over: first,
                    body: second,
                    ..
                } => pending.extend([&**first, &**second]),
                Code::Assign { value, .. } | Code::Return(value) | Code::Handler(value) => {
                    pending.push(value)
                }
                Code::Text(_) | Code::Variable(_) | Code::Unreadable => {}
            }
        }
    }

    fn value(&mut self, code: &'a Code) -> Value {
        self.steps += 1;
        if self.steps > MAX_STEPS || self.depth == DEEPEST_CODE {
            self.is_cut = true;
            return Value::Unknown;
        }
        self.depth += 1;
        let value = self.evaluate(code);
        self.depth -= 1;
        value.unwrap_or(Value::Unknown)
    }

    fn values(&mut self, parts: &'a [Code]) -> Vec<Value> {
        parts
            .iter()
            .take(MAX_STEPS.saturating_sub(self.steps) + 1)
            .map(|part| self.value(part))
            .collect()
    }

    fn evaluate(&mut self, code: &'a Code) -> Option<Value> {
        match code {
            Code::Text(text) => return Some(Value::Text(Texts::known(text))),
            Code::Variable(name) => return self.variables.get(name).cloned(),
            Code::Concat(parts) => return Some(Value::sum(self.values(parts))),
            Code::List(items) => {
                return Some(Value::items(
                    self.values(items)
                        .into_iter()
                        .map(|item| (None, item))
                        .collect(),
                ));
            }
            Code::Record(entries) => {
                let entries = entries
                    .iter()
                    .map(|(key, value)| (Some(key.clone()), self.value(value)));
                return Some(Value::items(entries.collect()));
            }
            Code::Item { of, key } => {
                let (of, key) = (self.value(of), self.value(key));
                // As in `session.read.table(…)`.
                return Some(if of == Value::Session {
                    of
                } else {
                    of.item(&key)
                });
            }
            Code::Call(call) => return self.call(call),
            Code::Choice(arms) => return self.choice(arms),
            Code::Sequence(parts) => return self.values(parts).pop(),
            Code::Other(parts) => _ = self.values(parts),
            Code::Assign { name, value } => {
                let value = self.value(value);
                self.variables.set(name, value);
            }
            Code::Function(function) if function.name.is_none() => {
                _ = self.enter(function, &Arguments(Vec::new()))
            }
            Code::Function(_) => {}
            Code::Return(value) => {
                let value = self.value(value);
                self.returned = Some(
                    self.returned
                        .as_ref()
                        .map_or(value.clone(), |earlier| earlier.or(&value)),
                );
            }
            Code::Loop {
                variable,
                over,
                body,
            } => self.repeat(variable.as_deref(), over, body),
            Code::Handler(body) => {
                self.events.push(Event::Handler);
                self.maybe(body);
                self.events.push(Event::End);
            }
            Code::Unreadable => self.is_cut = true,
        }
        None
    }

    fn meet(&mut self, other: &Variables<Value>) {
        self.variables
            .meet(other, |own, other| own.or(other.unwrap_or(&Value::Unknown)));
    }

    /// For code that may not run.
    fn maybe(&mut self, code: &'a Code) {
        let before = self.variables.clone();
        self.value(code);
        self.meet(&before);
    }

    fn choice(&mut self, arms: &'a [Code]) -> Option<Value> {
        let before = self.variables.clone();
        let (first, others) = arms.split_first()?;
        self.events.push(Event::Choice);
        let mut value = self.value(first);
        for arm in others {
            self.events.push(Event::NextArm);
            let earlier = replace(&mut self.variables, before.clone());
            value = value.or(&self.value(arm));
            self.meet(&earlier);
        }
        self.events.push(Event::End);
        Some(value)
    }

    fn repeat(&mut self, variable: Option<&str>, over: &'a Code, body: &'a Code) {
        match (variable, self.value(over)) {
            (Some(variable), Value::Items(list))
                if !list.all.is_empty() && list.all.iter().all(|(key, _)| key.is_none()) =>
            {
                for (_, item) in &list.all {
                    self.bind(variable, item);
                    self.value(body);
                }
            }
            _ => {
                self.bind(variable.unwrap_or_default(), &Value::Unknown);
                self.maybe(body);
            }
        }
    }

    /// `pattern` is a name, or several as in `for source, target in pairs`.
    fn bind(&mut self, pattern: &str, value: &Value) {
        if !pattern.contains(',') {
            return self.variables.set(pattern, value.clone());
        }
        for (position, name) in pattern.split(',').enumerate() {
            let item = value.item(&Value::Text(Texts::known(&position.to_string())));
            self.variables
                .set(name.trim_matches([' ', '(', ')', '[', ']']), item);
        }
    }

    fn enter(&mut self, function: &'a Function, arguments: &Arguments) -> Option<Value> {
        self.entered.extend(function.name.as_deref());
        let (outer, returned) = (self.variables.clone(), take(&mut self.returned));
        for (position, name) in function.parameters.iter().enumerate() {
            self.variables.set(
                name,
                arguments
                    .get(position, name)
                    .cloned()
                    .unwrap_or(Value::Unknown),
            );
        }
        self.value(&function.body);
        // What it set is taken for its own.
        self.variables = outer;
        replace(&mut self.returned, returned)
    }

    fn call(&mut self, call: &'a Call) -> Option<Value> {
        let receiver = call.receiver.as_ref().map(|receiver| self.value(receiver));
        let arguments = call
            .arguments
            .iter()
            .map(|(key, argument)| (key.clone(), self.value(argument)));
        let arguments = Arguments(arguments.collect());
        let own = self
            .functions
            .iter()
            .find(|(name, _)| *name == call.name)
            .copied();
        let receiver = match (receiver, own) {
            (None, Some((_, function))) => return self.enter(function, &arguments),
            // A method of one of the body's own classes. Its name may also be that of a call which runs SQL.
            (Some(Value::Unknown), Some((name, function)))
                if !["sql", "execute", "table"].contains(&name) =>
            {
                return self.enter(function, &arguments);
            }
            (receiver, _) => receiver.unwrap_or(Value::Unknown),
        };
        if let Some(text) = receiver.method(&call.name, &arguments) {
            return Some(Value::Text(text));
        }
        if let Some(list) = receiver.list_method(&call.name, &arguments) {
            return Some(list);
        }
        match (&call.receiver, &receiver, call.name.as_str()) {
            (Some(Code::Variable(name)), Value::Items(list), "push" | "append") => {
                self.variables
                    .set(name, Value::items([list.all.clone(), arguments.0].concat()));
            }
            (
                Some(Code::Variable(name)),
                Value::Items(_),
                "extend" | "insert" | "unshift" | "splice" | "update",
            ) => {
                self.variables.set(name, Value::Unknown);
            }
            _ => return self.snowflake_call(call, &receiver, &arguments),
        }
        None
    }

    /// The calls of Snowflake's JavaScript API, of Snowpark, and of the Python connector.
    fn snowflake_call(
        &mut self,
        call: &Call,
        receiver: &Value,
        arguments: &Arguments,
    ) -> Option<Value> {
        let run = |sql| Event::Run {
            sql,
            lines: call.lines.clone(),
        };
        let name_at = |position, keyword| {
            arguments
                .get(position, keyword)
                .map_or_else(Texts::unknown, Value::name)
        };
        let is_temporary = arguments
            .text(usize::MAX, "table_type")
            .iter()
            .all(|kind| kind.to_lowercase().starts_with("temp"));
        let write = |table| Event::Write {
            table,
            is_temporary,
        };
        let event = match (call.name.as_str(), receiver, arguments.get(0, "query")) {
            ("execute" | "createStatement", _, Some(options @ Value::Items(_))) => {
                run(options.item(&Value::Text(Texts::known("sqlText"))).text())
            }
            ("sql" | "execute" | "executemany" | "createStatement", _, Some(sql)) => {
                run(sql.text())
            }
            ("call", Value::Session, Some(procedure)) => run(Texts::concat([
                Texts::known("CALL "),
                procedure.text(),
                Texts::known("()"),
            ])),
            ("use_schema", _, Some(name)) => {
                run(Texts::concat([Texts::known("USE SCHEMA "), name.text()]))
            }
            ("use_database", _, Some(name)) => {
                run(Texts::concat([Texts::known("USE DATABASE "), name.text()]))
            }
            ("get_active_session" | "getOrCreate", ..) => return Some(Value::Session),
            ("table", ..) if call.receiver.is_some() => {
                self.events.push(Event::Read(name_at(0, "name")));
                return Some(Value::Table(self.events.len() - 1));
            }
            ("merge" | "update" | "delete", Value::Table(read), _) => {
                if let Some(Event::Read(table)) = self.events.get(*read) {
                    self.events[*read] = write(table.clone());
                }
                return None;
            }
            (
                "save_as_table" | "saveAsTable" | "insert_into" | "insertInto" | "copy_into_table",
                ..,
            ) => write(name_at(0, "table_name")),
            ("write_pandas", Value::Session, _) => {
                let places =
                    ["database", "schema"].map(|keyword| arguments.get(usize::MAX, keyword));
                let parts = places
                    .into_iter()
                    .flatten()
                    .chain(arguments.get(1, "table_name"));
                write(Value::items(parts.map(|part| (None, part.clone())).collect()).name())
            }
            ("log" | "addEvent" | "setSpanAttribute", Value::Session, _) => return None,
            (name, Value::Session, _) if name.starts_with("get_") => return None,
            // Whatever else has the session can run any SQL with it.
            (_, Value::Session, _) | ("eval" | "exec", ..) => Event::Opaque,
            _ if arguments
                .0
                .iter()
                .any(|(_, argument)| *argument == Value::Session) =>
            {
                Event::Opaque
            }
            _ => return None,
        };
        self.events.push(event);
        None
    }
}
