//! What survives a restart: a few files an account, each replaced whole or not at all.
//!
//! A file is one line, `frostwatch-state <format> <CRC-32 of the rest>`, and then JSON.

use std::collections::BTreeMap;
use std::fs::{self, File, TryLockError};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, bail};
use flate2::bufread::DeflateDecoder;
use flate2::write::DeflateEncoder;
use flate2::{Compression, CrcReader, CrcWriter};
use frostwatch_core::stored::{FindingsFile, STATE_FORMAT, StateFile, StateSubject, StoredSubject};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};

const MAGIC: &str = "frostwatch-state";
const EXTENSION: &str = "state";
const UNSAFE_IN_NAMES: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_');

/// Without a folder it keeps nothing.
#[derive(Debug, Default)]
pub struct Store {
    folder: Option<PathBuf>,
    _lock: Option<File>,
    is_read_only: bool,
    /// By account and name: the files whose latest contents are not on disk.
    troubled: Mutex<BTreeMap<(String, &'static str), Trouble>>,
}

#[derive(Debug)]
struct Trouble {
    reason: String,
    /// The path and the compressed JSON that is still to be written. `None` for a file that could not be read at the
    /// start: it may well be whole, so it is left as it is.
    unsaved: Option<(PathBuf, Vec<u8>)>,
}

#[derive(Serialize, Deserialize)]
struct Contents<S, T> {
    #[serde(rename = "scope")]
    subject: S,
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
                .then(|| read_header(&mut BufReader::new(File::open(&path).ok()?)).ok()?)
                .flatten();
            if let Some((format, _)) = header.filter(|(format, _)| *format > STATE_FORMAT) {
                bail!(
                    "{} has format {format}, and this release reads up to {STATE_FORMAT}; upgrade, or use another state_dir",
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
            Self::read_only(folder)
        })
    }

    /// For a folder that cannot be made yet. Each retry of a save tries to make it.
    pub fn unopened(folder: &Path) -> Self {
        Self {
            folder: Some(folder.to_owned()),
            ..Self::default()
        }
    }

    pub fn read_only(folder: Option<&Path>) -> Self {
        Self {
            folder: folder.map(Path::to_owned),
            is_read_only: true,
            ..Self::default()
        }
    }

    fn path<T: StateFile>(&self, account: &str) -> Option<PathBuf> {
        let account = utf8_percent_encode(account, UNSAFE_IN_NAMES);
        Some(
            self.folder
                .as_ref()?
                .join(format!("{account}.{}.{EXTENSION}", T::NAME)),
        )
    }

