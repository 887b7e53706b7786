//! Which debugger takes a program.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::{DebugError, absolute};
use crate::config::Debugger;
use crate::process::is_installed;

/// Python's installer for Windows makes no `python3`.
const PYTHON: &str = if cfg!(windows) { "python" } else { "python3" };
const PROJECT_PYTHON: &str = if cfg!(windows) { ".venv/Scripts/python.exe" } else { ".venv/bin/python" };

#[derive(Debug, Clone)]
pub struct Adapter {
    pub(super) debugger: Debugger,
}

impl Adapter {
    /// One of `configured`, else debugpy for Python and LLDB for the rest.
    pub fn choose(configured: &[Debugger], program: &str, root: &Path) -> Result<Self, DebugError> {
        let extension =
            if is_python(program) { "py".as_ref() } else { Path::new(program).extension().unwrap_or_default() };
        let named = configured
            .iter()
            .find(|debugger| debugger.extensions.iter().any(|known| extension == known.trim_start_matches('.')));
        let general = || configured.iter().find(|debugger| debugger.extensions.is_empty()).cloned().or_else(lldb);
        let debugger = named.cloned().or_else(|| if extension == "py" { Some(debugpy(root)) } else { general() });
        Ok(Self { debugger: debugger.ok_or_else(|| DebugError::NoAdapter(program.into()))? })
    }

    /// The command that does the same without a debugger, which is what needs permission.
    pub fn plain_command(&self, program: &str, arguments: &[String]) -> String {
        let interpreter = Path::new(program).extension().is_some_and(|extension| extension == "py").then_some(PYTHON);
        let is_bare_file = interpreter.is_none() && !is_python(program) && !program.contains('/');
        let program = if is_bare_file { format!("./{program}") } else { program.into() };
        let words = interpreter.into_iter().chain([program.as_str()]).chain(arguments.iter().map(String::as_str));
        shlex::Quoter::new().allow_nul(true).join(words).expect("all is allowed")
    }

    /// The arguments of the `launch` request. `python -m pytest -x` is the module `pytest` with the argument `-x`.
    pub(super) fn launch_request(&self, root: &Path, program: &str, arguments: &[String]) -> Result<Value, DebugError> {
        let mut launch = match arguments {
            _ if !is_python(program) => json!({ "program": absolute(root, program), "args": arguments }),
            [flag, module, rest @ ..] if flag == "-m" => json!({ "module": module, "args": rest }),
            [file, rest @ ..] if !file.starts_with('-') => json!({ "program": absolute(root, file), "args": rest }),
            _ => return Err(DebugError::PythonArguments),
        };
        launch["cwd"] = absolute(root, "").into();
        for (key, value) in &self.debugger.launch {
            launch[key] = value.clone();
        }
        if is_python(program) && program.contains(std::path::is_separator) {
            launch["python"] = absolute(root, program).into();
        }
        Ok(launch)
    }
}

/// Whether the program is the interpreter, such as `python3` or `env/bin/python`.
fn is_python(program: &str) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    matches!(name.trim_end_matches(".exe"), "python" | "python3")
}

fn debugpy(root: &Path) -> Debugger {
    let mut launch =
        Map::from_iter([("console".into(), json!("internalConsole")), ("subProcess".into(), json!(false))]);
    if root.join(PROJECT_PYTHON).exists() {
        launch.insert("python".into(), absolute(root, PROJECT_PYTHON).into());
    }
    Debugger {
        command: PYTHON.into(),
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
