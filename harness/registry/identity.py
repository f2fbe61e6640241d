"""What a plugin's results depend on, besides its parameters."""

from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata

from packaging.requirements import Requirement

from harness.api.sources import Sources, digest_files

DISTRIBUTION = "encoding-harness"


def describe_code(sources: Sources, distribution: str | None) -> dict[str, str]:
    """A digest for each source file and, for a third party, a version for each dependency.

    The harness's own dependencies are covered by the engine's results version instead.
    """
    parts: dict[str, str] = {}
    for _, path in sorted(sources.files.items()):
        label = f"{path.parent.name}/{path.name}" if path.name in parts else path.name
        while label in parts:
            label += "'"
        parts[label] = digest_files([path])[:16]
    if distribution != DISTRIBUTION:
        names = {*_declared(distribution), *_providers(sources.libraries)} - {DISTRIBUTION}
        parts |= {name: f"{name} {version(name)}" for name in sorted(names)}
    return parts


@cache
def version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _declared(distribution: str | None) -> Iterator[str]:
    if distribution and version(distribution):
        for requirement in map(Requirement, metadata.requires(distribution) or []):
            if requirement.marker is None or requirement.marker.evaluate({"extra": ""}):
                yield requirement.name


def _providers(libraries: Iterable[str]) -> Iterator[str]:
    for library in libraries:
        # Searching every distribution is slow, and most are named after their module.
        yield from [library] if version(library) else _distributions().get(library, [])


_distributions = cache(metadata.packages_distributions)
