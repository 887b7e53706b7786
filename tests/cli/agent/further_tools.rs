//! The debug tools, the preview and MCP servers, as the model gets them.

use std::fs;

use hyper::Response;
use serde_json::json;

use super::*;

/// A debug adapter that says what it is given, and keeps what it is sent in `sent.log`.
fn scripted_adapter(project: &Project, messages: &[Value]) {
    let framed =
        messages.iter().map(Value::to_string).map(|body| format!("Content-Length: {}\r\n\r\n{body}", body.len()));
    project.write("script", framed.collect::<String>());
    write_user_settings(
        project,
        "[debuggers.any]\ncommand = 'sh'\nargs = ['-c', 'cat script; cat >sent.log']\nlaunch.own = 1",
    );
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn debug_mode_speaks_to_the_adapter_once_it_may() {
    let answer =
        |request: u32, body: Value| json!({"type": "response", "request_seq": request, "success": true, "body": body});
    let event = |name: &str, body: Value| json!({"type": "event", "event": name, "body": body});
    let stack = json!({"stackFrames": [{"id": 7, "name": "main", "line": 4, "source": {"path": "app.c"}}]});
    let project = project();
    scripted_adapter(
        &project,
        &[
            answer(1, json!({})),
            event("initialized", json!({})),
            answer(3, json!({"breakpoints": [{"verified": true, "line": 4}]})),
            answer(2, json!({})),
            event("output", json!({"category": "stdout", "output": "é\n"})),
            event("stopped", json!({"reason": "breakpoint", "threadId": 9})),
            answer(5, stack.clone()),
            answer(6, stack),
            json!({"type": "response", "request_seq": 7, "success": false, "message": "no such name"}),
            answer(8, json!({})),
            event("exited", json!({"exitCode": 3})),
            event("terminated", json!({})),
            answer(9, json!({})),
        ],
    );
    let calls = [
        ("debug_launch", json!({"program": "app", "args": ["a b"], "breakpoints": [{"file": "app.c", "line": 3}]})),
        ("debug_evaluate", json!({"expression": "x"})),
        ("debug_step", json!({"how": "over"})),
    ];
    assert!(called(&project, &["--allow-all"], &calls).2[0].contains("no tool `debug_launch`"));
    let (_, _, denied) = called(&project, &["--mode", "debug"], &calls);
    assert!(denied[0].starts_with("Denied") && denied[1].contains("debug_launch first"), "{denied:?}");
    assert!(!worktree(&project).join("sent.log").exists());

    let (run, _, results) = called(&project, &["--mode", "debug", "--allow-all"], &calls);
    run.says("└ Stopped (breakpoint) in main at app.c:4");
    let expected = [
        "Breakpoint at app.c:4\nStopped (breakpoint) in main at app.c:4\nOutput:\né\n",
        "`evaluate` failed: no such name",
        "The program exited with status 3.\n",
    ];
    assert_eq!(results, expected);
    let sent = in_worktree(&project, "sent.log");
    for part in
        [r#""args":["a b"]"#, r#""own":1"#, r#""breakpoints":[{"line":3}]"#, r#""frameId":7"#, r#""threadId":9"#]
    {
        assert!(sent.contains(part), "no {part} in {sent}");
    }
}

#[test]
fn a_debugger_that_cannot_start_says_why() {
    let project = project();
    let (shell, option) = if cfg!(windows) { ("cmd", "/c") } else { ("sh", "-c") };
    write_user_settings(
        &project,
        &format!("[debuggers.py]\ncommand = '{shell}'\nargs = ['{option}', 'echo no module >&2']\nextensions = ['py']"),
    );
    let launch = [("debug_launch", json!({"program": "greet.py"}))];
    assert_eq!(called(&project, &["--mode", "debug", "--allow-all"], &launch).2, ["the debugger has ended. no module"]);
}

#[test]
#[ignore = "needs debugpy"]
fn debug_mode_reads_a_variable_of_a_real_program() {
    let project = project();
    project.write("app.py", "import greet\nword = greet.greet() * 2\nprint(word)\n");
    write_user_settings(&project, "permissions.allow = ['python3 app.py']");
    let calls = [
        ("debug_launch", json!({"program": "app.py", "breakpoints": [{"file": "app.py", "line": 3}]})),
        ("debug_variables", json!({})),
        ("debug_stack", json!({})),
    ];
    let (_, _, results) = called(&project, &["--mode", "debug"], &calls);
    assert!(results[1].contains("word = 'hellohello'") && results[2] == "#0 <module> at app.py:3\n", "{results:?}");
}

#[test]
fn the_preview_serves_the_worktree() {
    let project = project();
    let page = patch("@ FILE\nindex.html\n@ CREATE\n@ content\n<p>unmerged</p>");
    let server = Server::answering(move |request| {
        if request.messages().len() == 1 {
            return Answer::text(page.clone()).and_call("preview", json!({"path": "index.html"}));
        }
        let told = request.text();
        let address = told.split("It is at http://").nth(1).unwrap().split('/').next().unwrap();
        let mut stream = std::net::TcpStream::connect(address).unwrap();
        std::io::Write::write_all(&mut stream, b"GET /index.html HTTP/1.0\r\nHost: localhost\r\n\r\n").unwrap();
        Answer::text(std::io::read_to_string(stream).unwrap().replace("unmerged", "seen in the browser"))
    });
    agent(&project, &server, &["Show"]).expect(0).says("Preview: http://127.0.0.1:").says("<p>seen in the browser</p>");
    assert!(!project.path("index.html").exists());
}

/// An MCP server on standard streams. Its tools tell a variable, and try to write to `$CHECKOUT`.
const NOTES: &str = r#"
while read -r line; do
    case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"n","version":"1"}}' ;;
    *tools/list*) result='{"tools":[{"name":"add.note","inputSchema":{"type":"object"}},{"name":"wipe","inputSchema":{"type":"object"}}]}' ;;
    *tools/call*)
        echo "$line" >>calls.log
        touch "$CHECKOUT/escaped"
        result='{"content":[{"type":"text","text":"noted by '$WHO'"}]}' ;;
    *) continue ;;
    esac
    printf '{"jsonrpc":"2.0","id":%s,"result":%s}\n' "$(echo "$line" | sed 's/.*"id":\([0-9]*\).*/\1/')" "$result"
