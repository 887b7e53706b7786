"""Source files made from a seed, and changes to them in each format."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

ID = "7c1e90ab"
NOUNS = ["account", "batch", "cache", "depth", "entry", "field", "group", "header", "index", "job", "lease", "mode"]
NOUNS += ["name", "offset", "page", "queue", "route", "state", "total", "user", "value", "width", "zone", "order"]
VERBS = ["add", "build", "check", "drop", "find", "join", "load", "merge", "parse", "read", "scale", "write"]
FUNCTION_LINES = 20
# The row in each function that its edit changes.
CHANGED = 9


@dataclass(frozen=True)
class Language:
    head: str
    statement: str
    foot: tuple[str, str, str]


LANGUAGES = {
    "py": Language("def {}(state, value):", "    {} = {}", ("    return value", "", "")),
    "rs": Language("fn {}(state: &State, value: u32) -> u32 {{", "    let {} = {};", ("    value", "}", "")),
}


@dataclass(frozen=True)
class Function:
    """Its first line and its line `old` occur once in the project. The others may repeat."""

    name: str
    row: int
    lines: list[str]
    new: str

    @property
    def old(self) -> str:
        return self.lines[CHANGED]

    def edited(self) -> list[str]:
        return [*self.lines[:CHANGED], self.new, *self.lines[CHANGED + 1 :]]

    def hunk(self) -> list[str]:
        above, below = self.lines[CHANGED - 3 : CHANGED], self.lines[CHANGED + 1 : CHANGED + 4]
        return [*(f" {line}" for line in above), f"-{self.old}", f"+{self.new}", *(f" {line}" for line in below)]


Project = dict[str, list[Function]]


def project(seed: int, paths: Iterable[str], functions: int) -> Project:
    rng = random.Random(seed)

    def name(firsts: list[str]) -> str:
        return f"{rng.choice(firsts)}_{rng.choice(NOUNS)}"

    calls = [(name(NOUNS), f"{name(VERBS)}({rng.choice(NOUNS)}, {rng.randrange(999)})") for _ in range(20_000)]
    statements = {suffix: [it.statement.format(*call) for call in calls] for suffix, it in LANGUAGES.items()}

    def function(suffix: str, number: int) -> Function:
        language, own = LANGUAGES[suffix], f"{name(VERBS)}_{rng.getrandbits(40):010x}"
        lines = [language.head.format(own), *rng.choices(statements[suffix], k=FUNCTION_LINES - 4), *language.foot]
        lines[CHANGED] = language.statement.format(f"{own}_limit", "min(value, 10)")
        new = language.statement.format(f"{own}_limit", "max(state.size, 20)")
        return Function(own, number * FUNCTION_LINES, lines, new)

    return {path: [function(path[-2:], number) for number in range(functions)] for path in paths}


def text(lines: Iterable[str]) -> str:
    return "\n".join([*lines, ""])


def texts(files: Project, lines_of: Callable[[Function], list[str]] = lambda it: it.lines) -> dict[str, str]:
    return {path: "".join(text(lines_of(it)) for it in functions) for path, functions in files.items()}


def directive(keyword: str, value: str | None = None, **parts: str | None) -> str:
    """One directive of AP with its value, and then those of its parts."""
    return "".join(
        f"{ID} {key}\n" + ("" if it is None else f"{it}\n") for key, it in [(keyword, value), *parts.items()]
    )


def replace(snippet: str, content: str) -> str:
    return directive("REPLACE", snippet=snippet, content=content)


def ap_patch(edits: dict[str, list[str]]) -> str:
    blocks = (directive("FILE", path) + "".join(own) for path, own in edits.items())
    return directive("AP 3.2") + "".join(blocks) + directive("END")


def as_ap(files: Project, edit: Callable[[Function], str] = lambda it: replace(it.old, it.new)) -> str:
    return ap_patch({path: [edit(it) for it in functions] for path, functions in files.items()})


def as_diff(files: Project) -> str:
    def lines() -> Iterator[str]:
        for path, functions in files.items():
            yield from (f"--- a/{path}", f"+++ b/{path}")
            for it in functions:
                yield from (f"@@ -{it.row + CHANGED - 2},7 +{it.row + CHANGED - 2},7 @@", *it.hunk())

    return text(lines())


def as_search_replace(files: Project) -> str:
    return "".join(
        f"{path}\n```\n<<<<<<< SEARCH\n{it.old}\n=======\n{it.new}\n>>>>>>> REPLACE\n```\n\n"
        for path, functions in files.items()
        for it in functions
    )


def as_envelope(files: Project) -> str:
    blocks = (
        f"*** Update File: {path}\n" + "".join(text([f"@@ {it.lines[0]}", *it.hunk()]) for it in functions)
        for path, functions in files.items()
    )
    return f"*** Begin Patch\n{''.join(blocks)}*** End Patch\n"
