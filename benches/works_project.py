"""The commands that work on a whole project: the history, staged applies, and packing."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace as varied
from pathlib import Path

from harness import Run, write_files
from inputs import ap_patch, replace, texts
from work import EDITS, FILES, Bench, Change, Scale, Trial, Work, edited, holds, last_function, new_file, prints

APPLIES = Scale("applies", 5, 50)


def history(bench: Bench, applies: int) -> Path:
    """One file, with an apply for each of its functions."""
    if ("history", applies) not in bench.repositories:
        folder = bench.repositories["history", applies] = bench.home.folder()
        write_files(folder, texts(bench.tall(applies)))
        for it in bench.tall(applies)["big.py"]:
            patch = bench.saved(ap_patch({"big.py": [replace(it.old, it.new)]}))
            bench.home.run([bench.ap, "apply", "--dir", ".", patch], folder)
    return bench.repositories["history", applies]


def of_first_apply(verb: str, opposite: str) -> Work:
    def make(bench: Bench, applies: int) -> Trial:
        folder = history(bench, applies)
        after = texts(bench.tall(applies), lambda it: it.edited() if it.row or verb == "redo" else it.lines)

        def reset() -> None:
            if holds(folder, after):
                bench.home.run([bench.ap, opposite, "1"], folder)

        return Trial([bench.ap, verb, "1"], folder, lambda _: holds(folder, after), reset)

    return Work(f"{verb}: the first of a long history", APPLIES, make)


def log(bench: Bench, applies: int) -> Trial:
    return Trial([bench.ap, "log"], history(bench, applies), lambda run: run.stdout.count("big.py") == applies)


def show(bench: Bench, applies: int) -> Trial:
    return Trial([bench.ap, "show", "1"], history(bench, applies), prints(bench.tall(applies)["big.py"][0].new))


def undoing(bench: Bench, change: Change, appended: str = "") -> Trial:
    """With `appended`, the files have changed since the apply, so the undo must merge."""
    applying = bench.changing(change, [bench.ap, "apply"])
    before = {path: text + appended for path, text in change.before.items()}

    def reset() -> None:
        applying.reset()
        bench.home.run(applying.command, applying.folder)
        if appended:
            write_files(applying.folder, {path: text + appended for path, text in change.after.items()})

    return Trial([bench.ap, "undo"], applying.folder, lambda _: holds(applying.folder, before), reset)


def staged(name: str, *options: str, is_first: bool = False) -> Work:
    def make(bench: Bench, files: int) -> Trial:
        folder, made = bench.repository(files, "staged"), ""

        def reset() -> None:
            nonlocal made
            made, patch = new_file()
            bench.saved(patch)
            if is_first:
                shutil.rmtree(bench.home.path / ".local/share/ap/staging", ignore_errors=True)

        def is_right(run: Run) -> bool:
            shown = bench.home.run(["git", "show", "--stat"], folder) if "--commit" in options else run
            return holds(folder, {made: "made = 1\n"}) and prints(made, *options[1:])(shown)

        return Trial([bench.ap, "apply", bench.saved(""), *options], folder, is_right, reset)

    return Work(f"apply: {name}", FILES, make)


def git_status(bench: Bench, files: int) -> Trial:
    return Trial(["git", "status"], bench.repository(files, "staged"), prints("On branch"))


def converted_commit(bench: Bench, files: int) -> Trial:
    last = last_function(bench.wide(files))[1]
    return Trial([bench.ap, "convert", "--git", "HEAD"], bench.repository(files, "packed"), prints(last.old))


def packing(*options: str, shows: Callable[[str, str, str], str] = lambda path, head, line: line) -> Work:
    """The project's last file has one line changed since the commit. `shows` picks what must be printed of it."""

    def make(bench: Bench, files: int) -> Trial:
        folder = bench.repository(files, "packed")
        path, last = last_function(bench.wide(files))
        original = texts({path: bench.wide(files)[path]})

        def reset() -> None:
            if "--since-last" in options:
                write_files(folder, original)
                bench.home.run([bench.ap, "context", "--no-count"], folder)
            write_files(folder, {path: original[path].replace(last.old, last.new)})
            write_files(folder, {".ap/config.toml": '[profiles.sources]\npaths = ["src"]\n'})

        words = [it.format(name=last.name, path=path) for it in options]
        return Trial([bench.ap, "context", *words], folder, prints(shows(path, last.name, last.new)), reset)

    return Work(" ".join(["context", *options]).format(name="NAME", path="FILE"), FILES, make)


def packing_one_file(name: str, scale: Scale, content: Callable[[int], str], shows: str) -> Work:
    def make(bench: Bench, size: int) -> Trial:
        files = {"data.py": content(size)}
        trial = bench.changing(Change(files, "", files), [], says=[shows])
        return varied(trial, command=[bench.ap, "context", "data.py"])

    return Work(f"context: {name}", scale, make)


def works() -> Iterator[Work]:
    yield of_first_apply("undo", "redo")
    yield of_first_apply("redo", "undo")
    yield Work("log", APPLIES, log)
    yield Work("show", APPLIES, show)
    yield Work("undo: many files", FILES, lambda bench, files: undoing(bench, edited(bench.wide(files))))
    yield Work("undo: after later work", EDITS, lambda bench, n: undoing(bench, edited(bench.tall(n)), "done = 1\n"))

    yield staged("--test, the first time", "--test", "true", is_first=True)
    yield staged("--test, later", "--test", "true")
    yield Work("apply: --test, beside git status", FILES, git_status)
    yield staged("--commit", "--commit")
    yield Work("convert: --git", FILES, converted_commit)

    for options in ["", "--no-count", "--no-mask", "--no-guide", "--json", "{path}", "--exclude unit_1.py"]:
        yield packing(*options.split())
    for options in ["--changed", "--diff", "--log 5", "--grep {name}", "--since-last", "--profile sources"]:
        yield packing(*options.split())
    yield packing("--encoding", "latin1")
    yield packing("--budget", "8k", "--message", "{name}")
    yield packing("--outline", "*", shows=lambda path, name, line: name)
    yield packing("--list", shows=lambda path, name, line: path.rpartition("/")[2])
    yield packing("--split", "30k", "--part", "1", shows=lambda path, name, line: "unit_0.py")
    yield packing("--output", "../prompt.md", shows=lambda path, name, line: "prompt.md")
    yield packing_one_file("one long word", Scale("kB", 1, 100), lambda size: "ab" * 500 * size, "abab")
    secret = 'password = "k8Jd0s{:06}PqzX1v"\n'
    yield packing_one_file("secrets", Scale("lines", 5, 2000), lambda n: "".join(map(secret.format, range(n))), "MASK")