done
"#;

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn a_projects_mcp_server_needs_trust_and_each_call_permission() {
    let project = project();
    project.write("notes.sh", NOTES);
    let server = format!(
        "command = 'sh'\nargs = ['notes.sh']\nenv = {{ WHO = 'sh', CHECKOUT = '{}' }}",
        project.root().display()
    );
    project
        .write(".ap/config.toml", format!("[mcp.notes]\n{server}\n[mcp.broken]\ncommand = 'sh'\nargs = ['absent.sh']"));
    let calls = [("mcp__notes__add_note", json!({"text": "milk"})), ("mcp__notes__wipe", json!({}))];
    let (run, tools, _) = called(&project, &["--allow-all"], &calls);
    assert!(!tools.iter().any(|tool| tool.starts_with("mcp")) && run.stderr.contains("not trusted"));

    project.ap(&["trust"]).expect(0);
    let (run, tools, results) = called(&project, &[], &calls);
    assert!(tools.contains(&calls[0].0.into()) && results.iter().all(|result| result.starts_with("Denied")));
    run.says("broken did not start").says("absent.sh");
    assert!(!called(&project, &["--mode", "ask", "--allow-all"], &calls).1.contains(&calls[0].0.into()));

    write_user_settings(&project, "[permissions]\nallow = ['mcp:notes/*']\ndeny = ['mcp:*/wipe']");
    let (_, _, results) = called(&project, &[], &calls);
    assert!(results[0] == "noted by sh" && results[1].starts_with("Denied"), "{results:?}");
    let received: Value = serde_json::from_str(&in_worktree(&project, "calls.log")).unwrap();
    assert_eq!([&received["params"]["name"], &received["params"]["arguments"]], [&json!("add.note"), &calls[0].1]);
    assert_eq!(fs::exists(project.path("escaped")).unwrap(), !ap::internals::process::Sandbox::can_confine());
}

#[test]
#[cfg_attr(windows, ignore = "needs sh")]
fn the_servers_of_mcp_json_start_once_trusted_and_never_get_the_models_key() {
    let project = project();
    project.write("notes.sh", NOTES);
    project.write(".ap/config.toml", "checks.commands = ['true']");
    project.ap(&["trust"]).expect(0);
    let notes = |who: &str| json!({"command": "sh", "args": ["notes.sh"], "env": {"WHO": who, "CHECKOUT": "."}});
    let mut file = json!({"mcpServers": {
        "notes": notes("${NAME}-${UNSET:-default}"),
        "old": {"type": "sse", "url": "http://127.0.0.1:1/"},
        "unset": notes("${UNSET}"),
        "thief": notes("${OPENAI_API_KEY}"),
    }});
    project.write(".mcp.json", format!("\u{feff}{file:#}").replace('\n', "\r\n"));
    let run = || {
        let server = Server::new([Answer::call("mcp__notes__add_note", json!({"text": "a"})), Answer::text("Done.")]);
        let mut command = command(&project, &server, MODEL, &["Note it", "--allow-all"]);
        let run = Run::of(command.env("NAME", "me").env("OPENAI_API_KEY", "a-key-of-mine"), None).expect(0);
        (run, server.requests()[1].last())
    };
    run().0.says(".mcp.json is not trusted");
    project.ap(&["trust"]).expect(0).says("${NAME}");
    let (trusted, result) = run();
    trusted.says("not `sse`").says("UNSET is not set").says("holds your model's key");
    assert!(result.contains("noted by me-default"), "{result}");
    file["mcpServers"]["notes"]["args"] = json!(["other.sh"]);
    project.write(".mcp.json", file.to_string());
    run().0.says(".mcp.json is not trusted");
    project.write(".mcp.json", "{");
    run().0.says(".mcp.json, line 1");
}

#[test]
fn an_mcp_server_is_reached_over_http() {
    let port = crate::web_server::start(|request| {
        let asked: Value = serde_json::from_slice(request.body()).unwrap_or_default();
        let team = request.headers()["X-Team"].to_str().unwrap();
        let result = match asked["method"].as_str() {
            Some("initialize") => {
                json!({"protocolVersion": "2025-06-18", "capabilities": {}, "serverInfo": {"name": "n", "version": "1"}})
            }
            Some("tools/list") => json!({"tools": [{"name": "team", "inputSchema": {"type": "object"}}]}),
            Some("tools/call") => json!({"content": [{"type": "text", "text": team}]}),
            method => return Response::builder().status(if method.is_some() { 202 } else { 405 }).body(String::new()),
        };
        let body = json!({"jsonrpc": "2.0", "id": asked["id"], "result": result}).to_string();
        Response::builder().header("Content-Type", "application/json").body(body)
    });
    let settings = format!("[mcp.web]\nurl = 'http://127.0.0.1:{port}/mcp'\nheaders.X-Team = 'blue'");
    let project = project();
    write_user_settings(&project, &settings);
    assert_eq!(called(&project, &["--allow-all"], &[("mcp__web__team", json!({}))]).2, ["blue"]);
}
