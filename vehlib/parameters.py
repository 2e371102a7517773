"""Immutable, validated parameters, and the YAML files that hold them."""

import dataclasses
import difflib
import functools
import os
import reprlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, dataclass_transform

import pydantic
from ruamel.yaml import YAML, YAMLError, events

from vehlib.errors import InputError
from vehlib.paths import DATA, is_file, user_path

MAX_FILE_BYTES = 1_000_000
"""Parameter files are a few kilobytes; anything this large is some other file."""
MAX_NESTING, MAX_VALUES = 20, 20_000

Class = TypeVar("Class", bound=type)


@dataclass_transform(frozen_default=True)
def parameters(cls: Class) -> Class:
    """Make a subclass of `Parameters` a frozen dataclass whose fields are checked against their annotations."""
    config = pydantic.ConfigDict(extra="forbid", defer_build=True, arbitrary_types_allowed=True)
    return pydantic.dataclasses.dataclass(cls, frozen=True, config=config)  # type: ignore[return-value]


class _RaisesInputError(type):
    def __call__(cls, *arguments: Any, **keywords: Any) -> Any:
        try:
            return super().__call__(*arguments, **keywords)
        except pydantic.ValidationError as error:
            raise InputError(f"{cls.__name__}: {_explain(error, cls)}") from None


@parameters
class Parameters(metaclass=_RaisesInputError):
    """Base of vehicles, tires, roads and manoeuvres. A bad value raises `InputError`."""

    def replace(self, **changes: Any) -> Self:
        """A copy with some values changed, checked like a new one."""
        return dataclasses.replace(self, **changes)

    def as_dict(self) -> dict[str, Any]:
        """The fields, by name."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    def __getstate__(self) -> dict[str, Any]:
        """Pickle the fields alone: cached values hold addresses that mean nothing to another process."""
        return self.as_dict()

    @classmethod
    def from_dict(cls, values: Any, folder: Path = Path()) -> Self:
        """Build from the keys of a file. Relative paths among the values start from `folder`."""
        if not isinstance(values, Mapping):
            raise InputError(f"expected lines of the form 'key: value', but found {reprlib.repr(values)}")
        try:
            built: Self = _adapter(cls).validate_python(values, context=folder)
        except pydantic.ValidationError as error:
            raise InputError(_explain(error, cls)) from None
        return built

    @pydantic.model_validator(mode="before")
    @classmethod
    def _check_keys(cls, values: Any) -> Any:
        values = tidy_keys(values)
        known = {field.name: field.type for field in dataclasses.fields(cls)}
        for key in values if isinstance(values, Mapping) else getattr(values, "kwargs", None) or ():
            if key not in known:
                raise InputError(f"unknown key {key!r}. {suggest(key, known)}")
            if isinstance(values, Mapping) and isinstance(values[key], bool) and known[key] is not bool:
                raise InputError(f"{key}: is {values[key]}, where a number or a name belongs.")
        return values


@functools.cache
def _adapter(cls: type) -> pydantic.TypeAdapter[Any]:
    return pydantic.TypeAdapter(cls)


def _explain(error: pydantic.ValidationError, cls: Any) -> str:
    """The first fault as one line, such as ``axles[0].track: ...``."""
    fault = error.errors()[0]
    path = list(fault["loc"])
    if path and isinstance(path[0], int):  # an argument given by position
        names = dict(enumerate(field.name for field in dataclasses.fields(cls) if not field.kw_only))
        path[0] = names.get(path[0], "arguments")
    place = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")
    if fault["type"] == "value_error":
        message = str(fault["ctx"]["error"])
    elif fault["type"] == "missing":
        message = "is missing. Add it."
    else:
        cure = " Write a plain number with a decimal point and no unit." if fault["type"] == "float_parsing" else ""
        message = f"{fault['msg']}, but got {reprlib.repr(fault['input'])}.{cure}"
    return f"{place}: {message}" if place else message


def within(low: float, high: float, unit: str = "", hint: str = "") -> pydantic.AfterValidator:
    """Annotation for a number that must lie between `low` and `high`. NaN never does."""

    def check(value: float) -> float:
        if not low <= value <= high:
            raise InputError(f"{value:g} is not between {low:.4g} and {f'{high:.4g} {unit}'.strip()}. {hint}".strip())
        return value

    return pydantic.AfterValidator(check)


def suggest(word: Any, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest of the choices, or else all of them."""
    choices = list(choices)
    near = difflib.get_close_matches(str(word).lower(), choices, n=1)
    return f"Did you mean {near[0]!r}?" if near else f"Choose from: {', '.join(choices)}."


