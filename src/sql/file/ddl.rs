//! Reads one USE, CREATE, DEFINE, ALTER or DROP. Headers are read as tokens, since new options keep coming.

use sqlparser::tokenizer::Token;

use super::lexer::{Lexer, Piece, TokenKind};
use super::properties;
use super::statement::{Ddl, Mode, Noun, Property, Verb};
use super::template::UNSTATED;
use crate::definition::defining_query;
use crate::script::{has_malformed_statement, used_schema};
use crate::tokens::{self, after, first_word, is_any, split_at_any, starts_with_any, tokenize};
use crate::{Language, columns, copy_target, query_inputs, routine};
use frostwatch_base::{ObjectName, ident};

pub const VERBS: [&str; 5] = ["USE", "CREATE", "DEFINE", "ALTER", "DROP"];
const MODIFIERS: [&str; 13] = [
    "VERSIONED",
    "LOCAL",
    "GLOBAL",
    "TRANSIENT",
    "SECURE",
    "RECURSIVE",
    "MATERIALIZED",
    "ICEBERG",
    "HYBRID",
    "EXTERNAL",
    "EVENT",
    "INTERACTIVE",
    "FORCE",
];
/// The first words of the types of object that are no part of a pipeline, or that are temporary.
const OTHER_NOUNS: &str = "ACCESS ACCOUNT AGENT AGGREGATION ALERT API APPLICATION AUTHENTICATION BACKUP CATALOG \
    COMPUTE CONNECTION CONTACT CORTEX DATA DATASET DBT DCM EXPERIMENT FAILOVER FILE FUNCTION GIT IMAGE INDEX \
    INTEGRATION JOIN LISTING MANAGED MASKING MCP MODEL NETWORK NOTEBOOK NOTIFICATION ORGANIZATION PACKAGES PASSWORD \
    PRIVACY PROJECTION REPLICATION RESOURCE ROLE ROW SECRET SECURITY SEMANTIC SEQUENCE SERVICE SESSION SHARE \
    SNAPSHOT SNOWFLAKE STAGE STORAGE STREAMLIT TAG TEMP TEMPORARY TYPE USER VOLATILE VOLUME WAREHOUSE WORKSPACE \
    ARTIFACT FEATURE GATEWAY MAINTENANCE ONLINE OPENFLOW POSTGRES";
const BAD_BODY: &str = "A statement in its body cannot be parsed";

#[derive(Default)]
pub struct ParsedDdl {
    pub ddl: Vec<Ddl>,
    pub problem: Option<&'static str>,
}

impl ParsedDdl {
    pub fn unreadable(problem: &'static str) -> Self {
        Self {
            ddl: Vec::new(),
            problem: Some(problem),
        }
    }
}

/// What follows the `AS` of a statement.
struct Body<'a> {
    sql: &'a str,
    line: usize,
}

/// `line` is that of the statement's start. `home` is where the session resolves short names.
pub fn read(sql: &str, line: usize, home: &mut ObjectName) -> ParsedDdl {
    let (header, body) = match defining_as(sql) {
        Some((keyword, first)) => {
            let line = line + sql[..first.start].matches('\n').count();
            (
                &sql[..keyword.start],
                Some(Body {
                    sql: &sql[first.start..],
                    line,
                }),
            )
        }
        None => (sql, None),
    };
    let Some(header) = tokenize(header) else {
        return ParsedDdl::unreadable("It is too long, or is not valid SQL");
    };
    read_header(&header, sql, body, home).unwrap_or_else(ParsedDdl::unreadable)
}

/// The `AS` that ends the header, and the first piece after it.
fn defining_as(sql: &str) -> Option<(Piece<'_>, Piece<'_>)> {
    let (mut pieces, mut depth, mut follows_execute) = (Lexer::new(sql, 0), 0_usize, false);
    while let Some(piece) = pieces.next() {
        match piece.text {
            "(" => depth += 1,
            ")" => depth = depth.saturating_sub(1),
            _ if depth == 0 && piece.is_any(&["AS"]) && !follows_execute => {
                return Some((piece, pieces.next()?));
            }
            _ => {}
        }
        follows_execute = piece.is_any(&["EXECUTE"]);
    }
    None
}

