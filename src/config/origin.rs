//! Where a configuration was found, which its paths and variables depend on.

use std::path::{Path, PathBuf};

/// The variables of the process, or of a test.
pub type Environment = std::collections::BTreeMap<String, String>;

/// Where a configuration was found.
pub struct Origin<'a> {
    pub folder: &'a Path,
    pub environment: &'a Environment,
}

impl Origin<'_> {
    pub fn path(&self, text: &str) -> PathBuf {
        match (text.strip_prefix("~/"), self.environment.get("HOME")) {
            (Some(rest), Some(home)) => Path::new(home).join(rest),
            _ => self.folder.join(text),
        }
    }
}
