//! The lineage of a dbt manifest's models, and its exposures.

use std::collections::{BTreeMap, BTreeSet};

use frostwatch_core::audit::files::unless_blank;
use frostwatch_core::base::{ObjectName, line_of_at_most};
use frostwatch_core::model::{DbtGraph, Exposure};
use serde::Deserialize;
use serde_json::Value;

const MAX_NAME_LENGTH: usize = 200;

/// A source, model, seed, snapshot, test, metric or exposure.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    name: String,
    resource_type: String,
    #[serde(deserialize_with = "unless_blank")]
    relation_name: Option<String>,
    depends_on: DependsOn,
    owner: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct DependsOn {
    nodes: Vec<String>,
}

type Nodes = BTreeMap<String, Node>;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Manifest {
    sources: Nodes,
    nodes: Nodes,
    exposures: Nodes,
    metrics: Nodes,
    semantic_models: Nodes,
}

impl Manifest {
    pub fn graph(&self) -> DbtGraph {
        let is_built = |node: &&Node| ["model", "snapshot"].contains(&node.resource_type.as_str());
        let model = |node: &Node| Some((node.table()?, self.tables_behind(node)));
        let exposure = |node: &Node| Exposure {
            name: line_of_at_most(&node.name, MAX_NAME_LENGTH),
            owner: ["name", "email"]
                .into_iter()
                .find_map(|key| node.owner[key].as_str().filter(|it| !it.trim().is_empty()))
                .map(|owner| line_of_at_most(owner, MAX_NAME_LENGTH)),
            reads: self.tables_behind(node),
        };
        DbtGraph {
            models: self
                .nodes
                .values()
                .filter(is_built)
                .filter_map(model)
                .collect(),
            exposures: self.exposures.values().map(exposure).collect(),
        }
    }

    /// Ephemeral models and metrics are no tables, so it looks through them.
    fn tables_behind(&self, node: &Node) -> Vec<ObjectName> {
        let (mut pending, mut seen) = (Vec::from_iter(&node.depends_on.nodes), BTreeSet::new());
        let mut tables = Vec::new();
        while let Some(id) = pending.pop() {
            let parts = [
                &self.sources,
                &self.nodes,
                &self.metrics,
                &self.semantic_models,
            ];
            let parent = parts.into_iter().find_map(|part| part.get(id));
            if let Some(parent) = parent.filter(|_| seen.insert(id)) {
                match parent.table() {
                    Some(table) => tables.push(table),
                    None => pending.extend(&parent.depends_on.nodes),
                }
            }
        }
        tables
    }
}

impl Node {
    fn table(&self) -> Option<ObjectName> {
        ObjectName::parse(self.relation_name.as_deref()?)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn lineage_and_exposures_pass_through_ephemeral_models_and_metrics() {
        let after = |id: &str| json!({"nodes": [id]});
        let manifest: Manifest = serde_json::from_value(json!({
            "sources": {"source.orders": {"relation_name": "raw.s.orders"}},
            "nodes": {
                "model.clean": {"resource_type": "model", "relation_name": null, "depends_on": after("source.orders")},
                "model.revenue": {"resource_type": "model", "relation_name": "marts.s.revenue", "depends_on": after("model.clean")},
                "test.unique": {"resource_type": "test", "relation_name": "marts.audit.unique", "depends_on": after("model.revenue")},
            },
            "metrics": {"metric.total": {"depends_on": after("model.revenue")}},
            "exposures": {"exposure.board": {"name": "board", "owner": {"name": null, "email": "cfo@example.com"}, "depends_on": after("metric.total")}},
        }))
        .unwrap();
        let (graph, table) = (manifest.graph(), |name| ObjectName::parse(name).unwrap());
        assert_eq!(
            graph.models,
            [(table("marts.s.revenue"), vec![table("raw.s.orders")])]
        );
        let board = Exposure {
            name: "board".into(),
            owner: Some("cfo@example.com".into()),
            reads: vec![table("marts.s.revenue")],
        };
        assert_eq!(graph.exposures, [board]);
    }
}
