//! `ap chat` on the clipboard of a real X server. `.ci/clipboard` installs Xvfb and xclip, and runs these.

use std::fs;
use std::path::Path;
use std::time::Duration;

use regex::Regex;

use super::screen::Desktop;
use super::*;
use crate::amending::cut_off;
use crate::support::ERASE_LINE;

fn chat(project: &Project, desktop: &Desktop, arguments: &[&str]) -> Screen {
    let mut command = project.command(&[&["chat"], arguments].concat());
    command.env("DISPLAY", &desktop.display);
    let mut screen = Screen::start(command);
    assert!(screen.until(WAITS).contains("Paste it into the chat, and copy the answer."));
    screen
}

#[test]
#[ignore = "needs Xvfb and xclip"]
fn a_request_a_refusal_a_cut_off_and_a_failed_check_end_in_one_apply() {
    let (project, desktop) = (project(), Desktop::start());
    let check = "grep -q 'amount / 5' shop.py || { echo the tax is off; false; }";
    let mut screen = chat(&project, &desktop, &["notes.txt", "-m", "Round it", "--test", check]);
    assert!(desktop.clipboard().contains("## Task\n\nRound it") && !desktop.clipboard().contains("def total"));
    let mut reply_to = |answer: &str| {
        desktop.copy(answer);
        screen.until(WAITS);
        assert_eq!(project.git(&["status", "--porcelain"]), "");
        desktop.clipboard()
    };

    let foreign_diff = "--- a/hunter2.c\n+++ b/hunter2.c\n@@ -1 +1 @@\n-a\n+b\n";
    for other in ["my password is hunter2", foreign_diff] {
        desktop.copy(other);
        std::thread::sleep(Duration::from_secs(1));
        assert_eq!(desktop.clipboard(), other);
    }
    assert!(reply_to("I need to see it.\n\n```\nffffffff READ\nshop.py\nffffffff END\n```\n").contains(SHOP));

    let misquoted = (TOTAL.0, "    return sum(costs)", TOTAL.2);
    let refusal = reply_to(&patch(&body(&[NOTES, misquoted])));
    assert!(refusal.contains("matches nothing") && refusal.contains("AMEND"), "{refusal}");

    let label = ("shop.py", "    return name.title()", "    return name.strip().upper()");
    let cut = reply_to(&cut_off(&format!("@ AMEND\n{}", body(&[TOTAL, label])), ".upper()"));
    assert!(cut.contains("It stopped in this edit to shop.py") && cut.contains("2 other edits"), "{cut}");

    let tax = (TAX.0, TAX.1, "    return amount / 4");
    let failure = reply_to(&patch(&format!("@ AMEND\n{}", body(&[label, tax]))));
    assert!(failure.contains("\nthe tax is off\n"), "{failure}");

    desktop.copy(&patch(&format!("@ AMEND\n{}", body(&[(TAX.0, tax.2, TAX.2)]))));
    assert!(screen.until(ASKS).contains("Passed"));
    assert_eq!(project.read("shop.py"), SHOP);
    assert!(press(&mut screen, "y").contains("Applied 5 edits to 2 files"));
    assert_eq!(project.read("shop.py"), SHOP.replace(TOTAL.1, TOTAL.2).replace(label.1, label.2).replace(TAX.1, TAX.2));
    assert_eq!(project.read("notes.txt"), "final\n");
    assert_eq!(project.ap(&["log", "--json"]).expect(0).json().as_array().unwrap().len(), 1);

    assert!(!screen.all().contains("hunter2"));
    let found = project.program("grep").args(["-rq", "hunter2", ".ap"]).status().unwrap();
    assert_eq!(found.code(), Some(1));
    screen.quit();
}

#[test]
#[ignore = "needs Xvfb and xclip"]
fn the_picture_is_of_real_output() {
    let user = "class User:\n    def rename(self, name):\n        self.name = name\n";
    let project = Project::new(&[("src/user.py", user), ("src/names.py", "MAX_LENGTH = 40\n")]).committed();
    project.write("test", "#!/bin/sh\ncd src && python3 -B -c 'import user; user.User().rename(\"Ada\")'\n");
    assert!(project.program("chmod").args(["+x", "test"]).status().unwrap().success());
    let desktop = Desktop::start();
    let mut screen = chat(&project, &desktop, &["src/user.py", "-m", "Limit names", "--test", "./test"]);
    desktop.copy("ffffffff READ\nnames.py\nffffffff END\n");
    screen.until(WAITS);
    let edit = body(&[("src/user.py", "        self.name = name", "        self.name = name[:MAX_LENGTH]")]);
    let import = "@ FILE\nsrc/user.py\n@ INSERT_BEFORE\n@ snippet\n^\n@ content\nfrom names import MAX_LENGTH\n\n\n";
    desktop.copy(&patch(&format!("{import}{edit}")));
    screen.until(ASKS);
    assert!(press(&mut screen, "y").contains("Applied"));

    // What a spinner has drawn is erased, and the switch for pastes is not seen.
    let unseen = Regex::new(&format!(r"[^\n]*{}|\x1b\[\?2004[hl]", regex::escape(ERASE_LINE))).unwrap();
    let shown =
        format!("$ ap chat src/user.py -m 'Limit names' --test ./test\n{}", unseen.replace_all(&screen.all(), ""));
    let picture = anstyle_svg::Term::new().palette(anstyle_svg::WIN10_CONSOLE).render_svg(&shown);
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/pictures/chat.svg");
    if std::env::var_os("AP_DRAW").is_some() {
        fs::write(&path, &picture).unwrap();
    }
    let figures = Regex::new(r"[\d.,]+ (s<|tokens)").unwrap();
    let is_current = figures.replace_all(&fs::read_to_string(path).unwrap(), "") == figures.replace_all(&picture, "");
    assert!(is_current, "docs/pictures/chat.svg is out of date: run `AP_DRAW=1 .ci/clipboard`\n{shown}");
    screen.quit();
}
