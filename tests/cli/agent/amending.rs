//! The agent amends as a web chat does.

use super::*;
use crate::amending::{body, cut_off};

const HELLO: (&str, &str, &str) = ("greet.py", "    return 'hello'", "    return 'hi'");
const BYE: (&str, &str, &str) = ("greet.py", "    return 'bye'", "    return 'so long'");
const BAD_BYE: (&str, &str, &str) = ("greet.py", "    return 'goodbye'", BYE.2);

#[test]
fn only_the_failed_or_missing_edits_are_sent_again() {
    let refused = || Answer::text(patch(&body(&[HELLO, BAD_BYE])));
    let amendment = || Answer::text(patch(&format!("@ AMEND\n{}", body(&[BYE]))));
    let cut = Answer::text(cut_off(&body(&[HELLO, BYE]), "long")).cut_off();
    for script in [[refused(), amendment()], [refused(), Answer::text(patch(&body(&[BYE])))], [cut, amendment()]] {
        let (project, server) = (project(), Server::new(script));
        agent(&project, &server, &["Say hi"]).expect(0);
        assert!(server.requests()[1].last().contains("kept your 1 other edit"));
        assert_eq!(in_worktree(&project, "greet.py"), GREET.replace("hello", "hi").replace("bye", "so long"));
    }
}

#[test]
fn a_model_with_tools_may_ask_in_its_text() {
    let project = Project::new(&[("greet.py", GREET), (".apignore", "hidden.py\n"), ("hidden.py", "hush = 'bye'\n")]);
    let server = Server::new([Answer::text(patch("@ GREP\nbye\n@ READ\nhidden.py")), Answer::text("Done.")]);
    agent(&project.committed(), &server, &["Look"]).expect(0);
    let told = server.requests()[1].last().to_owned();
    assert!(told.contains("def part():") && !told.contains("hush"), "{told}");
}
