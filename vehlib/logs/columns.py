"""Which column of a table holds which signal, in which unit and with which sign."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import pandas as pd

from vehlib.errors import InputError, naming
from vehlib.parameters import Parameters, parameters, read_yaml, suggest, tidy_keys, within
from vehlib.paths import user_path
from vehlib.tables import IS_UTF_8, find_column, split_name
from vehlib.units import QUANTITIES, Quantity, in_degrees, in_kph

QUANTITIES.update(
    steering_wheel=in_degrees("Steering-wheel angle"),
    rim_speed=in_kph("Wheel speed at the tread"),
    brake_pressure=Quantity("Brake pressure", "Pa", "bar", 1e5),
)

BODY_SIGNALS = (
    *("time", "steer", "steering_wheel", "vx", "vy", "yaw_rate", "ax", "ay", "sideslip", "roll", "roll_rate"),
    *("x", "y", "yaw", "drive_torque", "brake_torque", "brake_pressure"),
)
WHEEL_SIGNALS = (
    *("wheel_speed", "rim_speed", "wheel_steer", "kappa", "alpha", "fx", "fy", "fz", "mz"),
    *("drive_torque", "brake_torque", "blend_weight"),
)
SIGNALS = tuple(dict.fromkeys((*BODY_SIGNALS, *WHEEL_SIGNALS)))
OTHER_NAMES = {
    "time": ("t", "timestamp", "tout"),
    "steer": ("delta", "road_wheel_angle"),
    "steering_wheel": ("steering_wheel_angle", "swa"),
    "vx": ("speed", "vehicle_speed", "forward_speed"),
    "vy": ("lateral_speed",),
    "yaw_rate": ("omega",),
    "ax": ("longitudinal_acceleration", "forward_acceleration"),
    "ay": ("lateral_acceleration",),
    "sideslip": ("beta",),
    "roll": ("roll_angle",),
    "wheel_speed": ("wheel",),
    "wheel_steer": ("steer", "delta"),
}
"""Common names that need no mapping. Unlike the signals' own names they do not imply SI, so they need a unit."""
CARSIM = {
    "time": ("Time", "s"),
    "x": ("Xo", "m"),
    "y": ("Yo", "m"),
    "yaw": ("Yaw", "deg"),
    "roll": ("Roll", "deg"),
    "vx": ("Vx", "km/h"),
    "vy": ("Vy", "km/h"),
    "ax": ("Ax", "g"),
    "ay": ("Ay", "g"),
    "sideslip": ("Beta", "deg"),
    "yaw_rate": ("AVz", "deg/s"),
    "roll_rate": ("AVx", "deg/s"),
    "brake_pressure": ("Pbk_Con", "MPa"),
    "steering_wheel": ("Steer_SW", "deg"),
    "wheel_steer": ("Steer", "deg"),
    "wheel_speed": ("AVy", "rpm"),
    "rim_speed": ("Vx", "km/h"),
    "kappa": ("Kappa", "-"),
    "alpha": ("Alpha", "deg"),
    "fx": ("Fx", "N"),
    "fy": ("Fy", "N"),
    "fz": ("Fz", "N"),
}
"""The names and units of CarSim and TruckSim, which export no units."""
_ONLY_CARSIM = re.compile(r"av[xz]|steer_sw|[xy]o|pbk_con|(steer|avy|fz)_[lr]\d")
_WHEEL = re.compile(r"(.+)_(\d[lr]|[lr]\d|[fr][lr]|[1-9])")


@parameters
class Channel(Parameters):
    """How one signal is read: ``sign * (value - offset) / ratio`` in `unit`, moved `delay` earlier.

    Parameters
    ----------
    column
        Its name, or for a wheel signal one name for each wheel. None looks for the usual names.
    unit
        Wins over the unit that the file states.
    sign
        -1 for a signal that is positive to the right.
    offset
        The reading at a true zero, in the column's unit.
    ratio
        The steering ratio, to read a steering-wheel angle as `steer`.
    delay
        How late the sensor is, s.
    """

    column: str | tuple[str | None, ...] | None = None
    unit: str | None = None
    sign: Literal[1, -1] = 1
    offset: Annotated[float, within(-1e30, 1e30)] = 0.0
    ratio: Annotated[float, within(1e-6, 1e6)] = 1.0
    delay: Annotated[float, within(-60, 60, "s")] = 0.0

    @property
    def columns(self) -> list[str]:
        """The columns that it reads."""
        return [self.column] if isinstance(self.column, str) else [each for each in self.column or () if each]


def listing(table: pd.DataFrame) -> str:
    """The columns that were found, for a message."""
    return f"The columns found are: {', '.join(table.columns)}. {IS_UTF_8}"


def is_steering_wheel(column: str) -> bool:
    """Whether a column has one of the usual names of the steering wheel's angle."""
    return split_name(column)[0] in ("steering_wheel", "steer_sw", *OTHER_NAMES["steering_wheel"])


