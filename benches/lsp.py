#!/usr/bin/env python3
"""Times `ap lsp` on a patch of 100 edits to 20 Python files of 1,000 lines each.

    benches/lsp.py [--ap target/release/ap] [--runs 21]

Each figure runs from sending a message to reading its answer. One edit has twins, so that the code
actions have anchors to try.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ID = "1a2b3c4d"
REQUESTS = ["hover", "definition", "completion", "codeAction", "documentSymbol", "formatting"]


class Client:
    def __init__(self, program: str) -> None:
        self.server = subprocess.Popen([program, "lsp"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def send(self, method: str, params: dict[str, Any], **more: int) -> None:
        assert self.server.stdin
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def receive(self, key: str) -> Any:
        """Gives that member of the next message that has it."""
        assert self.server.stdout
        while True:
            length = int(self.server.stdout.readline().split(b":")[1])
            message = json.loads(self.server.stdout.read(length + 2))
            if key in message:
                return message[key]


def make_project(root: Path) -> str:
    """Writes the files, and gives the patch."""
    patch = f"{ID} AP 3.2\n"
    for file in range(20):
        functions = (f"def f{n}(job):\n    log(job)\n    return job.run({n})\n\n\n" for n in range(200))
        (root / f"m{file}.py").write_text("".join(functions))
        patch += f"{ID} FILE\nm{file}.py\n"
        for n in range(0, 200, 40):
            snippet = "log(job)" if (file, n) == (19, 160) else f"return job.run({n})"
            patch += f"{ID} REPLACE\n{ID} snippet\n    {snippet}\n{ID} content\n    return job.start({n})\n"
    return f"{patch}{ID} END\n"


def measure(client: Client, root: Path, runs: int) -> dict[str, list[float]]:
    text, document = make_project(root), {"uri": (root / "a.ap").as_uri()}
    client.send("initialize", {"capabilities": {}, "rootUri": root.as_uri()}, id=1)
    client.receive("result")
    client.send("initialized", {})
    times: dict[str, list[float]] = {name: [] for name in ["diagnostics", *REQUESTS]}
    for version in range(runs):
        start = time.perf_counter()
        item = {**document, "languageId": "ap", "version": version, "text": text}
        client.send("textDocument/didOpen", {"textDocument": item})
        assert [found["code"] for found in client.receive("params")["diagnostics"]] == ["ambiguous"]
        times["diagnostics"].append(time.perf_counter() - start)
        for name in REQUESTS:
            at = {"line": text.count("\n") - (4 if name == "codeAction" else 9), "character": 0}
            params = {"textDocument": document, "position": at, "range": {"start": at, "end": at}}
            extras = {"context": {"diagnostics": [], "triggerKind": 1}, "options": {"tabSize": 4, "insertSpaces": True}}
            start = time.perf_counter()
            client.send(f"textDocument/{name}", {**params, **extras}, id=1)
            assert client.receive("result"), name
            times[name].append(time.perf_counter() - start)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ap", default="target/release/ap")
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()
    client = Client(arguments.ap)
    with tempfile.TemporaryDirectory() as folder, client.server:
        times = measure(client, Path(folder).resolve(), arguments.runs)
    print("| answer | median ms | slowest ms |\n| --- | ---: | ---: |")
    for name, seconds in times.items():
        print(f"| {name} | {statistics.median(seconds) * 1000:.1f} | {max(seconds) * 1000:.1f} |")


if __name__ == "__main__":
    main()