    fn troubled(&self) -> std::sync::MutexGuard<'_, BTreeMap<(String, &'static str), Trouble>> {
        self.troubled.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where an account's section of the configuration has been renamed, gives its files the new name.
    pub fn follow_renames(&self, accounts: &[(String, StateSubject)]) {
        let Some(folder) = &self.folder else { return };
        let files = Vec::from_iter(fs::read_dir(folder).into_iter().flatten().flatten());
        let parts = Vec::from_iter(files.iter().filter_map(|file| {
            let name = file.file_name().into_string().ok()?;
            let (prefix, part) = name.split_once('.')?;
            Some((prefix.to_owned(), part.to_owned()))
        }));
        let prefix_of = |label: &str| utf8_percent_encode(label, UNSAFE_IN_NAMES).to_string();
        let marker = format!("{}.{EXTENSION}", FindingsFile::NAME);
        let stored = parts.iter().filter(|(_, part)| *part == marker);
        let stored = Vec::from_iter(stored.map(|(prefix, _)| prefix));
        let mut orphans = stored.clone();
        orphans.retain(|old| accounts.iter().all(|(label, _)| prefix_of(label) != **old));
        for (label, subject) in accounts {
            let new = prefix_of(label);
            let is_its = |old: &&String| {
                let contents = read::<FindingsFile>(&folder.join(format!("{old}.{marker}")));
                contents.is_ok_and(|it| StateSubject::from(it.subject) == *subject)
            };
            if !stored.contains(&&new)
                && let Some(position) = orphans.iter().position(is_its)
            {
                let old = orphans.remove(position);
                for (_, part) in parts.iter().filter(|(prefix, _)| prefix == old) {
                    let [from, to] = [old, &new].map(|it| folder.join(format!("{it}.{part}")));
                    if let Err(error) = fs::rename(&from, to) {
                        tracing::error!(file = %from.display(), %error, "cannot rename a state file");
                    }
                }
            }
        }
    }

    /// For what only holds for exactly these databases.
    pub fn load<T: StateFile>(&self, account: &str, subject: &StateSubject) -> Option<T> {
        let (value, databases) = self.load_with_databases(account, subject)?;
        (databases == subject.databases).then_some(value)
    }

    /// Also gives the databases that were watched when it was saved. A file that cannot be used reads as absent, and
    /// is never overwritten.
    pub fn load_with_databases<T: StateFile>(
        &self,
        account: &str,
        subject: &StateSubject,
    ) -> Option<(T, Vec<String>)> {
        let path = self.path::<T>(account)?;
        let (problem, suffix) = match read::<T>(&path) {
            Ok(contents) => {
                let stored = StateSubject::from(contents.subject);
                return (stored.is_same_account(subject) && stored.role == subject.role)
                    .then_some((contents.value, stored.databases));
            }
            Err(_) if self.is_read_only => return None,
            Err(Unusable::Io(error))
                if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) =>
            {
                return None;
            }
            Err(Unusable::Io(error)) => {
                tracing::error!(file = %path.display(), %error, "cannot read a state file; it is left as it is, and not saved until a restart");
                self.troubled()
                    .insert((account.to_owned(), T::NAME), Trouble { reason: format!("{} could not be read at the start, so it is not saved until a restart: {error}", path.display()), unsaved: None });
                return None;
            }
            Err(problem @ Unusable::Damaged(_)) => (problem, "damaged"),
            Err(problem @ Unusable::NotUnderstood(_)) => (problem, "unknown"),
        };
        let aside = path.with_extension(format!("{suffix}-{}", jiff::Timestamp::now().as_second()));
        let moved = fs::rename(&path, &aside).is_ok();
        tracing::error!(file = %path.display(), moved, "a state file {problem}; it is set aside");
        None
    }

    /// A failure is logged and leaves the old file, because monitoring matters more than its memory.
    pub fn save<T: StateFile>(&self, account: &str, subject: &StateSubject, value: &T) {
        let key = (account.to_owned(), T::NAME);
        let may_write = !self.is_read_only
            && self
                .troubled()
                .get(&key)
                .is_none_or(|trouble| trouble.unsaved.is_some());
        let Some(path) = self.path::<T>(account).filter(|_| may_write) else {
            return;
        };
        let contents = Contents { subject, value };
        match replace(&path, |file| Ok(serde_json::to_writer(file, &contents)?)) {
            Ok(()) => _ = self.troubled().remove(&key),
            Err(error) => {
                let trouble = Trouble {
                    reason: format!("{} cannot be written: {error}", path.display()),
                    unsaved: compressed(&contents).ok().map(|json| (path.clone(), json)),
                };
                if self.troubled().insert(key, trouble).is_none() {
                    tracing::error!(file = %path.display(), %error, "cannot save the state; monitoring goes on");
                }
            }
        }
    }

    /// Tries again to write each of an account's files whose last save failed, and gives why one still fails.
    pub fn retry(&self, account: &str) -> Option<String> {
        let mut troubled = self.troubled();
        troubled.retain(|(owner, _), trouble| {
            let Some((path, json)) = trouble.unsaved.as_ref().filter(|_| owner == account) else {
                return true;
            };
            let _ = self.folder.as_ref().map(fs::create_dir_all);
            replace(path, |file| {
                io::copy(&mut DeflateDecoder::new(json.as_slice()), file).map(drop)
            })
            .is_err()
        });
        let (_, trouble) = troubled.iter().find(|((owner, _), _)| owner == account)?;
        Some(trouble.reason.clone())
    }

    /// Whether the last save of each of an account's files worked. `None` when nothing is kept.
    pub fn is_saving(&self, account: &str) -> Option<bool> {
        self.folder.as_ref().map(|_| {
            self.troubled()
                .keys()
                .all(|(troubled, _)| troubled != account)
        })
    }
}

