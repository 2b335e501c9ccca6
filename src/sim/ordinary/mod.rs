//! An ordinary account, in which much happens and nothing needs fixing. Any alert about it is needless.

mod calendar;
mod dbt;
mod loaders;
mod pipelines;

use jiff::Timestamp;

use self::calendar::Calendar;
use crate::{Account, Size};

const WAREHOUSE: &str = "TRANSFORM_WH";

impl Account {
    /// Adds loaders, a dbt project and a team's pipelines, and plans their days up to `end`. The loaded tables have
    /// five weeks behind them, which the role may read. All is in the databases `LANDED`, `ANALYTICS`, `OPS` and `DEV`.
    pub fn live_ordinarily(&mut self, seed: u64, end: Timestamp) -> &mut Self {
        let mut calendar = Calendar::new(seed, self.now()..end);
        self.grant_dml_history()
            .add_warehouse(WAREHOUSE, Size::Small, 60);
        loaders::add(self, &mut calendar);
        dbt::add(self, &mut calendar);
        pipelines::add(self, &mut calendar);
        self
    }
}
