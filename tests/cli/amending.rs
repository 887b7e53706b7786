//! `AMEND`, the kept patch, `READ` and `GREP`, and a follow-up that stays true.

use crate::support::{Project, Run, patch};

pub const SHOP: &str = "\
def total(prices):
    return sum(prices)


def label(name):
    return name.title()


def tax(amount):
    return amount * 0.2
";
const NOTES: (&str, &str, &str) = ("notes.txt", "draft", "final");
const TOTAL: (&str, &str, &str) = ("shop.py", "    return sum(prices)", "    return round(sum(prices), 2)");
const LABEL: (&str, &str, &str) = ("shop.py", "    return name.title()", "    return name.strip().upper()");
const BAD_LABEL: (&str, &str, &str) = ("shop.py", "    return title.title()", LABEL.2);
const TAX: (&str, &str, &str) = ("shop.py", "    return amount * 0.2", "    return amount * RATE");
const BAD_TAX: (&str, &str, &str) = ("shop.py", "    return amount * 0.25", TAX.2);
const OTHER: (&str, &str, &str) = ("other.txt", "left", "right");

type Replace<'a> = (&'a str, &'a str, &'a str);

fn project() -> Project {
    Project::new(&[("shop.py", SHOP), ("notes.txt", "draft\n"), ("other.txt", "left\n")])
}

pub fn body(edits: &[Replace]) -> String {
    let edit = |(path, old, new): &Replace| format!("@ FILE\n{path}\n@ REPLACE\n@ snippet\n{old}\n@ content\n{new}\n");
    edits.iter().map(edit).collect()
}

fn apply(project: &Project, edits: &[Replace]) -> Run {
    project.pipe(&["apply"], patch(&body(edits)))
}

fn amend(project: &Project, edits: &[Replace]) -> Run {
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}", body(edits))))
}

fn followup(project: &Project) -> Run {
    project.ap(&["followup"]).expect(0)
}

/// The files have these edits and no others.
#[track_caller]
fn assert_has(project: &Project, edits: &[Replace]) {
    let expected = self::project();
    for (path, old, new) in edits {
        expected.write(path, expected.read(path).replace(old, new));
    }
    for path in ["shop.py", "notes.txt", "other.txt"] {
        assert_eq!(project.read(path), expected.read(path));
    }
}

fn refused() -> Project {
    let project = project();
    apply(&project, &[NOTES, TOTAL, BAD_LABEL]).expect(1);
    project
}

fn failed_check() -> Project {
    let project = project();
    project.pipe(&["apply", "--test", "false"], patch(&body(&[NOTES, TOTAL]))).expect(1);
    project
}

/// With the guide's ID, and stopped before `end`.
pub fn cut_off(body: &str, end: &str) -> String {
    let whole = patch(body).replace("1a2b3c4d", "ffffffff");
    whole[..whole.rfind(end).unwrap()].into()
}

#[test]
fn an_amendment_applies_with_the_kept_edits_as_one() {
    let project = refused();
    followup(&project).says("kept your 2 other edits").says("`1a2b3c4d AMEND`");
    project.pipe(&["check"], patch(&format!("@ AMEND\n{}", body(&[LABEL])))).expect(0).says("3 edits");
    amend(&project, &[LABEL]).expect(0).says("takes 2 edits from it");
    assert_has(&project, &[NOTES, TOTAL, LABEL]);
    amend(&project, &[LABEL]).expect(0).says("Applied already");
    project.ap(&["apply", "--last"]).expect(1).says("no-kept-patch");
    project.ap(&["undo"]).expect(0);
    assert_has(&project, &[]);
    amend(&project, &[LABEL]).expect(1).says("nothing-to-amend");
}

#[test]
fn an_amendment_may_fail_and_be_amended() {
    let project = refused();
    amend(&project, &[BAD_LABEL, TAX]).expect(1).says("standard input:7:");
    assert_has(&project, &[]);
    amend(&project, &[LABEL]).expect(0);
    assert_has(&project, &[NOTES, TOTAL, LABEL, TAX]);
}

