//! Reads text files as people save them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail, ensure};
use config::{FileFormat, Format};

use super::tree::Table;
use super::yaml;

const MIB: u64 = 1 << 20;
const LARGEST_CONFIG: u64 = 4 * MIB;

/// Takes UTF-8 with or without a byte order mark, UTF-16 with one, and any line ends.
pub fn read_text(path: &Path, max_bytes: u64) -> Result<String> {
    let too_large = || {
        anyhow!(
            "{} is over the limit of {}",
            path.display(),
            size(max_bytes)
        )
    };
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    if file
        .metadata()
        .is_ok_and(|metadata| metadata.len() > max_bytes)
    {
        return Err(too_large());
    }
    let mut bytes = Vec::new();
    file.take(max_bytes + 1)
        .read_to_end(&mut bytes)
        .with_context(|| format!("cannot read {}", path.display()))?;
    if bytes.len() as u64 > max_bytes {
        return Err(too_large());
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        let valid = text
            .split(char::REPLACEMENT_CHARACTER)
            .next()
            .unwrap_or_default();
        let line = valid.split('\n').count();
        bail!(
            "{} is not UTF-8 text at line {line}; save it as UTF-8",
            path.display()
        );
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n")
    } else {
        text.into_owned()
    })
}

/// A token or a password that has a file to itself.
pub fn read_secret(path: &Path) -> Result<secrecy::SecretString> {
    let text = read_text(path, 64 * 1024)?;
    ensure!(
        !text.trim().is_empty(),
        "{} is empty; put the secret in it",
        path.display()
    );
    ensure!(
        !text.trim().contains(char::is_control),
        "{} must hold the secret alone, on one line",
        path.display()
    );
    Ok(text.trim().into())
}

fn size(bytes: u64) -> String {
    if bytes >= MIB {
        format!("{} MiB", bytes / MIB)
    } else {
        format!("{} KiB", bytes / 1024)
    }
}

/// A file is YAML if its name says so. One that says neither may be either.
pub fn read_table(path: &Path) -> Result<Table> {
    let text = read_text(path, LARGEST_CONFIG)?;
    let table = match path
        .extension()
        .map(|extension| extension.to_ascii_lowercase())
        .as_ref()
        .and_then(|e| e.to_str())
    {
        Some("yaml" | "yml") => yaml::parse(&text),
        Some("toml") => parse_toml(&text),
        _ => parse_toml(&text).or_else(|error| yaml::parse(&text).map_err(|_| error)),
    };
    table.with_context(|| path.display().to_string())
}

pub fn parse_toml(text: &str) -> Result<Table> {
    FileFormat::Toml.parse(None, text).map_err(|error| {
        // The parser quotes the line at fault, which may hold a secret.
        let error = error.to_string();
        let is_quotation = |line: &&str| {
            line.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ')
                .starts_with('|')
        };
        anyhow!(
            "{}",
            error
                .lines()
                .filter(|line| !is_quotation(line) && !line.is_empty())
                .collect::<Vec<_>>()
                .join(": ")
        )
    })
}
