//! What survives a restart: a few files an account, each replaced whole or not at all.
//!
//! A file is one line, `frostwatch-state <format> <CRC-32 of the rest>`, and then JSON.

use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result, bail};
use flate2::{CrcReader, CrcWriter};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

const MAGIC: &str = "frostwatch-state";
/// Raise it when an older release could misread the files, and keep reading the older formats.
const FORMAT: u32 = 1;
const EXTENSION: &str = "state";
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Without a folder it keeps nothing.
#[derive(Debug, Default)]
pub struct Store {
    folder: Option<PathBuf>,
    _lock: Option<File>,
    is_read_only: bool,
    is_failing: AtomicBool,
}

/// Names one file.
#[derive(Clone, Copy)]
pub struct Slot<'a> {
    pub account: &'a str,
    pub part: &'a str,
    /// What the contents are true of. A file from another scope reads as absent.
    pub scope: &'a str,
}

#[derive(Serialize, Deserialize)]
struct Contents<S, T> {
    scope: S,
    value: T,
}

impl Store {
    pub fn open(folder: Option<&Path>) -> Result<Self> {
        let Some(folder) = folder else {
            return Ok(Self::default());
        };
        let mut store = Self {
            folder: Some(folder.to_owned()),
            ..Self::default()
        };
        match fs::create_dir_all(folder) {
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::StorageFull | ErrorKind::QuotaExceeded
                ) =>
            {
                return Ok(store);
            }
            made => made.with_context(|| format!("cannot make state_dir {}", folder.display()))?,
        }
        // Locking the folder itself needs no free space, and ends with the process however that ends.
        let lock = File::open(folder)
            .with_context(|| format!("cannot open state_dir {}", folder.display()))?;
        match lock.try_lock() {
            Ok(()) => store._lock = Some(lock),
            Err(TryLockError::WouldBlock) => {
                bail!(
                    "state_dir {} is in use by another Frostwatch; give each process its own",
                    folder.display()
                )
            }
            Err(TryLockError::Error(error)) => {
                tracing::warn!(%error, "cannot lock state_dir; make sure that it is not shared")
            }
        }
        for path in fs::read_dir(folder)?.flatten().map(|entry| entry.path()) {
            let is_state = path
                .extension()
                .is_some_and(|extension| extension == EXTENSION);
            let header = is_state
                .then(|| read_header(&mut BufReader::new(File::open(&path).ok()?)))
                .flatten();
            if let Some((format, _)) = header.filter(|(format, _)| *format > FORMAT) {
                bail!(
                    "{} has format {format}, and this release reads up to {FORMAT}; upgrade, or use another state_dir",
                    path.display()
                );
            }
        }
        Ok(store)
    }

    /// For a command that can run beside the daemon. Where the folder cannot be had, it is only read.
    pub fn open_or_read(folder: Option<&Path>) -> Self {
        Self::open(folder).unwrap_or_else(|error| {
            tracing::debug!(%error, "state_dir is only read");
            Self {
                folder: folder.map(Path::to_owned),
                is_read_only: true,
                ..Self::default()
            }
        })
    }

    fn path(&self, slot: Slot<'_>) -> Option<PathBuf> {
        let account = utf8_percent_encode(slot.account, UNSAFE_IN_NAMES);
        Some(
            self.folder
                .as_ref()?
                .join(format!("{account}.{}.{EXTENSION}", slot.part)),
        )
    }

    /// A damaged file is set aside, and reads as absent.
    pub fn load<T: DeserializeOwned>(&self, slot: Slot<'_>) -> Option<T> {
        let path = self.path(slot).filter(|path| path.exists())?;
        match read::<Contents<String, T>>(&path) {
            Ok(contents) => (contents.scope == slot.scope).then_some(contents.value),
            Err(_) if self.is_read_only => None,
            Err(problem) => {
                let aside =
                    path.with_extension(format!("damaged-{}", jiff::Timestamp::now().as_second()));
                let moved = fs::rename(&path, &aside).is_ok();
                tracing::error!(file = %path.display(), %problem, moved, "a state file is damaged; it is set aside");
                None
            }
        }
    }

    /// A failure is logged and leaves the old file, because monitoring matters more than its memory.
    pub fn save(&self, slot: Slot<'_>, value: &impl Serialize) {
        let Some(path) = self.path(slot).filter(|_| !self.is_read_only) else {
            return;
        };
        let draft = path.with_extension("draft");
        let saved = write(
            &draft,
            &Contents {
                scope: slot.scope,
                value,
            },
        )
        .and_then(|()| fs::rename(&draft, &path));
        let was_failing = self.is_failing.swap(saved.is_err(), Relaxed);
        if let Err(error) = saved {
            let _ = fs::remove_file(&draft);
            if !was_failing {
                tracing::error!(file = %path.display(), %error, "cannot save the state; monitoring goes on");
            }
        }
    }

    /// Whether the last save worked. `None` when nothing is kept.
    pub fn is_saving(&self) -> Option<bool> {
        self.folder.as_ref().map(|_| !self.is_failing.load(Relaxed))
    }
}

