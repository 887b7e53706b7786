//! From a pack to a patch, and back to the chat.

use ap::internals::context::{GUIDE, count_tokens};

use super::{read_back, token};
use crate::support::{Project, Run, patch};

const USER: &str = "class User:\n    def __init__(self, name):\n        self.name = name\n\n    \
                    def rename(self, name):\n        self.name = name\n";

fn apply(project: &Project, body: &str) -> Run {
    project.pipe(&["apply"], patch(body))
}

#[test]
fn the_guide_is_short_and_its_example_applies() {
    let (slug, user) = ("def slug(text):\n    return text\n", format!("db = connect(retries=3)\n\n\n{USER}"));
    let project = Project::new(&[("src/user.py", &format!("{user}\n\n{slug}")), ("src/util.py", "import re\n")]);
    assert_eq!(project.ap(&["guide"]).expect(0).stdout, GUIDE);
    assert!(count_tokens(GUIDE) <= 650);
    project.pipe(&["apply"], project.ap(&["context"]).stdout).expect(1).says("prompt-not-answer");
    project.pipe(&["apply", "--strict"], GUIDE).expect(0);
    let clear = "\n    def clear(self):\n        self.name = \"\"\n";
    assert_eq!(project.read("src/user.py"), user.replace("=3", "=5") + clear);
    assert_eq!(project.read("src/util.py"), format!("import re\n\n\n{slug}"));
}

#[test]
fn the_guide_gives_an_id_that_the_packed_files_lack() {
    let project = Project::new(&[("mask.c", "int all = 0xffffffff;\n"), ("dump.txt", "ffffffff 00\naaaaaaaa 01\n")]);
    assert!(project.ap(&["context", "mask.c"]).expect(0).stdout.contains(GUIDE));
    assert!(project.ap(&["context"]).expect(0).stdout.contains(&GUIDE.replace("ffffffff", "eeeeeeee")));
}

#[test]
fn a_refusal_is_told_to_the_chat_and_repaired() {
    let project = Project::new(&[("user.py", USER), ("notes.txt", "a\n")]).committed();
    project.ap(&["context", "-m", "Trim names"]).expect(0);
    project.ap(&["followup"]).expect(1).says("no-followup");
    let answer = |header: &str| {
        format!(
            "@ FILE\nnotes.txt\n@ REPLACE\n@ snippet\na\n@ content\nb\n\
             @ FILE\nuser.py\n@ INSERT_AFTER\n@ snippet\n{header}\n@ content\n        name = name.strip()"
        )
    };
    apply(&project, &answer("    def rename(self, new_name):")).expect(1).says("ap followup --copy");
    assert_eq!(project.git(&["status", "--porcelain"]), "");

    let message = project
        .ap(&["followup"])
        .expect(0)
        .says("Nothing was applied")
        .says("Edit 2, user.py: the snippet matches nothing");
    let message = message
        .says("new_name")
        .says("    def rename(self, name):\n        self.name")
        .says("I have kept your 1 other edit");
    assert!(count_tokens(&message.stdout) <= 180, "{}", message.stdout);

    apply(&project, &answer("    def rename(self, name):")).expect(0);
    assert!(project.read("user.py").ends_with("name):\n        name = name.strip()\n        self.name = name\n"));
    project.ap(&["followup"]).expect(1);
}

#[test]
fn a_followup_names_every_failure_and_says_what_a_partial_apply_did() {
    let project = Project::new(&[("user.py", USER)]);
    let body = "@ FILE\nuser.py\n@ DELETE\n@ snippet\nself.name = name\n@ FILE\ngone.py\n@ DELETE\n@ snippet\nx\n\
                @ FILE\nnew.txt\n@ CREATE\n@ content\nnew";
    project.pipe(&["apply", "--partial"], patch(body)).expect(1);
    let run = project.ap(&["followup"]).expect(0).says("The others are applied").says("only these edits");
    run.says("matches 2 places").says("def __init__").says("def rename").says("Edit 2, gone.py: there is no such file");
}

