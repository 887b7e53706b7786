"""What a piece of work is, and the inputs that the works share."""

import itertools
import os
import shutil
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import inputs
from harness import Home, Model, Run, Talk, write_files
from inputs import Project


@dataclass(frozen=True)
class Scale:
    unit: str
    small: int
    large: int

    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.large, self.large * 10


EDITS = Scale("edits", 5, 1000)
LINES = Scale("lines", 100, 20_000)
FILES = Scale("files", 5, 300)
COUNTS = itertools.count()


@dataclass
class Trial:
    """A command that is ready to be timed, again and again."""

    command: Sequence[str]
    folder: Path
    is_right: Callable[[Run], bool]
    reset: Callable[[], object] = lambda: None
    status: int = 0
    talk: Talk | None = None
    # For a row that times one step of the process.
    seconds: Callable[[Run], float] = lambda run: run.seconds


@dataclass
class Change:
    before: Mapping[str, str]
    patch: str
    after: Mapping[str, str]
    encoding: str = "utf-8"


@dataclass
class Bench:
    home: Home
    ap: str
    library: str
    seed: int
    model: Model = field(default_factory=Model)
    projects: dict[tuple[str, int], Project] = field(default_factory=dict)
    repositories: dict[tuple[str, int], Path] = field(default_factory=dict)

    def tall(self, functions: int, path: str = "big.py") -> Project:
        """One file, with a function of 20 lines for each edit."""
        if (path, functions) not in self.projects:
            self.projects[path, functions] = inputs.project(self.seed, [path], functions)
        return self.projects[path, functions]

    def wide(self, files: int) -> Project:
        """Files of 100 lines, 20 to a folder."""
        if ("", files) not in self.projects:
            paths = (f"src/part_{n // 20}/unit_{n}.{'rs' if n % 4 == 3 else 'py'}" for n in range(files))
            self.projects["", files] = inputs.project(self.seed, paths, 5)
        return self.projects["", files]

    def repository(self, files: int, user: str) -> Path:
        """The wide project in git. Works that name the same `user` share it."""
        if (user, files) not in self.repositories:
            folder = self.repositories[user, files] = self.home.folder()
            write_files(folder, inputs.texts(self.wide(files)))
            # Git reads again every file that is as new as its index.
            for path in self.wide(files):
                os.utime(folder / path, (1e9, 1e9))
            self.home.commit(folder)
        return self.repositories[user, files]

    def saved(self, patch: str) -> str:
        path = self.home.path / "answer.md"
        path.write_text(patch)
        return str(path)

    def changing(self, change: Change, command: Sequence[str], *, status: int = 0, says: Iterable[str] = ()) -> Trial:
        """The command with the patch as its last word must leave the files `after`, and print all of `says`."""
        folder = self.home.path / "project"

        def reset() -> None:
            shutil.rmtree(folder, ignore_errors=True)
            (folder / ".ap").mkdir(parents=True)
            write_files(folder, change.before, change.encoding)

        def is_right(run: Run) -> bool:
            gone = not any((folder / path).exists() for path in change.before.keys() - change.after.keys())
            return gone and holds(folder, change.after, change.encoding) and prints(*says)(run)

        return Trial([*command, self.saved(change.patch)], folder, is_right, reset, status)


def holds(folder: Path, files: Mapping[str, str], encoding: str = "utf-8") -> bool:
    paths = ((folder / path, text.encode(encoding)) for path, text in files.items())
    return all(path.is_file() and path.read_bytes() == content for path, content in paths)


def prints(*parts: str) -> Callable[[Run], bool]:
    return lambda run: all(part in run.stdout or part in run.stderr for part in parts)


def edited(files: Project, write: Callable[[Project], str] = inputs.as_ap) -> Change:
    """One line changed in every function."""
    return Change(inputs.texts(files), write(files), inputs.texts(files, inputs.Function.edited))


def new_file() -> tuple[str, str]:
    """The name of a file that no run has made yet, and a patch that makes it hold `made = 1`."""
    name = f"made_{next(COUNTS)}.py"
    return name, inputs.ap_patch({name: [inputs.directive("CREATE", content="made = 1")]})


def last_function(files: Project) -> tuple[str, inputs.Function]:
    path = next(reversed(files))
    return path, files[path][-1]


Maker = Callable[[Bench, int], Trial]


@dataclass(frozen=True)
class Work:
    name: str
    scale: Scale
    make: Maker
    # A program other than ap that it needs.
    needs: str | None = None
