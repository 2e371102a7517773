"""TYDEX, the tire industry's text format for one measurement."""

import contextlib
from collections import defaultdict
from pathlib import Path

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.tables import check_size

NAME, UNIT, REST = slice(0, 10), slice(40, 50), slice(50, None)
"""The columns of a line that describes a channel or a constant. Free text stands between the first two."""
HEAD_BYTES = 4096


def is_tydex(path: Path) -> bool:
    """Whether the file opens with one of the format's sections, whatever it is called."""
    with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
        head = file.read(HEAD_BYTES).upper()
        return path.suffix.lower() in (".tdx", ".tydex") or b"**HEADER" in head or b"**MEASURCHANNELS" in head
    return False


def read_tydex(path: Path) -> pd.DataFrame:
    """The channels, and each numeric constant as a further column, with ``attrs["units"]`` as from `read_table`."""
    check_size(path.stat().st_size)
    sections: dict[str, list[tuple[int, str]]] = defaultdict(list)
    section = ""
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            if line.lstrip().startswith("**"):
                section = line.split()[0].upper()
            elif line.strip() and not line.lstrip().startswith("!"):
                sections[section].append((number, line.rstrip().expandtabs(10)))
    if section == "**MEASURDATA" and line[-1].strip():
        raise InputError(f"line {number}: the file breaks off here, with no **END. Delete this line, or add **END.")
    for section in ("**MEASURCHANNELS", "**MEASURDATA"):
        if not sections[section]:
            raise InputError(f"has nothing under {section}, which a TYDEX file needs. Save it as ASCII or UTF-8 text.")

    channels = sections["**MEASURCHANNELS"]
    rows, pending = [], list[float]()
    for number, line in sections["**MEASURDATA"]:  # a long sample goes on over several lines
        pending += _numbers(number, line)
        if len(pending) == len(channels):
            rows.append(pending)
            pending = []
        elif len(pending) > len(channels):
            break
    if pending:
        raise InputError(f"line {number}: the values up to here do not fill rows of {len(channels)}, one a channel.")

    columns, units = {}, {}
    for number, line in sections["**CONSTANTS"]:
        with contextlib.suppress(InputError, IndexError):  # many constants are text
            columns[_name(line)], units[_name(line)] = _numbers(number, line[REST])[0], line[UNIT].strip()
    constants = list(columns)
    for (number, line), measured in zip(channels, np.transpose(rows), strict=True):
        scales = _numbers(number, line[REST])
        if len(line[NAME].split()) != 1 or len(line[UNIT].split()) > 1 or len(scales) > 3:
            raise InputError(f"line {number}: a channel has its name, text and unit in 10, 30 and 10 characters.")
        factor, measured_offset, offset = *scales, *(1.0, 0.0, 0.0)[len(scales) :]
        columns[_name(line)], units[_name(line)] = factor * (measured + measured_offset) + offset, line[UNIT].strip()
    table = pd.DataFrame(columns)
    table.attrs |= {"units": units, "constants": set(constants) - {_name(line) for _, line in channels}}
    return table


def _name(line: str) -> str:
    return line[NAME].strip().upper()


def _numbers(number: int, text: str) -> list[float]:
    try:
        return [float(word) for word in text.upper().replace("NOTAVAIL", " NAN ").split()]
    except ValueError:
        raise InputError(f"line {number}: {text.strip()[:60]!r} is not plain numbers with decimal points.") from None
