//! Where a dbt project keeps its models and its manifest.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use config::Value;

use super::file::read_table;

/// Each setting that names folders of templates, with dbt's default.
const TEMPLATE_FOLDERS: [(&str, &str); 6] = [
    ("model-paths", "models"),
    ("macro-paths", "macros"),
    ("test-paths", "tests"),
    ("snapshot-paths", "snapshots"),
    ("analysis-paths", "analyses"),
    ("packages-install-path", "dbt_packages"),
];

pub struct DbtProject {
    folder: PathBuf,
    target: PathBuf,
    templates: Vec<PathBuf>,
}

impl DbtProject {
    pub const FILE: &str = "dbt_project.yml";

    /// Nothing if `folder` is no dbt project's.
    pub fn in_folder(folder: &Path) -> Result<Option<Self>> {
        let file = folder.join(Self::FILE);
        if !file.is_file() {
            return Ok(None);
        }
        // dbt takes YAML that is refused here, such as a repeated key. That must not stop the audit of other scripts.
        let settings = read_table(&file).unwrap_or_default();
        let folders = |key: &str, default: &str| -> Vec<PathBuf> {
            let value = settings
                .get(key)
                .cloned()
                .unwrap_or_else(|| Value::from(default));
            let each = value.clone().into_array().unwrap_or_else(|_| vec![value]);
            each.into_iter()
                .filter_map(|name| Some(folder.join(name.into_string().ok()?)))
                .collect()
        };
        let from_variable = std::env::var_os("DBT_TARGET_PATH").filter(|path| !path.is_empty());
        let target = from_variable
            .map(|path| folder.join(path))
            .or_else(|| folders("target-path", "target").pop());
        Ok(Some(Self {
            folder: folder.to_owned(),
            target: target.unwrap_or_else(|| folder.join("target")),
            templates: TEMPLATE_FOLDERS
                .iter()
                .flat_map(|(key, default)| folders(key, default))
                .collect(),
        }))
    }

    /// Whether the file is dbt's to compile or is dbt's output, and not a script that is kept beside those.
    pub fn owns(&self, file: &Path) -> bool {
        let usual = [self.folder.join(Self::FILE), self.folder.join("target")];
        self.templates
            .iter()
            .chain([&self.target])
            .chain(&usual)
            .any(|owned| file.starts_with(owned))
    }

    pub fn manifest(&self) -> Result<PathBuf> {
        let manifest = self.target.join("manifest.json");
        ensure!(
            manifest.is_file(),
            "{} is a dbt project, whose models are read from its manifest, and there is no {}; \
             run `dbt compile` or `dbt parse` there, or give the manifest's path",
            self.folder.display(),
            manifest.display()
        );
        Ok(manifest)
    }
}
