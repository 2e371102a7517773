"""The cases of a study: which values each one takes, and how one is run, in this process or in another."""

import copyreg
import dataclasses
import functools
import inspect
import itertools
import math
import numbers
import os
import pkgutil
import time
import warnings
from collections.abc import Callable, Mapping, Sequence, Sized
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pandas as pd

from vehlib.errors import InputError, ValidityWarning, naming
from vehlib.parameters import suggest
from vehlib.road import Road
from vehlib.studies.changes import changed, check, path_of
from vehlib.tires import Tire, load_tire
from vehlib.vehicle import load_vehicle

MAX_CASES = 1_000_000
"""At a millisecond or two each, this many take a quarter of an hour, and their table some 200 MB."""

# A class from a notebook is sent whole. Its fields must then still point at the one marker for "no default".
copyreg.pickle(type(dataclasses.MISSING), lambda _: (pkgutil.resolve_name, ("dataclasses:MISSING",)))


class Outcome(NamedTuple):
    """What one case leaves behind."""

    metrics: dict[str, Any]
    warnings: str = ""
    error: str = ""


class Design:
    """The values of every case. ``values[name][rows[name][case]]`` is one of them."""

    def __init__(self, over: Mapping[str, Any] | pd.DataFrame) -> None:
        is_table = isinstance(over, pd.DataFrame)
        if not isinstance(over, Mapping | pd.DataFrame) or not len(over.keys()):
            raise InputError("over: give a grid such as {'road.mu': [0.4, 0.8]}, or a DataFrame with a row a case.")
        if len(set(map(path_of, over))) < len(over.keys()):
            raise InputError("over: two names stand for the same parameter. Keep one.")
        for name, values in over.items():
            is_list = isinstance(values, Sized) and not isinstance(values, str | Mapping | set)
            if not is_list or getattr(values, "ndim", 1) == 0 or not len(values):
                raise InputError(f"over: give {name!r} a list with at least one value.")
        lengths = [len(values) for _, values in over.items()]
        self.count = lengths[0] if is_table else math.prod(lengths)
        if self.count > MAX_CASES:
            raise InputError(f"over: {self.count:,} cases are more than {MAX_CASES:,}. Use fewer values, or samples.")
        self.index = over.index if isinstance(over, pd.DataFrame) else None
        self.values = {name: _as_array(values) for name, values in over.items()}
        rows = [np.arange(self.count)] * len(lengths) if is_table else np.indices(lengths, np.int32)
        self.rows = {name: np.ravel(column) for name, column in zip(over, rows, strict=True)}

    def chunk(self, cases: range) -> list[tuple[Any, ...]]:
        """For each of these cases, its numbers themselves, and for anything else its place among the values."""
        columns = []
        for name, values in self.values.items():
            rows = self.rows[name][cases.start : cases.stop]
            columns.append((rows if values.dtype == object else values[rows]).tolist())
        return list(zip(*columns, strict=True))


def _as_array(values: Any) -> np.ndarray:
    if all(isinstance(value, numbers.Real) for value in values):
        return np.array(values)
    return np.fromiter(values, object, len(values))


