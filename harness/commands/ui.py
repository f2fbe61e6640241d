"""`harness ui`."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPException

from harness.api.errors import BadInput, Stopped
from harness.engine.processes import OWN_GROUP, end_group
from harness.store.index import Index
from harness.store.links import HOST, comparison_links, serving
from harness.store.location import Location
from harness.store.tracking import open_store

from .output import make_console

_USUAL_PORT = 5000


def ui(tracking_uri: str | None, port: int | None) -> None:
    """Serve the MLflow UI until interrupted. A tracking server has its own: print its links."""
    console, location = make_console(), Location.find(tracking_uri)
    is_served = location.uri.startswith("http")
    port = None if is_served else _free_port(port)
    address = str(location) if is_served else f"http://{HOST}:{port}"
    with open_store(location, create=False) as store:
        links = comparison_links(Index(store), address)

    def print_links() -> None:
        console.print(f"MLflow is at {address}")
        for name, link in links.items():
            console.print(f"  {name}: {link}")
        if any(name.endswith("(unfinished)") for name in links):
            console.print("`harness report SUITE` compares what has ended of an unfinished suite.")

    if port is None:
        return print_links()
    console.print(f"Starting MLflow on {location}")
    with _server(location, port) as process, serving(location, port):
        print_links()
        console.print("Ctrl-C stops it.")
        while process.poll() is None:  # on Windows, Ctrl-C cannot interrupt `wait`
            time.sleep(0.2)
    return None


def _free_port(wanted: int | None) -> int:
    for port in (_USUAL_PORT, 0) if wanted is None else (wanted,):
        with suppress(OSError), socket.create_server((HOST, port)) as listener:
            return int(listener.getsockname()[1])
    raise BadInput(f"--port: {wanted} is in use; choose another")


@contextmanager
def _server(location: Location, port: int) -> Iterator[subprocess.Popen[bytes]]:
    # One worker and no job runner start in a fifth of the time and memory of MLflow's defaults.
    command = [
        sys.executable,
        "-m",
        "mlflow",
        "ui",
        f"--host={HOST}",
        f"--port={port}",
        "--workers=1",
        "--app-name=harness",
    ]
    settings = {
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
        "MLFLOW_BACKEND_STORE_URI": location.uri,
    }
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            command,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            **OWN_GROUP,
        )
        try:
            while not _answers(port):
                if process.poll() is not None:
                    log.seek(0)
                    tail = location.redact(log.read().decode(errors="replace"))[-1000:]
                    raise Stopped(f"MLflow's server did not start:\n{tail}")
                time.sleep(0.2)
            yield process
        finally:
            end_group(process)


def _answers(port: int) -> bool:
    with suppress(OSError, HTTPException), closing(HTTPConnection(HOST, port, timeout=5)) as server:
        server.request("GET", "/health")
        return server.getresponse().status == 200
    return False