def tidy(word: Any) -> str:
    """A word in lower case, with underscores for its spaces and hyphens."""
    return "_".join(str(word).lower().replace("-", " ").split())


ANY_CASE = pydantic.BeforeValidator(tidy)
"""Annotation for a choice of words that may be typed in any letter case."""
Text = Annotated[str, pydantic.BeforeValidator(lambda text: "" if text is None else str(text))]
"""Text, also where YAML took it for a number, a date or nothing."""


def tidy_keys(values: Any) -> Any:
    """Spell the keys of a mapping in lower case with underscores. Anything else passes through."""
    if not isinstance(values, Mapping):
        return values
    tidied: dict[str, Any] = {}
    for key, value in values.items():
        if (name := tidy(key)) in tidied:
            raise InputError(f"the key {name!r} is given twice. Keep one.")
        tidied[name] = value
    return tidied


def find_file(name_or_path: str | os.PathLike[str], kind: str, folder: Path = Path()) -> Path:
    """A bundled file of this kind (``"vehicle"`` or ``"tire"``) by its name, or a path, starting from `folder`."""
    if not isinstance(name_or_path, str | os.PathLike):
        raise InputError(f"a {kind} is given by a name or a path, but got {reprlib.repr(name_or_path)}.")
    bundled = {path.stem: path for path in sorted((DATA / f"{kind}s").glob("*")) if path.suffix in (".yaml", ".tir")}
    if isinstance(name_or_path, str) and name_or_path.lower() in bundled:
        return bundled[name_or_path.lower()]
    if not is_file(path := folder / user_path(name_or_path)):
        raise InputError(f"{path}: no such file, and no bundled {kind} of that name. {suggest(path.name, bundled)}")
    return path


def read_bytes(path: Path) -> bytes:
    """The contents of a parameter file."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"is larger than {MAX_FILE_BYTES / 1e6:g} MB, so it is not a parameter file.")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}.") from None


def read_yaml(path: Path) -> Any:
    """The plain data in a YAML file."""
    content = read_bytes(path)
    try:
        _check_size(YAML(typ="safe", pure=True).parse(content))
        return YAML(typ="safe", pure=True).load(content)
    except InputError:
        raise
    except (YAMLError, ValueError, TypeError, AssertionError) as error:  # also for impossible dates, keys and versions
        mark = getattr(error, "problem_mark", None)
        if mark is None:
            raise InputError(f"is not YAML text ({str(error).partition(chr(10))[0]}). Save it as UTF-8 YAML.") from None
        problem = " ".join(str(getattr(error, "problem", "")).split())[:200]
        cure = "Write each key once, as 'key: value', indented with spaces."
        raise InputError(f"line {mark.line + 1}: {problem}. {cure}") from None


def _check_size(parsed: Iterable[events.Event]) -> None:
    """Refuse a file that nests too deeply or holds too many values, counting what its aliases stand for."""
    values, sizes = 0, dict[str, int]()
    open_collections: list[tuple[str, int]] = []
    for event in parsed:
        if isinstance(event, events.CollectionStartEvent):
            open_collections.append((event.anchor, values))
            sizes[event.anchor] = MAX_VALUES  # until it ends, an alias to it would be endless
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = open_collections.pop()
            sizes[anchor] = values - start
        values += sizes.get(event.anchor, 1) if isinstance(event, events.AliasEvent) else 1
        if values > MAX_VALUES or len(open_collections) > MAX_NESTING:
            limits = f"more than {MAX_VALUES:,} values, counting aliases, or nests more than {MAX_NESTING} deep"
            raise InputError(f"holds {limits}, so it is not a parameter file.")
