"""Report templates and their parameters, which are read without running anything.

papermill's own reader passes over a line with two ``=`` or with ``float | None``, and takes any name that it is given.
"""

import ast
import contextlib
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

from vehlib.errors import InputError
from vehlib.paths import NOTEBOOKS, is_file, user_path

TEMPLATES = NOTEBOOKS / "reports"
MAX_BYTES = 100_000_000
"""The largest template. A notebook with a hundred saved figures has 10 MB."""
RECORD_TAG = "vehlib-record"
"""Marks the cell in which a finished report states its inputs."""
WANTED = {
    "str": "text",
    "float": "a number",
    "int": "a whole number",
    "number": "a number",
    "bool": "yes or no",
    "list": "a list, such as [60, 80]",
    "dict": "a dict, such as {'mu': 0.5}",
    "any": "a number or text",
}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


@dataclass(frozen=True)
class Parameter:
    """One assignment in the cell tagged ``parameters``. `default` is its source, and `kind` a key of `WANTED`."""

    name: str
    kind: str
    default: str
    help: str

    @property
    def default_value(self) -> Any:
        """The default, or its source if only running it would tell."""
        with contextlib.suppress(ValueError, TypeError):
            return ast.literal_eval(self.default)
        return self.default

    def parse(self, text: str) -> Any:
        """The value of `text`, as typed on a command line."""
        if self.default == "None" and text.lower() == "none":
            return None
        try:
            return _parse(text, self.kind)
        except (ValueError, KeyError, TypeError, SyntaxError, RecursionError, MemoryError):
            cure = " Use a decimal point." if re.fullmatch(r"-?\d+,\d+", text) else ""
            raise InputError(f"Parameter {self.name} must be {WANTED[self.kind]}, not {text[:80]!r}.{cure}") from None


def _parse(text: str, kind: str) -> Any:
    if kind == "bool":
        return _TRUTH[text.strip().lower()]
    if kind in ("list", "dict"):
        value = ast.literal_eval(text)
        if isinstance(value, dict) != (kind == "dict") or isinstance(value, str):
            raise ValueError
        return value if kind == "dict" else list(value if isinstance(value, Iterable) else [value])
    if kind in ("float", "int"):
        value = float(text)
        if not math.isfinite(value) or (kind == "int" and not value.is_integer()):
            raise ValueError
        return value if kind == "float" else int(text) if text.isdigit() else int(value)
    for guess in ("int", "float") if kind in ("any", "number") else ():
        with contextlib.suppress(ValueError):
            return _parse(text, guess)
    if kind == "number":
        raise ValueError
    return text


@dataclass(frozen=True)
class Template:
    """A notebook to run. `given` has the values that it last ran with, if it is itself a finished report."""

    name: str
    path: Path
    notebook: NotebookNode
    parameters: Mapping[str, Parameter]
    given: Mapping[str, Any]

    def parameter(self, name: str) -> Parameter:
        """The parameter of that name."""
        if name not in self.parameters:
            hint = _suggest(name, self.parameters) if self.parameters else "Assign it in a cell tagged 'parameters'."
            raise InputError(f"Unknown parameter {name!r}. {hint}")
        return self.parameters[name]

    def values(self, texts: Mapping[str, str]) -> dict[str, Any]:
        """What to run with, given `texts` as typed on a command line."""
        return {**self.given, **{name: self.parameter(name).parse(text) for name, text in texts.items()}}

    def __str__(self) -> str:
        lines = [self.name]
        settings = {
            f"{name} = {repr(self.given[name]) if name in self.given else parameter.default}": parameter.help
            for name, parameter in self.parameters.items()
        }
        width = max(map(len, settings), default=0)
        lines += [f"    {setting:{width}}  {about}".rstrip() for setting, about in settings.items()]
        return "\n".join(lines if settings else [*lines, "    (no parameters)"])


def bundled() -> dict[str, Path]:
    """The templates that come with vehlib, by name."""
    return {path.stem: path for path in sorted(TEMPLATES.glob("*.ipynb"))}


def load_template(name: str) -> Template:
    """Read a bundled template by its name, or any notebook by its path."""
    path = bundled().get(name.lower(), user_path(name))
    if not is_file(path):
        raise InputError(f"No report template or notebook {name!r}. {_suggest(name, bundled())}")
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"The template {path} is larger than {MAX_BYTES / 1e6:g} MB. Clear its outputs.")
    notebook = read_notebook(path)
    notebook.cells = [cell for cell in notebook.cells if RECORD_TAG not in tags(cell)]
    parameters = _declared(notebook, "parameters", path)
    given = {key: old.default_value for key, old in _declared(notebook, "injected-parameters", path).items()}
    return Template(name, path, notebook, parameters, given)


def read_notebook(path: Path) -> NotebookNode:
    """A valid notebook, in the current format."""
    faults: dict[str, Any] = {}
    try:
        notebook = nbformat.reads(path.read_text("utf-8-sig"), as_version=4, capture_validation_error=faults)
    except (ValueError, AttributeError, TypeError, KeyError, RecursionError, nbformat.ValidationError) as error:
        raise InputError(f"The template {path} is not a Jupyter notebook.") from error
    if faults:
        raise InputError(f"The template {path} is damaged: {faults['ValidationError'].message[:200]}. Save it again.")
    return nbformat.v4.upgrade(notebook)


def tags(cell: NotebookNode) -> list[str]:
    """The tags of a cell."""
    return cell.metadata.get("tags", [])


def _suggest(word: str, choices: Iterable[str]) -> str:
    from vehlib.parameters import suggest  # slow to import

    return suggest(word, choices)


def _declared(notebook: NotebookNode, tag: str, path: Path) -> dict[str, Parameter]:
    sources = [cell.source for cell in notebook.cells if cell.cell_type == "code" and tag in tags(cell)]
    if len(sources) > 1:  # papermill sets values after the first, and the second would undo them
        raise InputError(f"{path}: {len(sources)} cells are tagged {tag!r}. Merge them into one.")
    try:
        return {parameter.name: parameter for source in sources for parameter in _assignments(source)}
    except SyntaxError as error:
        raise InputError(f"{path}: line {error.lineno} of the cell tagged {tag!r} is not plain Python.") from None


def _assignments(source: str) -> Iterator[Parameter]:
    lines = source.encode().splitlines()
    for node in ast.parse(source).body:
        match node:
            case ast.AnnAssign(target=ast.Name(name), value=ast.expr() as value, annotation=annotation):
                kinds = re.findall(r"\w+", ast.unparse(annotation).replace("tuple", "list").replace("Path", "str"))
            case ast.Assign(targets=[ast.Name(name)], value=value):
                default = Parameter(name, "any", ast.unparse(value), "").default_value
                is_literal = default != ast.unparse(value)
                # Whoever writes speed = 80 does not mean to forbid 72.5.
                kind = {int: "number", tuple: "list"}.get(type(default), type(default).__name__)
                kinds = [kind] if is_literal else []
            case _:
                continue
        comment = lines[(node.end_lineno or 1) - 1][node.end_col_offset :].decode().partition("#")[2].strip()
        yield Parameter(name, next((kind for kind in kinds if kind in WANTED), "any"), ast.unparse(value), comment)
