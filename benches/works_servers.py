"""The agent and its tools, the language server, and the MCP server."""

from collections.abc import Callable, Iterator
from dataclasses import replace as varied
from pathlib import Path
from typing import IO

from harness import Json, Peer, Run, calling, saying
from inputs import Function, ap_patch, replace
from work import EDITS, FILES, Bench, Change, Scale, Trial, Work, edited, holds, last_function, new_file, prints
from works_patch import each, misquoted, tall, unwritten
from works_project import undoing


def agent(bench: Bench, *words: str) -> list[str]:
    return [bench.ap, "agent", *bench.model.options(), "--allow-all", *words]


def session(bench: Bench, files: int) -> Path:
    """A repository with a session to resume."""
    is_new = ("session", files) not in bench.repositories
    folder = bench.repository(files, "session")
    if is_new:
        bench.model.script(saying("I have."))
        bench.home.run(agent(bench, "--budget", "8000", "Look at the project"), folder)
    return folder


def turn(bench: Bench, files: int) -> Trial:
    folder = bench.repository(files, "packed")
    path = next(iter(bench.wide(files)))
    first = bench.wide(files)[path][0]

    def is_right(_: Run) -> bool:
        merge = bench.home.run([bench.ap, "merge", "--dry-run"], folder)
        bench.home.run([bench.ap, "discard", "--yes"], folder)
        return first.old in bench.model.bodies[0].decode() and prints(first.new)(merge)

    reply = saying(ap_patch({path: [replace(first.old, first.new)]}))
    return Trial(agent(bench, f"Raise the limit in {first.name}"), folder, is_right, lambda: bench.model.script(reply))


def resumed(bench: Bench, turns: int) -> Trial:
    folder = bench.repository(5, f"long session {turns}")
    reads = [calling("run", command=f"echo {turn}") if turn % 50 == 0 else None for turn in range(turns)]
    finds = [it or calling("find", glob=f"*_{turn}.py") for turn, it in enumerate(reads)]
    bench.model.script(*finds, saying("I have."))
    bench.home.run(agent(bench, "Look around"), folder)

    def is_right(_: Run) -> bool:
        return len(bench.model.request(0)["messages"]) > 2 * turns

    return Trial(agent(bench, "--resume", "1", "Go on"), folder, is_right, lambda: bench.model.script(saying("Done.")))


def tool(name: str, call: Callable[[str, Function], tuple[Json, str]], *, alone: bool = False) -> Work:
    """A resumed turn with one call, whose result must hold the text that `call` also gives."""

    def make(bench: Bench, files: int) -> Trial:
        folder, model, expected = session(bench, files), bench.model, ""

        def reset() -> None:
            nonlocal expected
            reply, expected = call(*last_function(bench.wide(files)))
            model.script(reply, saying("Done."))

        def is_right(_: Run) -> bool:
            return len(model.bodies) == 2 and expected in model.request(1)["messages"][-1]["content"]

        trial = Trial(agent(bench, "--resume", "1", "Go on"), folder, is_right, reset)
        return varied(trial, seconds=lambda _: model.times[1][0] - model.times[0][1]) if alone else trial

    return Work(f"agent tool: {name}", FILES, make)


def search(path: str, last: Function) -> tuple[Json, str]:
    return calling("search", pattern=rf"{last.name}_\w+ ="), last.old


def ripgrep(bench: Bench, files: int) -> Trial:
    last = last_function(bench.wide(files))[1]
    return Trial(["rg", "--line-number", rf"{last.name}_\w+ =", "."], session(bench, files), prints(last.old))


def patch_call(path: str, last: Function) -> tuple[Json, str]:
    name, patch = new_file()
    return calling("patch", patch=patch), name


def merge(bench: Bench, files: int) -> Trial:
    folder, name = session(bench, files), ""

    def reset() -> None:
        nonlocal name
        name, patch = new_file()
        bench.model.script(saying(patch))
        bench.home.run(agent(bench, "--resume", "1", "Go on"), folder)

    return Trial([bench.ap, "merge", "--yes"], folder, lambda _: holds(folder, {name: "made = 1\n"}), reset)


def sessions(bench: Bench, files: int) -> Trial:
    return Trial([bench.ap, "sessions"], session(bench, files), prints("Look at the project"))


