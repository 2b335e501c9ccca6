//! Facts from the definitions that SHOW and GET_DDL give. Headers are read as tokens, since new options keep coming.

use serde::{Deserialize, Serialize};
use sqlparser::ast::Query;
use sqlparser::tokenizer::Token;

use super::scan::scan;
use super::tokens::{self, after, is_any, split_at_any, split_definition, tokenize};
use super::{Input, parse, tables};
use frostwatch_base::{ObjectName, ident};

/// The streams that a task's condition tests with SYSTEM$STREAM_HAS_DATA.
pub fn condition_streams(condition: &str, home: &ObjectName) -> Vec<ObjectName> {
    let mut streams = Vec::new();
    for call in tokenize(condition).unwrap_or_default().windows(4) {
        if let [function, Token::LParen, argument, Token::RParen] = call
            && is_any(function, &["SYSTEM$STREAM_HAS_DATA"])
            && let Some(stream) =
                tokens::string(argument).and_then(|name| home.resolve(&ident::split(&name)?))
            && !streams.contains(&stream)
        {
            streams.push(stream);
        }
    }
    streams
}

/// How many of a condition's streams must have data for it to be true for certain.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Needs {
    AnyStream,
    AllStreams,
}

/// `None` for a condition that does more than join SYSTEM$STREAM_HAS_DATA calls with AND and OR.
pub fn condition_needs(condition: &str) -> Option<Needs> {
    let mut needs = Needs::AnyStream;
    for token in tokenize(condition).unwrap_or_default() {
        if is_any(&token, &["AND"]) {
            needs = Needs::AllStreams;
        } else if !matches!(token, Token::LParen | Token::RParen | Token::Eq)
            && !is_any(&token, &["SYSTEM$STREAM_HAS_DATA", "OR", "TRUE"])
            && tokens::string(&token).is_none()
        {
            return None;
        }
    }
    Some(needs)
}

/// What the query of a dynamic table or view reads. Snowflake knows more SQL than the parser does, so a query that
/// cannot be parsed gives the tables that its keywords lead to, if there are any.
pub fn query_inputs(create_text: &str, home: &ObjectName) -> Option<Vec<Input>> {
    let tokens = tokenize(create_text)?;
    let (_, query) = header_and_query(&tokens)?;
    if let Some(parsed) = parse::query(query) {
        return Some(tables::inputs(&parsed, home, None));
    }
    // The scan would miss the table inside a boundary.
    let has_boundary = query
        .iter()
        .any(|token| is_any(token, &["DYNAMIC_TABLE_REFRESH_BOUNDARY"]));
    let names = Some(scan(query, home).reads).filter(|names| !names.is_empty() && !has_boundary)?;
    Some(
        names
            .into_iter()
            .map(|name| Input {
                name,
                inside_boundary: false,
            })
            .collect(),
    )
}

fn header_and_query(tokens: &[Token]) -> Option<(&[Token], &[Token])> {
    let statement = tokens.split(|token| *token == Token::SemiColon).next()?;
    if tokens::is_query(statement) {
        return Some((&[], statement));
    }
    let (header, query) = split_definition(statement);
    Some((header, query?))
}

pub(super) struct DefiningQuery {
    pub query: Box<Query>,
    /// The names that the header gives to the query's columns, if it gives any.
    pub columns: Vec<String>,
}

pub(super) fn defining_query(create_text: &str) -> Option<DefiningQuery> {
    let tokens = tokenize(create_text)?;
    let (header, query) = header_and_query(&tokens)?;
    Some(DefiningQuery {
        query: parse::query(query)?,
        columns: column_names(header).unwrap_or_default(),
    })
}

fn column_names(header: &[Token]) -> Option<Vec<String>> {
    let (_, rest) = split_at_any(header, &["VIEW", "TABLE"])?;
    let (_, rest) = tokens::name_parts(tokens::skip_if_exists(rest))?;
    let (list, _) = tokens::parenthesized(rest)?;
    tokens::items(list)
        .into_iter()
        .map(|column| tokens::name_parts(column)?.0.pop())
        .collect()
}

/// The header's REFRESH_MODE, in upper case.
pub fn declared_refresh_mode(create_text: &str) -> Option<String> {
    let tokens = tokenize(create_text)?;
    split_definition(&tokens)
        .0
        .windows(3)
        .find_map(|option| match option {
            [key, Token::Eq, Token::Word(mode)] if is_any(key, &["REFRESH_MODE"]) => {
                Some(mode.value.to_uppercase())
            }
            [key, Token::Eq, mode] if is_any(key, &["REFRESH_MODE"]) => {
                Some(tokens::string(mode)?.to_uppercase())
            }
            _ => None,
        })
}

/// The table that a pipe loads.
pub fn copy_target(definition: &str, home: &ObjectName) -> Option<ObjectName> {
    let tokens = tokenize(definition)?;
    let table = (0..tokens.len()).find_map(|at| after(&tokens[at..], &["COPY", "INTO"]))?;
    Some(tokens::name(table, home)?.0)
}

/// The languages that procedures are read in.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    #[default]
    Sql,
    JavaScript,
    Python,
}

/// The code of a procedure.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routine {
    pub language: Language,
    pub body: String,
    /// With caller's rights, short names resolve in the schema of the caller.
    pub runs_as_caller: bool,
}