fn read_header(
    header: &[Token],
    sql: &str,
    body: Option<Body<'_>>,
    home: &mut ObjectName,
) -> Result<ParsedDdl, &'static str> {
    const BAD_NAME: &str = "The name of its object cannot be read";
    let rest = header.get(1..).unwrap_or_default();
    let (mut verb, rest) = match first_word(header).as_str() {
        "USE" => {
            *home = used_schema(rest, home).ok_or(BAD_NAME)?;
            return Ok(ParsedDdl::default());
        }
        "ALTER" => (Verb::Alter, rest),
        "DROP" => (Verb::Drop, rest),
        "DEFINE" => (Verb::Create(Mode::Define), rest),
        _ => match (
            after(rest, &["OR", "REPLACE"]),
            after(rest, &["OR", "ALTER"]),
        ) {
            (Some(rest), _) => (Verb::Create(Mode::OrReplace), rest),
            (_, Some(rest)) => (Verb::Create(Mode::OrAlter), rest),
            _ => (Verb::Create(Mode::Plain), rest),
        },
    };
    let Some((noun, rest)) = noun(rest)? else {
        return Ok(ParsedDdl::default());
    };
    if after(rest, &["IF", "NOT", "EXISTS"]).is_some() {
        verb = Verb::Create(Mode::IfNotExists);
    }
    let (parts, rest) = tokens::name_parts(tokens::skip_if_exists(rest)).ok_or(BAD_NAME)?;
    let name = match (noun, parts.as_slice()) {
        (Noun::Database, [database]) => ObjectName::new(database, "", ""),
        (Noun::Schema, [schema]) => ObjectName::new(home.database(), schema, ""),
        (Noun::Schema, [database, schema]) => ObjectName::new(database, schema, ""),
        (Noun::Database | Noun::Schema, _) => return Err(BAD_NAME),
        _ => home.resolve(&parts).ok_or(BAD_NAME)?,
    };
    // Making a database or a schema also makes it the session's.
    match (verb, noun) {
        (Verb::Create(Mode::Define), _) => {}
        (Verb::Create(_), Noun::Database) => *home = ObjectName::new(name.database(), "PUBLIC", ""),
        (Verb::Create(_), Noun::Schema) => *home = name.clone(),
        _ => {}
    }
    // With no USE, the objects that a statement names are most likely beside its own.
    let home = if home.database() == UNSTATED && name.schema() != UNSTATED {
        &name
    } else {
        &*home
    };
    let mut ddl = Ddl {
        verb,
        noun,
        name: name.clone(),
        properties: Vec::new(),
    };
    let problem = match verb {
        Verb::Drop => None,
        Verb::Alter => {
            ddl.properties = properties::alterations(rest, &name, home)
                .ok_or("What it alters cannot be read")?;
            body.filter(|_| noun == Noun::Task)
                .and_then(|body| add_task_body(&mut ddl, &body))
        }
        Verb::Create(_) => add_definition(&mut ddl, rest, sql, body, home)?,
    };
    Ok(ParsedDdl {
        ddl: vec![ddl],
        problem,
    })
}

/// Nothing for a type of object that is no part of a pipeline.
fn noun(tokens: &[Token]) -> Result<Option<(Noun, &[Token])>, &'static str> {
    let is_dynamic =
        starts_with_any(tokens, &["DYNAMIC"]) || after(tokens, &["TRANSIENT", "DYNAMIC"]).is_some();
    let skipped = tokens
        .iter()
        .take_while(|token| is_any(token, &MODIFIERS) || is_any(token, &["DYNAMIC"]))
        .count();
    let rest = tokens.get(skipped + 1..).unwrap_or_default();
    let noun = match first_word(&tokens[skipped..]).as_str() {
        "TASK" if is_graph(rest) => return Ok(Some((Noun::TaskGraph, &rest[1..]))),
        "TASK" => Noun::Task,
        "STREAM" => Noun::Stream,
        "TABLE" if is_dynamic => Noun::DynamicTable,
        "TABLE" => Noun::Table,
        "VIEW" => Noun::View,
        "PIPE" => Noun::Pipe,
        "PROCEDURE" => Noun::Procedure,
        "SCHEMA" => Noun::Schema,
        "DATABASE" if starts_with_any(rest, &["ROLE"]) => return Ok(None),
        "DATABASE" => Noun::Database,
        word if OTHER_NOUNS.split(' ').any(|known| known == word) => return Ok(None),
        _ => return Err("Its type of object is none that Frostwatch knows"),
    };
    Ok(Some((noun, rest)))
}

/// Whether GRAPH is a keyword here, and not the name of a task.
fn is_graph(tokens: &[Token]) -> bool {
    const CLAUSES: [&str; 9] = [
        "AFTER", "WHEN", "SET", "UNSET", "RESUME", "SUSPEND", "ADD", "REMOVE", "MODIFY",
    ];
    matches!(after(tokens, &["GRAPH"]), Some([name @ Token::Word(_), rest @ ..])
        if !is_any(name, &CLAUSES) && rest.first() != Some(&Token::Eq))
}

