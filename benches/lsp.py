#!/usr/bin/env python3
"""Times `ap lsp` on a patch of 100 edits to 20 Python files of 1,000 lines each.

    benches/lsp.py [--ap target/release/ap] [--runs 21]

Each figure runs from sending a message to reading its answer. One edit has twins, so that the code
actions have anchors to try.
"""

import argparse
import json
import statistics
import time
from pathlib import Path
from typing import IO

from harness import Peer, located, print_heading, print_row, temporary_home
from inputs import ID

REQUESTS = ["hover", "definition", "completion", "codeAction", "documentSymbol", "formatting"]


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


def measure(peer: Peer, root: Path, runs: int) -> dict[str, list[float]]:
    text, document = make_project(root), {"uri": (root / "a.ap").as_uri()}
    peer.ask("initialize", {"capabilities": {}, "rootUri": root.as_uri()})
    peer.tell("initialized", {})
    times: dict[str, list[float]] = {name: [] for name in ["diagnostics", *REQUESTS]}
    for version in range(runs):
        start = time.perf_counter()
        item = {**document, "languageId": "ap", "version": version, "text": text}
        peer.tell("textDocument/didOpen", {"textDocument": item})
        published = peer.hear("publishDiagnostics")
        times["diagnostics"].append(time.perf_counter() - start)
        assert [found["code"] for found in json.loads(published)["params"]["diagnostics"]] == ["ambiguous"]
        for name in REQUESTS:
            at = {"line": text.count("\n") - (4 if name == "codeAction" else 9), "character": 0}
            params = {"textDocument": document, "position": at, "range": {"start": at, "end": at}}
            extras = {"context": {"diagnostics": [], "triggerKind": 1}, "options": {"tabSize": 4, "insertSpaces": True}}
            start = time.perf_counter()
            answer = peer.ask(f"textDocument/{name}", {**params, **extras})
            times[name].append(time.perf_counter() - start)
            assert json.loads(answer)["result"], name
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ap", default="target/release/ap", type=located)
    parser.add_argument("--runs", type=int, default=21)
    arguments = parser.parse_args()
    with temporary_home() as home:
        root = home.folder()

        def talk(to_server: IO[bytes], from_server: IO[bytes]) -> str:
            return json.dumps(measure(Peer(to_server, from_server, has_headers=True), root, arguments.runs))

        times = json.loads(home.measure([arguments.ap, "lsp"], root, talk=talk).stdout)
    print_heading("answer", "median ms", "slowest ms")
    for name, seconds in times.items():
        print_row([name, f"{statistics.median(seconds) * 1000:.1f}", f"{max(seconds) * 1000:.1f}"])


if __name__ == "__main__":
    main()
