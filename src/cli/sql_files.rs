//! The flags of a command that takes SQL files, an account or both, and the reading of those files.

use std::cmp::Ordering;
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use frostwatch_core::audit::files::{SourceFile, dbt_models};
use frostwatch_core::sql::file::Session;
use walkdir::WalkDir;

use crate::config::{DbtProject, read_text};

const LARGEST_SQL_FILE: u64 = 32 << 20;
const LARGEST_MANIFEST: u64 = 512 << 20;

#[derive(Args)]
pub struct Inputs {
    /// SQL files, folders of them, or a dbt project or its manifest.json. Without any, the account is read
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The configuration. With a PATH, the files are taken as a change to its account.
    /// Without one, it defaults to $FROSTWATCH_CONFIG and then to frostwatch.toml
    #[arg(long, short, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where short names resolve in a file until it says USE
    #[arg(long = "use", value_name = "DATABASE[.SCHEMA]", requires = "paths")]
    place: Option<String>,
    /// The value of a template's variable; may be repeated
    #[arg(long = "var", value_name = "NAME=VALUE", requires = "paths")]
    values: Vec<String>,
}

impl Inputs {
    /// With files, only the flag counts, so that a configuration that lies about makes no command go online.
    pub fn config(&self) -> Option<PathBuf> {
        let usual = || {
            let from_variable =
                std::env::var_os("FROSTWATCH_CONFIG").filter(|path| !path.is_empty());
            from_variable.unwrap_or("frostwatch.toml".into()).into()
        };
        self.config
            .clone()
            .or_else(|| self.paths.is_empty().then(usual))
    }

    /// In the order in which they would run. `None` if no path is given.
    pub fn files(&self) -> Result<Option<Vec<SourceFile>>> {
        if self.paths.is_empty() {
            return Ok(None);
        }
        let mut session = Session::default();
        if let Some(place) = &self.place {
            session
                .use_place(place)
                .map_err(|problem| anyhow!("--use: {problem}"))?;
        }
        for value in &self.values {
            session
                .set_value(value)
                .map_err(|problem| anyhow!("--var: {problem}"))?;
        }
        let mut files = Vec::new();
        let (mut projects, mut manifests) = (DbtProjects::default(), HashSet::new());
        for path in in_running_order(&self.paths)? {
            let manifest = if has_extension(&path, "json") {
                Some((absolute(&path)?, None))
            } else {
                projects
                    .manifest_for(&absolute(&path)?)?
                    .map(|(manifest, project)| (manifest, Some(project)))
            };
            if let Some((manifest, project)) = manifest {
                if manifests.insert(manifest.clone()) {
                    files.extend(read_manifest(&manifest, project.as_deref())?);
                }
            } else {
                let text = read_text(&path, LARGEST_SQL_FILE)?;
                files.push(
                    SourceFile::read(shown(&path), text, &session)
                        .map_err(|error| anyhow!(error))?,
                );
            }
        }
        Ok(Some(files))
    }
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn shown(path: &Path) -> String {
    path.strip_prefix(".").unwrap_or(path).display().to_string()
}

/// Without `..`, so that its ancestors are the folders that hold it.
fn absolute(path: &Path) -> Result<PathBuf> {
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let folder = folder
        .canonicalize()
        .with_context(|| format!("cannot open {}", path.display()))?;
    Ok(folder.join(path.file_name().unwrap_or_default()))
}

/// For each folder that was looked at, the project that it holds.
#[derive(Default)]
struct DbtProjects(HashMap<PathBuf, Option<DbtProject>>);

impl DbtProjects {
    /// The manifest that stands for a file of a dbt project, and the project's folder. The outermost project counts, as
    /// an installed package is a project too.
    fn manifest_for(&mut self, file: &Path) -> Result<Option<(PathBuf, PathBuf)>> {
        for folder in Vec::from_iter(file.ancestors().skip(1)).into_iter().rev() {
            if !self.0.contains_key(folder) {
                self.0
                    .insert(folder.to_owned(), DbtProject::in_folder(folder)?);
            }
            if let Some(project) = self.0[folder].as_ref().filter(|project| project.owns(file)) {
                return Ok(Some((project.manifest()?, folder.to_owned())));
            }
        }
        Ok(None)
    }
}

fn read_manifest(path: &Path, project: Option<&Path>) -> Result<Vec<SourceFile>> {
    let folder = path.parent().unwrap_or(path);
    let project = project
        .or_else(|| {
            path.ancestors()
                .find(|folder| folder.join(DbtProject::FILE).is_file())
        })
        .or_else(|| folder.parent().filter(|_| folder.ends_with("target")))
        .unwrap_or(folder);
    let here = Path::new(".").canonicalize().unwrap_or_default();
    let project = project.strip_prefix(here).unwrap_or(project);
    dbt_models(&read_text(path, LARGEST_MANIFEST)?, |model| {
        shown(&project.join(model))
    })
    .map_err(|problem| anyhow!("{}: {problem}", path.display()))
}

fn in_running_order(given: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut given = given.to_vec();
    // A shell's `*.sql` puts 10 before 2. Any other order was chosen.
    if given.is_sorted_by_key(|path| path.as_os_str().to_owned()) {
        given.sort_by(|a, b| natural_order(a, b));
    }
    let mut paths = Vec::new();
    for path in given {
        if path.is_dir() {
            paths.extend(sql_files_in(&path)?);
        } else {
            paths.push(path);
        }
    }
    let mut seen = HashSet::new();
    paths.retain(|path| seen.insert(shown(path)) && Migration::of(path) != Migration::Undo);
    paths.sort_by_cached_key(|path| Migration::of(path));
    Ok(paths)
}

fn natural_order(a: &Path, b: &Path) -> Ordering {
    let folded = |path: &Path| path.to_string_lossy().to_lowercase();
    alphanumeric_sort::compare_str(folded(a), folded(b)).then_with(|| a.cmp(b))
}

fn sql_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let walk = WalkDir::new(folder)
        .sort_by(|a, b| natural_order(a.file_name().as_ref(), b.file_name().as_ref()));
    let is_shown = |entry: &walkdir::DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let mut paths = Vec::new();
    for entry in walk.into_iter().filter_entry(is_shown) {
        let path = entry
            .with_context(|| format!("cannot list {}", folder.display()))?
            .into_path();
        if (has_extension(&path, "sql") || path.ends_with(DbtProject::FILE)) && path.is_file() {
            paths.push(path);
        }
    }
    ensure!(!paths.is_empty(), "{} holds no .sql file", folder.display());
    Ok(paths)
}

