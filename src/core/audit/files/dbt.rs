//! The dynamic tables and views of a dbt `manifest.json`, each as a file with one statement.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::dbt_hooks::{self, Refreshed};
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
    resource_type: Option<String>,
    /// Quoted as the project's settings say.
    #[serde(deserialize_with = "unless_blank")]
    relation_name: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    database: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    schema: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    name: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    alias: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    identifier: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    original_file_path: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    raw_code: Option<String>,
    /// `dbt parse` leaves it out.
    #[serde(deserialize_with = "unless_blank")]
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
    #[serde(rename = "pre-hook")]
    pre_hooks: Value,
    #[serde(rename = "post-hook")]
    post_hooks: Value,
    /// As Fusion spells them.
    pre_hook: Value,
    post_hook: Value,
    #[serde(deserialize_with = "unless_blank")]
    target_lag: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    snowflake_warehouse: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    refresh_mode: Option<String>,
}

/// dbt Fusion writes `""` where dbt Core writes `null`.
pub fn unless_blank<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<String>::deserialize(input)?.filter(|text| !text.trim().is_empty()))
}

/// `path_of` is given a model's path within its project.
pub fn dbt_models(json: &str, path_of: impl Fn(&str) -> String) -> Result<Vec<SourceFile>, String> {
    let manifest: Manifest = serde_json::from_str(json).map_err(|error| {
        format!("it is not a dbt manifest, which `dbt compile` writes: {error}")
    })?;
    let refreshed = manifest.refreshed_by_hooks();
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
        let ddl = node.object_name().map(|name| {
            let is_refreshed = refreshed.contains(&name);
            let mut ddl = manifest.definition(node, noun, name);
            ddl.properties
                .extend(is_refreshed.then_some(Property::RefreshedByHook));
            ddl
        });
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
    /// An operation is one of the project's own hooks, such as `on-run-end`.
    fn hooks(&self) -> impl Iterator<Item = &str> {
        let Config {
            pre_hooks,
            post_hooks,
            pre_hook,
            post_hook,
            ..
        } = &self.config;
        let each = [pre_hooks, post_hooks, pre_hook, post_hook]
            .into_iter()
            .flat_map(|hooks| {
                hooks
                    .as_array()
                    .map_or(std::slice::from_ref(hooks), Vec::as_slice)
            });
        let own = self
            .compiled_code
            .iter()
            .chain(&self.raw_code)
            .map(String::as_str);
        each.filter_map(|hook| hook.as_str().or(hook["sql"].as_str()))
            .chain(own.filter(|_| self.resource_type.as_deref() == Some("operation")))
    }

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
    fn refreshed_by_hooks(&self) -> BTreeSet<ObjectName> {
        let mut tables = BTreeSet::new();
        for node in self
            .nodes
            .values()
            .filter(|node| node.config.enabled != Some(false))
        {
            let own = node.object_name();
            let home = own.clone().unwrap_or_default();
            for refreshed in node
                .hooks()
                .flat_map(|hook| dbt_hooks::refreshed(hook, &home))
            {
                match refreshed {
                    Refreshed::This => tables.extend(own.clone()),
                    Refreshed::Table(name) => _ = tables.insert(name),
                    Refreshed::Model(name) => {
                        let named = self
                            .nodes
                            .values()
                            .filter(|node| node.name.as_deref() == Some(name));
                        tables.extend(named.filter_map(Node::object_name));
                    }
                }
            }
        }
        tables
    }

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