/// A project with a secret, and the mask that a pack shows for it.
fn with_secret() -> (Project, String) {
    let project = Project::new(&[("a.py", &format!("import db\nconnect('{}', retries=1)\n", token()))]);
    let shown = read_back(&project.ap(&["context"]).expect(0).stdout);
    let mask = shown["a.py"].split('\'').nth(1).unwrap().to_owned();
    assert!(mask.starts_with("AP_MASKED_"));
    (project, mask)
}

fn in_every_format(old: &str, new: &str) -> [String; 5] {
    let (old, new) = (format!("connect('{old}', retries=1)"), format!("connect('{new}', retries=3)"));
    [
        patch(&format!("@ FILE\na.py\n@ REPLACE\n@ snippet\n{old}\n@ content\n{new}")),
        patch(&format!("@ FILE\na.py\n@ RECREATE\n@ content\nimport db\n{new}")),
        format!("--- a/a.py\n+++ b/a.py\n@@ -1,2 +1,2 @@\n import db\n-{old}\n+{new}\n"),
        format!("a.py\n<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"),
        format!("*** Begin Patch\n*** Update File: a.py\n@@\n-{old}\n+{new}\n*** End Patch\n"),
    ]
}

#[test]
fn a_masked_line_keeps_its_real_value_with_or_without_the_pack() {
    for (format, keeps_pack) in (0..5).flat_map(|format| [(format, true), (format, false)]) {
        let (project, mask) = with_secret();
        if !keeps_pack {
            std::fs::remove_dir_all(project.path(".ap")).unwrap();
        }
        project.pipe(&["apply", "--strict"], &in_every_format(&mask, &mask)[format]).expect(0);
        assert_eq!(project.read("a.py"), format!("import db\nconnect('{}', retries=3)\n", token()));
    }
}

#[test]
fn a_mask_is_never_written() {
    let (project, mask) = with_secret();
    let before = project.files();
    let elsewhere = patch(&format!("@ FILE\nREADME.md\n@ CREATE\n@ content\n{mask}"));
    let cut = [&mask[..mask.len() - 1], "AP_MASKED_", "AP_MASKED_...", "AP_MASKED"];
    for answer in cut.iter().flat_map(|cut| in_every_format(&mask, cut)).chain([elsewhere]) {
        project.pipe(&["apply", "--force"], answer).expect(1).says("unknown-mask");
        assert_eq!(project.files(), before);
    }
    let moved = format!(
        "@ FILE\na.py\n@ REPLACE\n@ snippet\nconnect('{mask}', retries=1)\n@ content\nconnect()\n\
                         @ FILE\n.env\n@ CREATE\n@ content\nTOKEN={mask}"
    );
    apply(&project, &moved).expect(0);
    assert_eq!(project.read(".env"), format!("TOKEN={}\n", token()));
}

#[test]
fn a_name_is_not_taken_for_a_mask() {
    let (project, _) = with_secret();
    let names = "SWAP_MASKED_BITS = BITMAP_MASKED | ap_masked | AP_MASKEDNESS";
    apply(&project, &format!("@ FILE\na.py\n@ INSERT_AFTER\n@ snippet\nimport db\n@ content\n{names}")).expect(0);
    apply(&project, "@ FILE\nwifi.py\n@ CREATE\n@ content\nAP_MASKED = 1").expect(0);
    assert!(project.read("a.py").contains(names));
}

#[test]
fn a_followup_quotes_no_secret() {
    let (project, mask) = with_secret();
    let key = "q7Zk2Lm9Xw4Rt8Bn".repeat(3);
    let pem =
        format!("-----BEGIN {0}-----\n{1}-----END {0}-----\nsize: 1\n", "PRIVATE KEY", format!("{key}\n").repeat(9));
    project.write("tls.yml", pem);
    project.write(".env", "MODE=dev\nX=hush\n");
    project.write(".apignore", "private/\n");
    project.write("private/plan.txt", "step 1\nhush\n");
    let edits = [("a.py", "import dbs"), ("tls.yml", "size: 2"), (".env", "MODE=prod"), ("private/plan.txt", "step 2")];
    apply(&project, &edits.map(|(path, line)| format!("@ FILE\n{path}\n@ DELETE\n@ snippet\n{line}\n")).concat())
        .expect(1);
    let message = project.ap(&["followup"]).expect(0).says(&mask).says("size: 1").says("Edit 3, .env").stdout;
    assert!(![&token(), &key, "hush"].iter().any(|secret| message.contains(secret)), "{message}");
}

