//! What reading the syntax trees of both languages has in common.

use std::cell::Cell;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Language, Node, ParseOptions, ParseState, Parser};

use super::code::Code;

/// In bytes. Snowflake keeps a body to less.
const LONGEST_BODY: usize = 1 << 20;
/// The parser reports every 100 of its steps. Recovery from errors can take it far more of them than sound code does.
const MAX_REPORTS: usize = 20_000;
const DEEPEST_TREE: usize = 120;

/// Reduces a node of one language.
type Reduce = fn(&ProgramText<'_>, Node<'_>) -> Code;

pub struct ProgramText<'a> {
    text: &'a str,
    reduce: Reduce,
    depth: Cell<usize>,
}

pub fn read(text: &str, language: &Language, reduce: Reduce) -> Option<Code> {
    if text.len() > LONGEST_BODY {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(language).ok()?;
    let mut reports = 0;
    let mut limit = |_: &ParseState| {
        reports += 1;
        if reports > MAX_REPORTS {
            ControlFlow::Break(())
        } else {
            ControlFlow::Continue(())
        }
    };
    let options = ParseOptions::new().progress_callback(&mut limit);
    let tree = parser.parse_with_options(
        &mut |at, _| text.as_bytes().get(at..).unwrap_or_default(),
        None,
        Some(options),
    )?;
    let source = ProgramText {
        text,
        reduce,
        depth: Cell::new(0),
    };
    let errors = tree.root_node().has_error().then_some(Code::Unreadable);
    Some(Code::Other(
        [source.code(tree.root_node())]
            .into_iter()
            .chain(errors)
            .collect(),
    ))
}

impl ProgramText<'_> {
    pub fn code(&self, node: Node<'_>) -> Code {
        if self.depth.get() == DEEPEST_TREE {
            return Code::Unreadable;
        }
        self.depth.set(self.depth.get() + 1);
        let code = (self.reduce)(self, node);
        self.depth.set(self.depth.get() - 1);
        code
    }

    pub fn text(&self, node: Node<'_>) -> &str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }

    pub fn field(&self, node: Node<'_>, field: &str) -> Code {
        node.child_by_field_name(field)
            .map_or(Code::UNKNOWN, |child| self.code(child))
    }

    pub fn field_text(&self, node: Node<'_>, field: &str) -> &str {
        node.child_by_field_name(field)
            .map_or("", |child| self.text(child))
    }

    pub fn all(&self, node: Node<'_>) -> Vec<Code> {
        children(node)
            .into_iter()
            .map(|child| self.code(child))
            .collect()
    }

    /// The operands of `a + b + c`, found in a loop because the tree is as deep as the chain is long.
    pub fn sum(&self, mut node: Node<'_>) -> Code {
        let (kind, mut operands) = (node.kind(), Vec::new());
        while node.kind() == kind
            && self.field_text(node, "operator") == "+"
            && let Some(left) = node.child_by_field_name("left")
        {
            operands.push(self.field(node, "right"));
            node = left;
        }
        operands.push(self.code(node));
        operands.reverse();
        Code::Concat(operands)
    }

    /// `left = value`, or with another operator such as `+=`.
    pub fn assignment(&self, left: Option<Node<'_>>, operator: &str, value: Code) -> Code {
        let Some(left) = left else { return value };
        match (left.kind(), operator) {
            ("identifier", "" | "=") => Code::assign(self.text(left), value),
            ("identifier", "+=") => Code::append(self.text(left), value),
            // Whatever is changed in a way that is not followed is no longer known.
            _ => {
                let changed = self
                    .changed_variables(left)
                    .into_iter()
                    .map(|name| Code::assign(name, Code::UNKNOWN));
                Code::Other([value].into_iter().chain(changed).collect())
            }
        }
    }

    /// `a` in `a.b[c]`, and both in `a, b`.
    fn changed_variables(&self, target: Node<'_>) -> Vec<&str> {
        let (mut names, mut pending) = (Vec::new(), vec![target]);
        while let Some(node) = pending.pop() {
            match node.kind() {
                "identifier" | "shorthand_property_identifier_pattern" => {
                    names.push(self.text(node))
                }
                "member_expression" | "subscript_expression" | "attribute" | "subscript" => {
                    pending.extend(node.named_child(0))
                }
                _ => pending.extend(children(node)),
            }
        }
        names
    }
}

/// Without comments and punctuation.
pub fn children(node: Node<'_>) -> Vec<Node<'_>> {
    let mut cursor = node.walk();
    let named = node.named_children(&mut cursor);
    named
        .filter(|child| !matches!(child.kind(), "comment" | "line_continuation"))
        .collect()
}

pub fn lines(node: Node<'_>) -> Range<usize> {
    node.start_position().row..node.end_position().row + 1
}

/// The escapes that can matter in SQL. Any other gives its letter.
pub fn unescaped(text: &str) -> String {
    let (mut plain, mut letters) = (String::with_capacity(text.len()), text.chars());
    while let Some(letter) = letters.next() {
        match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
            (_, Some('n' | 'r')) => plain.push('\n'),
            (_, Some('t')) => plain.push('\t'),
            (_, Some('\n')) => {}
            (_, Some(letter)) | (letter, None) => plain.push(letter),
        }
    }
    plain
}
