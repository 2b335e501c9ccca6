//! The dynamic tables that a dbt hook refreshes. A manifest holds a hook with its templates still in it.

use crate::base::ObjectName;
use crate::sql;

#[derive(Debug, PartialEq)]
pub enum Refreshed<'a> {
    /// The model that has the hook.
    This,
    /// By its name in the project.
    Model(&'a str),
    Table(ObjectName),
}

/// Macros are not expanded. One with "refresh" in its name is taken to refresh the models that it is given, or else the
/// hook's own.
pub fn refreshed<'a>(hook: &'a str, home: &ObjectName) -> Vec<Refreshed<'a>> {
    let mut found = Vec::new();
    for statement in hook.split(';') {
        let lower = statement.to_lowercase();
        let words: Vec<_> = lower.split_whitespace().collect();
        let alters = words
            .windows(3)
            .any(|words| words == ["alter", "dynamic", "table"])
            && words.contains(&"refresh");
        let templates = statement
            .split("{{")
            .skip(1)
            .filter_map(|rest| Some(rest.split_once("}}")?.0));
        for template in templates {
            let is_macro = template.split_once('(').is_some_and(|(name, _)| {
                name.trim() != "ref" && name.to_lowercase().contains("refresh")
            });
            if !(alters || is_macro) {
                continue;
            }
            // The odd pieces are those in quotes.
            let quoted: Vec<_> = template.split(['\'', '"']).skip(1).step_by(2).collect();
            let mut names =
                template.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            if names.any(|name| name == "this") || is_macro && quoted.is_empty() {
                found.push(Refreshed::This);
            }
            found.extend(quoted.into_iter().map(Refreshed::Model));
        }
        if alters && !statement.contains("{{") {
            found.extend(
                sql::references(statement, home)
                    .writes
                    .into_iter()
                    .map(Refreshed::Table),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(hook: &str) -> Vec<Refreshed<'_>> {
        refreshed(hook, &ObjectName::new("D", "S", "OWN"))
    }

    #[test]
    fn refresh_is_found_however_its_table_is_named() {
        for hook in [
            "ALTER DYNAMIC TABLE {{ this }} REFRESH",
            "{{ refresh_table(this) }}",
            "{{ refresh() }}",
        ] {
            assert_eq!(of(hook), [Refreshed::This], "{hook}");
        }
        for hook in [
            "select 1; alter dynamic table {{ ref('a') }} refresh;",
            "{{ my.refresh(ref(\"a\")) }}",
        ] {
            assert_eq!(of(hook), [Refreshed::Model("a")], "{hook}");
        }
        assert_eq!(
            of("alter dynamic table a refresh"),
            [Refreshed::Table(ObjectName::new("D", "S", "A"))]
        );
    }

    #[test]
    fn other_hooks_refresh_nothing() {
        for hook in [
            "insert into {{ ref('refresh_log') }} select count(*) from {{ this }}",
            "alter dynamic table {{ this }} resume",
        ] {
            assert_eq!(of(hook), [], "{hook}");
        }
    }
}