class Study:
    """A function, its usual arguments, and the names of those that change.

    It pickles through cloudpickle, whatever the executor uses, so it may hold lambdas.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        design: Design,
        measure: Callable[..., Any] | None,
    ) -> None:
        self.function, self.arguments, self.measure = function, dict(arguments), measure
        self.paths = [path_of(name) for name in design.values]
        self.objects = [
            [_loaded(path, value) for value in values] if values.dtype == object else None
            for path, values in zip(self.paths, design.values.values(), strict=True)
        ]
        named = [self.arguments.get("tire"), *itertools.chain.from_iterable(filter(None, self.objects))]
        self.laws = {name: Tire.models[name] for name in named if isinstance(name, str) and name in Tire.models}
        """A worker knows a user's law only once it has been sent."""
        if any(path[0] == "road" for path in self.paths):
            self.arguments.setdefault("road", Road())
        self._changes_tires = any("tire" in path[1:-1] for path in self.paths)
        self._swaps_tires = any(path[-1] == "tire" and len(path) > 1 for path in self.paths)
        self._check(list(design.values))

    def _check(self, names: list[str]) -> None:
        """Refuse a name that no case could use."""
        signature = inspect.signature(self.function).parameters
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in signature.values()):
            known = ["vehicle", *list(signature)[1:]]
            for name in (*self.arguments, *(path[0] for path in self.paths)):
                if name not in known:
                    raise InputError(f"there is no argument called {name!r}. {suggest(name, known)}")
        wholes = {
            path[0]: objects[0]
            for path, objects in zip(self.paths, self.objects, strict=True)
            if objects and len(path) == 1
        }
        if not any(isinstance(value, InputError) for value in wholes.values()):
            first = self._with_tire(self.arguments | wholes)
            for name, path in zip(names, self.paths, strict=True):
                if not (self._swaps_tires and "tire" in path[1:-1]):
                    with naming(f"over: {name}"):
                        check(first.get(path[0], () if path[0] == "controllers" else None), path[1:])

    def _with_tire(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """Put the `tire` argument on the vehicle before its parameters change, or it would undo those changes."""
        tire = arguments.get("tire")
        if tire is None or not self._changes_tires or self._swaps_tires:
            return arguments
        return arguments | {"vehicle": arguments["vehicle"].with_tire(tire), "tire": None}

    def _arguments(self, row: tuple[Any, ...], last: dict[str, Any]) -> dict[str, Any]:
        """The arguments of one case. `last` keeps those of the case before, since a grid repeats most of them."""
        arguments, inner, keys = dict(self.arguments), dict[str, Any](), dict[str, Any]()
        for path, objects, entry in zip(self.paths, self.objects, row, strict=True):
            value = entry if objects is None else objects[entry]
            if isinstance(value, InputError):
                raise InputError(str(value))
            if len(path) == 1:
                arguments[path[0]] = value
            else:
                inner.setdefault(path[0], {})[path[1:]] = value
            keys.setdefault("vehicle" if path[0] == "tire" else path[0], []).append(entry)
        arguments = self._with_tire(arguments)
        for name, changes in inner.items():
            if name not in last or last[name][0] != keys[name]:
                last[name] = keys[name], changed(arguments[name], changes)
            arguments[name] = last[name][1]
        return arguments

    def run(self, rows: Sequence[tuple[Any, ...]]) -> tuple[list[Outcome], float]:
        """The outcome of each row of a `Design.chunk`, and the seconds that they took."""
        # The table holds them. Not catch_warnings, which threads cannot share; this covers only calls from here.
        warnings.filterwarnings("ignore", category=ValidityWarning, module=r"vehlib\.(studies|analysis)")
        started, last = time.perf_counter(), dict[str, Any]()
        return [self._outcome(row, last) for row in rows], time.perf_counter() - started

    def _outcome(self, row: tuple[Any, ...], last: dict[str, Any]) -> Outcome:
        try:
            arguments = self._arguments(row, last)
            result = self.function(arguments.pop("vehicle"), **arguments)
            metrics = _figures(result) | (_figures(self.measure(result)) if self.measure else {})
            return Outcome(metrics, " ".join(getattr(result, "warnings", ())))
        except Exception as error:
            return Outcome({}, error=reason(error))

    @functools.cached_property
    def pickled(self) -> bytes:
        """All that another process needs."""
        try:
            return bytes(cloudpickle.dumps(vars(self)))
        except Exception as error:
            raise InputError(f"the study cannot be sent to another process ({error}). Use workers=1.") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self.pickled,)


@functools.lru_cache(maxsize=1)
def _unpickled(data: bytes) -> Study:
    """A worker unpacks a study once, so that its tires stay packed from one chunk to the next."""
    study = object.__new__(Study)
    vars(study).update(cloudpickle.loads(data))
    Tire.models.update(study.laws)
    return study


def reason(error: BaseException) -> str:
    """An exception as the text of a table's ``error`` column."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def _loaded(path: tuple[str, ...], value: Any) -> Any:
    """Read a vehicle or a tire that is given by name, here, where the files are. A fault is kept for its rows."""
    is_law = path == ("tire",) and isinstance(value, str) and value in Tire.models
    load = {"vehicle": load_vehicle, "tire": load_tire}.get(path[-1])
    try:
        return load(value) if load and isinstance(value, str | os.PathLike) and not is_law else value
    except InputError as error:
        return error


def _figures(result: Any) -> dict[str, Any]:
    figures = getattr(result, "metrics", result)
    figures = dict(figures) if isinstance(figures, Mapping) else {"value": figures}
    for name, value in figures.items():
        if not isinstance(value, float | int | str | np.generic | None):
            raise InputError(f"{name}: a {type(value).__name__} does not fit in a table. Return numbers by name.")
    return figures
