//! Names of warehouses, roles and the like, as keys give them.

use anyhow::{Context, Result};
use frostwatch_core::base::ident;

pub fn identifier(key: &str, text: &str) -> Result<String> {
    ident::single(text).with_context(|| {
        format!("{key}: {text:?} is not one name; put double quotes around an unusual one")
    })
}
