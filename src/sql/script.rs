//! Flattens a body into the SQL statements that it runs: through Snowflake Scripting, SQL that is built as text,
//! JavaScript and Python.

use std::mem::{replace, take};
use std::ops::Range;

use sqlparser::tokenizer::Token;

use super::definition::{Language, Routine};
use super::program::{self, Event};
use super::step::{Action, Arm, Step};
use super::texts::{GAP, Texts};
use super::tokens::{self, after, first_word, parenthesized, split_at_any, starts_with_any};
use super::variables::Known;
use frostwatch_base::{ObjectName, ident};

/// In bytes, of all the SQL that one body builds as text.
const MAX_BUILT: usize = 4 << 20;
/// For blocks within blocks, and for statements within expressions or strings.
const DEEPEST_NESTING: usize = 32;
const STATEMENTS: [&str; 10] = [
    "SHOW", "SELECT", "WITH", "INSERT", "MERGE", "UPDATE", "DELETE", "COPY", "CALL", "EXECUTE",
];

/// The statements in the order of the text. An empty body, which is how a hidden one reads, is unreadable.
pub fn steps(body: &str, home: &ObjectName) -> Vec<Step> {
    let mut script = Script::new(home);
    script.text(body);
    script.steps
}

pub fn count_statements(body: &str) -> usize {
    steps(body, &ObjectName::default()).len()
}

/// Whether some statement is unreadable for another reason than that it is built at run time.
pub fn has_malformed_statement(body: &str) -> bool {
    let mut script = Script::new(&ObjectName::default());
    script.text(body);
    script.is_malformed
}

pub fn routine_steps(routine: &Routine, home: &ObjectName) -> Vec<Step> {
    let events = match routine.language {
        Language::Sql => return steps(&routine.body, home),
        Language::JavaScript => program::javascript(&routine.body),
        Language::Python => program::python(&routine.body),
    };
    let mut script = Script::new(home);
    events.into_iter().for_each(|event| script.follow(event));
    script.steps
}

#[derive(Default)]
struct Script {
    home: ObjectName,
    steps: Vec<Step>,
    blocks: Vec<Block>,
    variables: Known,
    /// Of the statement that is being read. Built SQL stands where it is run.
    lines: Range<usize>,
    choices: usize,
    declaring: bool,
    /// The next BEGIN opens a `Block::Definition`.
    defining: Option<Block>,
    depth: usize,
    built: usize,
    is_malformed: bool,
}

enum Block {
    Plain,
    Handler,
    /// The code of a task, procedure or alert that this body creates, which does not run now. With the schema and
    /// the variables as they were before it.
    Definition(ObjectName, Known),
    /// With the variables as they were before it.
    Loop(Known),
    Choice {
        arm: Arm,
        before: Known,
        /// What the earlier arms left.
        after: Option<Known>,
        has_else: bool,
    },
}

impl Script {
    fn new(home: &ObjectName) -> Self {
        Self {
            home: home.clone(),
            ..Self::default()
        }
    }

    fn text(&mut self, text: &str) {
        let Some((tokens, lines)) =
            tokens::tokenize_with_lines(text).filter(|(tokens, _)| !tokens.is_empty())
        else {
            self.is_malformed |= self.depth == 0;
            return self.unreadable();
        };
        let (mut end, outer) = (0, self.blocks.len());
        for mut piece in tokens.split(|token| *token == Token::SemiColon) {
            end += piece.len();
            while !piece.is_empty() {
                if self.depth == 0 {
                    self.lines = lines[end - piece.len()]..lines[end - 1] + 1;
                }
                piece = self.advance(piece).unwrap_or_else(|| {
                    self.is_malformed |= self.depth == 0;
                    self.unreadable();
                    &[]
                });
            }
            end += 1;
        }
        // A definition that never ends has hidden all that follows it.
        let is_definition = |block: &Block| matches!(block, Block::Definition(..));
        if self.defining.take().is_some() || self.blocks.iter().skip(outer).any(is_definition) {
            self.blocks.truncate(outer);
            self.is_malformed |= self.depth == 0;
            self.unreadable();
        }
    }

