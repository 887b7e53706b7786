#!/usr/bin/env python3
"""Times a one-edit task against a model server that answers at once, so that only the agent's own cost shows.

    benches/agent.py [--ap target/release/ap] [--aider PATH] [--runs 9]

Each run is a whole process in a fresh small repository, and must leave the edit in place. Peak memory is
that of the largest process, from GNU time. Tokens are o200k tokens of the first request, counted by ap.
"""

import argparse
import json
import statistics
import sys
from dataclasses import dataclass, field

from harness import Home, Json, Model, Run, located, print_heading, print_row, saying, temporary_home, write_files
from inputs import ap_patch, replace

TASK = "Make greet return hi"
OLD, NEW = '    return "hello"', '    return "hi"'
FILES = {f"part_{number}.py": f"def part_{number}():\n    return {number}\n" for number in range(9)}
FILES["greet.py"] = f"def greet():\n{OLD}\n"

AP_REPLY = ap_patch({"greet.py": [replace(OLD, NEW)]})
AIDER_REPLY = f"greet.py\n```python\n<<<<<<< SEARCH\n{OLD}\n=======\n{NEW}\n>>>>>>> REPLACE\n```\n"


@dataclass
class Agent:
    name: str
    command: list[str]
    reply: str
    merge: list[str] = field(default_factory=list)
    runs: list[Run] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)

    def run(self, home: Home, model: Model) -> None:
        project = home.folder()
        write_files(project, FILES)
        home.commit(project)
        model.script(saying(self.reply))
        self.runs.append(home.run(self.command, project, peak=True))
        self.requests = [json.loads(body) for body in model.bodies]
        if self.merge:
            home.run(self.merge, project)
        if NEW not in (project / "greet.py").read_text():
            sys.exit(f"{self.name} did not make the edit")


def aider(program: str, url: str, home: Home) -> Agent:
    """With all that needs the network, or a second request, turned off."""
    metadata = home.path / "models.json"
    metadata.write_text(json.dumps({"openai/m": {"max_input_tokens": 128_000, "litellm_provider": "openai"}}))
    model = ["--model", "openai/m", "--openai-api-base", url, "--openai-api-key", "none"]
    quiet = ["--no-check-update", "--no-analytics", "--no-show-release-notes", "--no-show-model-warnings"]
    plain = ["--no-auto-commits", "--no-auto-lint", "--no-gitignore", "--yes-always", "--edit-format", "diff"]
    task = ["--model-metadata-file", str(metadata), "--message", TASK, "greet.py"]
    return Agent("aider", [program, *model, *quiet, *plain, *task], AIDER_REPLY)


def tokens(ap: str, request: Json, home: Home) -> tuple[int, int]:
    """Those of the system prompt with the tools, and those of the whole request."""
    tools = json.dumps(request.get("tools", []), separators=(",", ":"))
    system = [message["content"] for message in request["messages"] if message["role"] == "system"]
    everything = [message["content"] for message in request["messages"]]

    def count(texts: list[str]) -> int:
        (home.path / "request.txt").write_text("\n".join([*texts, tools]))
        listed = home.run([ap, "context", "request.txt", "--dir", ".", "--list", "--json"], home.path).stdout
        return int(json.loads(listed)["files"][0]["tokens"])

    return count(system), count(everything)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ap", default="target/release/ap", type=located)
    parser.add_argument("--aider", type=located)
    parser.add_argument("--runs", default=9, type=int)
    options = parser.parse_args()

    model = Model()
    with temporary_home() as home:
        home.environment |= {"http_proxy": model.url, "https_proxy": model.url, "no_proxy": "127.0.0.1"}
        home.environment["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
        command = [options.ap, "agent", *model.options(), TASK]
        agents = [Agent("ap agent", command, AP_REPLY, merge=[options.ap, "merge", "--yes"])]
        agents += [aider(options.aider, f"{model.url}/v1", home)] if options.aider else []
        # The first round only warms the caches.
        for _ in range(options.runs + 1):
            for agent in agents:
                agent.run(home, model)

        print_heading(
            "agent", "median time", "peak memory", "requests", "system prompt and tools", "whole first request"
        )
        for agent in agents:
            seconds = statistics.median(run.seconds for run in agent.runs[1:])
            cost = [f"{seconds:.3f} s", f"{max(run.peak_mib for run in agent.runs):.0f} MiB", len(agent.requests)]
            print_row([agent.name, *cost, *(f"{it:,} tokens" for it in tokens(options.ap, agent.requests[0], home))])


if __name__ == "__main__":
    main()
