"""On Linux, workers are forked from a template process, so that only the first costs a second.

This is the command's side; `template.py` is the template's. It outlives a command, and serves the
next one of the same Python process if nothing that it has loaded has changed.
"""

import json
import os
import socket
import subprocess
import sys
import threading
import time
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

LONGEST_MESSAGE = 200_000
_SIGKILL = 9
"""Windows imports this module too, and has no name for it."""


def python_calling(function: str, path: Sequence[str], *arguments: object) -> list[str]:
    """The command line of a Python that has this import path, and calls one of the engine's."""
    module = f"harness.engine.{function.partition('.')[0]}"
    # Imports make many objects and no garbage. `child.work` turns the collector on again.
    start = "import gc, json, sys; gc.disable(); sys.path[:] = json.loads(sys.argv[1])"
    code = f"{start}; import {module}; harness.engine.{function}()"
    return [sys.executable, "-c", code, json.dumps(list(path)), *map(str, arguments)]


class Template:
    """It ends once neither this object nor any of its workers is left."""

    def __init__(self, variables: Mapping[str, str]) -> None:
        self._variables, self._lock = dict(variables), threading.Lock()
        self._socket, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with theirs:
            process = subprocess.Popen(
                python_calling("template.serve", [*map(str, sys.path)], theirs.fileno()),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=variables,
                pass_fds=[theirs.fileno()],
                process_group=0,
            )
        weakref.finalize(self, _end, process, self._socket, os.getpid())

    def suits(self, variables: Mapping[str, str]) -> bool:
        """Libraries read variables as they are imported."""
        return self._variables == variables

    def begin(self, command: str) -> None:
        """Let it get ready for a command meanwhile."""
        with self._lock, suppress(OSError):
            self._socket.send(_message("begin", command=command))

    def fork(self, **request: Any) -> "Forked | None":
        """A worker, or None if the template has gone or is out of date."""
        (their_input, ours_out), (ours_in, their_output) = os.pipe(), os.pipe()
        pipes = os.fdopen(ours_out, "wb", 0), os.fdopen(ours_in, "rb", 0)
        try:
            pid = self.ask(_message("fork", **request), [their_input, their_output, 2])
        finally:
            os.close(their_input)
            os.close(their_output)
        if pid:
            return Forked(self, pid, *pipes)
        for pipe in pipes:
            pipe.close()
        return None

    def ask(self, request: bytes, descriptors: Sequence[int] = (), otherwise: Any = None) -> Any:
        with self._lock, suppress(OSError, ValueError):
            try:
                if sys.platform == "linux":
                    socket.send_fds(self._socket, [request], descriptors)
                return json.loads(self._socket.recv(LONGEST_MESSAGE))
            except BaseException:
                self._socket.close()  # or the next question would get this one's answer
                raise
        return otherwise


def _message(verb: str, **request: Any) -> bytes:
    return json.dumps({"verb": verb, "cwd": str(Path.cwd()), **request}).encode()


def _end(process: "subprocess.Popen[bytes]", connection: socket.socket, owner: int) -> None:
    connection.close()
    if os.getpid() == owner:
        process.kill()
        process.wait()


class Forked:
    """As much of a `subprocess.Popen` as a worker needs."""

    def __init__(self, template: Template, pid: int, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        self._template, self.pid, self.stdin, self.stdout = template, pid, stdin, stdout
        self._status: int | None = None

    def poll(self) -> int | None:
        if self._status is None:
            request = json.dumps({"verb": "poll", "pid": self.pid}).encode()
            self._status = self._template.ask(request, otherwise=-_SIGKILL)
        return self._status

    def kill(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, _SIGKILL)

    def wait(self) -> int:
        while (status := self.poll()) is None:
            time.sleep(0.002)
        return status
