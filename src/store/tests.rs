use frostwatch_core::budget::Planner;
use frostwatch_core::stored::{FindingsFile, StateFile, StateSubject};

use super::*;

const ACCOUNT: &str = "../prod";

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Pair([u8; 2]);

impl StateFile for Pair {
    const NAME: &str = "pair";
}

fn subject(account: &str) -> StateSubject {
    StateSubject {
        account: account.into(),
        ..StateSubject::default()
    }
}

fn load(store: &Store) -> Option<Pair> {
    store.load(ACCOUNT, &subject("A"))
}

fn saved() -> (tempfile::TempDir, Store, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::open(Some(folder.path())).unwrap();
    store.save(ACCOUNT, &subject("A"), &Pair([1, 2]));
    let path = store.path::<Pair>(ACCOUNT).unwrap();
    assert_eq!(path.parent(), Some(folder.path()));
    (folder, store, path)
}

#[test]
fn value_comes_back_only_for_its_subject() {
    let (_folder, store, _) = saved();
    assert_eq!(load(&store), Some(Pair([1, 2])));
    assert_eq!(store.load::<Pair>(ACCOUNT, &subject("B")), None);
}

#[test]
fn file_with_one_changed_digit_is_set_aside() {
    let (folder, store, path) = saved();
    let damaged = fs::read_to_string(&path).unwrap().replace("[1,2]", "[1,3]");
    fs::write(&path, &damaged).unwrap();
    assert_eq!(load(&store), None);
    let aside = fs::read_dir(folder.path())
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    assert!(aside.to_string_lossy().contains(".damaged-"));
    assert_eq!(fs::read_to_string(aside).unwrap(), damaged);
}

#[test]
fn file_that_meets_an_io_error_is_neither_set_aside_nor_overwritten() {
    let (_folder, store, path) = saved();
    fs::remove_file(&path).unwrap();
    std::os::unix::fs::symlink(&path, &path).unwrap();
    assert_eq!(load(&store), None);
    store.save(ACCOUNT, &subject("A"), &Pair([3, 4]));
    assert!(path.is_symlink());
    assert_eq!(store.is_saving(ACCOUNT), Some(false));
}

#[test]
fn finding_with_an_unknown_signal_costs_only_itself() {
    let (_folder, store, _) = saved();
    let json = include_str!("../../tests/fixtures/state-1/prod.findings.state")
        .split_once('\n')
        .unwrap()
        .1;
    let json = json.replace("dynamic_table_lag", "from_a_later_release");
    let file = format!("{MAGIC} 1 {:08x}\n{json}", crc32fast::hash(json.as_bytes()));
    fs::write(store.path::<FindingsFile>(ACCOUNT).unwrap(), file).unwrap();
    let findings = store
        .load::<FindingsFile>(ACCOUNT, &subject("MYORG-DEMO"))
        .unwrap()
        .faults
        .findings();
    let signals: Vec<_> = findings
        .iter()
        .map(|finding| finding.signal.as_str())
        .collect();
    assert!(
        signals.contains(&"task_suspended") && !signals.contains(&"dynamic_table_lag"),
        "{signals:?}"
    );
}

#[test]
fn newer_format_is_refused_untouched() {
    let (folder, store, path) = saved();
    drop(store);
    fs::write(&path, "frostwatch-state 99\nanything").unwrap();
    assert!(
        Store::open(Some(folder.path()))
            .unwrap_err()
            .to_string()
            .contains("has format 99")
    );
    assert_eq!(
        fs::read_to_string(path).unwrap(),
        "frostwatch-state 99\nanything"
    );
}

#[test]
fn second_store_on_one_folder_is_refused() {
    let (folder, _store, _) = saved();
    assert!(
        Store::open(Some(folder.path()))
            .unwrap_err()
            .to_string()
            .contains("in use")
    );
}

#[cfg(target_os = "linux")]
#[test]
fn full_disk_keeps_the_old_file_and_shows_until_that_file_is_saved() {
    let (_folder, store, path) = saved();
    std::os::unix::fs::symlink("/dev/full", path.with_extension("draft")).unwrap();
    store.save(ACCOUNT, &subject("A"), &Pair([3, 4]));
    store.save(ACCOUNT, &subject("A"), &Planner::default());
    assert_eq!(
        (store.is_saving(ACCOUNT), load(&store)),
        (Some(false), Some(Pair([1, 2])))
    );
    assert_eq!(store.is_saving("another"), Some(true));
    store.save(ACCOUNT, &subject("A"), &Pair([5, 6]));
    assert_eq!(
        (store.is_saving(ACCOUNT), load(&store)),
        (Some(true), Some(Pair([5, 6])))
    );
}
