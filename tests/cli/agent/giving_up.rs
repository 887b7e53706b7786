//! A run whose task was not done exits 1, whatever the checks say.

use super::*;

fn ending(run: &Run) -> Value {
    events(run).into_iter().rfind(|event| event["type"] == "end").unwrap()["ending"].clone()
}

#[test]
fn a_model_that_says_it_gives_up_fails_though_the_checks_pass() {
    for checks in [&[][..], &["--test", "true"]] {
        let (project, server) =
            (project(), Server::new([Answer::text("I give up: no such API."), edit("hello", "hi")]));
        let run = agent(&project, &server, &[&["Call it", "--json"], checks].concat()).expect(1);
        assert_eq!(ending(&run), "gave_up");
        assert!(server.requests()[0].system().contains("`I give up`"));
        project.ap(&["sessions"]).expect(0).says("unfinished");

        agent(&project, &server, &["--resume", "--in-place"]).expect(0);
        assert!(project.read("greet.py").contains("'hi'"));
    }
}

#[test]
fn taking_the_change_back_is_no_way_to_pass_the_checks() {
    let server = Server::new([edit("hello", "hi"), edit("hi", "hello")]);
    let run = agent(&project(), &server, &["Say hi", "--json", "--test", "grep -q hello greet.py"]).expect(1);
    assert_eq!(ending(&run), "gave_up");
}

#[test]
fn the_words_in_a_patched_file_do_not_count() {
    let reply = format!("Added.\n{}", patch("@ FILE\nlyrics.txt\n@ CREATE\n@ content\nI give up"));
    agent(&project(), &Server::new([Answer::text(reply)]), &["Add the lyrics"]).expect(0);
}