/// What a file's name makes it to Flyway and schemachange, which run them in this order whatever their folders.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Migration {
    None,
    Versioned(Vec<u64>),
    Repeatable,
    Always,
    /// It is not run.
    Undo,
}

impl Migration {
    fn of(path: &Path) -> Self {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_uppercase();
        let prefix = name
            .split_once("__")
            .and_then(|(prefix, _)| prefix.split_at_checked(1));
        let version = |digits: &str| {
            digits
                .split(['.', '_'])
                .map(|number| number.parse().ok())
                .collect::<Option<Vec<_>>>()
        };
        match prefix {
            Some(("R", "")) => Self::Repeatable,
            Some(("A", "")) => Self::Always,
            Some(("V", digits)) => version(digits).map_or(Self::None, Self::Versioned),
            Some(("U", digits)) if version(digits).is_some() => Self::Undo,
            _ => Self::None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ordered(names: &[&str]) -> String {
        let paths: Vec<_> = names.iter().map(PathBuf::from).collect();
        let shown: Vec<_> = in_running_order(&paths)
            .unwrap()
            .iter()
            .map(|path| shown(path))
            .collect();
        shown.join(" ")
    }

    #[test]
    fn migrations_run_by_version_whatever_their_folders() {
        assert_eq!(
            ordered(&[
                "A__x", "R__x", "a/V10__x", "b/v2__x", "U2__x", "V1.10__x", "V1_9__x", "setup"
            ]),
            "setup V1_9__x V1.10__x b/v2__x a/V10__x R__x A__x"
        );
    }

    #[test]
    fn numbers_count_as_numbers_unless_an_order_was_chosen() {
        assert_eq!(ordered(&["10_a", "2_b"]), "2_b 10_a");
        assert_eq!(ordered(&["b", "a", "./a"]), "b a");
    }
}
