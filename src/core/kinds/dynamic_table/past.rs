//! Dynamic tables and their refreshes in a replay.

use super::model::DynamicTable;
use super::refreshes::{Refresh, RefreshState, Refreshes};
use super::signals::DYNAMIC_TABLE_FAILING;
use crate::base::Time;
use crate::model::{Failure, part};
use crate::query::Past;
use crate::signals::Signal;
use crate::watch::Rewind;

part!(Past<Refresh>);

impl Rewind for DynamicTable {
    type Attempt = Refresh;
    type Summary = Refreshes;

    /// A gap in its refreshes is not replayed as lag, since someone may have suspended it on purpose.
    const REPLAYED_SIGNAL: Signal = DYNAMIC_TABLE_FAILING;

    fn fold(refreshes: &mut Refreshes, refresh: Refresh, failure: Option<Box<Failure>>) {
        refreshes.add(refresh, failure);
    }

    fn as_of(&self, time: Time, refreshes: Option<&Refreshes>) -> Self {
        let mut recent = refreshes.into_iter().flat_map(|it| &it.recent);
        let last_success = recent.rfind(|it| it.state == RefreshState::Succeeded);
        let mut table = Self {
            suspended: Some(false),
            last_suspended_on: None,
            data_time: last_success.map(|it| it.data_time),
            has_refreshed: last_success.is_some(),
            ..self.clone()
        };
        table.header.rewind(time);
        table
    }
}
