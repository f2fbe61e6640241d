"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Suite = Annotated[str, Argument(metavar="SUITE", help="A TOML file, or a shipped suite's name.")]
Profile = Annotated[str | None, Option(metavar="NAME", help="Such as quick or paper.")]
Plugins = Annotated[
    list[Path] | None,
    Option("--plugin", metavar="FILE", help="A Python file that registers plugins. Repeatable."),
]
TrackingUri = Annotated[
    str | None,
    Option(metavar="URI", help="The store. By default MLFLOW_TRACKING_URI, or else ./mlflow.db."),
]
Out = Annotated[
    Path | None, Option(metavar="DIR", help="Where the report goes. By default results/SUITE.")
]
Only = Annotated[
    list[str] | None, Option(metavar="EXPERIMENT", help="Take just this one. Repeatable.")
]
Without = Annotated[
    list[str] | None, Option(metavar="LABEL", help="Leave this method out. Repeatable.")
]
Add = Annotated[
    list[str] | None,
    Option(
        metavar="ENCODING",
        help="Add it wherever it fits, as NAME or NAME:key=value,key=value. Repeatable.",
    ),
]
Budget = Annotated[int | None, Option(metavar="N", help="For every experiment.")]
Workers = Annotated[
    int | None, Option(metavar="N", help="Local processes. By default one for each core.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