#[derive(Debug, thiserror::Error)]
enum Unusable {
    #[error("cannot be read: {0}")]
    Io(#[from] io::Error),
    #[error("is damaged: {0}")]
    Damaged(&'static str),
    #[error("is whole, but this release does not understand it: {0}")]
    NotUnderstood(serde_json::Error),
}

fn header(checksum: u32) -> String {
    format!("{MAGIC} {STATE_FORMAT} {checksum:08x}\n")
}

/// The format, and the checksum if the line has one where this format keeps it.
fn read_header(file: &mut impl BufRead) -> io::Result<Option<(u32, Option<u32>)>> {
    let mut line = Vec::new();
    file.take(128).read_until(b'\n', &mut line)?;
    let parse = || {
        let mut words = str::from_utf8(&line)
            .ok()?
            .strip_prefix(MAGIC)?
            .split_whitespace();
        Some((
            words.next()?.parse().ok()?,
            words
                .next()
                .and_then(|word| u32::from_str_radix(word, 16).ok()),
        ))
    };
    Ok(parse())
}

fn read<T: StateFile>(path: &Path) -> Result<Contents<StoredSubject, T>, Unusable> {
    let mut file = BufReader::new(File::open(path)?);
    let (format, checksum) =
        read_header(&mut file)?.ok_or(Unusable::Damaged("its first line is wrong"))?;
    let start = file.stream_position()?;
    let mut json = CrcReader::new(&mut file);
    io::copy(&mut json, &mut io::sink())?;
    if checksum != Some(json.crc().sum()) {
        return Err(Unusable::Damaged("its checksum is wrong"));
    }
    file.seek(io::SeekFrom::Start(start))?;
    parse(file, format).map_err(|error| match error.is_io() {
        true => Unusable::Io(error.into()),
        false => Unusable::NotUnderstood(error),
    })
}

/// It is streamed where no migration applies, as the text is larger than all that it holds.
fn parse<T: StateFile>(
    json: impl Read,
    format: u32,
) -> serde_json::Result<Contents<StoredSubject, T>> {
    let mut migrations = T::MIGRATIONS
        .iter()
        .filter(|(from, _)| *from >= format)
        .peekable();
    if migrations.peek().is_none() {
        return serde_json::from_reader(json);
    }
    let Contents { subject, mut value } = serde_json::from_reader(json)?;
    migrations.for_each(|(_, migrate)| migrate(&mut value));
    Ok(Contents {
        subject,
        value: serde_json::from_value(value)?,
    })
}

fn compressed(value: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut writer = BufWriter::new(DeflateEncoder::new(Vec::new(), Compression::fast()));
    serde_json::to_writer(&mut writer, value)?;
    writer.into_inner()?.finish()
}

/// Whether a file can be written in the folder, or where the folder would be made. It leaves nothing behind.
pub fn test_writing(folder: &Path) -> io::Result<()> {
    let existing = folder.ancestors().find(|folder| folder.exists());
    let probe = existing
        .unwrap_or(Path::new("."))
        .join(format!(".frostwatch-{}", std::process::id()));
    replace(&probe, |file| file.write_all(b"{}"))?;
    fs::remove_file(probe)
}

type Writer<'a> = BufWriter<CrcWriter<&'a File>>;

/// Replaces the file whole or not at all.
fn replace(path: &Path, fill: impl FnOnce(&mut Writer<'_>) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_extension("draft");
    let outcome = write(&draft, fill).and_then(|()| fs::rename(&draft, path));
    outcome.inspect_err(|_| _ = fs::remove_file(&draft))
}

fn write(path: &Path, fill: impl FnOnce(&mut Writer<'_>) -> io::Result<()>) -> io::Result<()> {
    let mut options = File::options();
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    let mut file = options.write(true).create(true).truncate(true).open(path)?;
    file.write_all(header(0).as_bytes())?;
    let mut writer = BufWriter::with_capacity(1 << 16, CrcWriter::new(&file));
    fill(&mut writer)?;
    let checksum = writer.into_inner()?.crc().sum();
    file.rewind()?;
    file.write_all(header(checksum).as_bytes())?;
    file.sync_data()
}

#[cfg(test)]
mod tests;
