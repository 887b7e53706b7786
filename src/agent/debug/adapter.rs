//! Which debugger takes a program.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::DebugError;
use crate::config::Debugger;
use crate::process::is_installed;

#[derive(Debug, Clone)]
pub struct Adapter {
    pub(super) debugger: Debugger,
    /// What one would type before the program to run it without a debugger.
    interpreter: Option<&'static str>,
}

impl Adapter {
    /// One of `configured`, else debugpy for Python and LLDB for the rest.
    pub fn choose(configured: &[Debugger], program: &str, root: &Path) -> Result<Self, DebugError> {
        let extension = Path::new(program).extension().unwrap_or_default();
        let interpreter = (extension == "py").then_some("python3");
        let named = configured
            .iter()
            .find(|debugger| debugger.extensions.iter().any(|known| extension == known.trim_start_matches('.')));
        let general = || configured.iter().find(|debugger| debugger.extensions.is_empty()).cloned().or_else(lldb);
        let debugger = named.cloned().or_else(|| if interpreter.is_some() { Some(debugpy(root)) } else { general() });
        Ok(Self { debugger: debugger.ok_or_else(|| DebugError::NoAdapter(program.into()))?, interpreter })
    }

    /// The command that does the same without a debugger, which is what needs permission.
    pub fn plain_command(&self, program: &str, arguments: &[String]) -> String {
        let is_bare = self.interpreter.is_none() && !program.contains('/');
        let program = if is_bare { format!("./{program}") } else { program.into() };
        let words = self.interpreter.into_iter().chain([program.as_str()]).chain(arguments.iter().map(String::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).expect("all is allowed")
    }
}

fn debugpy(root: &Path) -> Debugger {
    let mut launch =
        Map::from_iter([("console".into(), json!("internalConsole")), ("subProcess".into(), json!(false))]);
    let own_python = root.join(".venv/bin/python");
    if own_python.exists() {
        launch.insert("python".into(), Value::from(own_python.to_string_lossy()));
    }
    Debugger {
        command: "python3".into(),
        args: vec!["-m".into(), "debugpy.adapter".into()],
        launch,
        extensions: Vec::new(),
    }
}

/// It was `lldb-vscode` before LLVM 18, and Debian adds the version to the name.
fn lldb() -> Option<Debugger> {
    let versions = [String::new()].into_iter().chain((14..30).rev().map(|version| format!("-{version}")));
    let mut names = versions.flat_map(|version| [format!("lldb-dap{version}"), format!("lldb-vscode{version}")]);
    // Containers forbid turning address randomisation off.
    let launch = Map::from_iter([("disableASLR".into(), json!(false))]);
    Some(Debugger { command: names.find(|name| is_installed(name))?, launch, ..Debugger::default() })
}
