//! Reduces Python to `Code`.

use tree_sitter::Node;

use super::code::{Call, Code, Function};
use super::syntax::{self, ProgramText, children, lines, unescaped};

/// Of one comprehension. Each nests the code one level deeper.
const MAX_CLAUSES: usize = 4;

pub fn read(body: &str) -> Option<Code> {
    syntax::read(body, &tree_sitter_python::LANGUAGE.into(), reduce)
}

fn reduce(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let field = |name| source.field(node, name);
    let operator = source.field_text(node, "operator");
    match node.kind() {
        "string" => string(source, node),
        "concatenated_string" => Code::Concat(source.all(node)),
        "integer" => Code::Text(source.text(node).to_owned()),
        "identifier" => Code::Variable(source.text(node).to_owned()),
        "parenthesized_expression" | "await" => Code::Sequence(source.all(node)),
        "binary_operator" if operator == "+" => source.sum(node),
        "binary_operator" if operator == "%" => Code::Call(Box::new(Call {
            receiver: Some(field("left")),
            name: operator.to_owned(),
            arguments: vec![(None, field("right"))],
            lines: lines(node),
        })),
        "list" | "tuple" | "set" => Code::List(source.all(node)),
        "dictionary" => {
            let entry = |pair| {
                (
                    source
                        .field_text(pair, "key")
                        .trim_matches(['"', '\''])
                        .to_owned(),
                    source.field(pair, "value"),
                )
            };
            Code::Record(children(node).into_iter().map(entry).collect())
        }
        "attribute" => Code::item(
            field("object"),
            Code::Text(source.field_text(node, "attribute").to_owned()),
        ),
        "subscript" => Code::item(field("value"), field("subscript")),
        "assignment" | "augmented_assignment" => {
            source.assignment(node.child_by_field_name("left"), operator, field("right"))
        }
        "call" => call(source, node),
        "function_definition" | "lambda" => function(source, node),
        "return_statement" => Code::Return(Box::new(Code::Sequence(source.all(node)))),
        "conditional_expression" => match <[Code; 3]>::try_from(source.all(node)) {
            Ok([yes, condition, no]) => {
                Code::Sequence(vec![condition, Code::Choice(vec![yes, no])])
            }
            Err(parts) => Code::Other(parts),
        },
        "if_statement" => choice(source, node),
        "for_statement" => Code::repeat(
            Some(source.field_text(node, "left")),
            field("right"),
            field("body"),
        ),
        "list_comprehension" | "generator_expression" => {
            let clauses = children(node)
                .into_iter()
                .filter(|clause| clause.kind() == "for_in_clause");
            let round = |body, clause| {
                Code::repeat(
                    Some(source.field_text(clause, "left")),
                    source.field(clause, "right"),
                    body,
                )
            };
            clauses.rev().take(MAX_CLAUSES).fold(field("body"), round)
        }
        "while_statement" => Code::repeat(None, Code::UNKNOWN, Code::Other(source.all(node))),
        "except_clause" => Code::Handler(Box::new(Code::Other(source.all(node)))),
        _ => Code::Other(source.all(node)),
    }
}

fn string(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let prefix = node
        .child(0)
        .map_or("", |start| source.text(start))
        .to_ascii_lowercase();
    let piece = |part: Node<'_>| match part.kind() {
        "string_content" => {
            let written = source.text(part);
            let text = if prefix.contains('r') {
                written.to_owned()
            } else {
                unescaped(written)
            };
            Some(Code::Text(if prefix.contains('f') {
                text.replace("{{", "{").replace("}}", "}")
            } else {
                text
            }))
        }
        // With `!r` or a format after it, the value is spelled in some other way.
        "interpolation" if part.named_child_count() > 1 => Some(Code::Other(source.all(part))),
        "interpolation" => Some(source.field(part, "expression")),
        _ => None,
    };
    Code::Concat(children(node).into_iter().filter_map(piece).collect())
}

fn choice(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let mut cursor = node.walk();
    let others: Vec<_> = node
        .children_by_field_name("alternative", &mut cursor)
        .collect();
    let mut arms = vec![source.field(node, "consequence")];
    arms.extend(others.iter().map(|arm| source.code(*arm)));
    if !others.iter().any(|arm| arm.kind() == "else_clause") {
        arms.push(Code::UNKNOWN);
    }
    Code::Sequence(vec![source.field(node, "condition"), Code::Choice(arms)])
}

fn function(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let listed = node
        .child_by_field_name("parameters")
        .map(children)
        .unwrap_or_default();
    // With a type or a default, the name is the first part.
    let names = listed
        .into_iter()
        .map(|parameter| source.text(parameter.named_child(0).unwrap_or(parameter)));
    Code::Function(Box::new(Function {
        name: node
            .child_by_field_name("name")
            .map(|name| source.text(name).to_owned()),
        parameters: names
            .filter(|name| *name != "self")
            .map(str::to_owned)
            .collect(),
        body: source.field(node, "body"),
    }))
}

fn call(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let (receiver, name) = match node.child_by_field_name("function") {
        Some(callee) if callee.kind() == "identifier" => (None, source.text(callee)),
        Some(callee) if callee.kind() == "attribute" => {
            let receiver = (source.field_text(callee, "object") != "self")
                .then(|| source.field(callee, "object"));
            (receiver, source.field_text(callee, "attribute"))
        }
        _ => return Code::Other(source.all(node)),
    };
    let argument = |argument: Node<'_>| match argument.kind() {
        "keyword_argument" => (
            Some(source.field_text(argument, "name").to_owned()),
            source.field(argument, "value"),
        ),
        _ => (None, source.code(argument)),
    };
    let arguments = node
        .child_by_field_name("arguments")
        .map(children)
        .unwrap_or_default();
    Code::Call(Box::new(Call {
        receiver,
        name: name.to_owned(),
        arguments: arguments.into_iter().map(argument).collect(),
        lines: lines(node),
    }))
}
