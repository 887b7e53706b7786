//! The tools of debug mode. They share one program under one debugger.

use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde_json::json;

use super::{Arguments, Tool, ToolError, parse, spec};
use crate::agent::Agent;
use crate::agent::debug::{Adapter, Breakpoint, DebugError, Motion, Session};
use crate::agent::environment::Workplace;
use crate::agent::permissions::Action;
use crate::config::Debugger;
use crate::model::ToolSpec;

struct DebugTool {
    spec: ToolSpec,
    shared: Arc<Shared>,
}

struct Shared {
    debuggers: Vec<Debugger>,
    /// With the place that it runs in.
    session: Mutex<Option<(Session, Workplace)>>,
}

#[derive(Deserialize)]
#[serde(tag = "tool", deny_unknown_fields)]
enum Request {
    #[serde(rename = "debug_launch")]
    Launch {
        program: String,
        #[serde(default)]
        args: Vec<String>,
        #[serde(default)]
        breakpoints: Vec<Breakpoint>,
    },
    #[serde(rename = "debug_breakpoints")]
    Breakpoints { breakpoints: Vec<Breakpoint> },
    #[serde(rename = "debug_step")]
    Step { how: Motion },
    #[serde(rename = "debug_stack")]
    Stack,
    #[serde(rename = "debug_variables")]
    Variables {
        #[serde(default)]
        frame: usize,
        reference: Option<u64>,
    },
    #[serde(rename = "debug_evaluate")]
    Evaluate {
        expression: String,
        #[serde(default)]
        frame: usize,
    },
}

pub fn tools(debuggers: Vec<Debugger>) -> impl Iterator<Item = Arc<dyn Tool>> {
    let (text, number) = (json!({"type": "string"}), json!({"type": "integer"}));
    let place = json!({"file": text, "line": number, "condition": text});
    let breakpoints =
        json!({"type": "array", "items": {"type": "object", "properties": place, "required": ["file", "line"]}});
    let specs = [
        spec(
            "debug_launch",
            "Run a Python file, `python` with the args `-m pytest …`, or a program built with debug information, in a debugger up to its first stop. Ends the last one.",
            json!({"program": text, "args": {"type": "array", "items": text}, "breakpoints": breakpoints}),
            &["program"],
        ),
        spec("debug_breakpoints", "Replace all breakpoints.", json!({"breakpoints": breakpoints}), &["breakpoints"]),
        spec(
            "debug_step",
            "Run on to the next stop.",
            json!({"how": {"type": "string", "enum": ["continue", "over", "into", "out"]}}),
            &["how"],
        ),
        spec("debug_stack", "The stopped program's frames, from 0.", json!({}), &[]),
        spec(
            "debug_variables",
            "The local variables of a frame, or the members of a value by its `reference`.",
            json!({"frame": number, "reference": number}),
            &[],
        ),
        spec(
            "debug_evaluate",
            "Evaluate an expression in a frame.",
            json!({"expression": text, "frame": number}),
            &["expression"],
        ),
    ];
    let shared = Arc::new(Shared { debuggers, session: Mutex::default() });
    specs.into_iter().map(move |spec| Arc::new(DebugTool { spec, shared: shared.clone() }) as _)
}

impl Tool for DebugTool {
    fn spec(&self) -> ToolSpec {
        self.spec.clone()
    }

    fn run(&self, agent: &Agent, mut arguments: Arguments) -> Result<String, ToolError> {
        arguments.insert("tool".into(), self.spec.name.as_str().into());
        let mut session = self.shared.session.lock().unwrap_or_else(PoisonError::into_inner);
        agent.before_step()?;
        let result = match (parse(arguments)?, session.as_mut().map(|(session, _)| session)) {
            (Request::Launch { program, args, breakpoints }, _) => {
                let environment = &agent.environment;
                let adapter = Adapter::choose(&self.shared.debuggers, &program, environment.command_folder())?;
                agent.permit(Action::Command(&adapter.plain_command(&program, &args)))?;
                *session = None;
                let workplace = environment.workplace()?;
                let started =
                    Session::new(&adapter, &workplace.folder, Some(workplace.sandbox()), &environment.cancel)?;
                let started = started.masking(environment.output_mask());
                session.insert((started, workplace)).0.launch(&adapter, &program, &args, &breakpoints)
            }
            (_, None) => return Err("No program is in the debugger: call debug_launch first.".into()),
            (Request::Breakpoints { breakpoints }, Some(session)) => session.set_breakpoints(&breakpoints),
            (Request::Step { how }, Some(session)) => session.step(how),
            (Request::Stack, Some(session)) => return Ok(session.stack()?),
            (Request::Variables { frame, reference }, Some(session)) => {
                return Ok(agent.environment.masked_output(&session.variables(frame, reference)?));
            }
            (Request::Evaluate { expression, frame }, Some(session)) => session.evaluate(frame, &expression),
        };
        agent.after_command("Run a program in the debugger")?;
        Ok(agent.environment.masked_output(&result?))
    }
}

impl From<DebugError> for ToolError {
    fn from(error: DebugError) -> Self {
        Self::Failed(error.to_string())
    }
}
