"""The checks of a result, REPLACE_ALL, MOVE and AMEND, each through every interface that has it."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace as varied
from functools import partial

import inputs
from harness import Json, Peer, Run, saying
from inputs import FUNCTION_LINES, Function, ap_patch, as_ap, directive, replace, text, texts
from work import FILES, Bench, Change, Scale, Trial, Work, edited, last_function
from works_patch import Shape, misquoted, one_edit, unwritten
from works_servers import agent, calling_mcp, editing

# Ten times these stay below 4 MiB and 256 edits, past which `ap apply` parses less.
PARSED_LINES = Scale("lines", 100, 10_000)
PARSED_FILES = Scale("files", 5, 25)
PARSED_EDITS = Scale("edits", 5, 25)

# Sends a change. With a text, the change must be refused in words that hold it.
Interface = Callable[[Bench, Change, str], Trial]


def through_command(bench: Bench, change: Change, refusal: str) -> Trial:
    return bench.changing(change, [bench.ap, "apply"], status=1 if refusal else 0, says=[refusal])


def through_library(bench: Bench, change: Change, refusal: str) -> Trial:
    return varied(through_command(bench, change, refusal), command=[bench.library, bench.saved(change.patch)])


def through_mcp(bench: Bench, change: Change, refusal: str) -> Trial:
    trial = bench.changing(change, [], says=[refusal or '"isError":false'])
    return calling_mcp(bench, trial, "apply", patch=change.patch)


def through_lsp(bench: Bench, change: Change, refusal: str) -> Trial:
    def apply_all(peer: Peer, about: Json) -> str:
        actions = json.loads(peer.ask("textDocument/codeAction", about))["result"]
        whole_patch = next(it for it in actions if it["title"] == "Apply the whole patch")
        peer.tell("workspace/executeCommand", whole_patch, id="apply")
        return peer.hear("window/showMessage")

    return editing(bench, bench.changing(change, [], says=[refusal or "Applied"]), change.patch, apply_all)


def through_agent(bench: Bench, change: Change, refusal: str, earlier: str = "") -> Trial:
    """A new session, whose model sends the `earlier` patch first. The merge is not timed."""
    trial = bench.changing(change, [], says=[refusal])
    replies = [saying(it) for it in (earlier, change.patch, "I give up.") if it]

    def reset() -> None:
        trial.reset()
        bench.model.script(*replies)

    def is_right(run: Run) -> bool:
        for command in ("merge", "discard"):
            bench.home.measure([bench.ap, command, "--yes", "--dir", "."], trial.folder)
        return trial.is_right(run)

    return Trial(agent(bench, "--dir", ".", "Tidy up"), trial.folder, is_right, reset, status=1 if refusal else 0)


INTERFACES: dict[str, Interface] = {
    "command": through_command,
    "library": through_library,
    "MCP": through_mcp,
    "LSP": through_lsp,
    "agent": through_agent,
}


def edit_in_each_file(bench: Bench, files: int) -> Change:
    """Files of 1,000 lines, as in a real project."""
    paths = (f"src/unit_{number}.{'rs' if number % 2 else 'py'}" for number in range(files))
    project = inputs.project(bench.seed, paths, 50)
    firsts = {path: functions[:1] for path, functions in project.items()}
    return Change(texts(project), as_ap(firsts), texts(project, lambda it: it.lines if it.row else it.edited()))


def edit_in_rust(bench: Bench, lines: int) -> Change:
    files = bench.tall(lines // FUNCTION_LINES, "big.rs")
    path, last = last_function(files)
    return Change(texts(files), as_ap({path: [last]}), texts(files, lambda it: it.edited() if it is last else it.lines))


def open_bracket(it: Function) -> str:
    return replace(it.old, it.new.removesuffix(")"))


def second_definition(it: Function) -> str:
    return directive("INSERT_BEFORE", snippet=it.lines[0], content=text([it.lines[0], "    return 0", ""]))


def renamed_everywhere(files: inputs.Project) -> Change:
    """Each function calls `min` once."""
    patch = ap_patch({"\n".join(files): [directive("REPLACE_ALL", snippet="min", content="least")]})
    before = texts(files)
    return Change(before, patch, {path: it.replace("= min(", "= least(") for path, it in before.items()})


def moved(functions: list[Function], chosen: list[Function]) -> Change:
    """The chosen functions go to a new file."""
    moves = [directive("MOVE", snippet=it.lines[0], scope_end=None, to="moved.py") for it in chosen]
    names = {it.name for it in chosen}
    after = texts({"big.py": [it for it in functions if it.name not in names], "moved.py": chosen})
    after["moved.py"] = after["moved.py"].rstrip() + "\n"
    return Change(texts({"big.py": functions}), ap_patch({"big.py": moves}), after)


def one_moved(bench: Bench, lines: int) -> Change:
    functions = bench.tall(lines // FUNCTION_LINES)["big.py"]
    return moved(functions, functions[1:2])


def every_other_moved(bench: Bench, edits: int) -> Change:
    functions = bench.tall(edits * 2)["big.py"]
    return moved(functions, functions[::2])


def amendment(files: inputs.Project) -> tuple[str, Change]:
    """A patch whose last edit is misquoted, and the change that corrects only that edit."""
    path, last = last_function(files)
    refused = as_ap(files, lambda it: misquoted(it) if it is last else replace(it.old, it.new))
    header = directive("AP 3.2")
    correction = as_ap({path: [last]}).replace(header, header + directive("AMEND"))
    return refused, varied(edited(files), patch=correction)


def amending(interface: Interface, project: Callable[[Bench, int], inputs.Project], bench: Bench, size: int) -> Trial:
    """Only the amendment is timed, except in the agent, whose one run has both patches."""
    refused, change = amendment(project(bench, size))
    if interface is through_agent:
        return through_agent(bench, change, "", earlier=refused)
    trial = interface(bench, change, "")
    refused_file = bench.home.path / "refused.md"
    refused_file.write_text(refused)

    def reset() -> None:
        trial.reset()
        bench.home.measure([bench.ap, "apply", str(refused_file)], trial.folder)

    return varied(trial, reset=reset)


def sending(interface: Interface, shape: Shape, refusal: str, bench: Bench, size: int) -> Trial:
    return interface(bench, shape(bench, size), refusal)


def works(library_program: str) -> Iterator[Work]:
    def everywhere(name: str, scale: Scale, shape: Shape, refusal: str = "") -> Iterator[Work]:
        for way, interface in INTERFACES.items():
            needs = library_program if interface is through_library else None
            yield Work(f"{name} ({way})", scale, partial(sending, interface, shape, refusal), needs)

    yield from everywhere("checks: one edit in Python", PARSED_LINES, one_edit(lambda it: replace(it.old, it.new)))
    yield from everywhere("checks: one edit in Rust", PARSED_LINES, edit_in_rust)
    yield from everywhere("checks: an edit in each file", PARSED_FILES, edit_in_each_file)
    yield from everywhere("checks: broken syntax", PARSED_LINES, unwritten(one_edit(open_bracket)), "parse")
    yield from everywhere("checks: a second definition", PARSED_LINES, unwritten(one_edit(second_definition)), "twice")
    words = Scale("words", 5, 500)
    yield from everywhere("REPLACE_ALL: one file", words, lambda bench, size: renamed_everywhere(bench.tall(size)))
    yield from everywhere("REPLACE_ALL: many files", FILES, lambda bench, size: renamed_everywhere(bench.wide(size)))
    yield from everywhere("MOVE: one function", PARSED_LINES, one_moved)
    yield from everywhere("MOVE: many functions", PARSED_EDITS, every_other_moved)

    # The language server and the library's example keep no refused patch.
    for way in ("command", "MCP", "agent"):
        yield Work(f"AMEND: one file ({way})", Scale("edits", 5, 500), partial(amending, INTERFACES[way], Bench.tall))
        yield Work(f"AMEND: many files ({way})", FILES, partial(amending, INTERFACES[way], Bench.wide))
