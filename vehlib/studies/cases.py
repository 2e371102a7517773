"""How the cases of a study are run, in this process or in another. A worker imports only this, and no pandas."""

import copyreg
import dataclasses
import functools
import inspect
import itertools
import os
import pkgutil
import time
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import cloudpickle
import numpy as np
import pydantic

from vehlib.errors import InputError, ValidityWarning, naming
from vehlib.parameters import suggest
from vehlib.road import Road
from vehlib.studies.changes import changed, check, path_of
from vehlib.tires import Tire, load_tire
from vehlib.vehicle import load_vehicle

# A class from a notebook is sent whole. Its fields must then still point at the one marker for "no default".
copyreg.pickle(type(dataclasses.MISSING), lambda _: (pkgutil.resolve_name, ("dataclasses:MISSING",)))


class Outcome(NamedTuple):
    """What one case leaves behind."""

    metrics: dict[str, Any]
    warnings: str = ""
    error: str = ""


class Study:
    """A function, its usual arguments, and the names of those that change.

    It pickles through cloudpickle, whatever the executor uses, so it may hold lambdas.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        arguments: dict[str, Any],
        varied: Mapping[str, np.ndarray],
        measure: Callable[..., Any] | None,
    ) -> None:
        self.function, self.arguments, self.measure = function, dict(arguments), measure
        self.paths = [path_of(name) for name in varied]
        self.objects = [
            [_loaded(path, value) for value in values] if values.dtype == object else None
            for path, values in zip(self.paths, varied.values(), strict=True)
        ]
        named = [self.arguments.get("tire"), *itertools.chain.from_iterable(filter(None, self.objects))]
        self.laws = {name: Tire.models[name] for name in named if isinstance(name, str) and name in Tire.models}
        """A worker knows a user's law only once it has been sent."""
        for law in self.laws.values():
            pydantic.dataclasses.rebuild_dataclass(law)  # type: ignore[arg-type]  # until built, it may not unpickle
        if any(path[0] == "road" for path in self.paths):
            self.arguments.setdefault("road", Road())
        self._changes_tires = any("tire" in path[1:-1] for path in self.paths)
        self._swaps_tires = any(path[-1] == "tire" and len(path) > 1 for path in self.paths)
        self._check(list(varied))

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
        # All arguments first: that code then stays in the processor's cache, which each run would empty.
        cases = [_unless_it_fails(self._arguments, row, last) for row in rows]
        outcomes = [case if isinstance(case, Outcome) else _unless_it_fails(self._outcome, case) for case in cases]
        return outcomes, time.perf_counter() - started

    def _outcome(self, arguments: dict[str, Any]) -> Outcome:
        result = self.function(arguments.pop("vehicle"), **arguments)
        metrics = _figures(result) | (_figures(self.measure(result)) if self.measure else {})
        return Outcome(metrics, " ".join(getattr(result, "warnings", ())))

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


def _unless_it_fails(function: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        return Outcome({}, error=reason(error))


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