#[test]
fn a_failed_edit_is_given_up_only_on_purpose() {
    for (last, result) in [(&[TAX][..], &[TOTAL, LABEL, TAX][..]), (&[], &[TOTAL, LABEL])] {
        let project = project();
        apply(&project, &[TOTAL, BAD_LABEL, BAD_TAX]).expect(1);
        amend(&project, &[LABEL]).expect(1);
        followup(&project).says("0.25").says("send AMEND and no edit");
        amend(&project, last).expect(0);
        assert_has(&project, result);
    }
}

#[test]
fn an_amendment_may_repeat_redo_or_take_back_a_kept_edit() {
    let redone = (TOTAL.0, TOTAL.1, "    return int(sum(prices))");
    let on_top = (TOTAL.0, TOTAL.2, redone.2);
    let taken_back = (TOTAL.0, TOTAL.2, TOTAL.1);
    for (amendment, result) in [
        (&[NOTES, TOTAL, TAX][..], &[NOTES, TOTAL, TAX][..]),
        (&[redone], &[NOTES, redone]),
        (&[on_top], &[NOTES, redone]),
        (&[taken_back], &[NOTES]),
    ] {
        let project = failed_check();
        followup(&project).says("I have kept your patch");
        amend(&project, amendment).expect(0);
        assert_has(&project, result);
    }
}

#[test]
fn an_amendment_that_stops_at_once_or_only_asks_gives_up_nothing() {
    for project in [refused(), failed_check()] {
        project.pipe(&["apply"], patch("@ AMEND\n@ READ\nshop.py")).expect(1).says("The model asks: READ shop.py");
        project.pipe(&["apply"], "ffffffff AP 3.2\nffffffff AMEND\n").expect(1).says("cut-off");
        assert_has(&project, &[]);
        project.pipe(&["apply"], format!("1a2b3c4d AMEND\n{}", patch(&body(&[LABEL])))).expect(0);
        assert_has(&project, &[NOTES, TOTAL, LABEL]);
    }
}

#[test]
fn short_edits_are_kept_and_amended() {
    let rename = "@ FILE\nshop.py\n@ REPLACE_ALL\n@ snippet\nprices\n@ content\ncosts\n";
    let moving = |header: &str| format!("@ FILE\nshop.py\n@ MOVE\n@ snippet\n{header}\n@ scope_end\n@ to\ntax.py\n");
    let sign = |paths: &str| format!("@ FILE\n{paths}\n@ INSERT_AFTER\n@ snippet\n$\n@ content\nsigned\n");
    let on_moved = body(&[("tax.py", TAX.1, TAX.2)]);
    let (sound, signed) = (moving("def tax(amount):"), sign("notes.txt\nother.txt"));
    let whole = project();
    whole.pipe(&["apply"], patch(&format!("{rename}{sound}{signed}"))).expect(0);
    whole.pipe(&["apply"], patch(&on_moved)).expect(0);
    for (first, amendment) in [
        (format!("{rename}{}{signed}", moving("def taxes(amount):")), format!("{sound}{on_moved}")),
        (format!("{rename}{sound}{}", sign("notes.txt\nothers.txt")), format!("{signed}{on_moved}")),
    ] {
        let project = project();
        project.pipe(&["apply"], patch(&first)).expect(1);
        project.pipe(&["apply"], patch(&format!("@ AMEND\n{amendment}"))).expect(0);
        assert_eq!(project.files(), whole.files());
    }
}

#[test]
fn a_diff_is_amended_too() {
    let project = project();
    let diff = "--- a/notes.txt\n+++ b/notes.txt\n@@ -1 +1 @@\n-draft\n+final\n\
                --- a/other.txt\n+++ b/other.txt\n@@ -1 +1 @@\n-lift\n+right\n";
    project.pipe(&["apply"], diff).expect(1);
    amend(&project, &[OTHER]).expect(0);
    assert_has(&project, &[NOTES, OTHER]);
}

#[test]
fn a_cut_off_is_continued_and_its_last_edit_never_applies_in_part() {
    let project = project();
    project.pipe(&["apply"], cut_off(&body(&[NOTES, TOTAL, LABEL]), ".upper()")).expect(1);
    followup(&project).says("It stopped in this edit to shop.py").says("name.title()").says("2 other edits");
    project.ap(&["apply", "--last"]).expect(1).says("cut-off");
    amend(&project, &[]).expect(1).says("cut-off");
    amend(&project, &[TAX]).expect(1).says("cut-off");
    assert_has(&project, &[]);
    amend(&project, &[LABEL]).expect(0);
    assert_has(&project, &[NOTES, TOTAL, LABEL, TAX]);
}