    /// Each text is an arm of its own, as only one of them runs.
    fn built(&mut self, texts: &Texts) {
        let (outer, variables, declaring) = (
            self.blocks.len(),
            take(&mut self.variables),
            take(&mut self.declaring),
        );
        let choice = self.next_choice();
        self.depth += 1;
        for (index, text) in texts
            .iter()
            .filter(|text| !text.trim().is_empty())
            .enumerate()
        {
            self.built += text.len();
            if self.built > MAX_BUILT {
                self.unreadable();
                break;
            }
            if texts.single().is_none() {
                self.blocks.push(self.choice(Arm { choice, index }));
            }
            self.text(text);
            self.blocks.truncate(outer);
            if text.contains(GAP) {
                self.unreadable();
            }
        }
        if texts.iter().all(|text| text.trim().is_empty()) {
            self.unreadable();
        }
        self.depth -= 1;
        (self.variables, self.declaring) = (variables, declaring);
    }

    /// Takes one thing that JavaScript or Python does.
    fn follow(&mut self, event: Event) {
        let home = self.home.clone();
        let names = |texts: &Texts| {
            let name = |text| home.resolve(&ident::split(text)?);
            texts.iter().filter_map(name).collect()
        };
        let opaque = Step::new(Action::Unreadable, &home);
        match event {
            Event::Run { sql, lines } => {
                self.lines = lines;
                self.built(&sql);
            }
            Event::Read(table) => self.push(Step {
                reads: names(&table),
                ..opaque
            }),
            Event::Write {
                table,
                is_temporary,
            } => {
                self.push(Step {
                    writes: names(&table),
                    creates_temporary: is_temporary,
                    ..opaque
                });
            }
            Event::Opaque => self.push(opaque),
            Event::Choice => {
                let choice = self.next_choice();
                self.blocks.push(self.choice(Arm { choice, index: 0 }));
            }
            Event::NextArm => _ = self.next_arm(false),
            Event::Handler => self.blocks.push(Block::Handler),
            Event::End => _ = self.close(),
        }
    }

