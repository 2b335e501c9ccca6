//! Freshness checks, owners and lineage from a dbt `manifest.json`.

use std::collections::BTreeMap;

use anyhow::{Context, Result, anyhow, ensure};
use frostwatch_core::audit::files::unless_blank;
use frostwatch_core::base::{ObjectName, Span, ident, line_of_at_most};
use frostwatch_core::model::{DbtGraph, FreshnessCheck};
use frostwatch_core::sql;
use serde::Deserialize;
use serde_json::Value;

use super::origin::Origin;
use super::{dbt_graph, file, freshness, raw};

const LARGEST_MANIFEST: u64 = 512 << 20;
/// The label of a check that reads no plain column.
const DBT: &str = "dbt";

#[derive(Deserialize)]
struct Manifest {
    sources: BTreeMap<String, Source>,
    /// Models, seeds, snapshots and tests.
    #[serde(default)]
    nodes: BTreeMap<String, Model>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Model {
    #[serde(deserialize_with = "unless_blank")]
    relation_name: Option<String>,
    meta: Value,
    config: Option<Box<Model>>,
}

/// What a project's manifest gives.
pub struct Imported {
    pub checks: Vec<FreshnessCheck>,
    /// Each table's `meta.owner`.
    pub owners: Vec<(ObjectName, String)>,
    pub graph: DbtGraph,
}

/// Newer versions of dbt repeat the freshness settings under `config`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Source {
    /// Quoted as the project's settings say.
    #[serde(deserialize_with = "unless_blank")]
    relation_name: Option<String>,
    database: Option<String>,
    schema: Option<String>,
    identifier: Option<String>,
    enabled: Option<bool>,
    #[serde(deserialize_with = "unless_blank")]
    loaded_at_field: Option<String>,
    #[serde(deserialize_with = "unless_blank")]
    loaded_at_query: Option<String>,
    freshness: Option<Freshness>,
    meta: Value,
    /// That of the source to which the table belongs.
    source_meta: Value,
    config: Option<Box<Source>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Freshness {
    warn_after: Option<Age>,
    error_after: Option<Age>,
    filter: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Age {
    count: Option<u32>,
    #[serde(deserialize_with = "unless_blank")]
    period: Option<String>,
}

pub fn import(
    project: &raw::Dbt,
    origin: &Origin<'_>,
    warnings: &mut Vec<String>,
) -> Result<Imported> {
    freshness::check_zone(project.timezone.as_deref())?;
    let path = origin.path(&project.manifest);
    let text = file::read_text(&path, LARGEST_MANIFEST)?;
    let is_no_manifest = || {
        format!(
            "{} is not a dbt manifest; `dbt parse` writes one",
            path.display()
        )
    };
    let manifest: Manifest = serde_json::from_str(&text).with_context(is_no_manifest)?;
    let lineage: dbt_graph::Manifest = serde_json::from_str(&text).with_context(is_no_manifest)?;
    let mut checks = Vec::new();
    for (id, source) in &manifest.sources {
        // The manifest is not the user's to correct, so one odd source does not stop the others.
        match check(source, project) {
            Ok(check) => checks.extend(check),
            Err(problem) => warnings.push(format!("dbt source {id:?} is not checked: {problem:#}")),
        }
    }
    let of_sources = manifest.sources.values().filter_map(|source| {
        let in_config = source.config.as_ref().map(|config| &config.meta);
        owner(
            &source.relation_name,
            [in_config, Some(&source.meta), Some(&source.source_meta)],
        )
    });
    let of_models = manifest.nodes.values().filter_map(|model| {
        let in_config = model.config.as_ref().map(|config| &config.meta);
        owner(&model.relation_name, [in_config, Some(&model.meta), None])
    });
    Ok(Imported {
        checks,
        owners: of_sources.chain(of_models).collect(),
        graph: lineage.graph(),
    })
}

/// The first `meta` that has an owner counts. People write a name there, a list of names, or a mapping with one.
fn owner(relation: &Option<String>, metas: [Option<&Value>; 3]) -> Option<(ObjectName, String)> {
    let owner = metas
        .into_iter()
        .flatten()
        .find_map(|meta| meta.get("owner").filter(|owner| !owner.is_null()))?;
    let names: Vec<&str> = match owner {
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        owner => vec![
            owner
                .as_str()
                .or(owner["name"].as_str())
                .or(owner["email"].as_str())?,
        ],
    };
    let table = ObjectName::parse(relation.as_deref()?)?;
    Some((table, line_of_at_most(&names.join(","), 200))).filter(|(_, owner)| !owner.is_empty())
}

fn check(source: &Source, project: &raw::Dbt) -> Result<Option<FreshnessCheck>> {
    let places = || std::iter::once(source).chain(source.config.as_deref());
    let age = |age: &Option<Age>| match age {
        Some(Age {
            count: Some(count),
            period: Some(period),
        }) => format!("{count} {period}").parse::<Span>().map(Some),
        _ => Ok(None),
    };
    let has_limit = |limits: &&Freshness| {
        [&limits.warn_after, &limits.error_after]
            .into_iter()
            .flatten()
            .any(|age| age.count.is_some())
    };
    let limits = places()
        .filter_map(|place| place.freshness.as_ref())
        .find(has_limit);
    let Some(limits) = limits.filter(|_| places().all(|place| place.enabled != Some(false))) else {
        return Ok(None);
    };
    let parts = [&source.database, &source.schema, &source.identifier]
        .map(|part| part.as_deref().unwrap_or_default());
    let relation = source
        .relation_name
        .clone()
        .unwrap_or_else(|| parts.join("."));
    let table = ObjectName::parse(&relation)
        .with_context(|| format!("{relation:?} is not DATABASE.SCHEMA.NAME"))?;
    let query = places().find_map(|place| place.loaded_at_query.as_deref());
    // As in dbt, a query wins over a field that the table inherits from its source.
    let field = places()
        .find_map(|place| place.loaded_at_field.as_deref())
        .filter(|_| query.is_none());
    let (label, column) = match query {
        Some(query) => Some((
            DBT.to_owned(),
            rendered(query, &table).context("loaded_at_query")?,
        )),
        None => field.map(column).transpose()?,
    }
    .unzip();
    let (warn_after, error_after) = (
        age(&limits.warn_after).map_err(|e| anyhow!(e))?,
        age(&limits.error_after).map_err(|e| anyhow!(e))?,
    );
    let check = FreshnessCheck {
        table,
        label: label.unwrap_or_else(|| DBT.to_owned()),
        column,
        is_query: query.is_some(),
        // dbt applies it to a field alone.
        filter: field.and(limits.filter.clone()),
        zone: project.timezone.clone(),
        warn_after: warn_after.filter(|warn| error_after.is_none_or(|error| *warn <= error)),
        error_after,
        ..FreshnessCheck::default()
    };
    freshness::validated(check).map(Some)
}

/// A `loaded_at_query` with its table in place of `{{ this }}`, if it is one query that only reads.
fn rendered(query: &str, table: &ObjectName) -> Result<String> {
    const OTHER_TEMPLATE: &str =
        "it has a template other than {{ this }}, which only dbt can fill in";
    ensure!(
        !query.contains("{%") && !query.contains("{#"),
        OTHER_TEMPLATE
    );
    let mut pieces = query.trim().trim_end_matches(';').split("{{");
    let mut rendered = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (_, rest) = piece
            .split_once("}}")
            .filter(|(inside, _)| inside.trim_matches('-').trim() == "this")
            .context(OTHER_TEMPLATE)?;
        rendered.extend([&table.sql(), rest]);
    }
    sql::check_subquery(&rendered).map_err(|problem| anyhow!(problem))?;
    Ok(rendered)
}

/// The label and the SQL of a `loaded_at_field`, which is a column or an expression.
fn column(field: &str) -> Result<(String, String)> {
    let is_plain = |name: &String| {
        name.chars()
            .all(|c| c.is_alphanumeric() || "_$".contains(c))
    };
    if let Some(name) = ident::single(field).filter(|name| field.contains('"') || is_plain(name)) {
        let quoted = ident::quote(&name);
        return Ok((name, quoted));
    }
    sql::check_filter(field).map_err(|problem| anyhow!("loaded_at_field: {problem}"))?;
    Ok((DBT.to_owned(), field.to_owned()))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check_of(field: &str, query: &str) -> Result<FreshnessCheck> {
        let limits = json!({"warn_after": {"count": 1, "period": "hour"}, "error_after": {"count": null, "period": ""}, "filter": "x > 0"});
        let source = json!({
            "relation_name": "d.s.t", "loaded_at_field": field, "loaded_at_query": "", "freshness": limits,
            "config": {"loaded_at_field": "", "loaded_at_query": query},
        });
        let project = serde_json::from_value(json!({"manifest": "m.json"}))?;
        check(&serde_json::from_value(source)?, &project)?.context("no check")
    }

    #[test]
    fn empty_text_is_unset() {
        assert_eq!(check_of("", "").unwrap().column, None);
        assert_eq!(check_of("at", " ").unwrap().label, "AT");
    }

    #[test]
    fn query_wins_over_a_field_and_its_filter() {
        let check = check_of("at", "select max(synced) from {{this}} -- all rows;\n").unwrap();
        let query = format!("select max(synced) from {} -- all rows", check.table.sql());
        assert_eq!(
            (check.column, check.is_query, check.filter),
            (Some(query), true, None)
        );
    }

    #[test]
    fn query_must_be_one_that_only_reads() {
        for query in [
            "select 1; drop table t",
            "delete from {{ this }}",
            "select 1), (select 2",
            "select system$abort_session(1)",
            "select max(at) from {{ source('a', 'b') }}",
            "select 1 {% if x %} + 1 {% endif %}",
        ] {
            assert!(check_of("at", query).is_err(), "{query}");
        }
    }
}
