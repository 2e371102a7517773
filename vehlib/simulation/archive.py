"""The file of a saved run: arrays, and a JSON header that names classes. Reading it runs none of its content."""

import contextlib
import dataclasses
import json
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from vehlib import __version__
from vehlib.errors import InputError, naming
from vehlib.parameters import Parameters
from vehlib.paths import user_path
from vehlib.simulation.run import Run
from vehlib.simulation.schedule import tabulate
from vehlib.tables import MAX_BYTES, replacing

FILE_VERSION = 1
"""It rises when an older vehlib could no longer read the file. Every earlier version must still open."""
MAX_RUN_BYTES = 4 * MAX_BYTES
"""The longest run that can be simulated takes less, unpacked."""
MAX_HEADER_BYTES = 50_000_000
"""A header takes 10 kB, and 40 bytes more for each point of a path."""


@dataclasses.dataclass(frozen=True, eq=False)
class Tabulated:
    """A saved function of time: rows of `values` at `times`, joined by straight lines."""

    times: np.ndarray
    values: np.ndarray

    def __call__(self, time: float) -> np.ndarray:
        """One value, or one for each wheel."""
        return np.array([np.interp(time, self.times, column) for column in self.values.T]).squeeze()


class Code:
    """Stands in for a user's function or class, of which a saved run holds only the name and the parameters."""

    def __init__(self, name: str, fields: dict[str, Any] | None = None) -> None:
        self.name = self.__name__ = name
        self.fields = fields or {}

    def __repr__(self) -> str:
        return f"<{self.name}, whose code was not saved>"

    def __call__(self, *arguments: Any) -> Any:
        """Refuse, with the cure."""
        raise InputError(f"{self.name}: a saved run holds no code. To run it again, pass the function itself.")


def write_run(run: Run, path: str | os.PathLike[str]) -> None:
    """What `Run.save` does."""
    arrays: dict[str, Any] = {}
    header = {"version": FILE_VERSION, "vehlib": __version__, "run": _encode(run, arrays)}
    with replacing(path) as draft, draft.open("wb") as file:
        np.savez_compressed(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def read_run(path: str | os.PathLike[str]) -> Run:
    """The run in a file. An object whose class has not been imported becomes `Code`."""
    with naming(path):
        try:
            with zipfile.ZipFile(file := user_path(path)) as archive:
                size = sum(member.file_size for member in archive.infolist())
                if size > MAX_RUN_BYTES or archive.getinfo("header.npy").file_size > MAX_HEADER_BYTES:
                    raise InputError(f"unpacks to {size / 1e6:,.0f} MB, which is too much for its kind of data.")
            with np.load(file, allow_pickle=False) as packed:
                header = json.loads(packed["header"].tobytes())
                if header["version"] > FILE_VERSION:
                    raise InputError(f"was saved by vehlib {header['vehlib']}, in a newer format. Update vehlib.")
                return _run(_decode(header["run"]["fields"], dict(packed)))
        except InputError:
            raise
        except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
            raise InputError(f"cannot be read: {error.strerror}.") from None
        except Exception:  # zip, NumPy and JSON each have their own errors for a damaged file
            raise InputError("is not a file from Run.save, or is damaged. For a table, use read_log.") from None


def _encode(value: Any, arrays: dict[str, Any]) -> Any:
    """`value` as JSON, in which a dict says what kind of thing it is. Its arrays go into `arrays`."""
    if isinstance(value, Run):
        fields = {**vars(value), "metrics": value.metrics}
        return {"kind": "run", "fields": _encode(fields, arrays)}
    if isinstance(value, Parameters):
        fields = getattr(value, "given", value.as_dict)()
        for name in fields.keys() & {"steer", "drive_torque", "brake_torque"}:
            if callable(fields[name]) and "duration" in fields:
                fields[name] = _tabulated(fields[name], fields["duration"])
        return {"kind": "parameters", "name": type(value).__name__, "fields": _encode(fields, arrays)}
    if isinstance(value, Tabulated):
        return {"kind": "table", "fields": _encode(vars(value), arrays)}
    if isinstance(value, Mapping):
        return {"kind": "dict", "items": {str(key): _encode(item, arrays) for key, item in value.items()}}
    if isinstance(value, np.ndarray) and value.dtype.kind in "fiub":
        arrays[key := f"array_{len(arrays)}"] = value
        return {"kind": "array", "key": key}
    if isinstance(value, tuple | list):
        return [_encode(item, arrays) for item in value]
    if isinstance(value, np.generic | str | float | int | None):
        return value.item() if isinstance(value, np.generic) else value
    return {"kind": "code", "name": getattr(value, "__name__", type(value).__name__)}


def _tabulated(function: Callable[[float], Any], duration: float) -> Tabulated:
    width = 1

    def read(times: np.ndarray) -> np.ndarray:
        nonlocal width
        rows = [np.ravel(function(time)) for time in times.tolist()]
        width = max(width, *map(len, rows))
        return np.array([row.repeat(width // len(row)) for row in rows], float)

    return function if isinstance(function, Tabulated) else Tabulated(*tabulate(read, duration))


def _run(fields: dict[str, Any]) -> Run:
    run = Run({})
    vars(run).update({name: value for name, value in fields.items() if name == "metrics" or not hasattr(Run, name)})
    if {values.shape[:1] for values in run.signals.values()} != {run.signals["time"].shape}:
        raise ValueError
    return run


def _classes(base: type[Parameters]) -> Iterator[type[Parameters]]:
    for cls in base.__subclasses__():
        yield cls
        yield from _classes(cls)


def _decode(value: Any, arrays: Any) -> Any:
    match value:
        case list():
            return tuple(_decode(item, arrays) for item in value)
        case {"kind": "dict"}:
            return {key: _decode(item, arrays) for key, item in value["items"].items()}
        case {"kind": "array"}:
            return arrays[value["key"]]
        case {"kind": "table"}:
            return Tabulated(**_decode(value["fields"], arrays))
        case {"kind": "run"}:
            return _run(_decode(value["fields"], arrays))
        case {"kind": "parameters"}:
            fields = _decode(value["fields"], arrays)
            for cls in _classes(Parameters):
                if cls.__name__ == value["name"]:
                    with contextlib.suppress(InputError):  # such as a vehicle on a user's tire law
                        return cls(**fields)
            return Code(value["name"], fields)
        case dict():
            return Code(value["name"])
    return value
