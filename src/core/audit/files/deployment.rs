//! Applies the statements of files to an account, and remembers which statement did what.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::losses::{Losses, Turn};
use super::objects::{Objects, within};
use super::source::{Origin, SourceFile};
use crate::base::ObjectName;
use crate::catalog::Catalog;
use crate::model::{Lineage, Snapshot};
use crate::sql::file::{Ddl, Mode, Noun, Property, Verb};

/// An account as it would be after the files have run.
pub struct Deployment<'a> {
    pub snapshot: Snapshot,
    pub(super) catalog: Catalog,
    pub(super) traces: HashMap<(Noun, ObjectName), Trace<'a>>,
    pub(super) losses: Losses<'a>,
}

/// What the files did to one object. It outlives an object that they drop.
#[derive(Clone)]
pub(super) struct Trace<'a> {
    /// The statement that made it, or else the first that changed it.
    pub origin: Origin<'a>,
    /// Those that changed it since.
    pub alterations: Vec<Origin<'a>>,
    /// 0 for an object that was there before.
    pub created: Turn,
    pub suspension: Option<Origin<'a>>,
    /// The statement with its code, and the line that the code starts on.
    pub code: Option<(Origin<'a>, usize)>,
    /// The CREATE statement of a view or a dynamic table.
    pub query: Option<&'a str>,
    pub is_refreshed_by_hook: bool,
}

impl<'a> Deployment<'a> {
    /// Without `live`, the files are all that there is.
    pub fn of(files: &'a [SourceFile], live: Option<(&Snapshot, &Catalog)>) -> Self {
        let nothing = (Snapshot::default(), Catalog::default());
        let (snapshot, catalog) = live.unwrap_or((&nothing.0, &nothing.1));
        let lineage = Lineage::of(snapshot);
        let in_use = lineage
            .nodes()
            .map(|node| lineage.id(node))
            .filter(|id| id.kind.is_read_by_sql());
        let mut run = Deployer {
            objects: Objects::of(snapshot, catalog),
            in_use: in_use.map(|id| (id.name.clone(), ())).collect(),
            traces: HashMap::default(),
            losses: Losses::default(),
            turn: 0,
        };
        let origins = || files.iter().flat_map(SourceFile::origins);
        let all = || {
            origins().flat_map(|origin| origin.statement().ddl.iter().map(move |ddl| (ddl, origin)))
        };
        // A DCM project is deployed whole, before any script or graph object that builds on what it defines.
        let is_declared = |(ddl, _): &(&Ddl, _)| {
            ddl.verb == Verb::Create(Mode::Define) && ddl.noun != Noun::TaskGraph
        };
        for (ddl, origin) in all()
            .filter(is_declared)
            .chain(all().filter(|one| !is_declared(one)))
        {
            run.apply(ddl, origin);
        }
        if live.is_none() {
            run.objects.add_awaited_streams();
        }
        let (snapshot, catalog) = run.objects.finish(live.is_some());
        Self {
            snapshot,
            catalog,
            traces: run.traces,
            losses: run.losses,
        }
    }

    pub(super) fn trace(&self, noun: Noun, name: &ObjectName) -> Option<&Trace<'a>> {
        self.traces.get(&(noun, name.clone()))
    }
}

struct Deployer<'a> {
    objects: Objects,
    /// The tables, views and streams in the live account's lineage.
    in_use: BTreeMap<ObjectName, ()>,
    traces: HashMap<(Noun, ObjectName), Trace<'a>>,
    losses: Losses<'a>,
    turn: Turn,
}

fn holds_rows(noun: Noun) -> bool {
    matches!(
        noun,
        Noun::Table | Noun::View | Noun::DynamicTable | Noun::Stream
    )
}

impl<'a> Deployer<'a> {
    fn apply(&mut self, ddl: &'a Ddl, origin: Origin<'a>) {
        self.turn += 1;
        let Ddl {
            verb,
            name,
            properties,
            ..
        } = ddl;
        // ALTER TABLE and DROP TABLE also work on a dynamic table.
        let is_dynamic = ddl.noun == Noun::Table
            && !matches!(verb, Verb::Create(_))
            && self.objects.has(Noun::DynamicTable, name);
        let noun = if is_dynamic {
            Noun::DynamicTable
        } else {
            ddl.noun
        };
        match (*verb, noun) {
            (_, Noun::Schema | Noun::Database) => return self.apply_to_scope(ddl, origin),
            (Verb::Create(Mode::IfNotExists), _) if self.objects.has(noun, name) => return,
            (Verb::Create(mode), _) => self.create(noun, name, mode, origin),
            (Verb::Alter, _) => self.touch(noun, name, origin).alterations.push(origin),
            (Verb::Drop, _) => self.drop_object(noun, name, origin),
        }
        for property in properties {
            self.set(noun, name, property, origin);
        }
    }

