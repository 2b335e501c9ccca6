//! Reduces JavaScript to `Code`.

use tree_sitter::Node;

use super::code::{Call, Code, Function};
use super::syntax::{self, ProgramText, children, lines, unescaped};

pub fn read(body: &str) -> Option<Code> {
    syntax::read(body, &tree_sitter_javascript::LANGUAGE.into(), reduce)
}

fn reduce(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let field = |name| source.field(node, name);
    match node.kind() {
        "string" | "template_string" => Code::Concat(source.all(node)),
        "string_fragment" | "escape_sequence" | "number" | "property_identifier" => {
            Code::Text(unescaped(source.text(node)))
        }
        "identifier" | "shorthand_property_identifier" => {
            Code::Variable(source.text(node).to_owned())
        }
        "template_substitution"
        | "parenthesized_expression"
        | "await_expression"
        | "else_clause" => Code::Sequence(source.all(node)),
        "binary_expression" if source.field_text(node, "operator") == "+" => source.sum(node),
        "regex" => pattern(source.field_text(node, "pattern")),
        "array" => Code::List(source.all(node)),
        "object" => Code::Record(
            children(node)
                .into_iter()
                .map(|entry| record_entry(source, entry))
                .collect(),
        ),
        "member_expression" => Code::item(field("object"), field("property")),
        "subscript_expression" => Code::item(field("object"), field("index")),
        "variable_declarator" | "assignment_expression" | "augmented_assignment_expression" => {
            assignment(source, node)
        }
        "update_expression" => {
            source.assignment(node.child_by_field_name("argument"), "++", Code::UNKNOWN)
        }
        "call_expression" => call(source, node),
        "function_declaration" | "function_expression" | "arrow_function" | "method_definition" => {
            function(
                source,
                node,
                Some(source.field_text(node, "name")).filter(|name| !name.is_empty()),
            )
        }
        "return_statement" => Code::Return(Box::new(Code::Sequence(source.all(node)))),
        "if_statement" | "ternary_expression" => Code::Sequence(vec![
            field("condition"),
            Code::Choice(vec![field("consequence"), field("alternative")]),
        ]),
        "switch_body" => Code::Choice(
            source
                .all(node)
                .into_iter()
                .chain([Code::UNKNOWN])
                .collect(),
        ),
        "for_in_statement" => {
            let over = if source.field_text(node, "operator") == "of" {
                field("right")
            } else {
                Code::Other(vec![field("right")])
            };
            Code::repeat(Some(source.field_text(node, "left")), over, field("body"))
        }
        "for_statement" | "while_statement" | "do_statement" => {
            // The increment comes first, so that the counter is not taken for its first value.
            let round = Code::Other(vec![field("increment"), field("condition"), field("body")]);
            Code::repeat(None, field("initializer"), round)
        }
        "catch_clause" => Code::Handler(Box::new(field("body"))),
        _ => Code::Other(source.all(node)),
    }
}

/// The text that a regular expression matches, if it has no operators or only matches line breaks and spaces.
fn pattern(regex: &str) -> Code {
    let bare = ["\\{", "\\}", "\\$"]
        .iter()
        .fold(regex.to_owned(), |rest, escaped| rest.replace(escaped, ""));
    if bare
        .chars()
        .all(|letter| letter.is_alphanumeric() || "_<>#@%: ".contains(letter))
    {
        Code::Text(unescaped(regex))
    } else if ["\\s+", "\\n", "\\r?\\n"].contains(&regex) {
        Code::Text("\n".to_owned())
    } else {
        Code::UNKNOWN
    }
}

fn record_entry(source: &ProgramText<'_>, entry: Node<'_>) -> (String, Code) {
    if entry.kind() == "pair" {
        let key = source.field_text(entry, "key").trim_matches(['"', '\'']);
        (key.to_owned(), source.field(entry, "value"))
    } else {
        (source.text(entry).to_owned(), source.code(entry))
    }
}

fn assignment(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let child = |either: [&str; 2]| {
        either
            .into_iter()
            .find_map(|field| node.child_by_field_name(field))
    };
    let left = child(["name", "left"]);
    let value = match child(["value", "right"]) {
        Some(value) if is_function(value) => {
            return function(source, value, left.map(|left| source.text(left)));
        }
        Some(value) => source.code(value),
        // As a statement, a variable with no value runs nothing.
        None => Code::Text(String::new()),
    };
    source.assignment(left, source.field_text(node, "operator"), value)
}

fn is_function(node: Node<'_>) -> bool {
    matches!(node.kind(), "function_expression" | "arrow_function")
}

fn parameters(source: &ProgramText<'_>, function: Node<'_>) -> Vec<String> {
    let listed = function
        .child_by_field_name("parameters")
        .map(children)
        .unwrap_or_default();
    let all = listed
        .into_iter()
        .chain(function.child_by_field_name("parameter"));
    all.map(|parameter| {
        source
            .text(parameter.child_by_field_name("left").unwrap_or(parameter))
            .to_owned()
    })
    .collect()
}

fn function(source: &ProgramText<'_>, node: Node<'_>, name: Option<&str>) -> Code {
    let body = source.field(node, "body");
    let is_block = source.field_text(node, "body").starts_with('{');
    Code::Function(Box::new(Function {
        name: name.map(str::to_owned),
        parameters: parameters(source, node),
        body: if is_block {
            body
        } else {
            Code::Return(Box::new(body))
        },
    }))
}

fn call(source: &ProgramText<'_>, node: Node<'_>) -> Code {
    let arguments = node
        .child_by_field_name("arguments")
        .map(children)
        .unwrap_or_default();
    let (receiver, name) = match node.child_by_field_name("function") {
        Some(callee) if callee.kind() == "identifier" => (None, source.text(callee)),
        Some(callee) if callee.kind() == "member_expression" => (
            Some(source.field(callee, "object")),
            source.field_text(callee, "property"),
        ),
        _ => return Code::Other(source.all(node)),
    };
    match (receiver, name, arguments.as_slice()) {
        (Some(list), "forEach" | "map" | "some" | "every", [callback])
            if is_function(*callback) =>
        {
            let variable = parameters(source, *callback).into_iter().next();
            Code::repeat(variable.as_deref(), list, source.field(*callback, "body"))
        }
        (receiver, ..) => Code::Call(Box::new(Call {
            receiver,
            name: name.to_owned(),
            arguments: arguments
                .iter()
                .map(|argument| (None, source.code(*argument)))
                .collect(),
            lines: lines(node),
        })),
    }
}
