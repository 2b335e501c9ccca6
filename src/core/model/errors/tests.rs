use proptest::prelude::*;

use super::RunError::*;
use super::*;

const BLOCK: &str = "Uncaught exception of type 'STATEMENT_ERROR' on line 3 at position 2 : ";

fn examples() -> Vec<(&'static str, RunError)> {
    let some = |text: &str| Some(text.to_owned());
    vec![
        (
            "Warehouse 'W' cannot be resumed because resource monitor 'M' has exceeded its quota.",
            QuotaSpent {
                monitor: some("M"),
                warehouse: some("W"),
            },
        ),
        (
            "Warehouse 'W' cannot be resumed because resource monitor '{1}' has exceeded its quota.",
            QuotaSpent {
                monitor: None,
                warehouse: some("W"),
            },
        ),
        (
            "Warehouse 'W' is suspended. Use ALTER",
            WarehouseSuspended(some("W")),
        ),
        (
            "Cannot execute task , USAGE privilege on the task's warehouse must be granted to owner role",
            WarehouseDenied(None),
        ),
        (
            "Cannot execute task, EXECUTE MANAGED TASK privilege must be granted to owner role",
            LacksAccountPrivilege("EXECUTE MANAGED TASK"),
        ),
        (
            "SQL compilation error:\nTable 'D.S.T' does not exist or not authorized.",
            Missing(Named::new("table", "D.S.T")),
        ),
        (
            "File format 'F' does not exist",
            Missing(Named::new("file format", "F")),
        ),
        (
            "Unknown function CLEAN_UP.",
            Missing(Named::new("function", "CLEAN_UP")),
        ),
        (
            "Insufficient privileges to operate on table 'my table'",
            Denied(Named::new("table", "\"my table\"")),
        ),
        (
            "error line 1 at position 7\ninvalid identifier 'O.TAX'",
            MissingColumn("TAX".into()),
        ),
        (
            "Base table 'T' dropped, cannot read from stream 'S'",
            StreamSourceMissing("T".into()),
        ),
        ("Some inputs failed to refresh: [T].", Upstream),
        (
            "Shared database is no longer available for use. It will need to be re-created",
            ShareWithdrawn,
        ),
        (
            "Error assuming AWS_ROLE:\nUser: u is not authorized on resource: arn:aws:iam::1:role/r",
            CloudRoleUntrusted(some("arn:aws:iam::1:role/r")),
        ),
        (
            "Statement '01a' has locked table 'T' in transaction 17 and this lock",
            Locked {
                table: some("T"),
                transaction: some("17"),
            },
        ),
        (
            "SQL execution internal error:\nProcessing aborted; incident 4821.",
            Internal,
        ),
        (
            "Statement reached its statement or warehouse timeout of 10,800 second(s) and was canceled.",
            Timeout {
                seconds: Some(10_800),
            },
        ),
        (
            "Numeric value 'x' is not recognized",
            Data("numeric value is not recognized".into()),
        ),
    ]
}

#[test]
fn error_is_understood_bare_and_wrapped() {
    for (text, meaning) in examples() {
        assert_eq!(RunError::of(None, text), meaning);
        let in_blocks = format!("{BLOCK}{BLOCK}{text}");
        assert_eq!(RunError::of(Some("100132"), &in_blocks), meaning);
        let in_javascript = format!(
            "Execution error in store procedure P:\n{text}\nAt Statement.execute, line 4 position 2"
        );
        assert_eq!(RunError::of(Some("100183"), &in_javascript), meaning);
    }
}

#[test]
fn code_stands_in_for_missing_words() {
    assert_eq!(RunError::of(Some("002725"), ""), WarehouseMissing(None));
    assert_eq!(RunError::of(Some("2773"), "?"), OwnerGone);
    assert_eq!(RunError::of(Some("002841"), "?"), NeedsRebuild);
}