def editing(bench: Bench, trial: Trial, patch: str, step: Callable[[Peer, Json], str]) -> Trial:
    """Opens the patch in the language server. `step` then gets the parameters of a request about its last snippet."""
    document = {"uri": (trial.folder / "afix.ap").as_uri()}
    place = {"line": patch.count("\n") - 4, "character": 6}
    about = {"textDocument": document, "position": place, "range": {"start": place, "end": place}}
    about |= {"options": {"tabSize": 4, "insertSpaces": True}, "context": {"diagnostics": [], "triggerKind": 1}}

    def talk(to_server: IO[bytes], from_server: IO[bytes]) -> str:
        peer = Peer(to_server, from_server, has_headers=True)
        peer.ask("initialize", {"capabilities": {}, "rootUri": trial.folder.as_uri()})
        peer.tell("initialized", {})
        opened = {**document, "languageId": "ap", "version": 1, "text": patch}
        peer.tell("textDocument/didOpen", {"textDocument": opened})
        heard = step(peer, about)
        peer.ask("shutdown")
        peer.tell("exit")
        return heard

    return varied(trial, command=[bench.ap, "lsp"], talk=talk)


def lsp(name: str, shape: Callable[[Bench, int], Change], method: str | None, says: str) -> Work:
    """Waits for the diagnostics of a patch, and then makes one request."""

    def step(peer: Peer, about: Json) -> str:
        diagnostics = peer.hear("publishDiagnostics")
        return peer.ask(f"textDocument/{method}", about) if method else diagnostics

    def make(bench: Bench, edits: int) -> Trial:
        change = unwritten(shape)(bench, edits)
        return editing(bench, bench.changing(change, [], says=[says]), change.patch, step)

    return Work(f"LSP: {name}", EDITS, make)


def calling_mcp(bench: Bench, trial: Trial, name: str, **arguments: object) -> Trial:
    def talk(to_server: IO[bytes], from_server: IO[bytes]) -> str:
        peer = Peer(to_server, from_server, has_headers=False)
        client = {"name": "bench", "version": "1"}
        peer.ask("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        peer.tell("notifications/initialized")
        return peer.ask("tools/call", {"name": name, "arguments": arguments})

    return varied(trial, command=[bench.ap, "mcp"], talk=talk)


def mcp_patch(name: str, shape: Callable[[Bench, int], Change]) -> Work:
    def make(bench: Bench, edits: int) -> Trial:
        change = shape(bench, edits)
        return calling_mcp(bench, bench.changing(change, [], says=['"isError":false']), name, patch=change.patch)

    return Work(f"MCP: {name}", EDITS, make)


def mcp_undo(bench: Bench, edits: int) -> Trial:
    return calling_mcp(bench, undoing(bench, edited(bench.tall(edits))), "undo")


def mcp_context(bench: Bench, files: int) -> Trial:
    last = last_function(bench.wide(files))[1]
    trial = Trial([], bench.repository(files, "packed"), prints(last.lines[1]))
    return calling_mcp(bench, trial, "context", task=last.name)


def works() -> Iterator[Work]:
    yield Work("agent: a new session with one edit", FILES, turn)
    yield Work("agent: resuming a long session", Scale("turns", 5, 50), resumed)
    yield tool("read", lambda path, last: (calling("read", path=path), last.old))
    yield tool("find", lambda path, last: (calling("find", glob=path.rpartition("/")[2]), path))
    yield tool("search", search)
    yield tool("search, the time of the call alone", search, alone=True)
    yield Work("agent tool: search, by ripgrep", FILES, ripgrep, needs="rg")
    yield tool("patch", patch_call)
    yield tool("run", lambda path, last: (calling("run", command=f"cat {path}"), last.old))
    yield tool("checkpoint", lambda path, last: (calling("checkpoint", action="save", name="here"), "Saved"))
    yield Work("merge", FILES, merge)
    yield Work("sessions", FILES, sessions)

    yield lsp("diagnostics", tall(), None, '"diagnostics":[')
    yield lsp("diagnostics of refusals", each(misquoted), None, "not-found")
    yield lsp("hover", tall(), "hover", "max(state.size, 20)")
    yield lsp("definition", tall(), "definition", "big.py")
    yield lsp("completion", tall(), "completion", '"result":')
    yield lsp("code actions", tall(), "codeAction", "Apply")
    yield lsp("outline", tall(), "documentSymbol", "REPLACE")
    yield lsp("folding", tall(), "foldingRange", "startLine")
    yield lsp("formatting", tall(), "formatting", "newText")

    yield mcp_patch("apply", tall())
    yield mcp_patch("check", unwritten(tall()))
    yield Work("MCP: undo", EDITS, mcp_undo)
    yield Work("MCP: context", FILES, mcp_context)
