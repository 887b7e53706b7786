use std::fs;
#[cfg(unix)]
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use super::*;

/// A session whose work is what this script does.
pub fn session(project: &Project, script: &str) {
    let server = Server::new([Answer::call("run", json!({"command": script})), Answer::text("Done.")]);
    agent(project, &server, &["Work", "--allow-all"]).expect(0);
    assert!(server.requests()[1].last().contains("status 0"), "{}", server.requests()[1].last());
}

#[cfg(unix)]
fn mode(project: &Project, path: &str) -> u32 {
    fs::metadata(project.path(path)).unwrap().permissions().mode() & 0o777
}

#[test]
fn a_merge_shows_its_diff_and_needs_consent() {
    let project = project();
    agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi", "--allow-all"]).expect(0);
    project.pipe(&["merge"], "y\n").expect(1).says("return 'hi'").says("--yes");
    project.ap(&["merge", "--dry-run"]).expect(0).says("return 'hi'");
    assert_eq!(project.read("greet.py"), GREET);
    assert_eq!(project.ap(&["merge", "--yes", "--json"]).expect(0).json()["apply"], 1);
    project.ap(&["merge"]).expect(0).says("nothing to merge");
}

#[test]
fn a_merge_keeps_the_users_edits_and_can_be_undone_and_repeated() {
    let project = project();
    agent(&project, &Server::new([edit("hello", "hi")]), &["Say hi"]).expect(0);
    let own = GREET.replace("bye", "ciao");
    project.write("greet.py", &own);
    for _ in 0..2 {
        project.ap(&["merge", "--yes"]).expect(0);
        assert_eq!(project.read("greet.py"), own.replace("hello", "hi"));
        project.ap(&["undo"]).expect(0).says("Say hi");
        assert_eq!(project.read("greet.py"), own);
        project.ap(&["discard", "--merged"]).expect(0).says("No session");
    }
}

