//! Accounts to look at, and a way to look at a page on a phone and on a desk.

use frostwatch_sim::{Account, Pipe, Setup, Size, Speed, Table, Task};
use jiff::Timestamp;

use crate::browser::Browser;
use crate::rig::{Rig, minutes, monday};

const SMALL_CONFIG: &str = r#"
[[freshness]]
table = "D.S.ORDERS"
column = "loaded_at"
warn_after = "20m"
error_after = "30m"

[[objects]]
match = "D.S.ORDERS"
labels = { team = "growth" }
"#;

pub fn url(rig: &Rig, path: &str) -> String {
    format!("http://{}{path}", rig.daemon().address)
}

/// `name` has its three parts, or one for a warehouse or the like.
pub fn object(kind: &str, name: &str) -> String {
    let parts: Vec<&str> = name.rsplit('.').chain([""; 2]).collect();
    format!(
        "/object?account=prod&kind={kind}&database={}&schema={}&name={}",
        parts[2], parts[1], parts[0]
    )
}

/// A pipe, and two tasks that both feed the checked table `D.S.ORDERS`.
pub fn small_account(now: Timestamp) -> Account {
    let mut account = Account::new(1, now - minutes(60));
    account
        .add_warehouse("ETL", Size::XSmall, 60)
        .add_table(Table::new("D.S.RAW"))
        .add_table(Table::new("D.S.ORDERS"))
        .add_pipe(Pipe::new("D.S.FILES", "RAW").file_every(minutes(1)));
    for name in ["D.S.LOAD_EU", "D.S.LOAD_US"] {
        let task = Task::new(name)
            .schedule("5 MINUTE")
            .warehouse("ETL")
            .failure_limit(2);
        account.add_task(task.reads("RAW").writes("ORDERS"));
    }
    account.advance_to(now);
    account
}

/// It is not started yet.
pub async fn small() -> (Rig, Browser) {
    let (mut rig, browser) = tokio::join!(
        Rig::of(small_account(monday()), Speed::Manual),
        Browser::start()
    );
    rig.tables = SMALL_CONFIG.to_owned();
    (rig, browser)
}

pub async fn demo() -> (Rig, Browser) {
    let (mut rig, browser) = tokio::join!(
        Rig::new(Setup::demo(monday()), Speed::Manual),
        Browser::start()
    );
    rig.start().await;
    rig.run_for(minutes(3)).await;
    (rig, browser)
}

impl Browser {
    /// Opens the page on a phone and on a desk. It must fit both, and `selector` must show the same text on both.
    pub async fn read(&self, rig: &Rig, path: &str, selector: &str) -> String {
        self.open(&url(rig, path)).await;
        self.read_here(selector).await
    }

    pub async fn read_here(&self, selector: &str) -> String {
        let mut texts = Vec::new();
        for (width, is_phone) in [(390, true), (1280, false)] {
            self.resize(width, is_phone).await;
            let drawn = self.evaluate("document.documentElement.scrollWidth").await;
            assert!(
                drawn.as_u64() <= Some(width.into()),
                "{drawn} px of {width} at {}",
                self.evaluate("location.href").await
            );
            let text = self.texts(selector).await.join(" | ");
            texts.push(Vec::from_iter(text.split_whitespace()).join(" "));
        }
        assert_eq!(texts[0], texts[1], "{selector}");
        texts.remove(0)
    }
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