/// The code in a procedure's DDL, if its language is one that is read and the role may read it.
pub fn routine(ddl: &str) -> Option<Routine> {
    let tokens = tokenize(ddl)?;
    let (_, signature) = split_at_any(&tokens, &["PROCEDURE"])?;
    let (_, rest) = tokens::name_parts(signature)?;
    let is_body = |&at: &usize| {
        is_any(&rest[at], &["AS"])
            && !rest[..at]
                .last()
                .is_some_and(|token| is_any(token, &["EXECUTE"]))
    };
    let (header, body) = rest.split_at(tokens::top_level(rest).find(is_body)?);
    let language = split_at_any(header, &["LANGUAGE"]).map(|(_, name)| tokens::first_word(name));
    let language = match language.as_deref() {
        None | Some("SQL") => Language::Sql,
        Some("JAVASCRIPT") => Language::JavaScript,
        Some("PYTHON") => Language::Python,
        Some(_) => return None,
    };
    let rights = split_at_any(header, &["EXECUTE"]).and_then(|(_, rest)| after(rest, &["AS"]));
    Some(Routine {
        language,
        body: body_text(&body[1..])?,
        runs_as_caller: rights
            .is_some_and(|rights| tokens::starts_with_any(rights, &["CALLER", "RESTRICTED"])),
    })
}

fn body_text(body: &[Token]) -> Option<String> {
    if tokens::starts_with_any(body, &["BEGIN", "DECLARE"]) {
        return Some(
            body.iter()
                .map(Token::to_string)
                .collect::<Vec<_>>()
                .join(" "),
        );
    }
    tokens::string(body.first()?).filter(|body| !body.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn home() -> ObjectName {
        ObjectName::new("D", "S", "X")
    }

    #[test]
    fn condition_names_its_streams_once() {
        let condition = r#"system$stream_has_data('a') OR SYSTEM$STREAM_HAS_DATA ( 'raw.p."b"' )
            AND system$stream_has_data($$A$$) -- OR SYSTEM$STREAM_HAS_DATA('c')"#;
        assert_eq!(
            condition_streams(condition, &home()),
            [home().sibling("A"), ObjectName::new("RAW", "P", "b")]
        );
    }

    #[test]
    fn inputs_are_found_behind_any_header() {
        let text = "create or replace dynamic table x(a comment 'as select') lag = '1 minute' refresh_mode = 'auto'
            some_new_option = (1) execute as user u as
            with c as (select * from a) select refresh_mode = 'FULL' from c
            join dynamic_table_refresh_boundary(d.s.b) b on true join DYNAMIC_TABLE_REFRESH_BOUNDARY(a) on true;";
        let input = |name, inside_boundary| Input {
            name: home().sibling(name),
            inside_boundary,
        };
        assert_eq!(
            query_inputs(text, &home()).unwrap(),
            [input("A", false), input("B", true)]
        );
        assert_eq!(declared_refresh_mode(text).unwrap(), "AUTO");
    }

    #[test]
    fn query_that_the_parser_lacks_still_gives_its_tables() {
        for query in [
            "select {*} from a, b",
            "with c as (select * from a) select * from c inner directed join b using (id)",
            "select coalesce(** [x, y]) from ((a join b on a.id = b.id))",
            "select * from a resample(using t increment by 5 partition by x, y) join b",
        ] {
            let inputs = query_inputs(&format!("create view v as {query}"), &home()).unwrap();
            assert_eq!(
                Vec::from_iter(inputs.iter().map(|input| input.name.name())),
                ["A", "B"],
                "{query}"
            );
        }
    }

    #[test]
    fn unreadable_query_has_no_inputs() {
        for text in ["", "create view v as select from from", "create view v"] {
            assert_eq!(query_inputs(text, &home()), None);
        }
    }

    #[test]
    fn refresh_mode_comes_from_the_header_alone() {
        assert_eq!(
            declared_refresh_mode("create dynamic table x refresh_mode=full as select 1").unwrap(),
            "FULL"
        );
        assert_eq!(
            declared_refresh_mode("create dynamic table x as select refresh_mode = 'FULL' from a"),
            None
        );
    }

    #[test]
    fn pipe_names_its_table() {
        let target = |definition| copy_target(definition, &home());
        assert_eq!(
            target("/* copy into a */ COPY INTO raw..\"t\"(x) FROM @~/in"),
            Some(ObjectName::new("RAW", "PUBLIC", "t"))
        );
        assert_eq!(
            target("copy into t from table(data_source(type => 'STREAMING'))"),
            Some(home().sibling("T"))
        );
        assert_eq!(target("copy into @stage from t"), None);
    }

    #[test]
    fn rights_are_the_owners_unless_stated() {
        let rights = [
            "",
            "EXECUTE AS OWNER",
            "execute as caller",
            "EXECUTE AS RESTRICTED CALLER",
        ];
        let runs_as_caller = rights.map(|rights| {
            let ddl = format!("CREATE PROCEDURE p() RETURNS INT {rights} AS 'SELECT 1'");
            routine(&ddl).unwrap().runs_as_caller
        });
        assert_eq!(runs_as_caller, [false, false, true, true]);
    }

    #[test]
    fn only_a_visible_body_in_a_known_language_is_given() {
        let body = |rest| {
            routine(&format!(
                "CREATE OR REPLACE PROCEDURE \"P\"(language VARCHAR) RETURNS VARCHAR {rest}"
            ))
            .map(|routine| routine.body)
        };
        assert_eq!(
            body("LANGUAGE SQL EXECUTE AS OWNER AS 'BEGIN RETURN ''a''; END';").unwrap(),
            "BEGIN RETURN 'a'; END"
        );
        assert_eq!(body("COMMENT = 'AS' AS $$SELECT 1$$").unwrap(), "SELECT 1");
        assert_eq!(
            body("LANGUAGE SQL AS BEGIN RETURN 'it''s'; END").unwrap(),
            "BEGIN RETURN 'it''s' ; END"
        );
        assert_eq!(
            [
                "LANGUAGE JAVA AS 'class A {}'",
                "LANGUAGE SQL AS ''",
                "LANGUAGE SQL"
            ]
            .map(body),
            [None, None, None]
        );
    }
}