#[test]
fn a_second_merge_brings_only_what_is_new() {
    let project = project();
    agent(&project, &Server::new([edit("hello", "hi"), edit("bye", "ciao")]), &["Say hi"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    project.write("greet.py", GREET);
    project.ap(&["agent", "--resume", "Say ciao"]).expect(0);
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py"), GREET.replace("bye", "ciao"));
}

#[cfg(unix)]
#[test]
fn conflicts_are_all_named_and_nothing_is_merged() {
    let names = ["lines", "edited", "gone", "fine"];
    let project = Project::new(&names.map(|name| (name, "old\n"))).committed();
    session(
        &project,
        "rm edited; mkdir via; for f in lines gone fine twice via/x; do echo agent > $f; done; ln -s fine link",
    );
    ["lines", "edited", "twice"].iter().for_each(|name| project.write(name, "user\n"));
    fs::remove_file(project.path("gone")).unwrap();
    symlink(project.home(), project.path("via")).unwrap();
    let before = project.files();

    let run = project.ap(&["merge", "--yes", "--json"]).expect(1).says("merge-conflict").says("at line 1");
    let conflicts = run.json()["conflicts"].as_array().unwrap().clone();
    let paths: Vec<_> = conflicts.iter().map(|conflict| conflict["path"].as_str().unwrap()).collect();
    assert_eq!(paths, ["edited", "gone", "lines", "link", "twice", "via/x"]);
    assert_eq!(project.files(), before);

    let skips = paths.iter().flat_map(|path| ["--skip", path]);
    project.ap(&["merge", "--yes"].into_iter().chain(skips).collect::<Vec<_>>()).expect(0);
    assert_eq!([project.read("fine"), project.read("lines")], ["agent\n", "user\n"]);
    project.ap(&["sessions"]).expect(0).says("unmerged");
}

#[cfg(unix)]
#[test]
fn every_kind_of_change_is_merged_and_undone() {
    let files = [
        ("old/deep/a", "a\n"),
        ("kept/b", "b\n"),
        ("swap/c", "c\n"),
        ("flat", "f\n"),
        ("tool", "t\r\n"),
        ("key", "k\n"),
    ];
    let project = Project::new(&files).committed();
    fs::set_permissions(project.path("key"), fs::Permissions::from_mode(0o600)).unwrap();
    fs::set_permissions(project.path("tool"), fs::Permissions::from_mode(0o640)).unwrap();
    let script = "rm -r old kept swap flat; echo s > swap; mkdir -p flat 'new ü/x'; echo g > flat/g; \
                  printf '\\0\\377' > 'new ü/x/bin'; chmod +x tool flat/g; mv key moved";
    session(&project, script);
    project.write("kept/mine", "mine\n");
    let before = project.files();

    project.ap(&["merge", "--yes"]).expect(0);
    let after = project.files();
    assert_eq!(after.keys().collect::<Vec<_>>(), ["flat/g", "kept/mine", "moved", "new ü/x/bin", "swap", "tool"]);
    assert_eq!([&after["new ü/x/bin"][..], &after["tool"]], [&b"\0\xff"[..], b"t\r\n"]);
    assert_eq!(["tool", "flat/g", "moved"].map(|path| mode(&project, path)), [0o750, 0o755, 0o600]);
    assert!(!project.path("old").exists());
    project.ap(&["undo"]).expect(0);
    assert_eq!((project.files(), mode(&project, "tool")), (before, 0o640));
}

#[test]
fn an_ignored_file_that_a_patch_wrote_and_an_edit_by_hand_are_merged() {
    let project = Project::new(&[(".gitignore", "*.gen\n")]).committed();
    let server = Server::new([Answer::text(patch("@ FILE\nout/a.gen\n@ CREATE\n@ content\nmade"))]);
    agent(&project, &server, &["Make it"]).expect(0);
    fs::write(worktree(&project).join("by-hand"), "mine\n").unwrap();
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!([project.read("out/a.gen"), project.read("by-hand")], ["made\n", "mine\n"]);
}

#[test]
fn a_file_that_becomes_a_repository_is_merged_as_a_folder() {
    let project = project();
    let commit = "git -c user.name=a -c user.email=a@localhost commit -qm first";
    let steps = ["rm greet.py", "git init -q greet.py", "cd greet.py", "echo one>inner", "git add .", commit];
    session(&project, &steps.join(" && "));
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read("greet.py/inner").trim_end(), "one");
}

#[test]
fn work_outlasts_a_deleted_worktree() {
    let project = project();
    project.write("untouched.txt", "kept\n");
    session(&project, "cp untouched.txt made");
    fs::remove_dir_all(worktree(&project)).unwrap();
    project.ap(&["sessions"]).expect(0).says("unmerged");
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(["made", "untouched.txt", "greet.py"].map(|path| project.read(path)), ["kept\n", "kept\n", GREET]);
}

#[cfg(unix)]
#[test]
fn a_link_is_left_to_the_user_and_its_session_ends_as_merged() {
    let project = project();
    session(&project, "echo 1 >made; ln -s made link");
    project.ap(&["merge", "--yes"]).expect(1).says("link: ").says("symbolic link to `made`").says("--skip");
    assert!(!project.path("made").exists());
    project.ap(&["merge", "--yes", "--skip", "link"]).expect(0);
    project.ap(&["discard"]).expect(1).says("unmerged changes to 1 file");

    symlink("made", project.path("link")).unwrap();
    project.ap(&["merge", "--yes"]).expect(0).says("nothing to merge");
    assert_eq!(super::sessions::states(&project), ["1 merged"]);
    project.ap(&["discard", "--merged"]).expect(0).says("session 1");
    assert_eq!(project.read("link"), "1\n");
}

#[test]
#[cfg_attr(windows, ignore = "needs links")]
fn a_patched_file_may_come_to_lie_behind_a_link() {
    let project = project();
    let create = Answer::text(patch("@ FILE\nold/a\n@ CREATE\n@ content\nmade"));
    let server =
        Server::new([create.and_call("run", json!({"command": "mv old new; ln -s new old"})), Answer::text("Done.")]);
    agent(&project, &server, &["Work", "--allow-all"]).expect(0);
    project.ap(&["merge", "--yes", "--skip", "old"]).expect(0);
    assert_eq!(project.read("new/a"), "made\n");
}
