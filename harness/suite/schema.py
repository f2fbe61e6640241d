"""The keys of a suite file, and the limits on it."""

from typing import Annotated, Any

from pydantic import ConfigDict, Field, StringConstraints, model_validator

from harness.api.params import Model

from .claims import Claim, Complexity
from .spaces import Tuning

MAX_FILE_BYTES = 1_000_000
MAX_RUNS = 100_000
MAX_TRANSFERS = 2_000
MAX_KEY_PARTS = 50
MAX_EXTENDED = 50
MAX_WEIGHTS = 1_000_000_000
"""Population × connections: one generation in float32 is then 4 GB."""

Label = Annotated[str, StringConstraints(min_length=1, max_length=100)]
Sweep = dict[str, Annotated[list[Any], Field(min_length=1)]]


class PluginTable(Model):
    """A plugin's name. Every other key is one of its parameters."""

    model_config = ConfigDict(extra="allow")

    plugin: str

    @property
    def params(self) -> dict[str, Any]:
        return dict(self.model_extra or {})


class MethodTable(PluginTable):
    task: dict[str, Any] = Field(default_factory=dict)
    sweep: Sweep = Field(default_factory=dict)
    scramble: bool | None = None
    tune: dict[str, Any] | None = None


class ExperimentTable(Model):
    task: PluginTable
    population: int = Field(ge=1, le=1_000_000)
    generations: int = Field(ge=1, le=1_000_000)
    seeds: int = Field(ge=1)
    first_seed: int = Field(0, ge=0, le=2**53)
    methods: dict[Label, MethodTable] = Field(default_factory=dict)
    variants: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """Parameters for one method of a sweep, by its whole label. A file has them in `methods`."""
    sweep: Sweep = Field(default_factory=dict)
    transfer: Sweep = Field(default_factory=dict)
    claims: list[Claim] = Field(default_factory=list)
    log_every: int | None = Field(None, ge=1)
    time_limit: float | None = Field(None, gt=0)
    complexity: Complexity | None = None
    tuning: Tuning | None = None
    scramble: bool = False
    level: float | None = None
    description: str = ""
    note: str = ""
    family: str = ""
    profiles: dict[Label, dict[str, Any]] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _set_variants_apart(cls, given: Any) -> Any:
        if not isinstance(methods := given.get("methods"), dict):
            return given
        variants = {
            label: table
            for label, table in methods.items()
            if str(label).endswith("]") and isinstance(table, dict) and "plugin" not in table
        }
        others = {label: table for label, table in methods.items() if label not in variants}
        return given | {"methods": others, "variants": variants}

    @property
    def seed_range(self) -> range:
        return range(self.first_seed, self.first_seed + self.seeds)


class SharedKeys(Model):
    """Given at the top of a file, these hold for every experiment that does not set its own."""

    methods: Any = None
    population: Any = None
    generations: Any = None
    seeds: Any = None
    profiles: Any = None
    log_every: Any = None
    time_limit: Any = None
    complexity: Any = None


SHARED_KEYS = tuple(SharedKeys.model_fields)


class SuiteTable(SharedKeys):
    extends: str | None = None
    description: str = ""
    plugins: list[str] = Field(default_factory=list)
    published: str = ""
    experiments: dict[Label, dict[str, Any]] = Field(min_length=1)
