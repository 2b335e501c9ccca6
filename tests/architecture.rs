//! The rules of docs/architecture.md that the compiler does not enforce.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::Visit;

type Module = Vec<String>;

/// For each file of a crate, the files whose items it names.
type Imports = BTreeMap<Module, BTreeSet<Module>>;

fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Leaves out tests, and the crates inside this one's folder.
fn read_files(folder: &Path, module: &Module, files: &mut BTreeMap<Module, syn::File>) {
    for path in fs::read_dir(folder)
        .expect("a folder")
        .map(|entry| entry.expect("an entry").path())
    {
        let name = path
            .file_stem()
            .expect("a name")
            .to_string_lossy()
            .into_owned();
        let mut inner = module.clone();
        inner.extend((!["mod", "lib"].contains(&name.as_str())).then(|| name.clone()));
        if ["tests", "testing", "main"].contains(&name.as_str()) || path.join("Cargo.toml").exists()
        {
            continue;
        }
        if path.is_dir() {
            read_files(&path, &inner, files);
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.insert(
                inner,
                syn::parse_file(&fs::read_to_string(&path).expect("text")).expect("Rust"),
            );
        }
    }
}

/// The paths that a file names, each with whether it only passes the item on.
#[derive(Default)]
struct Paths(Vec<(Module, bool)>);

impl Paths {
    fn add_tree(&mut self, mut path: Module, tree: &syn::UseTree, is_public: bool) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                self.add_tree(path, &step.tree, is_public);
            }
            syn::UseTree::Group(group) => group
                .items
                .iter()
                .for_each(|tree| self.add_tree(path.clone(), tree, is_public)),
            syn::UseTree::Name(syn::UseName { ident })
            | syn::UseTree::Rename(syn::UseRename { ident, .. }) => {
                path.extend((ident != "self").then(|| ident.to_string()));
                self.0.push((path, is_public));
            }
            syn::UseTree::Glob(_) => self.0.push((path, is_public)),
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(
            Vec::new(),
            &item.tree,
            !matches!(item.vis, syn::Visibility::Inherited),
        );
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.0.push((
                path.segments
                    .iter()
                    .map(|step| step.ident.to_string())
                    .collect(),
                false,
            ));
        }
        syn::visit::visit_path(self, path);
    }

    /// A module inside a file is its tests.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}
}

fn absolute(module: &Module, path: &[String]) -> Module {
    let mut whole = module.clone();
    for step in path {
        match step.as_str() {
            "crate" => whole.clear(),
            "super" => _ = whole.pop(),
            "self" => {}
            _ => whole.push(step.clone()),
        }
    }
    whole
}

fn imports(folder: &str) -> Imports {
    let mut files = BTreeMap::new();
    read_files(&repository(folder), &Vec::new(), &mut files);
    let (mut named, mut passed_on) = (Vec::new(), BTreeMap::new());
    for (module, file) in &files {
        let mut paths = Paths::default();
        paths.visit_file(file);
        for (path, is_public) in paths.0 {
            let target = absolute(module, &path);
            match is_public {
                true => _ = passed_on.insert(absolute(module, &path[path.len() - 1..]), target),
                false => named.push((module, target)),
            }
        }
    }
    let file_of = |mut path: Module| loop {
        match passed_on.get(&path).filter(|target| **target != path) {
            _ if files.contains_key(&path) => return path,
            Some(target) if target.len() > path.len() => path.clone_from(target),
            _ => _ = path.pop(),
        }
    };
    let mut imports = Imports::new();
    for (module, target) in named {
        imports
            .entry(module.clone())
            .or_default()
            .extend(Some(file_of(target)).filter(|file| file != module));
    }
    imports
}

/// Takes away the files that import nothing or that nothing imports, until only circles are left.
fn in_circles(mut imports: Imports) -> Vec<String> {
    loop {
        let (importers, imported): (BTreeSet<Module>, BTreeSet<Module>) = (
            imports.keys().cloned().collect(),
            imports.values().flatten().cloned().collect(),
        );
        imports.retain(|file, targets| imported.contains(file) && !targets.is_disjoint(&importers));
        if imports.len() == importers.len() {
            let line = |(file, targets): (&Module, &BTreeSet<Module>)| {
                format!(
                    "{} -> {:?}",
                    file.join("::"),
                    Vec::from_iter(
                        targets
                            .intersection(&importers)
                            .map(|target| target.join("::"))
                    )
                )
            };
            return imports.iter().map(line).collect();
        }
    }
}

#[test]
fn no_files_import_each_other_in_a_circle() {
    let circles = ["src", "src/base", "src/core", "src/sql"]
        .map(|folder| in_circles(imports(folder)))
        .concat();
    assert!(circles.is_empty(), "{}", circles.join("\n"));
}

#[test]
fn circle_is_noticed() {
    let edge =
        |(from, to): (&str, &str)| (vec![from.to_owned()], BTreeSet::from([vec![to.to_owned()]]));
    assert_eq!(
        in_circles([("a", "b"), ("b", "a"), ("c", "a")].map(edge).into()).len(),
        2
    );
}

#[test]
fn no_import_runs_back_up_the_cores_modules() {
    let manual = fs::read_to_string(repository("docs/architecture.md")).unwrap();
    let table = manual
        .split("| Module |")
        .nth(1)
        .unwrap()
        .split("\n\n")
        .next()
        .unwrap();
    let order: Vec<&str> = table
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    let rank = |module: &Module| {
        order
            .iter()
            .position(|name| module.first().is_some_and(|first| first == name))
    };
    let mut upwards = Vec::new();
    for (file, targets) in imports("src/core") {
        assert!(
            rank(&file).is_some(),
            "{file:?} is not in docs/architecture.md"
        );
        upwards.extend(
            targets
                .iter()
                .filter(|target| rank(target) > rank(&file))
                .map(|target| format!("{file:?} -> {target:?}")),
        );
    }
    assert!(upwards.is_empty(), "{}", upwards.join("\n"));
}
