"""The `harness` command. Each subcommand imports its work when it is called."""

import atexit
import gc
import io
import signal
import sys
from typing import NoReturn

import typer

from harness.api.errors import BadInput, Stopped

from . import bundles, check, listing, new, report, run, show, ui

app = typer.Typer(
    help="A benchmark for indirect encodings in neuroevolution.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(run.run)
app.command()(run.tune)
app.command()(report.report)
app.command()(ui.ui)
app.command("list")(listing.list_all)
app.command()(check.check)
app.command()(new.new)
app.command()(show.show)
app.command()(bundles.export)
app.command("import")(bundles.import_)
app.command()(bundles.publish)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    for number in signal.Signals:
        # Under nohup, a hang-up is meant to be ignored.
        is_hang_up = number.name == "SIGHUP" and signal.getsignal(number) is not signal.SIG_IGN
        if is_hang_up or number.name in ("SIGINT", "SIGTERM", "SIGBREAK"):
            signal.signal(number, signal.default_int_handler)
    # Imports make many objects and little garbage, and there is no need to collect it at the end.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        app()
    except BadInput as error:
        _leave(2, f"error: {error}")
    except Stopped as error:
        _leave(1, f"stopped: {error}")


def _leave(status: int, message: str) -> NoReturn:
    print(message, file=sys.stderr)
    sys.exit(status)