    fn touch(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>) -> &mut Trace<'a> {
        self.traces.entry((noun, name.clone())).or_insert(Trace {
            origin,
            alterations: Vec::new(),
            created: 0,
            suspension: None,
            code: None,
            query: None,
            is_refreshed_by_hook: false,
        })
    }

    fn create(&mut self, noun: Noun, name: &ObjectName, mode: Mode, origin: Origin<'a>) {
        let is_kept = matches!(mode, Mode::OrAlter | Mode::Define);
        if holds_rows(noun) {
            if mode == Mode::OrReplace {
                self.losses.destroy(noun, name, origin, self.turn);
            } else if is_kept && noun != Noun::Stream {
                self.losses.redefine(noun, name, origin);
            }
            self.losses.refill(name);
        }
        let earlier = self
            .traces
            .remove(&(noun, name.clone()))
            .map_or(0, |trace| trace.created);
        let created = if is_kept && self.objects.has(noun, name) {
            earlier
        } else {
            self.turn
        };
        self.touch(noun, name, origin).created = created;
        self.objects.create(noun, name, is_kept);
    }

    fn drop_object(&mut self, noun: Noun, name: &ObjectName, origin: Origin<'a>) {
        self.objects.remove(noun, name);
        self.touch(noun, name, origin).origin = origin;
        if holds_rows(noun) {
            self.losses.destroy(noun, name, origin, self.turn);
        }
    }

    fn set(&mut self, noun: Noun, name: &ObjectName, property: &'a Property, origin: Origin<'a>) {
        let trace = self.touch(noun, name, origin);
        match property {
            Property::Suspended(is_suspended) => trace.suspension = is_suspended.then_some(origin),
            Property::Body { line, .. } | Property::Code { line, .. } => {
                trace.code = Some((origin, *line))
            }
            Property::Query { text, .. } => trace.query = Some(text),
            Property::RefreshedByHook => trace.is_refreshed_by_hook = true,
            Property::CloneOf(original) => {
                self.objects.copy(noun, original, name);
                self.objects.set(noun, name, &Property::Suspended(true));
            }
            Property::RenameTo(new) if new != name => {
                let trace = trace.clone();
                self.traces.insert((noun, new.clone()), trace);
                self.objects.copy(noun, name, new);
                self.objects.remove(noun, name);
                if holds_rows(noun) {
                    self.losses.rename(noun, name, new, origin, self.turn);
                }
            }
            Property::SwapWith(other) => self.losses.swap(noun, [name, other], origin, self.turn),
            _ => {}
        }
        self.objects.set(noun, name, property);
        if holds_rows(noun) {
            self.losses.set(noun, name, property, origin, self.turn);
        }
    }

    fn apply_to_scope(&mut self, ddl: &Ddl, origin: Origin<'a>) {
        if let [Property::SwapWith(other)] = ddl.properties.as_slice() {
            for name in within(&self.in_use, &ddl.name).chain(within(&self.in_use, other)) {
                self.losses.displace(Noun::Table, name, origin, self.turn);
            }
        }
        let is_renamed = ddl
            .properties
            .iter()
            .any(|property| matches!(property, Property::RenameTo(_)));
        let is_replaced = ddl.verb == Verb::Create(Mode::OrReplace);
        if !(ddl.verb == Verb::Drop || is_renamed || is_replaced) {
            return;
        }
        let in_use = within(&self.in_use, &ddl.name).map(|name| (Noun::Table, name.clone()));
        for (noun, name) in self
            .objects
            .within(&ddl.name)
            .into_iter()
            .chain(in_use)
            .collect::<Vec<_>>()
        {
            // A script that sets up a database runs before the other files, wherever its name puts it.
            let made_elsewhere =
                |trace: &Trace<'_>| trace.created > 0 && !trace.origin.is_in_file_of(origin);
            if !(is_replaced
                && self
                    .traces
                    .get(&(noun, name.clone()))
                    .is_some_and(made_elsewhere))
            {
                self.drop_object(noun, &name, origin);
            }
        }
    }
}
