use ap::internals::patch;
use ap::internals::plan::{self, MemoryTree, Options, EditStatus};
use ap::internals::report::{Ending, Findings};

/// The input is a patch, a form feed, and the text of every file that the patch names.
///
/// A refusal changes nothing and can be shown. What `--strict` applies is applied the same without it.
pub fn check_planning(input: &str) {
    let (text, file) = input.split_once('\x0c').unwrap_or((input, "a\nb\n"));
    let patch = patch::read(text, None);
    let edited = patch.files.iter().filter(|block| matches!(block.edits[0].action, patch::Action::Lines(_)));
    let tree: MemoryTree = edited.map(|block| (block.path.to_string(), file.to_owned())).collect();
    let [lenient, strict] = [false, true].map(|strict| {
        let plan = plan::plan(&patch, &tree, &Options { strict, ..Options::default() }).ok()?;
        assert_eq!(plan.edits.len(), patch.edits().count());
        if !plan.refusals.is_empty() {
            assert!(plan.changes.steps.is_empty());
            let findings = Findings::new("patch", text, &patch, &plan, Ending::Refused);
            findings.json();
            findings.diagnostics();
            return None;
        }
        assert!(patch.faults.is_empty() && plan.numbers(EditStatus::Refused).next().is_none());
        let mut result = tree.clone();
        result.apply(&plan.changes);
        Some(result)
    });
    assert!(strict.is_none() || strict == lenient, "{strict:?} with --strict, {lenient:?} without");
}
