//! The dynamic tables and views of a dbt `manifest.json`, each as a file with one statement.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;

use super::source::SourceFile;
use crate::base::{ObjectName, ident};
use crate::sql::file::{Ddl, Mode, Noun, Property, Statement, Verb};
use crate::sql::{self, Input};

#[derive(Deserialize)]
struct Manifest {
    nodes: BTreeMap<String, Node>,
    #[serde(default)]
    sources: BTreeMap<String, Node>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    /// Quoted as the project's settings say.
    relation_name: Option<String>,
    database: Option<String>,
    schema: Option<String>,
    name: Option<String>,
    alias: Option<String>,
    identifier: Option<String>,
    original_file_path: Option<String>,
    raw_code: Option<String>,
    /// `dbt parse` leaves it out.
    compiled_code: Option<String>,
    depends_on: Option<Dependencies>,
    config: Config,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Dependencies {
    nodes: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Config {
    enabled: Option<bool>,
    materialized: Option<String>,
    target_lag: Option<String>,
    snowflake_warehouse: Option<String>,
    refresh_mode: Option<String>,
}

/// `path_of` is given a model's path within its project.
pub fn dbt_models(json: &str, path_of: impl Fn(&str) -> String) -> Result<Vec<SourceFile>, String> {
    let manifest: Manifest = serde_json::from_str(json).map_err(|error| {
        format!("it is not a dbt manifest, which `dbt compile` writes: {error}")
    })?;
    let model = |(id, node): (&String, &Node)| {
        let noun = match node.config.materialized.as_deref()? {
            _ if node.config.enabled == Some(false) => return None,
            "dynamic_table" => Noun::DynamicTable,
            "view" => Noun::View,
            _ => return None,
        };
        let text = node
            .raw_code
            .as_deref()
            .or(node.compiled_code.as_deref())
            .unwrap_or_default()
            .replace("\r\n", "\n");
        let ddl = node
            .object_name()
            .map(|name| manifest.definition(node, noun, name));
        let statement = Statement {
            lines: 0..text.lines().count().max(1),
            problem: ddl
                .is_none()
                .then_some("The manifest does not give the model's database, schema and name"),
            ddl: Vec::from_iter(ddl),
        };
        Some(SourceFile::new(
            path_of(node.original_file_path.as_deref().unwrap_or(id)),
            text,
            vec![statement],
        ))
    };
    manifest.nodes.iter().filter_map(model).collect()
}

impl Node {
    fn object_name(&self) -> Option<ObjectName> {
        ObjectName::parse(&self.relation_name.clone().or_else(|| {
            let name = [&self.alias, &self.identifier, &self.name]
                .into_iter()
                .find_map(Option::as_deref);
            Some([self.database.as_deref()?, self.schema.as_deref()?, name?].join("."))
        })?)
    }
}

impl Manifest {
    fn definition(&self, node: &Node, noun: Noun, name: ObjectName) -> Ddl {
        let Config {
            target_lag,
            snowflake_warehouse,
            refresh_mode,
            ..
        } = &node.config;
        let warehouse = snowflake_warehouse.as_deref().and_then(ident::single);
        let settings = [
            ("TARGET_LAG", target_lag),
            ("WAREHOUSE", &warehouse),
            ("REFRESH_MODE", refresh_mode),
        ];
        let stated = settings.into_iter().filter(|(_, value)| value.is_some());
        let mut properties: Vec<_> = stated
            .map(|(key, value)| Property::Setting(key.to_owned(), value.clone()))
            .collect();
        let text = node.compiled_code.clone().unwrap_or_default();
        let inputs = sql::query_inputs(&text, &name).or_else(|| self.declared_inputs(node));
        properties.extend(sql::columns::of_query(&text).map(Property::Columns));
        properties.push(Property::Query { text, inputs });
        Ddl {
            verb: Verb::Create(Mode::Define),
            noun,
            name,
            properties,
        }
    }

    /// What it names with `ref` and `source`, through ephemeral models.
    fn declared_inputs(&self, node: &Node) -> Option<Vec<Input>> {
        let (mut inputs, mut seen) = (Vec::new(), BTreeSet::new());
        let mut pending: Vec<_> = node.depends_on.as_ref()?.nodes.iter().collect();
        while let Some(id) = pending.pop() {
            let input = self.nodes.get(id).or_else(|| self.sources.get(id))?;
            if !seen.insert(id) {
                continue;
            }
            if input.config.materialized.as_deref() == Some("ephemeral") {
                pending.extend(&input.depends_on.as_ref()?.nodes);
            } else {
                inputs.push(Input {
                    name: input.object_name()?,
                    inside_boundary: false,
                });
            }
        }
        Some(inputs)
    }
}