#[test]
fn wherever_an_answer_is_cut_the_rest_completes_it() {
    let edits = [NOTES, TOTAL, LABEL, OTHER];
    let whole = patch(&body(&edits)).replace("1a2b3c4d", "ffffffff");
    let first = whole.find("ffffffff FILE\nshop.py").unwrap() + "ffffffff FILE\n".len();
    for end in (first..whole.len() - "END\n".len()).step_by(3) {
        let project = project();
        project.pipe(&["apply"], &whole[..end]).expect(1);
        // As a model does: it goes on where the follow-up says.
        let told = followup(&project).stdout;
        let kept = (1..=4).find(|count| told.contains(&format!("your {count} other edit"))).unwrap_or(0);
        let run = amend(&project, &edits[kept..]);
        assert_eq!(run.status, 0, "{}\n{told}{}", &whole[..end], run.stderr);
        assert_has(&project, &edits);
    }
}

#[test]
fn a_correction_without_the_word_never_applies_alone() {
    let project = refused();
    apply(&project, &[LABEL]).expect(0).says("amends the kept patch");
    assert_has(&project, &[NOTES, TOTAL, LABEL]);

    let project = failed_check();
    let on_top = (TOTAL.0, TOTAL.2, "    return int(sum(prices))");
    apply(&project, &[on_top]).expect(0);
    assert_has(&project, &[NOTES, TOTAL, on_top]);

    for (flag, result) in [("--amend", &[NOTES, TOTAL, LABEL][..]), ("--alone", &[TOTAL, LABEL])] {
        let project = refused();
        apply(&project, &[TOTAL, LABEL]).expect(1).says("unclear-amendment");
        assert_has(&project, &[]);
        project.pipe(&["apply", flag], patch(&body(&[TOTAL, LABEL]))).expect(0);
        assert_has(&project, result);
    }
    apply(&failed_check(), &[TAX]).expect(1).says("unclear-amendment");
}

#[test]
fn a_short_edit_that_is_corrected_without_the_word_never_applies_alone() {
    let calls = "primary = connect(host, port, timeout, tries=3)\nbackup = connect(spare, port, timeout, tries=3)\n";
    let (first, wider) = (calls.lines().next().unwrap(), calls.replacen('3', "5", 1));
    let ambiguous = || {
        let project = project();
        project.write("db.py", calls);
        apply(&project, &[NOTES, ("db.py", "tries=3", "tries=5")]).expect(1);
        project
    };
    let project = ambiguous();
    apply(&project, &[("db.py", first, wider.lines().next().unwrap())]).expect(0);
    assert_eq!([project.read("notes.txt"), project.read("db.py")], ["final\n", &wider]);
    apply(&ambiguous(), &[("db.py", first, "primary = open_pool()")]).expect(1).says("unclear-amendment");

    let moving = |header: &str| format!("@ FILE\nshop.py\n@ MOVE\n@ snippet\n{header}\n@ scope_end\n@ to\nnew.py\n");
    let project = self::project();
    project.pipe(&["apply"], patch(&(body(&[NOTES]) + &moving("def vat(net):")))).expect(1);
    project.pipe(&["apply"], patch(&moving("def tax(amount):"))).expect(1).says("unclear-amendment");
    assert_has(&project, &[]);
}

#[test]
fn a_path_is_struck_off_by_sending_the_list_without_it() {
    let rename = |paths: &str| format!("@ FILE\n{paths}\n@ REPLACE_ALL\n@ snippet\ndraft\n@ content\nfinal\n");
    let project = project();
    project.pipe(&["apply"], patch(&(body(&[TOTAL]) + &rename("notes.txt\nother.txt")))).expect(1);
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}", rename("notes.txt")))).expect(0);
    assert_has(&project, &[TOTAL, NOTES]);
}

