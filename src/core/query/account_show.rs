//! SHOW for the kinds that belong to the account and to no schema. It takes neither a scope nor a limit.

use super::answer::Answer;
use super::error::Error;
use super::polled::Polled;
use super::row::Row;
use super::source::{Interner, Source};
use super::splits::Splits;
use crate::base::{ObjectName, Scope, Time};
use crate::model::{Header, Listing, Object};

/// `reader` looks up the columns of an answer, and gives what reads each of its rows.
pub async fn list_in_account<T: Object, Read: FnMut(&Row<'_>, Header) -> T + Send>(
    source: &Source,
    objects: &str,
    splits: &mut Splits,
    previous: &Listing<T>,
    reader: impl FnOnce(&Answer) -> Result<Read, Error>,
) -> Polled<Listing<T>> {
    let listed = async {
        let answer = source.free("state", &format!("SHOW {objects}")).await?;
        let mut items = Vec::new();
        if answer.row_count() == 0 {
            return Ok(items);
        }
        answer.require(&["name"])?;
        let (mut read, mut owners) = (reader(&answer)?, Interner::default());
        let [name, owner, created_on] = answer.columns(["name", "owner", "created_on"]);
        let seen_at = Time::from(answer.as_of());
        let each = |row: &Row<'_>| {
            let header = Header {
                has_database_role: false,
                name: ObjectName::in_account(row.text(name).unwrap_or_default()),
                owner: owners.get(row.filled(owner)),
                created_on: row.timestamp(created_on).map(Time::from),
                seen_at,
            };
            let item = read(row, header);
            source.check_row(item.name(), row);
            items.push(item);
        };
        answer.for_each(each).await?;
        Ok::<_, Error>(items)
    };
    let listed = listed.await;
    splits.begin();
    splits.was_refused = listed.as_ref().is_err_and(Error::is_refusal);
    match listed {
        Ok(items) => Polled::whole(Listing::whole(items)),
        Err(error) => {
            let kept = Listing::new(previous.iter().cloned().collect(), vec![Scope::Account]);
            Polled::with(kept, &[error.to_string()])
        }
    }
}
