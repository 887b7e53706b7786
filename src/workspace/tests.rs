use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use tempfile::TempDir;

use super::*;
use crate::plan::{ChangeSet, Entry, RelPath, Stamp, Step, Tree};
use crate::text::{Content, whole_lines};

struct Scratch {
    workspace: Workspace,
    _folder: TempDir,
}

fn path(text: &str) -> RelPath {
    RelPath::new(text).unwrap()
}

fn create(name: &str, bytes: impl Into<Vec<u8>>) -> Step {
    Step::Create { path: path(name), content: bytes.into().into(), mode: None }
}

fn rename(from: &str, to: &str) -> Step {
    Step::Move { from: path(from), to: path(to) }
}

fn remove(name: &str) -> Step {
    Step::Remove { path: path(name), was: None }
}

impl Scratch {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        let scratch = Self { workspace: Workspace::find(Some(folder.path()), folder.path()).unwrap(), _folder: folder };
        files.iter().for_each(|(name, text)| scratch.write(name, text));
        scratch
    }

    fn at(&self, name: &str) -> PathBuf {
        self.workspace.root().join(name)
    }

    fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        fs::create_dir_all(self.at(name).parent().unwrap()).unwrap();
        fs::write(self.at(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.at(name)).unwrap()
    }

    fn stamp(&self, name: &str) -> Stamp {
        let Entry::File(stamp) = self.workspace.entry(&path(name)).unwrap() else { panic!("{name} is no file") };
        stamp
    }

    /// As the planner does it: what stays points into the bytes that were read.
    fn splice(&self, name: &str, range: std::ops::Range<usize>, bytes: impl Into<Vec<u8>>) -> Step {
        let was = self.stamp(name);
        let old = self.workspace.read(&path(name), &was).unwrap();
        let content = Content::from_iter([old.slice(..range.start), bytes.into().into(), old.slice(range.end..)]);
        Step::Replace { path: path(name), content, was, mode: was.mode }
    }

    fn commit(&self, patch: u128, steps: Vec<Step>) -> Result<u64, Error> {
        self.lock().commit(&ChangeSet { steps }, Note { patch, ..Note::default() })
    }

    fn lock(&self) -> Locked<'_> {
        self.workspace.lock().unwrap()
    }

    /// The mode and bytes of all but `.ap`.
    fn snapshot(&self) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
        let walk = ignore::WalkBuilder::new(self.workspace.root())
            .standard_filters(false)
            .filter_entry(|entry| entry.file_name() != ".ap")
            .build();
        let describe =
            |at: &Path| (survey::stamp(&fs::symlink_metadata(at).unwrap()).mode, fs::read(at).unwrap_or_default());
        walk.map(|entry| entry.unwrap().into_path()).map(|at| (at.clone(), describe(&at))).collect()
    }

    fn history(&self) -> Vec<PathBuf> {
        survey::children(&self.at(".ap/state/history")).unwrap()
    }
}

#[test]
fn the_root_is_the_nearest_marked_folder_and_nothing_is_created() {
    let scratch = Scratch::new(&[(".git", ""), ("inner/.ap/config.toml", ""), ("inner/src/a", ""), ("other/b", "")]);
    let root = |from: &str| Workspace::find(None, &scratch.at(from)).unwrap().root().to_owned();
    assert_eq!(root("inner/src"), scratch.at("inner"));
    assert_eq!(root("other"), scratch.workspace.root());
    assert_eq!(scratch.lock().applied(1).unwrap(), None);
    assert_eq!(scratch.workspace.state().read("a/b").unwrap(), None);
    assert!(!scratch.at(".ap").exists());
}

#[test]
fn every_kind_of_step_is_undone_and_redone() {
    let scratch = Scratch::new(&[("a", "one\n"), ("b", "two\n"), ("d/x", "x\n"), ("d/.git/HEAD", "h\n")]);
    let old = scratch.snapshot();
    let steps = vec![
        scratch.splice("a", 0..1, "O"),
        rename("a", "t"),
        rename("b", "a"),
        rename("t", "b"),
        Step::MakeFolder { path: path("new") },
        rename("d/x", "new/x"),
        remove("d"),
        create("d", "now a file\n"),
    ];
    assert_eq!(scratch.commit(7, steps).unwrap(), 1);
    assert_eq!([scratch.read("a"), scratch.read("b"), scratch.read("d")], ["two\n", "One\n", "now a file\n"]);
    let new = scratch.snapshot();
    for _ in 0..2 {
        assert_eq!(scratch.lock().applied(7).unwrap(), Some(1));
        scratch.lock().undo(None).unwrap();
        assert_eq!(scratch.snapshot(), old);
        assert_eq!(scratch.lock().applied(7).unwrap(), None);
        scratch.lock().redo(None).unwrap();
        assert_eq!(scratch.snapshot(), new);
    }
    scratch.write("b", "Onf\n");
    assert_eq!(scratch.lock().applied(7).unwrap(), None);
}

