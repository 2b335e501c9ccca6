use crate::base::{ObjectName, Scope, Span};
use crate::signs::table_counts::{Listed, WideScopes};
use crate::testing::NOW;

fn cover(wide: &WideScopes, names: &[&str], after: Span) -> Vec<String> {
    let names = names.iter().map(|name| ObjectName::parse(name).unwrap());
    let in_words = |listed| match listed {
        Listed::Table(table) => table.to_string(),
        Listed::Scope(scope) => scope.to_string(),
    };
    let statements = wide.cover(names.collect(), 2, NOW + after);
    statements.into_iter().map(in_words).collect()
}

#[test]
fn one_statement_is_no_wider_than_its_tables_need() {
    let cover = |names| cover(&WideScopes::default(), names, Span::ZERO);
    assert_eq!(cover(&["A.S.T", "A.S.T"]), ["A.S.T"]);
    assert_eq!(cover(&["A.S.T", "A.S.U"]), ["schema A.S"]);
    assert_eq!(cover(&["A.S.T", "A.R.U"]), ["database A"]);
    assert_eq!(cover(&["A.S.T", "A.S.U", "B.S.T"]), ["the account"]);
}

#[test]
fn scope_that_was_too_large_is_left_out_for_some_hours() {
    let mut wide = WideScopes::default();
    wide.add(Scope::Account, NOW);
    let names = ["C.S.T", "A.S.T", "B.S.T", "C.R.T"];
    assert_eq!(cover(&wide, &names, Span::HOUR), ["database C", "A.S.T"]);
    assert_eq!(cover(&wide, &names, Span::DAY), ["the account"]);
}