const LIST: &str = "one\ntwo\nthree\nfour\nfive\nsix\n";

/// A project whose file was packed as `LIST`, and then changed.
fn changed_since(now: &str) -> Project {
    let project = Project::new(&[("a.txt", LIST)]);
    project.ap(&["context"]).expect(0);
    project.write("a.txt", now);
    project
}

fn recreate(text: &str) -> String {
    format!("@ FILE\na.txt\n@ RECREATE\n@ content\n{text}")
}

fn range(content: &str) -> String {
    format!("@ FILE\na.txt\n@ REPLACE\n@ snippet\ntwo\n@ snippet_tail\nfive\n@ content\n{content}")
}

#[test]
fn lines_that_the_model_never_saw_are_merged() {
    for edit in [recreate("one\n2\nthree\nfour\nfive\nsix"), range("2\nthree\nfour\nfive")] {
        for now in ["one\ntwo\nthree\nfour\nMINE\nfive\nsix\n", "one\ntwo\nthree\nfive\nsix\n"] {
            let project = changed_since(now);
            apply(&project, &edit).expect(0).says("merged with changes").says("+1 -1");
            assert_eq!(project.read("a.txt"), now.replace("two", "2"));
            apply(&project, &edit).expect(0).says("Applied already");
            project.ap(&["undo"]).expect(0);
            apply(&project, &edit).expect(0);
            assert_eq!(project.read("a.txt"), now.replace("two", "2"));
        }
    }
}

#[test]
fn what_cannot_be_merged_is_refused_until_the_chat_has_seen_it() {
    let now = "one\ntwo\nthree\nMINE\nfour\nfive\nsix\n";
    for edit in [recreate("all\nnew"), range("new"), "@ FILE\na.txt\n@ DELETE".into()] {
        let project = changed_since(now);
        apply(&project, &edit).expect(1).says("stale-file");
        assert_eq!(project.read("a.txt"), now);
        assert!(!project.ap(&["followup"]).expect(0).says("three\nMINE\nfour").stdout.contains("--force"));
        project.ap(&["context", "--since-last"]).expect(0);
        apply(&project, &edit).expect(0);
        changed_since(now).pipe(&["apply", "--force"], patch(&edit)).expect(0);
    }
}

#[test]
fn a_folder_with_work_that_the_model_never_saw_is_not_deleted() {
    let packed = || {
        let files = [("old/a.txt", LIST), ("old/deep/b.txt", LIST), ("old.txt", LIST), (".gitignore", "*.o\n")];
        let project = Project::new(&files);
        project.ap(&["context", "-o", "old/prompt.md"]).expect(0);
        project
    };
    let delete = "@ FILE\nold\n@ DELETE";
    for (path, what) in [("old/deep/b.txt", "changed"), ("old/deep/new.txt", "was made")] {
        let [project, forced, rescued] = [(); 3].map(|()| packed());
        [&project, &forced, &rescued].iter().for_each(|project| project.write(path, "MINE\n"));
        apply(&project, delete).expect(1).says("stale-file").says(&format!("{path} {what}"));
        assert_eq!(project.read(path), "MINE\n");
        project.ap(&["context", "--since-last"]).expect(0);
        apply(&project, delete).expect(0);

        forced.pipe(&["apply", "--force"], patch(delete)).expect(0);
        apply(&rescued, &format!("@ FILE\nold/deep\n@ RENAME\ndeep\n{delete}")).expect(0);
        assert_eq!(rescued.read(&path["old/".len()..]), "MINE\n");
    }
    let project = packed();
    for (path, text) in [("old/a.txt", "one\n"), ("old.txt", "MINE\n")] {
        project.write(path, text);
    }
    apply(&project, delete).expect(0);
    assert!(!project.path("old").exists());
}

#[test]
fn a_line_added_to_a_block_is_not_stranded_when_the_block_goes() {
    let project = Project::new(&[("a.py", "def a():\n    one()\ndef b():\n    two()\n")]);
    project.ap(&["context"]).expect(0);
    project.write("a.py", project.read("a.py") + "    three()\n");
    apply(&project, "@ FILE\na.py\n@ DELETE\n@ snippet\ndef b():\n@ scope_end").expect(1).says("stale-file");
}

