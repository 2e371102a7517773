"""MATLAB's ``.mat`` files, up to version 7."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.tables.limits import MAX_BYTES, check_cells, check_size


def read_mat(path: Path) -> pd.DataFrame:
    """The numeric vectors of the commonest length, also within structs. A matrix gives ``name_1``, ``name_2``..."""
    from scipy.io import loadmat, matlab  # slow to import

    if (version := matlab.matfile_version(path)[0]) > 1:
        raise InputError("is in MATLAB's v7.3 format. Save it with save(..., '-v7').")
    check_size(_unpacked_size(path) if version else 0)  # before version 5 nothing was packed

    def arrays(struct: Mapping[str, Any]) -> Iterator[tuple[str, np.ndarray]]:
        for name, value in struct.items():
            if isinstance(value, Mapping):
                yield from arrays(value) if len(struct) == 1 else ((f"{name}_{key}", v) for key, v in arrays(value))
            elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.ndim == 1:
                yield name, value
            elif isinstance(value, np.ndarray) and value.dtype.kind in "fiub" and value.ndim == 2:
                columns = value.T if value.shape[0] >= value.shape[1] else value
                yield from ((f"{name}_{index}", column) for index, column in enumerate(columns, 1))

    variables = {name: value for name, value in loadmat(path, simplify_cells=True).items() if name[:2] != "__"}
    if not (vectors := dict(arrays(variables))):
        raise InputError("holds no numeric vectors. Save one for each signal, or a struct of them; not a MATLAB table.")
    length = max(Counter(map(len, vectors.values())).items(), key=math.prod)[0]
    check_cells(length, len(vectors))
    return pd.DataFrame({name: values for name, values in vectors.items() if len(values) == length})


def _unpacked_size(path: Path) -> int:
    """The bytes in a ``.mat`` file's variables. After 128 bytes of header, each starts with its kind and its size."""
    total, compressed = 0, 15
    with path.open("rb") as file:
        tag = np.dtype("<u4" if file.read(128).endswith(b"IM") else ">u4")
        while len(start := file.read(8)) == 8 and total <= MAX_BYTES:
            kind, size = np.frombuffer(start, tag).tolist()
            end = file.tell() + size
            if kind == compressed:
                size = int(np.frombuffer(zlib.decompressobj().decompress(file.read(4096), 8), tag)[1])
            total += size
            file.seek(end)
    return total
