//! SHOW TABLES, and what each answer teaches.

use super::backfill::Backfill;
use super::last_change::{self, LastChanges};
use super::learning::{Allowances, Learner, Reading};
use super::listing::{Gain, Table, Tables};
use crate::base::{Scope, Span};
use crate::model::{Absences, AccountSettings, Collector, Header, Kind, Listing, Object, Snapshot};
use crate::query::{Polled, Show, Splits, show};
use crate::watch::Poll;

pub const COLLECTOR: Collector = Collector::without_warehouse("tables");

const SHOW: Show = Show {
    is_ordered: true,
    ..Show::paged("TABLES", &["rows"])
};
const VANISHED_KEPT: Span = Span::days(3);

/// Tables are listed in state polls, and so no more often than those.
pub fn interval(account: &AccountSettings) -> Span {
    account.poll.tables.max(account.poll.state)
}

pub fn is_due(poll: &Poll<'_>, splits: &Splits) -> bool {
    let (tables, every) = (poll.snapshot.part::<Tables>(), interval(poll.account));
    // The snapshot is that of the poll before.
    let now = poll.snapshot.as_of + poll.account.poll.state;
    let has_failed = tables.listed.unread().contains(&Scope::Account);
    splits.polls() == 0
        || has_failed
        || poll.snapshot.part::<Backfill>().is_waiting(tables)
        || tables
            .read_at
            .is_none_or(|read_at| read_at.floor(every) != now.floor(every))
}

pub async fn list(poll: &Poll<'_>, splits: &mut Splits) -> Polled<Snapshot> {
    let (before, backfill) = (
        poll.snapshot.part::<Tables>(),
        poll.snapshot.part::<Backfill>(),
    );
    let mut polled = show_tables(poll, splits, before).await;
    if splits.was_refused() && before.listed.is_empty() {
        polled = Polled::whole(Listing::whole(Vec::new()));
    }
    let now = poll.source.answered_at().unwrap_or(poll.snapshot.as_of);
    let mut tables = Tables {
        listed: polled.value,
        read_at: Some(now),
        vanished: before.vanished.clone(),
        is_backfilled: before.is_backfilled,
    };
    let loaded = before
        .listed
        .iter()
        .filter(|table| table.learner.last_load().is_some());
    let vanished = loaded.filter(|table| tables.listed.get(table.name()).is_none());
    tables
        .vanished
        .extend(vanished.map(|table| (table.name().clone(), table.clone())));
    tables.vanished.retain(|name, table| {
        let may_return = now - table.header.seen_at < VANISHED_KEPT
            || poll.snapshot.part::<Absences>().get(&table.id()).is_some();
        tables.listed.get(name).is_none() && may_return
    });

    let mut update = Snapshot::default();
    if backfill.is_waiting(before) {
        for table in tables.listed.iter_mut() {
            let name = table.name().clone();
            with_allowances(poll.account, &table.header.clone(), |allowances| {
                backfill.teach(&name, &mut table.learner, allowances);
            });
        }
        tables.is_backfilled = true;
        update.set_part(Backfill::default());
    }
    let matched = poll
        .account
        .match_checks(tables.listed.iter().map(Table::name));
    update.set_part(matched);
    let (checks, old) = (
        poll.account.checks_in(&update),
        poll.snapshot.part::<LastChanges>(),
    );
    let changes = last_change::read(poll, checks, &tables, old).await;
    Polled {
        value: update.with_part(tables).with_part(changes),
        error: polled.error,
    }
}

async fn show_tables(
    poll: &Poll<'_>,
    splits: &mut Splits,
    before: &Tables,
) -> Polled<Listing<Table>> {
    let account = poll.account;
    show::list(poll.source, &SHOW, splits, &before.listed, |answer| {
        let [
            kind,
            rows,
            bytes,
            cluster_by,
            clustering,
            is_dynamic,
            is_hybrid,
        ] = answer.columns([
            "kind",
            "rows",
            "bytes",
            "cluster_by",
            "automatic_clustering",
            "is_dynamic",
            "is_hybrid",
        ]);
        move |row, header| {
            let says = |column, word: &str| {
                row.text(column)
                    .is_some_and(|text| text.eq_ignore_ascii_case(word))
            };
            // A hybrid table's counts trail its writes, and an external table has none.
            if says(kind, "TEMPORARY") || says(is_hybrid, "Y") {
                return None;
            }
            let count = |column| {
                row.integer(column)
                    .and_then(|count| u64::try_from(count).ok())
            };
            let is_reclustered = says(clustering, "ON")
                || (row.filled(cluster_by).is_some() && !says(clustering, "OFF"));
            let reading = Reading {
                at: header.seen_at,
                rows: count(rows)?,
                bytes: count(bytes).filter(|_| !is_reclustered),
                created_on: header.created_on,
            };
            let old = before
                .listed
                .get(&header.name)
                .or_else(|| before.vanished.get(&header.name));
            Some(Table {
                is_dynamic: says(is_dynamic, "Y"),
                ..observed(account, old, header, reading)
            })
        }
    })
    .await
}

fn observed(
    account: &AccountSettings,
    old: Option<&Table>,
    header: Header,
    reading: Reading,
) -> Table {
    let Some(old) = old else {
        return Table {
            header,
            learner: Box::new(Learner::new(reading)),
            is_dynamic: false,
            last_gain: None,
        };
    };
    let has_gained =
        reading.rows > old.learner.rows() && header.created_on == old.header.created_on;
    let gain = has_gained.then_some(Gain {
        after: old.header.seen_at,
        seen_at: header.seen_at,
    });
    let mut learner = old.learner.clone();
    with_allowances(account, &header, |allowances| {
        learner.observe(reading, allowances)
    });
    Table {
        header,
        learner,
        last_gain: gain.or(old.last_gain),
        is_dynamic: false,
    }
}

fn with_allowances(account: &AccountSettings, header: &Header, work: impl FnOnce(&Allowances<'_>)) {
    let settings = account
        .policy
        .settings(Kind::TABLE, &header.name, header.owner.as_deref());
    work(&Allowances {
        poll_interval: interval(account),
        abandoned_after: settings.becomes_normal_after(),
        holidays: &settings.holidays,
        stagger: crc32fast::hash(header.name.key().as_bytes()),
    });
}