def choose_channels(table: pd.DataFrame, columns: Any) -> dict[str, Channel]:
    """Every signal of the table, with its column. The unit is None where it has to be asked for."""
    given = _given(columns)
    found = _found(table, {name for name, channel in given.items() if channel is None or channel.column})
    channels = {}
    for name, channel in given.items():
        if channel is None:
            continue
        if channel.column is None:
            if name not in found:
                raise InputError(f"columns: {name}: say which column holds it. {listing(table)}")
            channel = channel.replace(column=found[name].column, unit=channel.unit or found[name].unit)
        else:
            names = (channel.column,) if isinstance(channel.column, str) else channel.column
            exact = tuple(column and _column(table, column, name) for column in names)
            _check_count(name, exact)
            usual = (_carsim_unit(column) for column in exact if column and _is_carsim(table))
            in_name = (split_name(column)[1] for column in names if column and column not in table.columns)
            unit = channel.unit or _stated(table, exact) or next(in_name, "") or next(usual, "")
            channel = channel.replace(column=exact if len(exact) > 1 else exact[0], unit=unit)
        channels[name] = channel
    taken = {channel.column for channel in channels.values()}
    return {name: each for name, each in found.items() if each.column not in taken} | channels


def _check_count(signal: str, columns: tuple[str | None, ...]) -> None:
    may_be_one = signal in (*BODY_SIGNALS, "wheel_speed", "rim_speed")
    if not any(columns) or not (may_be_one if len(columns) == 1 else signal in WHEEL_SIGNALS and len(columns) % 2 == 0):
        each = "one for each wheel, left before right, with None for a wheel that has none"
        ways = ["one column"] * may_be_one + [each] * (signal in WHEEL_SIGNALS)
        raise InputError(f"columns: {signal}: give {', or '.join(ways)}.")


def _given(columns: Any) -> dict[str, Channel | None]:
    if isinstance(columns, str | os.PathLike):
        with naming(columns):
            entries = read_yaml(user_path(columns)) or {}
            if not isinstance(entries, Mapping):
                raise InputError("write one line for each signal, such as 'steer: delta_rad'.")
            return _given(entries)
    if not isinstance(columns, Mapping | None):
        raise InputError("columns: give each signal's column, as in {'steer': 'delta_rad'}, or a YAML file of these.")
    channels: dict[str, Channel | None] = {}
    for name, entry in tidy_keys(columns or {}).items():
        if name not in SIGNALS:
            choices = suggest(name, SIGNALS)
            raise InputError(f"columns: {name!r} is not a signal. The signal comes first, then its column. {choices}")
        with naming(f"columns: {name}"):
            keys = entry if isinstance(entry, Mapping) else {"column": entry}
            channels[name] = None if entry is None else Channel.from_dict(keys)
    return channels


def _column(table: pd.DataFrame, wanted: str, signal: str) -> str:
    if (column := find_column(table, wanted.lstrip("# "))) is None:
        raise InputError(f"no column {wanted!r} for {signal}, or it is empty. {listing(table)}")
    return column


def _stated(table: pd.DataFrame, columns: tuple[str | None, ...]) -> str:
    units = {table.attrs["units"][column] for column in columns if column}
    if len({unit.lower() for unit in units}) > 1:
        raise InputError(f"the columns {columns} state different units. Give them one.")
    return str(units.pop())


def _is_carsim(table: pd.DataFrame) -> bool:
    names = {column.lower() for column in table.columns}
    return not names & {"steer", "yaw_rate"} and any(map(_ONLY_CARSIM.fullmatch, names))


def _carsim_unit(column: str) -> str:
    stems = column.lower(), column.lower().rpartition("_")[0]
    return next((unit for stem in stems for name, unit in CARSIM.values() if name.lower() == stem), "")


def _wheel_columns(table: pd.DataFrame) -> dict[str, tuple[str | None, ...]]:
    """Columns that end in a wheel, as ``1L``, ``L1``, ``fl`` or its number, by their stem. None marks a missing one."""
    stems: dict[str, dict[int, str]] = {}
    for column in table.columns:
        if match := _WHEEL.fullmatch(split_name(column)[0]):
            wheel = {"fl": "1l", "fr": "1r", "rl": "2l", "rr": "2r"}.get(match[2], match[2])
            number = int(wheel.strip("lr")) - 1
            stems.setdefault(match[1], {})[number if wheel.isdigit() else 2 * number + ("r" in wheel)] = column
    return {stem: tuple(map(each.get, range(max(4, max(each) // 2 * 2 + 2)))) for stem, each in stems.items()}


def _found(table: pd.DataFrame, mapped: set[str]) -> dict[str, Channel]:
    """The signals that have a usual name, other than those already `mapped`."""
    is_carsim, wheels = _is_carsim(table), _wheel_columns(table)
    # These spellings alone could be CarSim's, in km/h and g, or the signals' own, in SI.
    might_be_carsim = {"Time", "Vx"} <= set(table.columns) <= {name for name, _ in CARSIM.values()}
    channels = {}
    for signal in (signal for signal in SIGNALS if signal not in mapped):
        carsim_names = (CARSIM[signal][0].lower(),) if is_carsim and signal in CARSIM else ()
        for name in (*carsim_names, signal, *OTHER_NAMES.get(signal, ())):
            each = wheels.get(name) if signal in WHEEL_SIGNALS else None
            if column := each or (find_column(table, name) if signal in BODY_SIGNALS else None):
                unit: str | None = _stated(table, column if isinstance(column, tuple) else (column,))
                if not unit and name in carsim_names:
                    unit = CARSIM[signal][1]
                elif not unit and signal != "time" and (name != signal or might_be_carsim):
                    unit = None
                if unit is not None or signal != "wheel_steer":  # not needed, so not worth asking for
                    channels[signal] = Channel(column, unit)
                break
    return channels