#[test]
fn a_forgotten_failed_edit_does_not_give_way_to_another_in_its_file() {
    let project = project();
    apply(&project, &[NOTES, BAD_LABEL, BAD_TAX]).expect(1);
    amend(&project, &[LABEL, TOTAL]).expect(1).says("0.25");
    amend(&project, &[TAX]).expect(0);
    assert_has(&project, &[NOTES, LABEL, TOTAL, TAX]);
}

#[test]
fn the_mere_rest_of_a_cut_edit_does_not_stand_for_it() {
    let create = |text: &str| format!("@ FILE\nlist.txt\n@ CREATE\n@ content\n{text}");
    let (project, all) = (project(), "one\ntwo\nthree\nfour\nfive\n");
    project.pipe(&["apply"], cut_off(&(body(&[NOTES]) + &create(all)), "four")).expect(1);
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}", create("four\nfive\n")))).expect(1).says("cut-off");
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}", create(all)))).expect(0);
    assert_eq!([project.read("notes.txt"), project.read("list.txt")], ["final\n", all]);
}

#[test]
fn a_complete_or_unrelated_patch_stands_alone() {
    let (project, other_total) = (refused(), (TOTAL.0, TOTAL.1, "    return 0"));
    apply(&project, &[NOTES, other_total, LABEL]).expect(0);
    assert_has(&project, &[NOTES, other_total, LABEL]);
    project.ap(&["apply", "--last"]).expect(1).says("no-kept-patch");

    let project = failed_check();
    project.ap(&["context", "-m", "Another task"]).expect(0);
    apply(&project, &[TAX]).expect(0);
    assert_has(&project, &[TAX]);

    let project = refused();
    apply(&project, &[OTHER, TAX]).expect(0);
    assert_has(&project, &[OTHER, TAX]);
    apply(&project, &[LABEL]).expect(1).says("unclear-amendment");
    amend(&project, &[LABEL]).expect(0);
    assert_has(&project, &[OTHER, TAX, NOTES, TOTAL, LABEL]);
}

#[test]
fn the_last_patch_is_tried_again() {
    let project = failed_check();
    project.pipe(&["apply"], "no patch at all").expect(1);
    project.ap(&["diff", "--last"]).expect(0).says("+final");
    project.ap(&["apply", "--last", "--test", "true"]).expect(0);
    assert_has(&project, &[NOTES, TOTAL]);

    let project = refused();
    project.ap(&["apply", "--last", "--skip", "3"]).expect(0);
    assert_has(&project, &[NOTES, TOTAL]);
}

#[test]
fn what_the_user_skipped_does_not_come_back() {
    let project = project();
    project.pipe(&["apply", "--skip", "1"], patch(&body(&[NOTES, TOTAL, BAD_LABEL]))).expect(1);
    amend(&project, &[LABEL]).expect(0);
    assert_has(&project, &[TOTAL, LABEL]);
}

#[test]
fn an_amendment_of_nothing_or_of_a_misread_patch_is_refused() {
    let project = project();
    amend(&project, &[LABEL]).expect(1).says("nothing-to-amend");
    project.pipe(&["apply"], patch(&format!("{}@ APPEND\nx\n{}", body(&[NOTES]), body(&[TOTAL])))).expect(1);
    followup(&project).says("Send the whole patch again");
    amend(&project, &[LABEL]).expect(1).says("nothing-to-amend");
    assert_has(&project, &[]);
}

#[test]
fn the_word_and_the_requests_survive_formatting() {
    let written = patch(&format!("@ AMEND\n{}@ READ\na.py\nb.py#c\n@ GREP x y", body(&[NOTES])));
    let clean = project().pipe(&["fmt"], written).expect(0).says("AMEND\n").says("READ\nb.py#c\n").says("GREP\nx y\n");
    assert_eq!(project().pipe(&["fmt"], &clean.stdout).expect(0).stdout, clean.stdout);
}