    /// Takes one opening of a block, or else the whole statement, and gives what is left.
    fn advance<'a>(&mut self, tokens: &'a [Token]) -> Option<&'a [Token]> {
        let rest = &tokens[1..];
        let word = first_word(tokens);
        match word.as_str() {
            "DECLARE" => self.declaring = true,
            "BEGIN" if !is_transaction(rest) => {
                self.declaring = false;
                let block = self.defining.take().unwrap_or(Block::Plain);
                self.open(block)?;
            }
            _ if self.declaring || rest.first() == Some(&Token::Assignment) => {
                self.variables.assign(tokens);
                return self.expression(rest);
            }
            "LET" => {
                self.variables.assign(rest);
                return self.expression(rest);
            }
            "FETCH" => {
                self.variables.assign_into(tokens);
                return self.expression(rest);
            }
            "EXCEPTION" if matches!(self.blocks.last(), Some(Block::Definition(..))) => {}
            "EXCEPTION" => *self.blocks.last_mut()? = Block::Handler,
            "CREATE" | "ALTER" if let Some(block) = defined_block(tokens) => {
                self.push(Step::new(Action::Define, &self.home));
                self.defining = Some(Block::Definition(self.home.clone(), self.variables.clone()));
                return Some(block);
            }
            "IF" | "CASE" => {
                let choice = self.next_choice();
                let body = self.header(rest, &["THEN"]);
                self.open(self.choice(Arm { choice, index: 0 }))?;
                return body;
            }
            "ELSEIF" | "WHEN" | "ELSE" => {
                self.next_arm(word == "ELSE")?;
                return if word == "ELSE" {
                    Some(rest)
                } else {
                    self.header(rest, &["THEN"])
                };
            }
            "FOR" | "WHILE" => {
                self.open(Block::Loop(self.variables.clone()))?;
                return self.header(rest, &["DO", "LOOP"]);
            }
            "LOOP" | "REPEAT" => self.open(Block::Loop(self.variables.clone()))?,
            "END" | "UNTIL" => {
                self.close()?;
                return self.expression(rest);
            }
            "SET" | "RETURN" | "ASYNC" | "AWAIT" | "CANCEL" | "OPEN" | "CLOSE" | "BREAK"
            | "EXIT" | "CONTINUE" | "ITERATE" | "RAISE" | "NULL" => {
                return self.expression(rest);
            }
            _ if word.starts_with("SYSTEM$") => return self.expression(rest),
            "USE" => {
                let named = self.variables.with_names(rest);
                self.home = used_schema(named.as_deref().unwrap_or(rest), &self.home)?;
                return Some(&[]);
            }
            _ => return self.statements(tokens).map(|()| &rest[..0]),
        }
        Some(rest)
    }

    fn open(&mut self, block: Block) -> Option<()> {
        (self.blocks.len() < DEEPEST_NESTING).then(|| self.blocks.push(block))
    }

    fn next_choice(&mut self) -> usize {
        self.choices += 1;
        self.choices
    }

    fn choice(&self, arm: Arm) -> Block {
        Block::Choice {
            arm,
            before: self.variables.clone(),
            after: None,
            has_else: false,
        }
    }

    fn next_arm(&mut self, is_else: bool) -> Option<()> {
        if let Block::Choice {
            arm,
            before,
            after,
            has_else,
        } = self.blocks.last_mut()?
        {
            let mut left = replace(&mut self.variables, before.clone());
            after.iter().for_each(|earlier| left.meet(earlier));
            (arm.index, *after, *has_else) = (arm.index + 1, Some(left), is_else);
        }
        Some(())
    }

    fn close(&mut self) -> Option<()> {
        match self.blocks.pop()? {
            Block::Choice {
                before,
                after,
                has_else,
                ..
            } => {
                let others = after.into_iter().chain((!has_else).then_some(before));
                others.for_each(|other| self.variables.meet(&other));
            }
            Block::Loop(before) => self.variables.meet(&before),
            Block::Definition(home, variables) => (self.home, self.variables) = (home, variables),
            Block::Plain | Block::Handler => {}
        }
        Some(())
    }

    fn header<'a>(&mut self, tokens: &'a [Token], ends: &[&str]) -> Option<&'a [Token]> {
        let (condition, body) = split_at_any(tokens, ends)?;
        self.expression(condition)?;
        Some(body)
    }

    /// Takes the statements within an expression or a declaration, and leaves nothing.
    fn expression<'a>(&mut self, mut tokens: &'a [Token]) -> Option<&'a [Token]> {
        while let [first, rest @ ..] = tokens {
            tokens = if *first == Token::LParen && starts_with_any(rest, &STATEMENTS) {
                let (inside, later) = parenthesized(tokens)?;
                self.statements(inside)?;
                later
            } else if let Some(query) =
                after(tokens, &["CURSOR", "FOR"]).filter(|query| tokens::is_query(query))
            {
                self.statement(query)?;
                &[]
            } else {
                rest
            };
        }
        Some(tokens)
    }

    /// `->>` gives one statement's result to the next.
    fn statements(&mut self, tokens: &[Token]) -> Option<()> {
        let parts = tokens::split_at_each(tokens, &Token::LongArrow);
        parts.into_iter().try_for_each(|part| self.statement(part))
    }

    fn statement(&mut self, tokens: &[Token]) -> Option<()> {
        if self.depth >= DEEPEST_NESTING {
            return None;
        }
        self.depth += 1;
        let outcome = if let Some(source) = after(tokens, &["EXECUTE", "IMMEDIATE"]) {
            let source =
                split_at_any(source, &["USING", "INTO"]).map_or(source, |(source, _)| source);
            self.built(&self.variables.text(source));
            Some(())
        } else {
            let arguments =
                after(tokens, &["CALL"]).map_or(Some(tokens), |call| self.expression(call));
            let named = self.variables.with_names(tokens);
            let tokens = named.as_deref().unwrap_or(tokens);
            let mut step = Step::read(tokens, &self.home);
            let is_whole = !tokens.iter().any(has_gap);
            self.is_malformed |= is_whole
                && self.depth == 1
                && !runs_other_code(tokens)
                && matches!(step.action, Action::Unreadable);
            if !is_whole && !matches!(step.action, Action::Call(_)) {
                step.action = Action::Unreadable;
            }
            self.push(step);
            arguments.map(drop)
        };
        self.variables.assign_into(tokens);
        self.depth -= 1;
        outcome
    }

    fn push(&mut self, mut step: Step) {
        if self.defining.is_some() {
            return;
        }
        if step.drop_unknown_names() {
            step.action = Action::Unreadable;
        }
        step.place.lines = self.lines.clone();
        for block in &self.blocks {
            match block {
                Block::Choice { arm, .. } => step.arms.push(*arm),
                Block::Handler => step.in_handler = true,
                Block::Definition(..) => return,
                Block::Plain | Block::Loop(_) => {}
            }
        }
        self.steps.push(step);
    }

    fn unreadable(&mut self) {
        self.push(Step::new(Action::Unreadable, &self.home));
    }
}

