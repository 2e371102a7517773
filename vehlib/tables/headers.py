"""The name and the unit in a column's header."""

import math
import re
import reprlib
import unicodedata
from collections.abc import Iterable

from vehlib.errors import InputError
from vehlib.units import DEG, KPH, G

_SPELLINGS: dict[str, dict[str, float]] = {
    "s": {"s sec secs second seconds 秒": 1, "ms msec": 1e-3, "us μs": 1e-6, "ns": 1e-9, "min": 60},
    "m": {"m meter metre meters metres 米": 1, "mm": 1e-3, "cm": 0.01, "km": 1e3, "ft": 0.3048, "in inch": 0.0254},
    "m/s": {"m/s mps m/sec ms-1": 1, "km/h kph kmh kmph km/hr 公里/小时": KPH, "mph mi/h": 0.44704, "ft/s": 0.3048},
    "m/s²": {"m/s2 mps2 m/s/s m/sec2 ms-2 ms2": 1, "g g's": G, "ft/s2": 0.3048},
    "rad": {"rad radian radians": 1, "deg ° degree degrees 度": DEG, "mrad": 1e-3},
    "rad/s": {"rad/s radps rad/sec": 1, "deg/s degps dps °/s deg/sec 度/秒": DEG, "rpm 1/min rev/min": math.pi / 30},
    "N": {"n newton": 1, "kn": 1e3, "dan": 10, "lbf lb lbs": 4.4482216, "kgf": 9.80665},
    "N m": {"nm n-m": 1, "knm kn-m": 1e3, "nmm n-mm": 1e-3, "lbfft lbft ftlb ftlbf ft-lb lb-ft": 1.3558179},
    "Pa": {"pa": 1, "kpa": 1e3, "mpa": 1e6, "bar": 1e5, "psi": 6894.757},
    "kg": {"kg": 1},
    "-": {"- none ratio unitless": 1, "% percent pct": 0.01},
}
UNITS = {
    word: (si, size) for si, units in _SPELLINGS.items() for words, size in units.items() for word in words.split()
}
"""The SI unit and the size of every unit that a table may state, in lower case and without spaces."""

IS_UTF_8 = "Text is read as UTF-8."
"""Ends a message that quotes a header, in which a letter of another encoding shows as a question mark."""
BRACKETS = re.compile(r"(.*?)(?: ?/)? ?[\[(（［【]([^\[\]()（［【]*)[\])）］】]")  # noqa: RUF001


def _spelling(unit: str) -> str:
    return re.sub(r"[\s^*·.\[\]()【】]", "", unicodedata.normalize("NFKC", unit).lower().replace("_", "/"))


def si_unit(unit: str) -> str | None:
    """The SI unit of the same kind as `unit`, such as ``"m/s"`` for ``"km/h"``. None if it is not known."""
    return UNITS.get(_spelling(unit), (None,))[0]


def si_factor(unit: str, si: str) -> float:
    """What turns values in `unit` into the SI unit `si`, spelt as in `vehlib.units`. No unit, ``""``, gives 1."""
    if not unit:
        return 1.0
    if (_spelling(unit), si) == ("ms", "m/s"):  # as in speed_ms
        return 1.0
    if si_unit(unit) != si:
        choices = ", ".join(words.split()[0] for words in _SPELLINGS.get(si, ()))
        raise InputError(f"the unit {reprlib.repr(unit)} cannot be turned into {si}. Use one of: {choices}. {IS_UTF_8}")
    return float(UNITS[_spelling(unit)][1])


def split_name(header: str) -> tuple[str, str]:
    """A header's name, in lower case with underscores, and its unit.

    The unit may be written as in ``Yaw Rate (deg/s)``, ``yaw_rate_degps``, ``Speed in km/h`` or ``t/s``.
    """
    header = " ".join(unicodedata.normalize("NFC", header).split())
    name, unit = match.groups() if (match := BRACKETS.fullmatch(header)) else (header, "")
    words = re.split(r"[\s_-]+", name.lower().strip())
    for count in () if unit else (2, 1):
        if len(words) > count and si_unit(suffix := "/".join(words[-count:])):
            return re.sub(r"_(in|/)$", "", "_".join(words[:-count])), suffix
    name, _, divisor = "_".join(words).partition("/")
    return (name, divisor) if name and not unit and si_unit(divisor) else ("_".join(words), unit.strip())


def bare_name(header: str) -> str:
    """What is left of a header without its letter case, spacing and unit."""
    return split_name(header)[0].replace("_", "")


def find_column(headers: Iterable[str], name: str) -> str | None:
    """The column of a table that is called `name`, whatever its letter case, spacing and unit, or else None."""
    if name in headers:
        return name
    bare = bare_name(name)
    found = [column for column in headers if bare_name(column) == bare]
    exact = [column for column in found if column.lower() == name.lower()]
    if len(exact or found) > 1:
        raise InputError(f"the columns {found} could each be {name!r}. Keep one, or give its exact name.")
    return next(iter(exact or found), None)