#[test]
fn requests_are_answered_with_masks_and_without_hidden_files() {
    let key = ["ghp_", "Zq8Lw2Rt6Yb1Nc4Vx7Mk3Hs9Dp5Fg0Ja2Ue6"].concat();
    let long = String::from_iter((1..=200).map(|number| format!("def step{number}():\n    return {number}\n\n\n")));
    let project = Project::new(&[
        ("src/deep/config.py", &format!("TOKEN = '{key}'\nneedle(1)\n")),
        ("long.py", &long),
        (".apignore", "private.txt\n"),
        ("private.txt", "needle( hush\n"),
        (".env", "PASSWORD=needle(hunter2hunter2\n"),
    ]);
    let asks = "```\nffffffff READ\nconfig.py\nlong.py#step7\nlong.py:101-102\nprivate.txt\n.env\n../home\ngone.py\n\
                ffffffff GREP needle(\n```\nThen I will write the patch.\n";
    project.pipe(&["apply"], asks).expect(1).says("The model asks: GREP needle(").says("what the chat asks to see");
    let told = followup(&project).says("AP_MASKED_").says("needle(1)").says("return 7\n").says("return 26\n");
    let told = told.says("no file or folder `gone.py`").says("outside the project").stdout;
    for hidden in [&key, "hush", "hunter2", "return 99\n", "Nothing was applied"] {
        assert!(!told.contains(hidden), "{hidden} in {told}");
    }
}

#[test]
fn a_request_for_files_is_not_worded_as_an_error() {
    let (project, asks) = (project(), patch("@ READ\nshop.py"));
    for command in ["apply", "check", "diff", "review"] {
        let run = project.pipe(&[command, "-"], &asks).expect(1).says("The model asks: READ shop.py\n");
        let told = run.says("has no edit yet").says("`ap followup --copy`").stderr;
        assert!(!told.contains("error") && !told.contains("Refused"), "{told}");
    }
    let result = project.pipe(&["apply", "--json"], &asks).expect(1).json();
    assert!(result["status"] == "refused" && result["errors"][0]["code"] == "only-asks", "{result}");
}

#[test]
fn what_was_asked_for_counts_as_seen_and_the_kept_patch_stays() {
    let project = project();
    project.ap(&["context", "notes.txt"]).expect(0);
    let recreate = patch("@ FILE\nother.txt\n@ RECREATE\n@ content\nright");
    project.pipe(&["check"], &recreate).expect(1);
    apply(&project, &[NOTES, BAD_LABEL]).expect(1);
    project.pipe(&["apply"], patch("@ READ\nother.txt\nnotes.txt")).expect(1);
    followup(&project).says("left\n").says("draft\n");
    project.pipe(&["check"], &recreate).expect(0);
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}@ READ\nshop.py", body(&[LABEL])))).expect(0);
    assert_has(&project, &[NOTES, LABEL]);
    followup(&project).says(LABEL.2);
}

#[test]
fn a_followup_pasted_by_mistake_stays() {
    let project = refused();
    let message = followup(&project).stdout;
    project.pipe(&["apply"], message.replace('\n', "\r\n")).expect(1).says("prompt-not-answer");
    project.pipe(&["apply"], "a shopping list").expect(1).says("no-edit");
    assert_eq!(followup(&project).stdout, message);
}

#[test]
fn a_followup_tells_of_an_undo_and_a_redo() {
    let project = project();
    project.pipe(&["apply", "--skip", "2"], format!("# Summary: finish\n{}", patch(&body(&[NOTES, TAX])))).expect(0);
    followup(&project).says("I applied your patch");
    project.ap(&["undo"]).expect(0);
    assert_eq!(
        followup(&project).stdout,
        "I took back your patch \"finish\". Its changes are no longer in notes.txt.\n"
    );
    project.ap(&["redo"]).expect(0);
    assert_eq!(followup(&project).stdout, "I put back your patch \"finish\". Its changes are again in notes.txt.\n");
    apply(&project, &[TOTAL, BAD_LABEL]).expect(1);
    project.ap(&["undo"]).expect(0);
    followup(&project).says("I took back").says("the snippet matches nothing");
}

#[test]
fn twins_are_named_by_the_headers_around_them() {
    let method = |name: &str| {
        format!("    def {name}(self):\n        one()\n        two()\n        three()\n        return 1\n\n")
    };
    let code = format!("class Door:\n{}{}    def knock(self):\n        pass\n", method("open"), method("close"));
    let project = Project::new(&[("door.py", &code)]);
    apply(&project, &[("door.py", "        return 1", "        return 2")]).expect(1);
    let told = followup(&project).says("in `class Door:` > `def open(self):`").says("> `def close(self):`").stdout;
    assert!(!told.contains("knock") && told.matches("def close").count() == 1, "{told}");
}

