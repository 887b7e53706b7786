#!/usr/bin/env python3
"""Times `ap context` beside code2prompt, repomix and yek, each as a whole process.

    benches/context.py TREE [--ap target/release/ap] [--runs 7]

TREE is copied to a temporary folder. A peer that is not on the PATH is named and skipped.
Every packer writes its prompt to a file; the runs take turns, and the median time counts.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

MIB = 1 << 20


@dataclass
class Packer:
    name: str
    group: str
    command: list[str]
    seconds: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    output_bytes: int = 0

    def run(self, tree: Path, home: Path) -> None:
        output = home / "prompt"
        environment = {"PATH": os.environ["PATH"], "HOME": str(home)}
        output.unlink(missing_ok=True)
        with output.open("wb") as stdout, tempfile.TemporaryFile() as stderr:
            start = time.perf_counter()
            child = subprocess.Popen(
                self.command,
                cwd=tree,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
            )
            _, status, usage = os.wait4(child.pid, 0)
            self.seconds.append(time.perf_counter() - start)
            child.returncode = os.waitstatus_to_exitcode(status)
            self.output_bytes = output.stat().st_size
            if child.returncode != 0 or self.output_bytes == 0:
                stderr.seek(0)
                sys.exit(f"{self.name} failed:\n{stderr.read().decode(errors='replace')}")
        unit = 1 if sys.platform == "darwin" else 1024
        self.peak_bytes = max(self.peak_bytes, usage.ru_maxrss * unit)

    def median(self) -> float:
        """The first run only warms the caches."""
        return statistics.median(self.seconds[1:])


def packers(ap: str, tree: Path) -> list[Packer]:
    """The first of each group is ap. Yek's limits are raised so that it packs the whole tree."""
    sources = sorted(path for path in tree.rglob("*.py") if path.stat().st_size > 4000)
    five = [str(path.relative_to(tree)) for path in sources[:5]]
    code2prompt = ["code2prompt", ".", "--output-file", "-", "--encoding", "o200k"]
    repomix = ["repomix", "--stdout"]
    return [
        Packer("ap context", "exact tokens", [ap, "context"]),
        Packer("code2prompt", "exact tokens", code2prompt),
        Packer("repomix", "exact tokens", repomix),
        Packer("yek --tokens", "exact tokens", ["yek", ".", "--tokens", "1000000000"]),
        Packer("ap context --no-count", "no count", [ap, "context", "--no-count"]),
        Packer("yek", "no count", ["yek", ".", "--max-size", "1000MB"]),
        Packer("ap context", "five files", [ap, "context", *five]),
        Packer("code2prompt", "five files", [*code2prompt, "--include", ",".join(five)]),
        Packer("repomix", "five files", [*repomix, "--include", ",".join(five)]),
        Packer("yek --tokens", "five files", ["yek", *five, "--tokens", "1000000000"]),
    ]


def report(measured: list[Packer]) -> None:
    print("| work | packer | time | against ap | peak memory | output |")
    print("| --- | --- | --- | --- | --- | --- |")
    for packer in measured:
        ours = next(other for other in measured if other.group == packer.group)
        print(
            f"| {packer.group} | {packer.name} | {packer.median() * 1000:.0f} ms"
            f" | {packer.median() / ours.median():.1f}x | {packer.peak_bytes / MIB:.0f} MiB"
            f" | {packer.output_bytes / MIB:.2f} MiB |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("tree", type=Path, help="a Python project, such as Django")
    parser.add_argument("--ap", type=Path, default=Path("target/release/ap"))
    parser.add_argument("--runs", type=int, default=7)
    arguments = parser.parse_args()
    if not arguments.ap.is_file() or not arguments.tree.is_dir() or arguments.runs < 1:
        parser.error("it needs a built ap, a folder to pack, and at least one run")

    with tempfile.TemporaryDirectory() as scratch:
        tree, home = Path(scratch, "tree"), Path(scratch, "home")
        shutil.copytree(arguments.tree, tree)
        home.mkdir()
        wanted = packers(str(arguments.ap.resolve()), tree)
        present = [packer for packer in wanted if shutil.which(packer.command[0])]
        for program in sorted({packer.command[0] for packer in wanted if packer not in present}):
            print(f"{program} is not on the PATH: skipped", file=sys.stderr)
        for _ in range(arguments.runs + 1):
            for packer in present:
                packer.run(tree, home)
                shutil.rmtree(tree / ".ap", ignore_errors=True)
        report(present)


if __name__ == "__main__":
    main()
