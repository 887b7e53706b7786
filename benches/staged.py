#!/usr/bin/env python3
"""Times a staged apply whose worktree exists already, beside `git status`.

    benches/staged.py TREE [--ap target/release/ap] [--runs 31]

TREE is copied to a temporary folder and committed. Each run applies a new patch to one line of
one file, with `true` as its check. The commands take turns, and the median time counts.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

CHECK = ["bash", "-c", "true"]


def timed(command: list[str], tree: Path, patch: str = "") -> float:
    """The milliseconds of one run, which must succeed."""
    environment = {"PATH": os.environ["PATH"], "HOME": str(tree.parent)}
    start = time.perf_counter()
    subprocess.run(
        command,
        cwd=tree,
        env=environment,
        input=patch.encode(),
        capture_output=True,
        check=True,
    )
    return (time.perf_counter() - start) * 1000


def patch_for(run: int) -> str:
    return f"--- a/count.py\n+++ b/count.py\n@@ -1 +1 @@\n-count = {run}\n+count = {run + 1}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path)
    parser.add_argument("--ap", type=Path, default=Path("target/release/ap"))
    parser.add_argument("--runs", type=int, default=31)
    arguments = parser.parse_args()
    apply = [str(arguments.ap.resolve()), "apply", "--test", "true"]

    with tempfile.TemporaryDirectory() as home:
        tree = Path(home) / "project"
        shutil.copytree(arguments.tree, tree, symlinks=True)
        (tree / "count.py").write_text("count = 0\n")
        # Git reads again every file that is as new as its index, which would flatter ap.
        time.sleep(1.1)
        author = ["-c", "user.name=bench", "-c", "user.email=bench@example.invalid"]
        for words in (["init"], ["add", "."], [*author, "commit", "-m", "start"]):
            timed(["git", "-c", "gc.auto=0", *words], tree)

        first = timed(apply, tree, patch_for(0))
        staged, status, check = [], [], []
        for run in range(1, arguments.runs + 1):
            status.append(timed(["git", "status"], tree))
            staged.append(timed(apply, tree, patch_for(run)))
            check.append(timed(CHECK, tree))
        assert (tree / "count.py").read_text() == f"count = {arguments.runs + 1}\n"

    beyond = statistics.median(staged) - statistics.median(check)
    for name, milliseconds in [
        ("first staged apply", first),
        ("second staged apply", staged[0]),
        ("later ones, median", statistics.median(staged)),
        ("the check alone", statistics.median(check)),
        ("git status", statistics.median(status)),
    ]:
        print(f"{name:22}{milliseconds:8.1f} ms")
    print(f"beyond the check: {beyond / statistics.median(status):.2f} x git status")


if __name__ == "__main__":
    main()