#[test]
fn a_commits_message_is_the_given_one_the_summary_or_the_task() {
    let project = project().committed();
    project.ap(&["context", "-m", "Round the total\n\nIt has too many digits."]).expect(0);
    let subject = |arguments: &[&str], summary: &str, edit| {
        project
            .pipe(&[&["apply", "--commit"], arguments].concat(), format!("{summary}{}", patch(&body(&[edit]))))
            .expect(0);
        project.git(&["log", "-1", "--format=%B"]).trim().to_owned()
    };
    assert_eq!(subject(&[], "", TOTAL), "Round the total");
    assert_eq!(subject(&[], "# Summary: Shout\n", LABEL), "Shout");
    assert_eq!(subject(&["-m", "Mine"], "# Summary: Tax\n", TAX), "Mine");
}

#[cfg(unix)]
#[test]
fn a_review_mends_the_kept_patch_and_tests_and_commits_it() {
    let project = project().committed();
    apply(&project, &[NOTES, BAD_LABEL]).expect(1);
    let review = |check: &str| {
        let mut command = project.command(&["review", "--last", "--yes", "--test", check, "--commit", "-m", "Done"]);
        Run::of(command.env("EDITOR", "sed -i.old s/title.title/name.title/"), None)
    };
    review("false").expect(1).says("check-failed");
    assert_has(&project, &[]);
    review("grep -q final notes.txt").expect(0).says("Committed");
    assert_has(&project, &[NOTES, LABEL]);
    assert_eq!(project.git(&["log", "-1", "--format=%s"]) + &project.git(&["status", "--porcelain"]), "Done\n");
}

#[test]
fn an_amendment_that_rewords_a_kept_insert_is_asked_to_quote_it() {
    let (project, first, second) = (project(), "    log('Starting the sum')", "    log('Starting sum')");
    let insert = |line| format!("@ FILE\nshop.py\n@ INSERT_AFTER\n@ snippet\ndef total(prices):\n@ content\n{line}\n");
    project.pipe(&["apply"], patch(&(insert(first) + &body(&[BAD_TAX])))).expect(1);
    let reworded = patch(&format!("@ AMEND\n{}{}", insert(second), body(&[TAX])));
    project.pipe(&["apply"], reworded).expect(1).says("reworded-insert");
    assert!(followup(&project).stdout.contains("quote them in a REPLACE"));
    amend(&project, &[("shop.py", first, second), TAX]).expect(0);
    assert_has(&project, &[("shop.py", TOTAL.1, &format!("{second}\n{}", TOTAL.1)), TAX]);
}

#[test]
fn a_corrected_replace_all_passes_over_what_the_kept_edits_write() {
    let project = Project::new(&[("a.py", "def f():\n    return time.time()\n")]);
    let rename = |old: &str| format!("@ FILE\na.py\n@ REPLACE_ALL\n@ snippet\n{old}\n@ content\nnow()\n");
    let helper = "@ INSERT_BEFORE\n@ snippet\ndef f():\n@ content\ndef now():\n    return time.time()\n\n\n";
    project.pipe(&["apply"], patch(&(rename("time.tiem()") + helper))).expect(1);
    project.pipe(&["apply"], patch(&format!("@ AMEND\n{}", rename("time.time()")))).expect(0);
    assert_eq!(project.read("a.py"), "def now():\n    return time.time()\n\n\ndef f():\n    return now()\n");
}

#[test]
fn a_kept_insert_that_comes_again_with_more_words_is_not_written_twice() {
    let project = project();
    let insert =
        |line: &str| format!("@ FILE\nshop.py\n@ INSERT_AFTER\n@ snippet\ndef label(name):\n@ content\n    {line}\n");
    project.pipe(&["apply"], patch(&(insert("audit(name)") + &body(&[BAD_LABEL])))).expect(1);
    let amendment = format!("@ AMEND\n{}{}", insert("audit(name.id)"), body(&[LABEL]));
    project.pipe(&["apply"], patch(&amendment)).expect(1).says("reworded-insert");
    assert_has(&project, &[]);
}
