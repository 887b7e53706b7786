#!/usr/bin/env python3
"""Times a one-edit task against a model server that answers at once, so that only the agent's own cost shows.

    benches/agent.py [--ap target/release/ap] [--aider PATH] [--runs 9]

Each run is a whole process in a fresh small repository, and must leave the edit in place. Peak memory is
that of the largest process, from GNU time. Tokens are o200k tokens of the first request, counted by ap.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, ClassVar

TASK = "Make greet return hi"
OLD, NEW = '    return "hello"', '    return "hi"'
FILES = {f"part_{number}.py": f"def part_{number}():\n    return {number}\n" for number in range(9)}
FILES["greet.py"] = f"def greet():\n{OLD}\n"

DIRECTIVES = ["AP 3.2", "FILE\ngreet.py", "REPLACE", f"snippet\n{OLD}", f"content\n{NEW}", "END"]
AP_REPLY = "".join(f"1a2b3c4d {directive}\n" for directive in DIRECTIVES)
AIDER_REPLY = f"greet.py\n```python\n<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE\n```\n"


class Model(BaseHTTPRequestHandler):
    """Chat Completions with one fixed reply. As the runs' proxy it refuses all else, so none goes online."""

    reply: ClassVar[str] = ""
    requests: ClassVar[list[dict[str, Any]]] = []

    def do_POST(self) -> None:
        self.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
        choices: list[dict[str, Any]] = [{"delta": {"content": self.reply}}, {"delta": {}, "finish_reason": "stop"}]
        events = [json.dumps({"choices": [{"index": 0, **choice}]}) for choice in choices]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the table clean."""


@dataclass
class Agent:
    name: str
    command: list[str]
    reply: str
    merge: list[str] = field(default_factory=list)
    seconds: list[float] = field(default_factory=list)
    peak_kib: int = 0
    requests: list[dict[str, Any]] = field(default_factory=list)

    def run(self, scratch: Path, environment: dict[str, str]) -> None:
        project = Path(tempfile.mkdtemp(dir=scratch))
        for name, text in FILES.items():
            (project / name).write_text(text)
        for words in (["init"], ["add", "."], ["commit", "--message=start"]):
            execute(["git", *words], project, environment)
        Model.reply, Model.requests = self.reply, []
        start = time.perf_counter()
        execute(["time", "--format=%M", f"--output={scratch / 'peak'}", *self.command], project, environment)
        self.seconds.append(time.perf_counter() - start)
        self.peak_kib = max(self.peak_kib, int((scratch / "peak").read_text()))
        self.requests = Model.requests
        if self.merge:
            execute(self.merge, project, environment)
        if NEW not in (project / "greet.py").read_text():
            sys.exit(f"{self.name} did not make the edit")


def execute(command: list[str], folder: Path, environment: dict[str, str]) -> str:
    done = subprocess.run(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False
    )
    if done.returncode != 0:
        sys.exit(f"{' '.join(command)} failed:\n{done.stdout}{done.stderr}")
    return done.stdout


def aider(program: str, url: str, scratch: Path) -> Agent:
    """With all that needs the network, or a second request, turned off."""
    metadata = scratch / "models.json"
    metadata.write_text(json.dumps({"openai/m": {"max_input_tokens": 128_000, "litellm_provider": "openai"}}))
    model = ["--model", "openai/m", "--openai-api-base", url, "--openai-api-key", "none"]
    quiet = ["--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings"]
    plain = ["--no-auto-commits", "--no-auto-lint", "--no-gitignore", "--yes-always", "--edit-format", "diff"]
    task = ["--model-metadata-file", str(metadata), "--message", TASK, "greet.py"]
    return Agent("aider", [program, *model, *quiet, *plain, *task], AIDER_REPLY)


def tokens(ap: str, request: dict[str, Any], scratch: Path, environment: dict[str, str]) -> tuple[int, int]:
    """Those of the system prompt with the tools, and those of the whole request."""
    tools = json.dumps(request.get("tools", []), separators=(",", ":"))
    system = [message["content"] for message in request["messages"] if message["role"] == "system"]
    everything = [message["content"] for message in request["messages"]]

    def count(texts: list[str]) -> int:
        (scratch / "request.txt").write_text("\n".join([*texts, tools]))
        listed = execute([ap, "context", "request.txt", "--dir", ".", "--list", "--json"], scratch, environment)
        return int(json.loads(listed)["files"][0]["tokens"])

    return count(system), count(everything)


def located(program: str) -> str:
    return os.path.abspath(shutil.which(program) or sys.exit(f"there is no program {program}"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ap", default="target/release/ap", type=located)
    parser.add_argument("--aider", type=located)
    parser.add_argument("--runs", default=9, type=int)
    options = parser.parse_args()
    located("time")

    server = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    host = f"http://127.0.0.1:{server.server_port}"
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        (scratch / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n")
        environment = {"PATH": os.environ["PATH"], "HOME": folder, "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
        environment |= {"http_proxy": host, "https_proxy": host, "no_proxy": "127.0.0.1"}
        command = [options.ap, "agent", "--model", "compatible/m", "--base-url", host, TASK]
        agents = [Agent("ap agent", command, AP_REPLY, merge=[options.ap, "merge", "--yes"])]
        agents += [aider(options.aider, f"{host}/v1", scratch)] if options.aider else []
        # The first round only warms the caches.
        for _ in range(options.runs + 1):
            for agent in agents:
                agent.run(scratch, environment)

        print("| agent | median time | peak memory | requests | system prompt and tools | whole first request |")
        print("| --- | --- | --- | --- | --- | --- |")
        for agent in agents:
            fixed, whole = tokens(options.ap, agent.requests[0], scratch, environment)
            cost = f"{statistics.median(agent.seconds[1:]):.3f} s | {agent.peak_kib / 1024:.0f} MiB"
            print(f"| {agent.name} | {cost} | {len(agent.requests)} | {fixed:,} tokens | {whole:,} tokens |")


if __name__ == "__main__":
    main()
