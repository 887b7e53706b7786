//! From a verdict to a yes or no, with the user's help where that is needed.

use super::{Permission, Verdict};
use crate::agent::{Consent, Receiver};
use crate::config::DecisionsError;

impl super::Permissions {
    /// Gives the words for the model if the action is denied. `is_harmless` is asked of a script that would else need
    /// the user.
    pub fn denial(
        &self,
        action: Permission,
        is_harmless: impl FnOnce(&str) -> bool,
        receiver: &dyn Receiver,
    ) -> Result<Option<String>, DecisionsError> {
        let denied = |why: &str| Some(format!("Denied: {why}. Do not try to get around that."));
        match self.verdict(action) {
            Verdict::Allow => return Ok(None),
            Verdict::Deny(reason) => return Ok(denied(&reason)),
            Verdict::Ask if matches!(action, Permission::Command(script) if is_harmless(script)) => return Ok(None),
            Verdict::Ask => {}
        }
        let prefixes = self.prefixes_for(action);
        Ok(match receiver.ask(action, &prefixes) {
            Consent::Nobody => denied("this needs the user's permission, and there is no terminal to ask on"),
            Consent::No(reason) if reason.is_empty() => denied("the user said no"),
            Consent::No(reason) => Some(format!("Denied: the user said no, and wrote: {reason}")),
            Consent::Once => None,
            Consent::Always(scope) => self.grant(action, scope).map(|()| None)?,
            Consent::Prefix(scope) => self.grant_prefixes(prefixes, scope).map(|()| None)?,
        })
    }
}
