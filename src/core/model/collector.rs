//! A collector is one thing that is read from Snowflake, and that can fail apart from the others.

use std::fmt;

use serde::{Serialize, Serializer};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Collector {
    tier: Tier,
    name: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Tier {
    MainListing,
    NoWarehouse,
    OnWarehouse,
}

impl Collector {
    pub const WAREHOUSES: Self = Self::without_warehouse("warehouses");
    pub const PARAMETERS: Self = Self::without_warehouse("parameters");
    pub const CATALOG: Self = Self::without_warehouse("catalog");

    /// When all of these fail, the whole account is taken to be out of reach.
    pub const fn main_listing(name: &'static str) -> Self {
        Self {
            tier: Tier::MainListing,
            name,
        }
    }

    pub const fn without_warehouse(name: &'static str) -> Self {
        Self {
            tier: Tier::NoWarehouse,
            name,
        }
    }

    pub const fn on_warehouse(name: &'static str) -> Self {
        Self {
            tier: Tier::OnWarehouse,
            name,
        }
    }

    pub fn as_str(self) -> &'static str {
        self.name
    }

    pub fn is_main_listing(self) -> bool {
        self.tier == Tier::MainListing
    }

    pub fn needs_warehouse(self) -> bool {
        self.tier == Tier::OnWarehouse
    }
}

impl fmt::Display for Collector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.name)
    }
}

impl Serialize for Collector {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_str(self.name)
    }
}