#[test]
fn second_sentence_gives_the_grant() {
    let needs = |sentence: &str| {
        let text = format!("Insufficient privileges to operate on schema 'S'. {sentence}");
        let Denied(named) = RunError::of(Some("003001"), &text) else {
            panic!("{text} is no refusal");
        };
        named.needs.map(|g| {
            format!(
                "{} {:?} {} {:?} {:?}",
                g.role, g.privilege, g.kind, g.name, g.signature
            )
        })
    };
    assert_eq!(
        needs("Your primary role R or one of your secondary roles must have CREATE TABLE granted on SCHEMA D.\"s 1\".").unwrap(),
        r#"R Some("CREATE TABLE") schema ["D", "s 1"] None"#
    );
    assert_eq!(
        needs("Your primary role R must have at least one privilege granted on FILE FORMAT D.S.F.")
            .unwrap(),
        r#"R None file format ["D", "S", "F"] None"#
    );
    assert_eq!(
        needs("This executable runs with owner's rights. The owner role O must have USAGE granted on procedure D.S.P(VARCHAR, NUMBER).").unwrap(),
        r#"O Some("USAGE") procedure ["D", "S", "P"] Some("(VARCHAR, NUMBER)")"#
    );
    assert_eq!(
        needs("Your primary role R must have ALL; DROP granted on TABLE T."),
        None
    );
    assert_eq!(
        needs("Your primary role R must have SELECT granted on TABLE T;DROP."),
        None
    );
}

#[test]
fn unknown_error_shows_its_code_alone() {
    let error = SnowflakeError::new(Some("091003"), "Failure using stage 'D.S.LANDING' for jane");
    assert_eq!(
        error.meaning(),
        OtherAbout(Named::new("stage", "D.S.LANDING"))
    );
    assert_eq!(
        error.shown(Disclosure::Masked),
        "Error 091003 (its text is masked, as it could quote data)"
    );
    assert_eq!(error.shown(Disclosure::Whole), error.text);
}

fn crafted() -> impl Strategy<Value = String> {
    let mimics = Vec::from_iter(examples().into_iter().map(|(text, _)| text));
    let breaks_out = prop::sample::select(vec!["", "'", "' ", "]\n", BLOCK, "' stage 'S' "]);
    (breaks_out, prop::sample::select(mimics), "(?s).{0,12}")
        .prop_map(|(a, b, c)| format!("{a}{b}{c}"))
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn value_changes_neither_meaning_nor_masked_text(value in crafted()) {
        for (code, form) in [
            ("100038", "Numeric value '@' is not recognized"),
            ("100090", "Duplicate row detected during DML action\nRow Values: [@]"),
            ("100069", "Error parsing JSON: @"),
        ] {
            for (code, wrapper) in [(Some(code), ""), (None, ""), (Some("100132"), BLOCK)] {
                let read = |value: &str| {
                    let error = SnowflakeError::new(code, &format!("{wrapper}{}", form.replace('@', value)));
                    (error.meaning(), error.shown(Disclosure::Masked))
                };
                prop_assert_eq!(read(&value), read("1"));
            }
        }
    }

    #[test]
    fn text_that_a_procedure_raises_is_never_a_known_error(value in crafted()) {
        for start in ["JavaScript execution error: Uncaught ", "Uncaught exception of type 'MINE' on line 1 at position 1 : "] {
            let error = SnowflakeError::new(Some("100132"), &format!("{start}{value}"));
            prop_assert!(matches!(error.meaning(), Other(_)));
            prop_assert!(error.shown(Disclosure::Masked).starts_with("Error 100132 ("));
        }
    }

    #[test]
    fn error_with_a_data_code_is_about_data(text in crafted()) {
        prop_assert!(matches!(RunError::of(Some("100071"), &text), Data(_)));
    }
}

#[test]
fn two_exceptions_of_a_procedure_are_two_errors() {
    let of = |raised: &str| {
        let text = format!(
            "Python Interpreter Error: Traceback (most recent call last): File \"x\", line 3, in run {raised}"
        );
        RunError::of(Some("100357"), &text).fingerprint()
    };
    assert_ne!(of("ValueError: it is late"), of("KeyError: no total"));
    assert_eq!(of("ValueError: 3 are late"), of("ValueError: 4 are late"));
}
