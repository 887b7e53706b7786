"""What every benchmark here needs: a private home, timed processes, and a model that answers at once."""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import IO, Any

Json = dict[str, Any]
# Holds a conversation over a server's standard input and output, and returns the part to check.
Talk = Callable[[IO[bytes], IO[bytes]], str]


@dataclass
class Run:
    status: int
    seconds: float
    cpu_seconds: float
    peak_mib: float
    stdout: str
    stderr: str


class Home:
    """A temporary folder, and an environment that reads nobody's settings."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.environment = {"PATH": os.environ["PATH"], "HOME": str(path), "EDITOR": "true"}
        (path / ".gitconfig").write_text("[user]\nname = bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n")

    def folder(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.path))

    def measure(
        self, command: Sequence[str], folder: Path, *, peak: bool = False, talk: Talk | None = None, limit: float = 600
    ) -> Run:
        """Runs one whole process, which is killed after `limit` seconds.

        A child of Python starts with Python's peak memory, so `peak` has GNU time start it, in about 1 ms more.
        """
        peak_file = self.path / "peak"
        peak_file.write_text("0")
        launcher = [located("time"), "--format=%M", f"--output={peak_file}"] if peak else []
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            watchdog = threading.Timer(limit, lambda: os.killpg(child.pid, signal.SIGKILL))
            watchdog.start()
            try:
                start = time.perf_counter()
                child = subprocess.Popen(
                    [*launcher, *command],
                    cwd=folder,
                    env=self.environment,
                    stdin=subprocess.PIPE if talk else subprocess.DEVNULL,
                    stdout=subprocess.PIPE if talk else stdout,
                    stderr=stderr,
                    start_new_session=True,
                )
                heard = ""
                if talk and child.stdin and child.stdout:
                    # A server that hangs up shows in the status, or in what was heard.
                    with suppress(EOFError, BrokenPipeError), child.stdin:
                        heard = talk(child.stdin, child.stdout)
                _, status, usage = os.wait4(child.pid, 0)
                seconds = time.perf_counter() - start
            finally:
                watchdog.cancel()
            child.returncode = os.waitstatus_to_exitcode(status)
            peak_mib = int(["0", *peak_file.read_text().split()][-1]) / 1024
            cpu_seconds = usage.ru_utime + usage.ru_stime
            return Run(child.returncode, seconds, cpu_seconds, peak_mib, heard or text_of(stdout), text_of(stderr))

    def run(self, command: Sequence[str], folder: Path, *, peak: bool = False) -> Run:
        """The same for a command that must succeed."""
        run = self.measure(command, folder, peak=peak)
        if run.status != 0:
            sys.exit(f"{' '.join(command)} failed:\n{run.stdout[-2000:]}{run.stderr[-2000:]}")
        return run

    def commit(self, folder: Path) -> None:
        for words in (["init"], ["add", "."], ["commit", "--quiet", "--message=A step"]):
            self.run(["git", *words], folder)


@contextmanager
def temporary_home() -> Iterator[Home]:
    with tempfile.TemporaryDirectory() as folder:
        yield Home(Path(folder).resolve())


def text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def located(program: str) -> str:
    return os.path.abspath(shutil.which(program) or sys.exit(f"there is no program {program}"))


def write_files(folder: Path, files: Mapping[str, str], encoding: str = "utf-8") -> None:
    for parent in {os.path.dirname(name) for name in files}:
        (folder / parent).mkdir(parents=True, exist_ok=True)
    for name, text in files.items():
        (folder / name).write_bytes(text.encode(encoding))


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_heading(*titles: str) -> None:
    print_row(titles)
    print_row("---" for _ in titles)


class Model(HTTPServer):
    """Chat Completions with scripted replies. As a run's proxy it refuses all else, so none goes online."""

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), Completion)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def script(self, *replies: Json) -> None:
        """The last reply is repeated."""
        self.replies = list(replies)
        self.bodies: list[bytes] = []
        # For each request, when it came and when its reply went.
        self.times: list[tuple[float, float]] = []

    def request(self, index: int) -> Json:
        request: Json = json.loads(self.bodies[index])
        return request

    def options(self) -> list[str]:
        return ["--model", "compatible/m", "--base-url", self.url]


def saying(text: str) -> Json:
    return {"content": text}


def calling(tool: str, **arguments: object) -> Json:
    function = {"name": tool, "arguments": json.dumps(arguments)}
    return {"tool_calls": [{"index": 0, "id": f"call_{time.monotonic_ns()}", "function": function}]}


class Completion(BaseHTTPRequestHandler):
    server: Model
    wbufsize = -1

    def do_POST(self) -> None:
        model, came = self.server, time.perf_counter()
        reply = model.replies[min(len(model.bodies), len(model.replies) - 1)]
        model.bodies.append(self.rfile.read(int(self.headers["content-length"])))
        stop = "tool_calls" if "tool_calls" in reply else "stop"
        choices: list[Json] = [{"delta": reply}, {"delta": {}, "finish_reason": stop}]
        events = [json.dumps({"choices": [{"index": 0, **choice}]}) for choice in choices]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        model.times.append((came, time.perf_counter()))
        self.wfile.write("".join(f"data: {event}\n\n" for event in [*events, "[DONE]"]).encode())

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the table clean."""


class Peer:
    """JSON-RPC over a server's pipes: with LSP's headers, or else a message on each line."""

    def __init__(self, to_server: IO[bytes], from_server: IO[bytes], *, has_headers: bool) -> None:
        self.to_server, self.from_server, self.has_headers = to_server, from_server, has_headers

    def tell(self, method: str, params: Json | None = None, **more: object) -> None:
        more |= {} if params is None else {"params": params}
        body = json.dumps({"jsonrpc": "2.0", "method": method, **more})
        self.to_server.write(
            (f"Content-Length: {len(body)}\r\n\r\n{body}" if self.has_headers else f"{body}\n").encode()
        )
        self.to_server.flush()

    def hear(self, mark: str) -> str:
        """The next message that holds the mark. It is not parsed, which would count as the server's time."""
        while line := self.from_server.readline():
            body = self.from_server.read(int(line.split()[1]) + 2) if self.has_headers else line
            if mark.encode() in body:
                return body.decode()
        raise EOFError

    def ask(self, method: str, params: Json | None = None) -> str:
        mark = f"request-{time.monotonic_ns()}"
        self.tell(method, params, id=mark)
        return self.hear(mark)
