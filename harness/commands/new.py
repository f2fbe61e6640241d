"""`harness new`."""

from pathlib import Path

from harness.registry import Registry
from harness.registry.discovery import Kind
from harness.scaffold import Package

from .output import make_console


def new(kind: Kind, name: str) -> None:
    console, package = make_console(), Package.named(kind, name, Registry())
    for path in package.write(Path(name)):
        console.print(f"Wrote {path}")
    console.print(f"\n{package.render('next.txt')}", end="")
