"""What comes before a model's answer or a check: a pack within a budget, and a worktree."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace as varied
from functools import partial
from pathlib import Path

from harness import Run, saying, write_files
from inputs import FUNCTION_LINES, Function, directive, texts
from work import FILES, LINES, Bench, Scale, Trial, Work, holds, last_function, new_file
from works_servers import agent, calling_mcp

BUDGET = 8000
# No token of these inputs is longer, on average.
BYTES_PER_TOKEN = 6
IGNORED = Scale("ignored files", 5, 2000)

# Makes a project, and gives the function that the task names.
Source = Callable[[Bench, int], tuple[Path, Function]]


def many_files(bench: Bench, files: int) -> tuple[Path, Function]:
    return bench.repository(files, "budget"), last_function(bench.wide(files))[1]


def one_file(bench: Bench, lines: int) -> tuple[Path, Function]:
    folder, project = bench.home.folder(), bench.tall(lines // FUNCTION_LINES)
    write_files(folder, texts(project))
    bench.home.commit(folder)
    return folder, last_function(project)[1]


def task(wanted: Function) -> str:
    return f"Raise the limit in {wanted.name}"


def fits(prompt: str, wanted: Function) -> bool:
    return wanted.old in prompt and len(prompt) < BUDGET * BYTES_PER_TOKEN


def pack_by_command(source: Source, bench: Bench, size: int) -> Trial:
    folder, wanted = source(bench, size)
    command = [bench.ap, "context", "--budget", str(BUDGET), "--message", task(wanted)]
    return Trial(command, folder, lambda run: fits(run.stdout, wanted))


def pack_by_mcp(source: Source, bench: Bench, size: int) -> Trial:
    trial = pack_by_command(source, bench, size)
    return calling_mcp(bench, trial, "context", task=trial.command[-1], budget=BUDGET)


def pack_by_agent(source: Source, bench: Bench, size: int) -> Trial:
    folder, wanted = source(bench, size)

    def is_right(_: Run) -> bool:
        bench.home.run([bench.ap, "discard", "--yes"], folder)
        return fits(bench.model.request(0)["messages"][-1]["content"], wanted)

    command = agent(bench, "--budget", str(BUDGET), task(wanted))
    return Trial(command, folder, is_right, lambda: bench.model.script(saying("It is high enough.")))


def pack_by_request(source: Source, bench: Bench, size: int) -> Trial:
    """The model asks with GREP. The search is part of `ap apply`, and `ap followup` only prints it."""
    folder, wanted = source(bench, size)
    answer = bench.saved(directive("GREP", wanted.name) + directive("END"))

    def is_right(_: Run) -> bool:
        return fits(bench.home.run([bench.ap, "followup"], folder).stdout, wanted)

    return Trial([bench.ap, "apply", answer], folder, is_right, status=1)


def tracked(bench: Bench, files: int, user: str) -> tuple[Path, str]:
    """A repository, and a file that a check must find in it."""
    return bench.repository(files, user), last_function(bench.wide(files))[0]


def ignored(bench: Bench, files: int, user: str) -> tuple[Path, str]:
    """The same with few tracked files and a large `node_modules`."""
    folder = bench.repository(5, f"{user}, {files} ignored")
    modules = {f"node_modules/package_{n // 20}/module_{n}.js": f"exports.size = {n};\n" for n in range(files)}
    write_files(folder, {".gitignore": "node_modules\n", **modules})
    return folder, next(reversed(modules))


Checkout = Callable[[Bench, int, str], tuple[Path, str]]


def checked_apply(checkout: Checkout, options: list[str], bench: Bench, size: int) -> Trial:
    """Each run is the project's first with a check."""
    folder, needed = checkout(bench, size, "worktree")
    made = ""

    def reset() -> None:
        nonlocal made
        made, patch = new_file()
        bench.saved(patch)
        write_files(bench.home.path, {"check.sh": f"test -f {made} && test -f {needed}\n"})
        shutil.rmtree(bench.home.path / ".local/share/ap/staging", ignore_errors=True)

    command = [bench.ap, "apply", bench.saved(""), "--test", f"sh {bench.home.path}/check.sh", *options]
    return Trial(command, folder, lambda _: holds(folder, {made: "made = 1\n"}), reset)


def checked_session(checkout: Checkout, bench: Bench, size: int) -> Trial:
    """A new session whose check must see both the patch and the project."""
    folder, needed = checkout(bench, size, "worktree")
    made, patch = new_file()

    def is_right(_: Run) -> bool:
        unmerged = bench.home.run([bench.ap, "merge", "--dry-run"], folder).stdout
        bench.home.run([bench.ap, "discard", "--yes"], folder)
        return made in unmerged and len(bench.model.bodies) == 1

    command = agent(bench, "--test", f"test -f {made} && test -f {needed}", "Add a file")
    return Trial(command, folder, is_right, lambda: bench.model.script(saying(patch)))


def works() -> Iterator[Work]:
    packers = {"command": pack_by_command, "MCP": pack_by_mcp, "agent": pack_by_agent, "GREP": pack_by_request}
    for way, pack in packers.items():
        yield Work(f"budget: many files ({way})", FILES, partial(pack, many_files))
        yield Work(f"budget: one long file ({way})", varied(LINES, large=10_000), partial(pack, one_file))
    for name, scale, checkout in [("tracked", FILES, tracked), ("ignored", IGNORED, ignored)]:
        yield Work(f"worktree: {name} files (command)", scale, partial(checked_apply, checkout, []))
        yield Work(f"worktree: {name} files (--in-place)", scale, partial(checked_apply, checkout, ["--in-place"]))
        yield Work(f"worktree: {name} files (agent)", scale, partial(checked_session, checkout))
