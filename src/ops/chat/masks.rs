//! Puts the real secrets where a patch has their masks.

use bstr::ByteSlice;
use foldhash::HashSet;

use super::{ProjectFiles, veto};
use crate::patch::{Action, LineEdit, Locator, Patch, Value};
use crate::plan::{EditStatus, Plan, Rule, Veto};
use crate::secrets::{MASK_PREFIX, Secrets, masks_in};

pub struct Unmasked<'a> {
    pub patch: Patch<'a>,
    /// The edits that would still write a mask, each with one of them.
    unknown: Vec<(usize, String)>,
}

/// The patch with the secrets of the files that it touches, unless it has no mask. `first` is its plan as written.
pub fn unmasked<'a>(files: ProjectFiles, patch: &Patch<'a>, first: &Plan) -> Option<Unmasked<'a>> {
    let mut patch = patch.clone();
    let mut edits: Vec<_> =
        patch.files.iter_mut().flat_map(|file| &mut file.edits).map(|edit| values(&mut edit.action)).collect();
    let has_mask = |value: &&mut Value| value.lines.iter().any(|line| masks(line).next().is_some());
    if !edits.iter().any(|(locators, content)| locators.iter().chain(content).any(has_mask)) {
        return None;
    }
    let texts = files.touched(first);
    let secrets = files.secrets_in(&texts);
    // A file about masks may spell one out.
    let spelled: HashSet<(_, &str)> =
        texts.iter().flat_map(|(path, text)| masks(text).map(move |mask| (path, mask))).collect();

    // With no secret in play, less than the prefix is only a name.
    let could_hide = |mask: &&str| mask.len() >= MASK_PREFIX.len() || !secrets.is_empty();
    let mut unknown = Vec::new();
    for ((locators, content), outcome) in edits.iter_mut().zip(&first.edits) {
        for line in locators.iter_mut().chain(content.as_mut()).flat_map(|value| &mut value.lines) {
            *line = secrets.unmask(line).into();
        }
        let is_new = |mask: &&str| outcome.path.as_ref().is_none_or(|path| !spelled.contains(&(path, *mask)));
        let left =
            content.iter().flat_map(|value| &value.lines).flat_map(|line| masks(line)).filter(could_hide).find(is_new);
        unknown.extend(left.map(|mask| (outcome.number, mask.into())));
    }
    Some(Unmasked { patch, unknown })
}

/// Refuses a REPLACE_ALL whose words also stand inside a secret, where its author could not see them.
///
/// A snippet that holds a whole secret is meant for it, unless `is_blind`: the secret was masked, and no mask is quoted.
pub fn keep_secrets(files: ProjectFiles, patch: &Patch, plan: &mut Plan, is_blind: bool) {
    let changes_secret = |number: usize, action: &Action| {
        let outcome = plan.edits.get(number - 1).filter(|outcome| outcome.rule == Rule::EveryOccurrence)?;
        let Action::Lines(LineEdit { snippet: Locator::Text(snippet), .. }) = action else { return None };
        let (path, snippet) = (outcome.path.as_ref()?, snippet.trimmed_lines().first()?.trim());
        let file = plan.files.iter().find(|file| file.from.as_ref() == Some(path) && file.edits.contains(&number))?;
        let (old, (new, _)) = (files.text(path)?, files.decode(path, file.bytes.as_ref()?.new.to_bytes())?);
        let secrets = Secrets::of([(path.as_str(), old.as_str())]);
        let is_changed = |secret: &String| {
            let is_unseen = secret.contains(snippet) && (is_blind || secret != snippet);
            is_unseen && new.find_iter(secret).count() < old.matches(secret.as_str()).count()
        };
        masks(&secrets.mask(&old)).map(|mask| secrets.unmask(mask)).find(is_changed).map(|_| number)
    };
    let numbers: Vec<usize> =
        patch.edits().filter_map(|(number, _, edit)| changes_secret(number, &edit.action)).collect();
    for number in numbers {
        let message = "it would also change a secret, which has the snippet in it".into();
        let help = "Narrow it with an anchor or a longer snippet. --force applies the edit anyway.".into();
        veto(plan, number, Veto { code: "changes-secret", message, help }, Vec::new());
    }
}

fn masks(text: &str) -> impl Iterator<Item = &str> {
    masks_in(text.as_bytes()).map(|mask| &text[mask])
}

/// What an edit looks for, and what it writes.
fn values<'e, 'a>(action: &'e mut Action<'a>) -> (Vec<&'e mut Value<'a>>, Option<&'e mut Value<'a>>) {
    match action {
        Action::Lines(edit) => {
            let text =
                |locator: &'e mut Locator<'a>| if let Locator::Text(value) = locator { Some(value) } else { None };
            let ends = [&mut edit.snippet].into_iter().chain(&mut edit.tail).filter_map(text);
            let mut locators: Vec<_> = edit.anchors.iter_mut().chain(ends).collect();
            if let Some(insert) = edit.destination.as_mut().map(|it| &mut it.insert) {
                locators.extend([&mut insert.snippet].into_iter().chain(&mut insert.tail).filter_map(text));
                locators.extend(&mut insert.anchors);
            }
            (locators, Some(&mut edit.content))
        }
        Action::Create { content, .. } | Action::Recreate { content } | Action::CodeBlock { content, .. } => {
            (Vec::new(), Some(content))
        }
        Action::Remove { expected } => (expected.iter_mut().collect(), None),
        Action::CreateFolder | Action::Rename { .. } | Action::SetExecutable(_) => (Vec::new(), None),
    }
}

impl Unmasked<'_> {
    /// Not even `--force` writes a mask.
    pub fn refuse_unknown(&self, plan: &mut Plan) {
        for (number, mask) in &self.unknown {
            if plan.edits[number - 1].status == EditStatus::Applied {
                let message = format!("it would write `{mask}`, which masks no secret in the files of this patch");
                let help = "Copy a mask exactly, and keep it in the files that the patch edits. For a new secret, \
                            write a plain placeholder.";
                veto(plan, *number, Veto { code: "unknown-mask", message, help: help.into() }, Vec::new());
            }
        }
    }
}
