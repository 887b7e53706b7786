use super::*;

const PATH: &str = ".ap/plans/words.md";
const PLAN: &str = "# Words\n\n- [x] Think\n- [ ] Say hi\n  - [ ] greet gives hi\n- [ ] Say ciao\n";

#[test]
fn plan_mode_writes_only_a_plan_which_is_then_carried_out() {
    let project = project();
    let script =
        [edit("hello", "hi"), Answer::text(creating(PATH, PLAN.trim_end())), edit("hello", "hi"), edit("bye", "ciao")];
    let server = Server::new(script);
    project.write(".ap/config.toml", "modes.plan.files = ['**']");
    let check = "grep -q ciao greet.py";
    agent(&project, &server, &["Plan", "--mode", "plan", "--test", check])
        .expect(0)
        .says("may not change greet.py")
        .says("--resume 1 --plan");
    assert_eq!(in_worktree(&project, "greet.py"), GREET);

    agent(&project, &server, &["--plan", "words"]).expect(checked_status());
    let requests = server.requests();
    assert!(requests[2].last().ends_with("greet gives hi\nuser\n") && requests[3].last().contains("3 of 3"));
    project.ap(&["merge", "--yes"]).expect(0);
    assert_eq!(project.read(PATH), PLAN.replace("[ ]", "[x]"));
    assert_eq!(project.read("greet.py"), GREET.replace("hello", "hi").replace("bye", "ciao"));
}

#[test]
fn only_what_was_done_is_ticked_and_a_resume_does_the_rest() {
    let project = project();
    let plan = format!("\u{feff}{}", PLAN.replace('\n', "\r\n"));
    project.write(PATH, &plan);
    let server = Server::new([edit("hello", "hi"), Answer::text("I cannot."), edit("bye", "ciao")]);
    agent(&project, &server, &["--plan", "nope"]).expect(2).says("no plan `nope`");
    agent(&project, &server, &["--plan", "words", "--mode", "code"]).expect(1).says("did not do subtask 3");
    assert_eq!(in_worktree(&project, PATH), plan.replacen("[ ]", "[x]", 2));
    project.ap(&["agent", "--resume"]).expect(0);
    assert_eq!([in_worktree(&project, PATH), project.read(PATH)], [plan.replace("[ ]", "[x]"), plan]);
    server.assert_history_only_grew();
}

#[test]
fn nothing_is_ticked_while_the_checks_fail() {
    let project = project();
    project.write(PATH, PLAN);
    let server = Server::new([edit("hello", "hi"), edit("bye", "ciao"), Answer::text("Done.")]);
    agent(&project, &server, &["--plan", PATH, "--test", "false"]).expect(1);
    assert_eq!(in_worktree(&project, PATH), PLAN);
}
