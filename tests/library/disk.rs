use std::fs;

use ap::{ApplyOptions, Error, Receipt};
use tempfile::TempDir;

use super::{failure, patch};

struct Folder(TempDir);

impl Folder {
    fn new(files: &[(&str, &str)]) -> Self {
        let folder = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(path, text)| folder.write(path, text));
        folder
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    fn apply(&self, body: &str) -> Result<Receipt, Error> {
        ap::apply_on_disk(&patch(body), &self.0, &ApplyOptions::default())
    }
}

fn replace(path: &str, old: &str, new: &str) -> String {
    format!("@ FILE|{path}|@ REPLACE|@ snippet|{old}|@ content|{new}")
}

#[test]
fn an_undo_keeps_later_work() {
    let folder = Folder::new(&[("a.txt", "one\n\nmiddle\n\nlast\n")]);
    let receipt = folder.apply(&replace("a.txt", "one", "two")).unwrap();
    assert_eq!((receipt.number, receipt.paths), (Some(1), vec!["a.txt".into()]));
    assert_eq!(folder.apply(&replace("a.txt", "one", "two")).unwrap().number, None);

    folder.write("a.txt", "three\n\nmiddle\n\nmine\n");
    assert_eq!(failure(ap::undo(&folder.0, 1)).0, "history-conflict");
    folder.write("a.txt", "two\n\nmiddle\n\nmine\n");
    ap::undo(&folder.0, 1).unwrap();
    assert_eq!(folder.read("a.txt"), "one\n\nmiddle\n\nmine\n");
}

#[test]
fn a_refused_answer_writes_nothing_and_can_be_amended() {
    let folder = Folder::new(&[("a.txt", "one\n"), ("b.txt", "red\n")]);
    let both = format!("{}|{}", replace("a.txt", "one", "two"), replace("b.txt", "purple", "blue"));
    let (code, told) = failure(folder.apply(&both));
    assert!(code == "snippet-not-found" && told.contains("AMEND"), "{code}: {told}");
    assert_eq!(folder.read("a.txt"), "one\n");

    folder.apply(&format!("@ AMEND|{}", replace("b.txt", "red", "blue"))).unwrap();
    assert_eq!([folder.read("a.txt"), folder.read("b.txt")], ["two\n", "blue\n"]);
}

#[test]
fn a_secret_file_is_neither_lost_nor_shown() {
    let secrets = "DB_PASSWORD=k3j4h5g6f7d8s9\n";
    let folder = Folder::new(&[(".env", secrets)]);
    for body in ["@ FILE|.env|@ DELETE", &replace(".env", "DB_PASSWORD=k3j4", "A=1"), "@ READ|.env"] {
        let error = folder.apply(body).unwrap_err();
        assert!(matches!(error, Error::Refused { .. }));
        assert!(!serde_json::json!(error).to_string().contains("h5g6f7d8s9"), "{error:?}");
    }
    assert_eq!(folder.read(".env"), secrets);
}

#[test]
fn what_the_answer_asks_to_see_comes_back() {
    let folder = Folder::new(&[("a.txt", "one\n"), ("b.txt", "the wanted line\n")]);
    let (code, told) = failure(folder.apply("@ READ|b.txt"));
    assert!(code == "only-asks" && told.contains("the wanted line"), "{code}: {told}");
    let receipt = folder.apply(&format!("{}|@ READ|a.txt", replace("a.txt", "one", "the new line"))).unwrap();
    assert!(receipt.for_model.unwrap().contains("the new line"));
}

#[test]
fn required_checks_are_skipped_only_on_request() {
    let settings = "[checks]\nalways = true\ncommands = [\"false\"]\n";
    let folder = Folder::new(&[("a.txt", "one\n"), (".ap/config.toml", settings)]);
    assert_eq!(failure(folder.apply(&replace("a.txt", "one", "two"))).0, "checks-required");
    assert_eq!(folder.read("a.txt"), "one\n");

    let options = ApplyOptions { skip_checks: true, ..ApplyOptions::default() };
    ap::apply_on_disk(&patch(&replace("a.txt", "one", "two")), &folder.0, &options).unwrap();
    assert_eq!(folder.read("a.txt"), "two\n");
}

#[test]
fn a_missing_root_is_not_the_answers_fault() {
    let folder = Folder::new(&[]);
    let error = ap::apply_on_disk("", folder.0.path().join("absent"), &ApplyOptions::default()).unwrap_err();
    let value = serde_json::json!(error);
    assert_eq!([&value["status"], &value["code"]], ["failed", "no-root"]);
}