/// Gives the problem with a part of it, if the object is still known without that part.
fn add_definition(
    ddl: &mut Ddl,
    header: &[Token],
    sql: &str,
    body: Option<Body<'_>>,
    home: &ObjectName,
) -> Result<Option<&'static str>, &'static str> {
    if let Some(original) =
        after(header, &["CLONE"]).filter(|_| !matches!(ddl.noun, Noun::Schema | Noun::Database))
    {
        let (original, rest) =
            tokens::name(original, home).ok_or("The name of what it clones cannot be read")?;
        ddl.properties.push(Property::CloneOf(original));
        ddl.properties.extend(properties::settings(rest, &ddl.name));
        return Ok(None);
    }
    let Ddl {
        noun,
        name,
        properties,
        ..
    } = ddl;
    if *noun == Noun::TaskGraph {
        properties
            .push(properties::roots(header, name).ok_or("The roots of the graph cannot be read")?);
        properties.extend(split_at_any(header, &["STARTED"]).map(|_| Property::Suspended(false)));
    }
    properties.extend(properties::settings(header, name));
    match noun {
        Noun::Task => {
            properties.extend(properties::of_task(header, name));
            return Ok(add_task_body(
                ddl,
                &body.ok_or("The task has no AS and no body")?,
            ));
        }
        Noun::Stream => properties.push(
            properties::stream_source(header, home)
                .or_else(|| directory(sql, home))
                .ok_or("What the stream is on cannot be read")?,
        ),
        Noun::Pipe => properties.push(Property::Target(
            copy_target(sql, name).ok_or("The table that the pipe loads cannot be read")?,
        )),
        Noun::Procedure => {
            let routine = routine(sql);
            let is_malformed = routine.as_ref().is_some_and(|code| {
                code.language == Language::Sql && has_malformed_statement(&code.body)
            });
            // A block without quotes is kept as it is written, so that its lines stay those of the file.
            let is_bare = |body: &&Body<'_>| !body.sql.starts_with(['\'', '$']);
            let routine = routine.map(|mut routine| {
                body.iter()
                    .filter(is_bare)
                    .for_each(|body| body.sql.clone_into(&mut routine.body));
                routine
            });
            properties.push(Property::Code {
                routine,
                line: body.map_or(0, |body| body.line),
            });
            return Ok(is_malformed.then_some(BAD_BODY));
        }
        Noun::DynamicTable | Noun::View => {
            let inputs = query_inputs(sql, name);
            let problem = defining_query(sql)
                .is_none()
                .then_some("Its query cannot be parsed");
            properties.push(Property::Query {
                text: sql.to_owned(),
                inputs,
            });
            properties.extend(
                properties::column_list(header)
                    .or_else(|| columns::of_query(sql))
                    .map(Property::Columns),
            );
            return Ok(problem);
        }
        Noun::Table => properties.extend(
            properties::column_list(header)
                .or_else(|| columns::of_query(sql))
                .map(Property::Columns),
        ),
        Noun::TaskGraph | Noun::Schema | Noun::Database => {}
    }
    Ok(None)
}

/// `ON DIRECTORY(@stage)`, which is read from the text because tokens do not keep a stage's name.
fn directory(sql: &str, home: &ObjectName) -> Option<Property> {
    let stage = Lexer::new(sql, 0).find(|piece| piece.kind == TokenKind::Path)?;
    let name = home.resolve(&ident::split_prefix(sql.get(stage.start + 1..)?)?.0)?;
    Some(Property::Source {
        name,
        source_type: "Stage",
    })
}

fn add_task_body(ddl: &mut Ddl, body: &Body<'_>) -> Option<&'static str> {
    let is_quoted = Lexer::new(body.sql, 0).all(|piece| piece.kind == TokenKind::Text);
    let sql = is_quoted
        .then(|| tokens::literal(body.sql))
        .flatten()
        .unwrap_or_else(|| body.sql.to_owned());
    let problem = has_malformed_statement(&sql).then_some(BAD_BODY);
    ddl.properties.push(Property::Body {
        sql,
        line: body.line,
    });
    problem
}

/// A statement that calls SYSTEM$TASK_DEPENDENTS_ENABLE.
pub fn graph_resumption(sql: &str, home: &ObjectName) -> ParsedDdl {
    let start: Vec<_> = Lexer::new(sql, 0).take(4).collect();
    let root = match start.as_slice() {
        [_, function, _, root] if function.is_any(&["SYSTEM$TASK_DEPENDENTS_ENABLE"]) => root,
        _ => return ParsedDdl::default(),
    };
    match tokens::literal(root.text).and_then(|root| home.resolve(&ident::split(&root)?)) {
        Some(name) => ParsedDdl {
            ddl: vec![Ddl {
                verb: Verb::Alter,
                noun: Noun::Task,
                name,
                properties: vec![Property::GraphResumed],
            }],
            problem: None,
        },
        None => ParsedDdl::unreadable("The name of the task that it resumes cannot be read"),
    }
}
