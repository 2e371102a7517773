"""Which values each case of a study takes."""

import math
import numbers
from collections.abc import Mapping, Sized
from typing import Any

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.studies.changes import path_of

MAX_CASES = 1_000_000
"""At a millisecond or two each, this many take a quarter of an hour, and their table some 200 MB."""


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
