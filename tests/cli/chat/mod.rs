//! `ap chat`, with answers pasted into its terminal. Those on a real clipboard are in `clipboard`.
#![cfg(target_os = "linux")]

mod clipboard;
mod screen;

use crate::amending::{SHOP, body};
use crate::support::{Project, needs_mounts, patch};
use screen::Screen;

/// How the two lines with keys end.
const WAITS: &str = " quit\r\n";
const ASKS: &str = " no\r\n";

const NOTES: (&str, &str, &str) = ("notes.txt", "draft", "final");
const TOTAL: (&str, &str, &str) = ("shop.py", "    return sum(prices)", "    return round(sum(prices), 2)");
const TAX: (&str, &str, &str) = ("shop.py", "    return amount * 0.2", "    return amount / 5");

fn project() -> Project {
    Project::new(&[("shop.py", SHOP), ("notes.txt", "draft\n")]).committed()
}

fn start(project: &Project, arguments: &[&str]) -> Screen {
    let mut command = project.command(&[&["chat", "-m", "Round it"], arguments].concat());
    command.env("EDITOR", "sed -i s/final/edited/").env("PAGER", "");
    let mut screen = Screen::start(command);
    assert!(screen.until(WAITS).contains("Paste it into the chat, and paste the answer here."));
    screen
}

fn outbox(project: &Project) -> String {
    project.read(".ap/state/message.md")
}

fn propose(screen: &mut Screen, body: &str) -> String {
    screen.paste(&patch(body));
    screen.until(ASKS)
}

fn press(screen: &mut Screen, keys: &str) -> String {
    screen.press(keys);
    screen.until(WAITS)
}

#[test]
fn nothing_is_written_or_run_before_the_key() {
    let project = project();
    project.write(".ap/config.toml", "[checks]\nalways = true\ncommands = ['echo checking-now']\n");
    project.ap(&["trust"]).expect(0);
    let mut screen = start(&project, &[]);
    assert!(outbox(&project).contains("## Task\n\nRound it"));
    screen.press("yes, unmarked");
    screen.until("holds no patch");
    let shown = propose(&mut screen, &body(&[NOTES]));
    assert!(shown.contains("+final") && !shown.contains("checking-now"), "{shown}");
    press(&mut screen, "n");
    assert_eq!(project.read("notes.txt"), "draft\n");
    screen.press("l");
    screen.until(ASKS);
    assert!(press(&mut screen, "c").contains("checking-now"));
    assert_eq!(project.git(&["log", "-1", "--format=%s"]) + &project.read("notes.txt"), "Round it\nfinal\n");
    screen.quit();
}

#[test]
fn keys_pick_edit_undo_and_say_more() {
    let project = project();
    let mut screen = start(&project, &[]);
    propose(&mut screen, &body(&[TOTAL, TAX]));
    screen.press("p");
    assert!(screen.until("Apply edit 1 of 2?").contains("press Enter"));
    press(&mut screen, "y\nn keep the rate\n");
    assert_eq!(project.read("shop.py"), SHOP.replace(TOTAL.1, TOTAL.2));
    assert!(outbox(&project).contains("keep the rate"));
    press(&mut screen, "u");
    assert_eq!(project.read("shop.py"), SHOP);
    assert!(outbox(&project).starts_with("I took back"));

    propose(&mut screen, &body(&[NOTES]));
    screen.press("e");
    screen.until("[e]dit again:");
    press(&mut screen, "y\n");
    assert_eq!(project.read("notes.txt"), "edited\n");
    assert!(outbox(&project).starts_with("I edited your patch"));
    screen.press("m");
    screen.until("Say: ");
    press(&mut screen, "Now the tax\r");
    let message = outbox(&project);
    assert!(message.contains("edited\n") && message.contains("Now the tax") && !message.contains("def label"));

    propose(&mut screen, &body(&[TAX]));
    screen.press("m");
    screen.until("Say: ");
    press(&mut screen, "The total too\r");
    assert!(outbox(&project).contains("The total too\n\nI have kept your patch"));
    propose(&mut screen, &format!("@ AMEND\n{}", body(&[TOTAL])));
    press(&mut screen, "y");
    assert_eq!(project.read("shop.py"), SHOP.replace(TOTAL.1, TOTAL.2).replace(TAX.1, TAX.2));
    screen.quit();
}