#[test]
fn a_change_since_planning_stops_the_commit() {
    let scratch = Scratch::new(&[("a", "one\n"), ("b", "two\n")]);
    for (meddled, text) in [("b", "edited\n"), ("c", "in the way\n")] {
        let steps = vec![scratch.splice("a", 0..1, "O"), scratch.splice("b", 0..1, "T"), create("c", "")];
        scratch.write(meddled, text);
        let before = scratch.snapshot();
        assert!(matches!(scratch.commit(1, steps), Err(Error::Changed(changed)) if changed == path(meddled)));
        assert_eq!(scratch.snapshot(), before);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn extended_attributes_outlast_an_edit_and_its_undo() {
    let scratch = Scratch::new(&[("a", "one\n")]);
    match rustix::fs::setxattr(scratch.at("a"), "user.origin", b"here", rustix::fs::XattrFlags::empty()) {
        Err(rustix::io::Errno::NOTSUP) => return eprintln!("the temporary folder keeps no extended attributes"),
        set => set.unwrap(),
    }
    scratch.commit(1, vec![scratch.splice("a", 0..1, "O")]).unwrap();
    scratch.lock().undo(None).unwrap();
    let mut value = [0; 4];
    rustix::fs::getxattr(scratch.at("a"), "user.origin", &mut value).unwrap();
    assert_eq!(&value, b"here");
}

#[test]
fn undo_follows_later_renames() {
    let scratch = Scratch::new(&[("d/a", "one\n"), ("d/gone", "g\n")]);
    scratch.commit(1, vec![scratch.splice("d/a", 0..1, "O"), remove("d/gone")]).unwrap();
    scratch.commit(2, vec![rename("d", "e")]).unwrap();
    scratch.lock().undo(Some(1)).unwrap();
    assert_eq!([scratch.read("e/a"), scratch.read("e/gone")], ["one\n", "g\n"]);
}

#[test]
fn the_history_of_a_small_edit_to_a_large_file_holds_the_old_file_and_its_copy() {
    let scratch = Scratch::new(&[("a", &"line\n".repeat(1 << 20))]);
    scratch.commit(1, vec![scratch.splice("a", 500..504, "LINE")]).unwrap();
    assert!(survey::size(&scratch.at(".ap")).unwrap() < (10 << 20) + 1000);
    scratch.lock().undo(None).unwrap();
    assert!(scratch.read("a") == "line\n".repeat(1 << 20));
    assert!(survey::size(&scratch.at(".ap")).unwrap() < (20 << 20) + 2000, "the undo keeps as much");
}

#[test]
fn bytes_that_were_read_do_not_change_with_their_file() {
    let text = "line\n".repeat(100_000);
    let scratch = Scratch::new(&[("a", &text)]);
    let bytes = scratch.workspace.read(&path("a"), &scratch.stamp("a")).unwrap();
    scratch.write("a", [0xff; 9]);
    assert!(bytes == text);
}

#[test]
fn single_edits_are_known_while_their_apply_is_recent_and_not_undone() {
    let scratch = Scratch::new(&[]);
    let commit = |name: &str, edits: &[u64]| {
        let changes = ChangeSet { steps: vec![create(name, "")] };
        scratch.lock().commit(&changes, Note { edits, ..Note::default() }).unwrap()
    };
    let known = || scratch.lock().applied_edits(&[10, 20, u64::MAX, 40]).unwrap();
    assert_eq!(known(), []);
    commit("a", &[10, 11, 20]);
    commit("b", &[]);
    commit("c", &[20, u64::MAX]);
    assert_eq!(known(), [(20, 3), (u64::MAX, 3), (10, 1)]);
    scratch.lock().undo(Some(3)).unwrap();
    assert_eq!(known(), [(10, 1), (20, 1)]);
    scratch.lock().redo(Some(3)).unwrap();
    assert_eq!(known(), [(20, 3), (u64::MAX, 3), (10, 1)]);
    (0..30).for_each(|index| _ = commit(&index.to_string(), &[index + 100]));
    assert_eq!(known(), [(20, 3), (u64::MAX, 3)]);
}

#[test]
fn old_applies_are_pruned_but_not_large_new_ones() {
    let scratch = Scratch::new(&[]);
    for patch in 1..=3 {
        scratch.commit(patch, vec![create(&patch.to_string(), "")]).unwrap();
    }
    for (folder, field, value) in [(0, 4, "600000000"), (2, 3, "1000")] {
        let folder = &scratch.history()[folder];
        let mut fields: Vec<_> = folder.file_name().unwrap().to_str().unwrap().split('-').collect();
        fields[field] = value;
        fs::rename(folder, folder.with_file_name(fields.join("-"))).unwrap();
    }
    assert_eq!(scratch.commit(4, vec![create("4", "")]).unwrap(), 4);
    assert_eq!(scratch.lock().log(9).unwrap().iter().map(|apply| apply.number).collect::<Vec<_>>(), [4, 2, 1]);
    assert_eq!(scratch.history().len(), 3);
}

#[test]
fn a_patch_can_fill_the_settings_folder_but_not_move_it() {
    let scratch = Scratch::new(&[]);
    scratch.commit(1, vec![Step::MakeFolder { path: path(".ap") }, create(".ap/config.toml", "# new")]).unwrap();
    assert_eq!(scratch.read(".ap/config.toml"), "# new");
    for step in [remove(".ap"), rename(".ap", "elsewhere")] {
        assert!(matches!(scratch.commit(2, vec![step]), Err(Error::HoldsState)));
    }
    scratch.lock().undo(None).unwrap();
    assert!(!scratch.at(".ap/config.toml").exists());
}

#[test]
fn one_damaged_record_leaves_the_others_in_reach() {
    let scratch = Scratch::new(&[]);
    scratch.commit(1, vec![create("a", "")]).unwrap();
    scratch.commit(2, vec![create("b", "")]).unwrap();
    fs::write(scratch.history()[1].join("record"), "").unwrap();
    assert_eq!(scratch.lock().log(9).unwrap().iter().map(|apply| apply.damaged).collect::<Vec<_>>(), [true, false]);
    scratch.lock().undo(Some(1)).unwrap();
    assert!(!scratch.at("a").exists());
}

#[test]
fn private_files_are_written_listed_and_removed() {
    let scratch = Scratch::new(&[]);
    let state = scratch.workspace.state();
    state.write("packs/one", b"first").unwrap();
    state.write("packs/one", b"second").unwrap();
    assert_eq!(state.read("packs/one").unwrap().unwrap(), b"second");
    assert_eq!(state.list("packs").unwrap(), ["one"]);
    state.remove("packs/one").unwrap();
    assert_eq!(state.read("packs/one").unwrap(), None);
    assert!(state.write("../outside", b"").is_err());
    assert_eq!(scratch.read(".ap/state/.gitignore"), "*\n");
}

#[cfg(unix)]
#[test]
fn git_applies_the_preview_and_the_history_to_the_same_result() {
    let files = [
        ("no newline", "a\nb"),
        ("crlf", "a\r\nb\r\n"),
        ("far", &(0..30).map(|row| format!("{row:02}\n")).collect::<String>()),
        ("qu\"oté", "q\n"),
        ("binary", "\0\x01 some bytes"),
        ("gone.bin", &"\0 many bytes".repeat(99)),
        ("folder/one", "1\n"),
        ("folder/empty", ""),
        ("script", "run\n"),
        ("again", "first\n"),
    ];
    let scratch = Scratch::new(&files);
    let was = scratch.stamp("script");
    let far = files[2].1.replace("02", "two").replace("09", "nine").replace("25\n", "");
    let steps = vec![
        scratch.splice("no newline", 2..3, "c"),
        scratch.splice("crlf", 0..1, "A"),
        scratch.splice("far", 0..90, far),
        scratch.splice("qu\"oté", 0..1, "Q"),
        scratch.splice("binary", 1..2, [0xff]),
        Step::Replace { path: path("script"), content: b"run\n".to_vec().into(), was, mode: was.mode | 0o111 },
        Step::MakeFolder { path: path("new") },
        rename("qu\"oté", "new/plain name"),
        rename("folder/one", "new/one"),
        remove("folder"),
        remove("gone.bin"),
        remove("again"),
        create("again", "second\n"),
        create("new/empty", ""),
    ];
    let preview = scratch.workspace.preview(&ChangeSet { steps: steps.clone() }).unwrap();
    scratch.commit(1, steps).unwrap();
    for diffs in [preview, scratch.lock().show(None).unwrap().1] {
        let other = Scratch::new(&files);
        other.write(".ap/diff", crate::report::diff::unified(&diffs));
        let git =
            crate::process::command("git").args(["apply", ".ap/diff"]).current_dir(other.at("")).output().unwrap();
        assert!(git.status.success(), "{git:?}");
        assert!(other.snapshot().values().eq(scratch.snapshot().values()), "{}", other.read(".ap/diff"));
    }
}

#[cfg(unix)]
mod links {
    use std::os::unix::fs::symlink;

    use super::super::record::{Operation, Record};
    use super::*;

    #[test]
    fn no_link_leads_a_commit_outside() {
        for link in [".ap", ".ap/state", ".ap/state/history", ".ap/state/pending", "d"] {
            let (scratch, outside) = (Scratch::new(&[]), Scratch::new(&[]));
            fs::create_dir_all(scratch.at(link).parent().unwrap()).unwrap();
            symlink(outside.workspace.root(), scratch.at(link)).unwrap();
            let changes = ChangeSet { steps: vec![create("d/a", "")] };
            let result = scratch.workspace.lock().and_then(|locked| locked.commit(&changes, Note::default()));
            assert!(matches!(result, Err(Error::NotAFolder(_) | Error::Changed(_))), "{link}");
            assert!(survey::children(outside.workspace.root()).unwrap().is_empty(), "{link}");
        }
    }

    #[test]
    fn a_journal_from_elsewhere_writes_nothing_outside() {
        let (scratch, outside) = (Scratch::new(&[(".ap/state/pending/0", "planted")]), Scratch::new(&[("mine", "")]));
        symlink(outside.workspace.root(), scratch.at("out")).unwrap();
        let operations = vec![
            Operation::Remove { path: path("out/planted"), size: None },
            Operation::Move { from: path("taken"), to: path("out/mine") },
        ];
        Record { operations, begun: 2, ..Record::default() }
            .write(&scratch.at(".ap/state/pending"), &Default::default())
            .unwrap();
        assert_eq!(scratch.lock().recovery().unwrap().left.len(), 2);
        assert_eq!(survey::children(outside.workspace.root()).unwrap(), [outside.at("mine")]);
    }

    #[test]
    fn an_absolute_link_inside_the_root_is_made_relative() {
        let scratch = Scratch::new(&[("d/a", "")]);
        symlink(scratch.at("d/a"), scratch.at("d/inside")).unwrap();
        symlink(scratch.workspace.root().parent().unwrap(), scratch.at("outside")).unwrap();
        assert_eq!(scratch.workspace.entry(&path("d/inside")).unwrap(), Entry::Link(Some(".././d/a".into())));
        assert_eq!(scratch.workspace.entry(&path("outside")).unwrap(), Entry::Link(None));
    }
}

/// One move in a session. Its numbers choose a file and a line.
#[derive(Debug, Clone)]
enum Act {
    Edit(usize, usize, TestEdit),
    HandEdit(usize, usize, TestEdit),
    Create,
    Rename(usize),
    Undo(Option<u64>),
    Redo(Option<u64>),
}

#[derive(Debug, Clone, Copy)]
enum TestEdit {
    Insert,
    Change,
    Delete,
}

fn act() -> impl Strategy<Value = Act> {
    let edit =
        || (0..9usize, 0..9usize, prop::sample::select(&[TestEdit::Insert, TestEdit::Change, TestEdit::Delete][..]));
    prop_oneof![
        4 => edit().prop_map(|(file, row, edit)| Act::Edit(file, row, edit)),
        3 => edit().prop_map(|(file, row, edit)| Act::HandEdit(file, row, edit)),
        1 => Just(Act::Create),
        1 => (0..9usize).prop_map(Act::Rename),
        4 => prop::option::of(1..6u64).prop_map(Act::Undo),
        2 => prop::option::of(1..6u64).prop_map(Act::Redo),
    ]
}

/// Plays a session in which every line is unique, and checks the hand edits after each act.
fn play(acts: &[Act]) {
    let scratch = Scratch::new(&[("a", "a1\na2\na3\na4\n"), ("b", "b1\nb2\n")]);
    let (mut written, mut deleted) = (Vec::<String>::new(), Vec::<String>::new());
    for (serial, act) in acts.iter().enumerate() {
        let before = scratch.snapshot();
        let names: Vec<_> = before.keys().skip(1).map(|at| at.file_name().unwrap().to_str().unwrap()).collect();
        match *act {
            Act::Edit(file, row, edit) | Act::HandEdit(file, row, edit) => {
                let name = names[file % names.len()];
                let mut text = scratch.read(name);
                let lines = whole_lines(text.as_bytes());
                let row = row % (lines.len() + 1);
                let start = lines[..row].concat().len();
                let taken = lines.get(row).filter(|_| !matches!(edit, TestEdit::Insert)).map_or(0, |line| line.len());
                let old = text[start..start + taken].to_owned();
                let new = if matches!(edit, TestEdit::Delete) { String::new() } else { format!("line {serial}\n") };
                written.retain(|line| *line != old);
                if matches!(act, Act::Edit(..)) {
                    scratch.commit(0, vec![scratch.splice(name, start..start + taken, new)]).unwrap();
                } else {
                    text.replace_range(start..start + taken, &new);
                    scratch.write(name, text);
                    written.extend((!new.is_empty()).then_some(new));
                    deleted.extend((!old.is_empty()).then_some(old));
                }
            }
            Act::Create => {
                scratch.commit(0, vec![create(&format!("n{serial}"), format!("new {serial}\n"))]).unwrap();
            }
            Act::Rename(file) => {
                scratch.commit(0, vec![rename(names[file % names.len()], &format!("r{serial}"))]).unwrap();
            }
            Act::Undo(number) | Act::Redo(number) => {
                let locked = scratch.lock();
                if let Err(error) = if matches!(act, Act::Undo(_)) { locked.undo(number) } else { locked.redo(number) }
                {
                    assert!(error.is_refusal() && !matches!(error, Error::Changed(_)), "{error}");
                    assert_eq!(scratch.snapshot(), before);
                }
            }
        }
        let all = String::from_utf8(scratch.snapshot().into_values().flat_map(|(_, bytes)| bytes).collect()).unwrap();
        assert!(written.iter().all(|line| all.matches(line).count() == 1), "one of {written:?} is lost in {all:?}");
        assert!(!deleted.iter().any(|line| all.contains(line)), "one of {deleted:?} is back in {all:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn undo_restores_every_byte(files in prop::collection::vec((any::<Vec<u8>>(), any::<Vec<u8>>(), any::<[usize; 2]>(), 0..4u8), 1..5)) {
        let scratch = Scratch::new(&[]);
        let (mut steps, mut in_turn) = (Vec::new(), Vec::new());
        for (index, (old, new, ends, fate)) in files.into_iter().enumerate() {
            let name = index.to_string();
            scratch.write(&name, &old);
            let [one, other] = ends.map(|end| end % (old.len() + 1));
            if fate < 2 {
                steps.push(scratch.splice(&name, one.min(other)..one.max(other), new.clone()));
            }
            match fate {
                1 => in_turn.extend([rename(&name, &format!("moved {name}")), create(&name, new)]),
                2 => in_turn.push(remove(&name)),
                3 => in_turn.extend([remove(&name), create(&name, new)]),
                _ => {}
            }
        }
        steps.extend(in_turn);
        let old = scratch.snapshot();
        scratch.commit(1, steps).unwrap();
        let new = scratch.snapshot();
        scratch.lock().undo(None).unwrap();
        prop_assert_eq!(scratch.snapshot(), old);
        scratch.lock().redo(None).unwrap();
        prop_assert_eq!(scratch.snapshot(), new);
    }

    #[test]
    fn no_sequence_loses_a_hand_edit(acts in prop::collection::vec(act(), 1..25)) {
        play(&acts);
    }
}
