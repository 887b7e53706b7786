//! An old git packs, and is named by all that needs a newer one.
#![cfg(unix)]

use std::env;

use crate::agent::{MODEL, command};
use crate::model_server::Server;
use crate::staged::{replace, sh};
use crate::support::{Project, Run, patch};

/// The real git, but for its version and the newer options that reading could use.
const OLD_GIT: &str = r#"#!/bin/sh
case "$*" in
  version) echo git version 2.11.0; exit ;;
  *--path-format* | *--no-optional-locks* | *--type=* | *--end-of-options*) exit 129 ;;
esac
PATH=${PATH#*:} exec git "$@"
"#;

#[test]
fn packing_works_and_the_rest_names_the_version_that_it_needs() {
    let project = Project::new(&[("a.txt", "old\n"), ("b.txt", "b\n")]).committed();
    project.write("b.txt", "changed\n");
    std::fs::write(project.home().join("git"), OLD_GIT).unwrap();
    sh(&project, "chmod +x ~/git");
    let path = format!("{}:{}", project.home().display(), env::var("PATH").unwrap());
    let ap = |arguments: &[&str], input: &str| {
        Run::of(project.command(arguments).env("PATH", &path), Some(input.as_bytes()))
    };

    let pack = ap(&["context", "--changed"], "").expect(0).stdout;
    assert!(pack.contains("changed\n") && !pack.contains("old\n"), "{pack}");
    let too_old = "needs git 2.30 or later, and the one on the PATH is git version 2.11.0";
    ap(&["apply", "--commit"], &patch(&replace("a.txt", "old", "new"))).expect(3).says(too_old);
    assert_eq!(project.read("a.txt"), "old\n");
    Run::of(command(&project, &Server::new([]), MODEL, &["Look"]).env("PATH", &path), None).expect(3).says(too_old);
}
