//! The tools of debug mode. They share one program under one debugger.

use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::tool::{AnyTool, Tool, ToolError, ToolOutput, spec};
use crate::agent::checkpoints::Checkpoints;
use crate::agent::commands::Permits;
use crate::agent::debug::{Adapter, Breakpoint, DebugError, DebugSession, Motion};
use crate::agent::environment::{Environment, Workplace};
use crate::agent::permissions::Permission;
use crate::config::Debugger;
use crate::model::ToolSpec;

pub fn tools(debuggers: Vec<Debugger>) -> [AnyTool; 6] {
    fn tool<C: DebugCall>(shared: &Arc<Shared>) -> AnyTool {
        AnyTool::new(DebugTool::<C>(shared.clone(), PhantomData))
    }
    let shared = &Arc::new(Shared { debuggers, session: Mutex::default() });
    [
        tool::<LaunchCall>(shared),
        tool::<BreakpointsCall>(shared),
        tool::<StepCall>(shared),
        tool::<StackCall>(shared),
        tool::<VariablesCall>(shared),
        tool::<EvaluateCall>(shared),
    ]
}

/// The arguments of one of the tools, and what it does with them.
trait DebugCall: DeserializeOwned + JsonSchema + Send + Sync + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError>;
}

struct DebugTool<C>(Arc<Shared>, PhantomData<C>);

struct Shared {
    debuggers: Vec<Debugger>,
    /// With the place that it runs in.
    session: Mutex<Option<(DebugSession, Workplace)>>,
}

/// What a call works with.
struct Debugging<'a> {
    debuggers: &'a [Debugger],
    session: &'a mut Option<(DebugSession, Workplace)>,
    environment: &'a Environment,
    permits: &'a Permits<'a>,
}

impl Debugging<'_> {
    fn session(&mut self) -> Result<&mut DebugSession, ToolError> {
        let session = self.session.as_mut().map(|(session, _)| session);
        session.ok_or_else(|| "No program is in the debugger: call debug_launch first.".into())
    }
}

impl<C: DebugCall> Tool for DebugTool<C> {
    type Arguments = C;
    type Needs<'a> = (&'a Environment, Permits<'a>, Checkpoints<'a>);

    fn spec(&self) -> ToolSpec {
        spec::<Self>(C::NAME, C::DESCRIPTION)
    }

    fn run(&self, call: C, (environment, permits, checkpoints): Self::Needs<'_>) -> Result<ToolOutput, ToolError> {
        let session = &mut *self.0.session.lock().unwrap_or_else(PoisonError::into_inner);
        checkpoints.before_step()?;
        let result = call.run(&mut Debugging { debuggers: &self.0.debuggers, session, environment, permits: &permits });
        if session.is_some() {
            checkpoints.after_command("Run a program in the debugger")?;
        }
        let report = environment.masked_output(&result?);
        // What a stopped program has printed says less than where it is.
        Ok(match report.split_once("\nOutput:\n").and_then(|(state, _)| state.lines().last()).map(String::from) {
            Some(state) => ToolOutput::with_summary(report, state),
            None => report.into(),
        })
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct LaunchCall {
    program: String,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    breakpoints: Vec<Breakpoint>,
}

impl DebugCall for LaunchCall {
    const NAME: &str = "debug_launch";
    const DESCRIPTION: &str = "Run a Python file, `python` with the args `-m pytest …`, or a program built with debug information, in a debugger up to its first stop. Ends the last one.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        let (Self { program, args, breakpoints }, environment) = (self, debugging.environment);
        let adapter = Adapter::choose(debugging.debuggers, &program, environment.command_folder())?;
        debugging.permits.permit(Permission::Command(&adapter.plain_command(&program, &args)))?;
        *debugging.session = None;
        let workplace = environment.workplace()?;
        let started = DebugSession::new(&adapter, &workplace.folder, Some(workplace.sandbox()), &environment.cancel)?;
        *debugging.session = Some((started.masking(environment.output_mask()), workplace));
        Ok(debugging.session()?.launch(&adapter, &program, &args, &breakpoints)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct BreakpointsCall {
    breakpoints: Vec<Breakpoint>,
}

impl DebugCall for BreakpointsCall {
    const NAME: &str = "debug_breakpoints";
    const DESCRIPTION: &str = "Replace all breakpoints.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        Ok(debugging.session()?.set_breakpoints(&self.breakpoints)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StepCall {
    how: Motion,
}

impl DebugCall for StepCall {
    const NAME: &str = "debug_step";
    const DESCRIPTION: &str = "Run on to the next stop.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        Ok(debugging.session()?.step(self.how)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct StackCall {}

impl DebugCall for StackCall {
    const NAME: &str = "debug_stack";
    const DESCRIPTION: &str = "The stopped program's frames, from 0.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        Ok(debugging.session()?.stack()?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct VariablesCall {
    #[serde(default)]
    frame: usize,
    reference: Option<u64>,
}

impl DebugCall for VariablesCall {
    const NAME: &str = "debug_variables";
    const DESCRIPTION: &str = "The local variables of a frame, or the members of a value by its `reference`.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        Ok(debugging.session()?.variables(self.frame, self.reference)?)
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct EvaluateCall {
    expression: String,
    #[serde(default)]
    frame: usize,
}

impl DebugCall for EvaluateCall {
    const NAME: &str = "debug_evaluate";
    const DESCRIPTION: &str = "Evaluate an expression in a frame.";

    fn run(self, debugging: &mut Debugging) -> Result<String, ToolError> {
        Ok(debugging.session()?.evaluate(self.frame, &self.expression)?)
    }
}

impl From<DebugError> for ToolError {
    fn from(error: DebugError) -> Self {
        Self::Failed(error.to_string())
    }
}
