"""The process that workers are forked from. `forking.py` is the command's side.

It imports the harness and the built-in plugins that are asked for, and loads their compiled
kernels. It runs no job and imports nobody else's code, so each worker starts as clean as a new
process would.
"""

import importlib
import json
import os
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil  # noqa: F401 - every worker needs it

from harness.numerics import kernels, network  # noqa: F401
from harness.registry import libraries
from harness.registry.tracing import TRACE

from . import child, job
from .forking import LONGEST_MESSAGE
from .patches import Patches

assert sys.platform == "linux"

_IDLE_SECONDS = 300


def serve() -> None:
    connection, template = socket.socket(fileno=int(sys.argv[2])), _Template()
    connection.settimeout(_IDLE_SECONDS)
    with suppress(ConnectionError):
        while True:
            try:
                message, descriptors, *_ = socket.recv_fds(connection, LONGEST_MESSAGE, 3)
            except TimeoutError:
                if template.workers:
                    continue
                break
            if not message:  # the command has ended, even if by `kill -9`
                break
            request = json.loads(message)
            os.chdir(request.pop("cwd", "."))
            match request.pop("verb"):
                case "begin":
                    template.begin(**request)
                case "poll":
                    connection.send(json.dumps(template.poll(**request)).encode())
                case "fork":
                    pid = template.fork(connection, descriptors, **request)
                    connection.send(json.dumps(pid).encode())
    os._exit(0)


class _Template:
    def __init__(self) -> None:
        self.workers: set[int] = set()
        self._command = ""
        self._loaded: list[str] | None = None
        self._files: dict[str, Any] = {}
        child.start_tracing()
        kernels.start_runtime()
        self._note_files()
        sys.stdout.flush()
        os.dup2(1, 2)  # a worker gets the command's standard error as it then is

    def fork(
        self,
        connection: socket.socket,
        descriptors: list[int],
        command: str,
        path: list[str],
        modules: list[str],
        folder: str,
    ) -> int | None:
        sys.path[:] = path
        TRACE.note_surroundings()
        pid = None
        if self.begin(command):
            self._load(modules)
            self.workers.add(pid := _fork_worker(connection, descriptors, Path(folder)))
        for descriptor in descriptors:
            os.close(descriptor)
        return pid

    def poll(self, pid: int) -> int | None:
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        self.workers -= {has_ended}
        return os.waitstatus_to_exitcode(status) if has_ended else None

    def begin(self, command: str) -> bool:
        """Returns whether all that is loaded was as it is on the disk when the command began."""
        if self._command and command != self._command:
            if any(_state(file) != state for file, state in self._files.items()):
                return False
            importlib.invalidate_caches()
            libraries.forget()
            job.core_inputs.cache_clear()
            Patches.watching().apply()  # or each worker would take these digests
            self._loaded = None
        job.core_inputs()
        self._command = command
        return True

    def _load(self, modules: list[str]) -> None:
        if modules != self._loaded:
            for module in modules:
                child.import_built_in(module)
            kernels.load_compiled()
            self._note_files()
            self._loaded = modules

    def _note_files(self) -> None:
        for module in list(sys.modules.values()):
            if (
                file := getattr(module, "__dict__", {}).get("__file__")
            ) and file not in self._files:
                self._files[file] = _state(file)


def _state(file: str) -> tuple[int, int, int] | None:
    with suppress(OSError):
        found = os.stat(file)  # noqa: PTH116 - twice as fast, for a thousand files
        return found.st_mtime_ns, found.st_ctime_ns, found.st_size
    return None


def _fork_worker(connection: socket.socket, descriptors: list[int], folder: Path) -> int:
    pid = os.fork()
    with suppress(OSError):  # both give it a group of its own, since either may come first
        os.setpgid(pid, pid)
    if pid:
        return pid
    try:
        connection.close()
        for standard, descriptor in enumerate(descriptors):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        child.work(folder)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