#[test]
fn an_edit_that_wipes_out_nothing_applies_with_a_note() {
    let project = changed_since("one\ntwo\nthree\nfour\nfive\nsix\nMINE\n");
    apply(&project, &range("new")).expect(0).says("a.txt changed after it was packed");
    apply(&project, &recreate("1\nsix")).expect(0);
    assert_eq!(project.read("a.txt"), "1\nsix\nMINE\n");

    let project = changed_since("one\nMINE\n");
    apply(&project, &recreate("one\nMINE\nits own")).expect(0);
    assert_eq!(project.read("a.txt"), "one\nMINE\nits own\n");
}

#[test]
fn a_model_may_take_back_its_own_edit_also_after_a_rename() {
    let project = changed_since(LIST);
    apply(&project, "@ FILE\na.txt\n@ INSERT_AFTER\n@ snippet\nthree\n@ content\nits own\n@ RENAME\nb.txt").expect(0);
    project.write("b.txt", project.read("b.txt") + "MINE\n");
    apply(&project, &recreate(LIST).replace("a.txt", "b.txt")).expect(0);
    assert_eq!(project.read("b.txt"), format!("{LIST}MINE\n"));
}

#[test]
fn a_merge_keeps_secrets_encoding_and_line_endings() {
    let wide = |text: String| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>();
    let text = |first: &str, last: &str| wide(format!("{first}\r\n{}\r\nb\r\n{last}\r\n", token()));
    let project = Project::new(&[]);
    project.write("a.txt", text("a", "c"));
    let shown = read_back(&project.ap(&["context"]).expect(0).stdout);
    project.write("a.txt", text("a", "é"));
    apply(&project, &recreate(&format!("語{}", &shown["a.txt"][1..]))).expect(0);
    assert_eq!(project.files()["a.txt"], text("語", "é"));
}

#[test]
fn a_file_that_was_not_shown_whole_is_not_overwritten() {
    let project = Project::new(&[("user.py", USER), ("main.py", "run()\n"), (".env", "X=hush\n")]);
    project.ap(&["context", "--outline", "user.py"]).expect(0);
    let before = project.files();
    for edit in ["user.py\n@ RECREATE", ".env\n@ RECREATE", "user.py\n@ REPLACE\n@ snippet\nclass User:\n@ scope_end"] {
        apply(&project, &format!("@ FILE\n{edit}\n@ content\nY=1")).expect(1).says("unseen-file");
    }
    assert_eq!(project.files(), before);
    apply(&project, "@ FILE\n.env\n@ INSERT_AFTER\n@ snippet\n$\n@ content\nY=1").expect(0);
    assert_eq!(project.read(".env"), "X=hush\nY=1\n");
}

#[test]
fn an_update_follows_the_files_that_the_model_asked_for_or_created() {
    for choice in [&["user.py"][..], &["--grep", "rename"]] {
        let asked = ["edited.txt", "same.txt", "gone.txt", "hidden.txt"];
        let project = Project::new(&[("user.py", USER), ("other.txt", "old\n")]);
        asked.iter().for_each(|path| project.write(path, "old\n"));
        project.ap(&[&["context"], choice].concat()).expect(0);
        apply(&project, &format!("@ READ\n{}", asked.join("\n"))).expect(1);
        apply(&project, "@ FILE\nmade.txt\n@ CREATE\n@ content\nold").expect(0);
        for path in ["edited.txt", "made.txt", "hidden.txt", "other.txt"] {
            project.write(path, "mine\n");
        }
        project.write(".apignore", "hidden.txt\n");
        std::fs::remove_file(project.path("gone.txt")).unwrap();

        let narrow = project.ap(&["context", "--since-last", "same.txt", "-m", "More"]).expect(0).stdout;
        assert!(!narrow.contains("mine"), "{narrow}");
        let update = project.ap(&["context", "--since-last"]).expect(0).says("gone.txt").stdout;
        let mut sent = Vec::from_iter(read_back(&update).into_keys());
        sent.sort();
        assert_eq!(sent, ["edited.txt", "made.txt"], "{update}");
        project.ap(&["context", "--since-last"]).expect(0).says("Nothing changed");
    }
}
