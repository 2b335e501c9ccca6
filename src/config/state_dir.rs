//! Where the daemon keeps its state when no folder is configured.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

/// A folder of its own for each configuration file, such as `~/.local/state/frostwatch/frostwatch-1a2b3c4d`.
pub fn default_for(config_file: &Path) -> Option<PathBuf> {
    let platform = etcetera::choose_base_strategy().ok()?;
    let file = std::path::absolute(config_file).ok()?;
    // The file itself is not resolved, since it can be a link that each deployment points at a new copy.
    let folder = file.parent()?;
    let file = folder
        .canonicalize()
        .unwrap_or_else(|_| folder.to_owned())
        .join(file.file_name()?);
    let (name, hash) = (
        file.file_stem()?.to_string_lossy(),
        crc32fast::hash(file.as_os_str().as_bytes()),
    );
    let base = platform.state_dir().unwrap_or_else(|| platform.data_dir());
    Some(base.join("frostwatch").join(format!("{name}-{hash:08x}")))
}
