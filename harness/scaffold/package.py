"""From a plugin's name to its package's names and files."""

import keyword
import re
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

import jinja2

from harness.api.errors import BadInput
from harness.registry import Registry
from harness.registry.discovery import Kind

_NAME = re.compile(r"[A-Za-z0-9]+([-_][A-Za-z0-9]+)*")
_LONGEST = 40
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    undefined=jinja2.StrictUndefined,
    keep_trailing_newline=True,
    trim_blocks=True,
)


@dataclass(frozen=True)
class Package:
    kind: Kind
    name: str
    module: str
    """It has a prefix, so that a plugin called `random`, `class` or `2d` can be imported."""
    class_name: str

    @classmethod
    def named(cls, kind: Kind, name: str, registry: Registry) -> "Package":
        if not _NAME.fullmatch(name) or len(name) > _LONGEST:
            raise BadInput(
                f"{name!r} cannot name a package; give up to {_LONGEST} ASCII letters and digits, "
                "with - or _ between words, as in my-idea. It is not a path: the package goes "
                "into the working folder"
            )
        for plugins in registry.plugins.values():
            if taken := plugins.get(name) or plugins.get(name.lower()):
                raise BadInput(
                    f"the {taken.kind} {taken.name!r} is already registered by {taken.origin}; "
                    "choose another name"
                )
        words = re.split("[-_]", name)
        module = "_".join(["harness", *words]).lower()
        if name == "harness" or find_spec(module):
            hidden = name if name == "harness" else module
            raise BadInput(
                f"{name!r} would hide the installed module {hidden}; choose another name"
            )
        class_name = "".join(word[0].upper() + word[1:] for word in words)
        if not class_name.isidentifier() or keyword.iskeyword(class_name):
            class_name = kind.title() + class_name
        return cls(kind, name, module, class_name)

    def render(self, template: str) -> str:
        return _TEMPLATES.get_template(f"{template}.jinja").render(asdict(self))

    def write(self, folder: Path) -> list[Path]:
        """Create the folder and its files."""
        templates = {
            f"{self.module}.py": f"{self.kind}.py",
            f"test_{self.module}.py": f"test_{self.kind}.py",
            "pyproject.toml": "pyproject.toml",
            "README.md": "README.md",
        }
        if self.kind == "task":
            templates[f"{self.name}-suite.toml"] = "suite.toml"
        try:
            folder.mkdir()
            for name, template in templates.items():
                (folder / name).write_text(self.render(template), encoding="utf-8")
        except FileExistsError:
            raise BadInput(f"./{folder} already exists; remove it or choose another name") from None
        except OSError as error:
            raise BadInput(f"cannot write ./{folder}: {error.strerror}") from None
        return [folder / name for name in templates]
