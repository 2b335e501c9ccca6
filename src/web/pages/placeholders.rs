//! Fills in a runbook's SQL for one object.

use frostwatch_core::base::{ObjectName, ident};
use frostwatch_core::kinds::channel::model::Channel;
use frostwatch_core::kinds::dynamic_table::model::DynamicTable;
use frostwatch_core::kinds::pipe::model::Pipe;
use frostwatch_core::kinds::stream::model::Stream;
use frostwatch_core::kinds::task::model::Task;
use frostwatch_core::model::{Object, ObjectId};

use super::known::{findings_of, header};
use crate::export::View;

/// What is not known stays a placeholder.
#[derive(Default)]
pub struct Placeholders(Vec<(&'static str, Value)>);

enum Value {
    /// One part of a name, as Snowflake stores it.
    Identifier(String),
    /// Ready to be written.
    Sql(String),
}

impl Placeholders {
    pub fn of(view: &View, id: &ObjectId) -> Self {
        let (snapshot, mut all) = (&view.snapshot, Self::default());
        let [database, schema, name, pipe] = id.name.parts();
        // Longer ones come first, as a table or source need not be in the object's schema.
        let target = snapshot
            .get::<Pipe>(&id.name)
            .filter(|_| id.kind == Pipe::KIND);
        let written = view
            .lineage
            .consumers(id)
            .find(|it| id.kind == Channel::KIND && it.kind.is_like_a_table());
        let table = target
            .and_then(|pipe| pipe.target.as_ref())
            .or(written.map(|it| &it.name));
        all.add_name("<database>.<schema>.<table>", table);
        let stream = snapshot
            .get::<Stream>(&id.name)
            .filter(|_| id.kind == Stream::KIND);
        let source = stream.and_then(|stream| stream.source.as_ref());
        all.add_name("<source>", source);
        all.add_name(
            "<table>",
            Some(&id.name).filter(|_| id.kind == DynamicTable::KIND),
        );
        let task =
            std::iter::once(id).chain(view.lineage.consumers(id).filter(|_| stream.is_some()));
        let mut tasks = task.filter(|it| it.kind == Task::KIND);
        all.add_name(
            "<root task>",
            tasks.next().map(|task| view.lineage.root(&task.name)),
        );
        if id.kind == Task::KIND {
            let stream = view.lineage.inputs(id).find(|it| it.kind == Stream::KIND);
            all.add_name("<stream>", stream.map(|it| &it.name));
        }
        let query_id = findings_of(view, id).find_map(|finding| finding.query_id.clone());
        all.0
            .extend(query_id.map(|query_id| ("<query id>", Value::Sql(query_id))));
        let checks = view.checks().iter().filter(|check| check.table == id.name);
        let column = checks
            .filter(|check| !check.is_query)
            .filter_map(|check| check.column.clone())
            .next();
        all.0
            .extend(column.map(|column| ("<column>", Value::Sql(column))));
        let identifiers = [
            ("<database>", Some(database)),
            ("<schema>", Some(schema)),
            ("<name>", Some(name)),
            ("\"<pipe>\"", Some(pipe)),
            ("<pipe>", Some(pipe)),
            ("<source name>", source.map(ObjectName::name)),
            ("<warehouse>", snapshot.warehouse_of(id)),
            (
                "<owner>",
                header(view, id).and_then(|header| header.owner.as_deref()),
            ),
        ];
        for (placeholder, value) in identifiers {
            let value = value.filter(|value| !value.is_empty());
            all.0
                .extend(value.map(|value| (placeholder, Value::Identifier(value.to_owned()))));
        }
        all
    }

    fn add_name(&mut self, placeholder: &'static str, name: Option<&ObjectName>) {
        self.0
            .extend(name.map(|name| (placeholder, Value::Sql(name.to_string()))));
    }

    pub fn fill(&self, sql: &str) -> String {
        sql.split_inclusive('\n')
            .map(|line| self.fill_line(line))
            .collect()
    }

    fn fill_line(&self, line: &str) -> String {
        let (mut filled, mut rest, mut is_in_string) = (String::new(), line, false);
        while let Some(letter) = rest.chars().next() {
            let found = self
                .0
                .iter()
                .find(|(placeholder, _)| rest.starts_with(placeholder));
            let text = found.map(|(placeholder, value)| {
                // A pattern or a comparison takes the name as it is stored, and all else as SQL spells it.
                let is_compared = filled.ends_with("LIKE '") || filled.ends_with("= '");
                match value {
                    Value::Identifier(name) if !is_compared => {
                        (placeholder, ident::quote_if_needed(name).into_owned())
                    }
                    Value::Identifier(text) | Value::Sql(text) => (placeholder, text.clone()),
                }
            });
            // A line break would end a comment.
            match text.filter(|(_, text)| !text.contains(char::is_control)) {
                Some((placeholder, text)) => {
                    filled += &if is_in_string {
                        text.replace('\\', "\\\\").replace('\'', "''")
                    } else {
                        text
                    };
                    rest = &rest[placeholder.len()..];
                }
                None => {
                    is_in_string ^= letter == '\'';
                    filled.push(letter);
                    rest = &rest[letter.len_utf8()..];
                }
            }
        }
        filled
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn name_is_quoted_for_the_place_where_it_stands() {
        let placeholders = Placeholders(vec![("<name>", Value::Identifier("it's <name>".into()))]);
        assert_eq!(
            placeholders
                .fill("SHOW TASKS LIKE '<name>';\nSELECT F('D.<name>'), <other> FROM <name>;"),
            "SHOW TASKS LIKE 'it''s <name>';\nSELECT F('D.\"it''s <name>\"'), <other> FROM \"it's <name>\";"
        );
    }
}