fn header(checksum: u32) -> String {
    format!("{MAGIC} {FORMAT} {checksum:08x}\n")
}

/// The format, and the checksum if the line has one where this format keeps it.
fn read_header(file: &mut impl BufRead) -> Option<(u32, Option<u32>)> {
    let mut line = String::new();
    file.take(128).read_line(&mut line).ok()?;
    let mut words = line.strip_prefix(MAGIC)?.split_whitespace();
    Some((
        words.next()?.parse().ok()?,
        words
            .next()
            .and_then(|word| u32::from_str_radix(word, 16).ok()),
    ))
}

fn read<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let mut file = BufReader::new(File::open(path)?);
    let (_, checksum) = read_header(&mut file).context("its first line is wrong")?;
    // It is streamed, as the text is larger than all that it holds.
    let mut json = CrcReader::new(file);
    let value = serde_json::from_reader(BufReader::new(&mut json))?;
    if checksum != Some(json.crc().sum()) {
        bail!("its checksum is wrong");
    }
    Ok(value)
}

fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let mut options = File::options();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(path)?;
    file.write_all(header(0).as_bytes())?;
    let mut writer = BufWriter::with_capacity(1 << 16, CrcWriter::new(&file));
    serde_json::to_writer(&mut writer, value)?;
    let checksum = writer.into_inner()?.crc().sum();
    file.rewind()?;
    file.write_all(header(checksum).as_bytes())?;
    file.sync_data()
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOT: Slot<'_> = Slot {
        account: "../prod",
        part: "spend",
        scope: "A",
    };

    fn saved() -> (tempfile::TempDir, Store, PathBuf) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::open(Some(folder.path())).unwrap();
        store.save(SLOT, &[1, 2]);
        let path = store.path(SLOT).unwrap();
        assert_eq!(path.parent(), Some(folder.path()));
        (folder, store, path)
    }

    #[test]
    fn value_comes_back_only_for_its_scope() {
        let (_folder, store, _) = saved();
        assert_eq!(store.load(SLOT), Some([1, 2]));
        assert_eq!(store.load::<[u8; 2]>(Slot { scope: "B", ..SLOT }), None);
    }

    #[test]
    fn file_with_one_changed_digit_is_set_aside() {
        let (folder, store, path) = saved();
        let damaged = fs::read_to_string(&path).unwrap().replace("[1,2]", "[1,3]");
        fs::write(&path, &damaged).unwrap();
        assert_eq!(store.load::<[u8; 2]>(SLOT), None);
        let aside = fs::read_dir(folder.path())
            .unwrap()
            .next()
            .unwrap()
            .unwrap()
            .path();
        assert_ne!(aside, path);
        assert_eq!(fs::read_to_string(aside).unwrap(), damaged);
    }

    #[test]
    fn newer_format_is_refused_untouched() {
        let (folder, store, path) = saved();
        drop(store);
        fs::write(&path, "frostwatch-state 2\nanything").unwrap();
        assert!(
            Store::open(Some(folder.path()))
                .unwrap_err()
                .to_string()
                .contains("has format 2")
        );
        assert_eq!(
            fs::read_to_string(path).unwrap(),
            "frostwatch-state 2\nanything"
        );
    }

    #[test]
    fn second_store_on_one_folder_is_refused() {
        let (folder, _store, _) = saved();
        assert!(
            Store::open(Some(folder.path()))
                .unwrap_err()
                .to_string()
                .contains("in use")
        );
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn full_disk_keeps_the_old_file_and_heals() {
        let (_folder, store, path) = saved();
        std::os::unix::fs::symlink("/dev/full", path.with_extension("draft")).unwrap();
        store.save(SLOT, &[3, 4]);
        assert_eq!(
            (store.is_saving(), store.load(SLOT)),
            (Some(false), Some([1, 2]))
        );
        store.save(SLOT, &[5, 6]);
        assert_eq!(
            (store.is_saving(), store.load(SLOT)),
            (Some(true), Some([5, 6]))
        );
    }
}
