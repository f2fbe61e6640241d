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

from harness.numerics import kernels
from harness.registry import libraries
from harness.registry.tracing import TRACE

from . import child, job
from .forking import LONGEST_MESSAGE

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
            if request.pop("verb") == "poll":
                reply = template.poll(**request)
            else:
                reply = template.fork(connection, descriptors, **request)
            connection.send(json.dumps(reply).encode())
    os._exit(0)


class _Template:
    def __init__(self) -> None:
        self.workers: set[int] = set()
        self._command = ""
        self._files: dict[str, Any] = {}
        child.start_tracing()
        kernels.start_runtime()
        job.core_inputs()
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
        TRACE.note_import_path()
        pid = None
        if command == self._command or self._begin(command, modules):
            if not (pid := os.fork()):
                connection.close()
                _become_worker(descriptors, Path(folder))
            with suppress(OSError):  # both set it, since either may come first
                os.setpgid(pid, pid)
            self.workers.add(pid)
        for descriptor in descriptors:
            os.close(descriptor)
        return pid

    def poll(self, pid: int) -> int | None:
        has_ended, status = os.waitpid(pid, os.WNOHANG)
        self.workers -= {has_ended}
        return os.waitstatus_to_exitcode(status) if has_ended else None

    def _begin(self, command: str, modules: list[str]) -> bool:
        """Returns whether all that is loaded is as it is on the disk."""
        if any(_state(file) != state for file, state in self._files.items()):
            return False
        importlib.invalidate_caches()
        libraries.forget()
        job.core_inputs.cache_clear()
        job.core_inputs()
        for module in modules:
            child.import_built_in(module)
        kernels.load_compiled()
        self._note_files()
        self._command = command
        return True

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


def _become_worker(descriptors: list[int], folder: Path) -> None:
    try:
        os.setpgid(0, 0)
        for standard, descriptor in enumerate(descriptors):
            os.dup2(descriptor, standard)
            os.close(descriptor)
        child.work(folder)
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)