#[test]
fn with_yes_no_key_is_needed_but_to_settle_a_doubt() {
    let project = project();
    let mut screen = start(&project, &["--yes", "--test", "grep -q 'amount / 5' shop.py"]);
    screen.paste(&patch(&body(&[NOTES, TOTAL])));
    assert!(screen.until(WAITS).contains("check-failed"));
    screen.paste(&patch(&body(&[TAX])));
    assert!(screen.until(WAITS).contains("unclear-amendment"));
    assert!(press(&mut screen, "a").contains("Applied 3 edits"));
    screen.quit();
}

#[test]
fn a_file_that_changes_under_the_question_is_shown_and_checked_again() {
    needs_mounts!();
    let project = project();
    let mut screen = start(&project, &["--test", "true"]);
    propose(&mut screen, &body(&[TOTAL]));
    let mine = format!("{SHOP}# mine\n");
    project.write("shop.py", &mine);
    screen.press("y");
    assert!(screen.until(ASKS).contains("Passed"));
    assert_eq!(project.read("shop.py"), mine);
    press(&mut screen, "y");
    assert_eq!(project.read("shop.py"), mine.replace(TOTAL.1, TOTAL.2));
    screen.quit();
}

#[test]
fn a_refused_patch_is_mended_in_the_editor() {
    let project = project();
    project.write("notes.txt", "edited\n");
    let mut screen = start(&project, &[]);
    screen.paste(&patch(&body(&[TOTAL, ("notes.txt", "final", "done")])));
    screen.until(WAITS);
    screen.press("e");
    screen.until("[e]dit again:");
    assert!(press(&mut screen, "y\n").contains("Applied 2 edits"));
    assert!(outbox(&project).starts_with("I edited your patch"));
    screen.quit();
}

#[test]
fn a_message_carries_the_waiting_reply_and_the_users_own_edits() {
    let project = project();
    let mut screen = start(&project, &["shop.py"]);
    screen.paste(&patch("@ READ\nnotes.txt"));
    screen.until(WAITS);
    propose(&mut screen, &body(&[TOTAL]));
    press(&mut screen, "y");
    press(&mut screen, "u");
    project.write("notes.txt", "my own words\n");
    screen.press("m");
    screen.until("Say: ");
    press(&mut screen, "Try again\r");
    let message = outbox(&project);
    assert!(message.starts_with("I took back") && message.contains("my own words\n"), "{message}");
    assert!(message.trim_end().ends_with("Try again"), "{message}");
    screen.quit();
}

#[test]
fn a_retry_that_passes_takes_back_the_reply_about_the_failure() {
    let project = project();
    let mut screen = start(&project, &["--yes", "--test", "grep -q final notes.txt"]);
    assert!(!screen.all().contains("last patch"));
    screen.paste(&patch(&body(&[TOTAL])));
    let shown = screen.until(WAITS);
    assert!(shown.contains("press l") && shown.contains("[l] retry") && !shown.contains("ap followup"), "{shown}");
    assert!(outbox(&project).starts_with("Nothing was applied"));
    project.write("notes.txt", "final\n");
    assert!(!press(&mut screen, "l").contains("last patch"));
    assert!(outbox(&project).starts_with("I applied your patch after all"));

    screen.paste(&patch(&body(&[TAX])));
    let shown = screen.until(WAITS);
    assert!(shown.contains("Press m to ask for more") && !shown.contains("The reply"), "{shown}");
    screen.quit();
}

#[test]
fn a_commit_on_top_of_an_uncommitted_round_names_the_keys_that_go_on() {
    let project = project();
    let mut screen = start(&project, &[]);
    propose(&mut screen, &body(&[NOTES]));
    press(&mut screen, "y");
    propose(&mut screen, &body(&[("notes.txt", "final", "printed")]));
    let shown = press(&mut screen, "c");
    assert!(shown.contains("press l, then y") && !shown.contains("--commit"), "{shown}");
    screen.press("l");
    screen.until(ASKS);
    assert!(!press(&mut screen, "y").contains("The reply"));
    assert_eq!(project.read("notes.txt"), "printed\n");
    screen.quit();
}

#[test]
fn it_needs_a_terminal() {
    project().ap(&["chat"]).expect(2).says("needs a terminal");
}