/// Whether what follows BEGIN makes it a transaction's, and not a block's.
fn is_transaction(rest: &[Token]) -> bool {
    rest.is_empty()
        || starts_with_any(rest, &["TRANSACTION", "WORK", "NAME"])
            && rest.get(1) != Some(&Token::Assignment)
}

/// The block without quotes that a CREATE or ALTER gives its object, from its BEGIN or DECLARE on.
fn defined_block(tokens: &[Token]) -> Option<&[Token]> {
    let (header, _) = tokens.split_at(tokens.len().min(6));
    split_at_any(header, &["TASK", "PROCEDURE", "FUNCTION", "ALERT"])?;
    let start = tokens::top_level(tokens).find(|&at| {
        starts_with_any(&tokens[at..], &["AS", "THEN", "ACTION"])
            && starts_with_any(&tokens[at + 1..], &["BEGIN", "DECLARE"])
            && tokens.len() > at + 2
    })?;
    Some(&tokens[start + 1..])
}

/// As EXECUTE NOTEBOOK, EXECUTE DBT PROJECT and an anonymous procedure do.
fn runs_other_code(tokens: &[Token]) -> bool {
    let is_procedure = |rest| after(rest, &["AS", "PROCEDURE"]).is_some();
    starts_with_any(tokens, &["EXECUTE"])
        || starts_with_any(tokens, &["WITH"]) && tokens.get(2..).is_some_and(is_procedure)
}

fn has_gap(token: &Token) -> bool {
    match token {
        Token::Word(word) => word.value.contains(GAP),
        Token::SingleQuotedString(text) => text.contains(GAP),
        _ => false,
    }
}

/// Where short names resolve after a USE, given what follows that word.
pub fn used_schema(tokens: &[Token], home: &ObjectName) -> Option<ObjectName> {
    if starts_with_any(tokens, &["WAREHOUSE", "ROLE", "SECONDARY"]) {
        return Some(home.clone());
    }
    let schema = after(tokens, &["SCHEMA"]);
    let (parts, _) = tokens::name_parts(
        schema
            .or_else(|| after(tokens, &["DATABASE"]))
            .unwrap_or(tokens),
    )?;
    match parts.as_slice() {
        [name] if schema.is_some() => Some(ObjectName::new(home.database(), name, "")),
        [database] => Some(ObjectName::new(database, "PUBLIC", "")),
        [database, schema] => Some(ObjectName::new(database, schema, "")),
        _ => None,
    }
}
