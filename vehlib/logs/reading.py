"""Turn a table into a `Run`, and make that ready to drive a vehicle with."""

import os
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vehlib.errors import InputError, ValidityWarning, naming
from vehlib.logs.checks import check_log, impossible
from vehlib.logs.cleaning import filled, without_spikes
from vehlib.logs.columns import Channel, choose_channels, is_steering_wheel, listing
from vehlib.simulation import Run
from vehlib.tables import notes_on, numbers, read_table, si_factor, si_unit
from vehlib.units import QUANTITIES
from vehlib.vehicle import Vehicle
from vehlib.vehicle.slip import SLOWEST_SLIP_SPEED, slips

SHORT_GAP = 0.5
"""Empty cells are bridged over up to this many seconds, as between the samples of a slow channel. Others stay NaN."""
CLOCK_TIME = 1e6
"""A log that starts later than this, in s, counts from 1970 and not from its own start."""
JITTER = 0.5
"""Rows may be out of order by this many seconds. A longer step back is a second recording."""
SLOWEST_SAMPLING = 1.0
"""Time steps this large with no unit are more likely to be milliseconds than seconds."""
DAY = 86_400.0


def read_log(
    path: str | os.PathLike[str] | pd.DataFrame, columns: Mapping[str, Any] | str | os.PathLike[str] | None = None
) -> Run:
    """Read a measured or exported log: CSV, Excel, ``.mat``, Parquet or a DataFrame.

    Parameters
    ----------
    path
        Columns named like the signals need no mapping, and are in SI unless they state a unit. CarSim and TruckSim
        exports need none either.
    columns
        For any other signal, its column: ``{"steer": "delta_rad"}``. Or the keys of a `Channel`, as in
        ``{"ay": {"column": "acc", "unit": "g", "sign": -1}}``, or None to leave it out. Or a YAML file of the same.

    Returns
    -------
    Run
        In SI units. `Run.notes` says where each signal came from, and what was repaired.

    Warns
    -----
    ValidityWarning
        For each flipped sign, unit slip and time lag that `check_log` finds, with its cure.
    """
    table = read_table(path)
    is_frame = isinstance(path, pd.DataFrame)
    with naming("the DataFrame" if is_frame else path):
        log = _from_table(table, dict(channels := choose_channels(table, columns)))
    log.source = "a DataFrame" if is_frame else Path(path).name
    log.warnings = tuple(map(str, check_log(log)))
    if (steer := channels.get("steer")) and steer.ratio == 1 and is_steering_wheel(str(steer.column)):
        cure = "Map it as steering_wheel, or give its 'ratio'."
        log.warnings += (f"steer is the road wheels' angle, but {steer.column!r} names the steering wheel's. {cure}",)
    for text in log.warnings:
        warnings.warn(f"{log.source}: {text}", ValidityWarning, stacklevel=2)
    return log


def _from_table(table: pd.DataFrame, channels: dict[str, Channel]) -> Run:
    if "time" not in channels or len(channels) < 2:
        missing = "time" if "time" not in channels else "vx"
        raise InputError(f"no column for {missing}. {listing(table)} Name it, as in columns={{{missing!r}: 'NAME'}}.")
    used = [column for channel in channels.values() for column in channel.columns]
    notes = [*(_origin(name, channel) for name, channel in channels.items()), *notes_on(table, used)]
    if unused := [column for column in table.columns if column not in used]:
        notes.append(f"Columns not used: {', '.join(unused)}.")

    time = _read_time(table, channels.pop("time"))
    rows = _ordered_rows(time, table.index, notes)
    time, firsts = np.unique(time[rows], return_index=True)
    if len(time) < 2:
        raise InputError("has fewer than two samples at different times.")
    if len(time) < len(rows):
        notes.append(f"{len(rows) - len(time)} rows repeat a time, and were averaged with the row before.")
    if time[0] > CLOCK_TIME:
        notes.append(f"Time counts from the first sample, which the file has at {time[0]:.3f} s.")
        time = (time - time[0]).round(6)  # a float holds Unix time to a quarter of a microsecond
    if time[-1] - time[0] > DAY:
        raise InputError(f"time runs from {time[0]:g} to {time[-1]:g} s, over a day. Check its unit, or split the log.")
    if (steps := np.diff(time)).max() > max(SHORT_GAP, 2 * np.median(steps)):
        notes.append(f"The longest gap in time is {steps.max():.3g} s, from {time[steps.argmax()]:.2f} s.")

    signals = {"time": time}
    for name, channel in channels.items():
        if name == "wheel_speed" and si_unit(channel.unit or "") == "m/s":
            name = "rim_speed"
        values = _read_values(table, name, channel)[rows]
        if np.isnan(values).all():
            notes.append(f"{name} has no values, and was left out.")
            continue
        if len(time) < len(rows):
            with np.errstate(invalid="ignore"):
                values = np.add.reduceat(np.nan_to_num(values), firsts) / np.add.reduceat(~np.isnan(values) * 1, firsts)
        signals[name] = _repaired(name, time, values, channel.delay, notes)
    log = Run(_with_derived(signals))
    log.notes = tuple(notes)
    return log


def _origin(name: str, channel: Channel) -> str:
    columns = ", ".join(channel.columns)
    changes = [
        f"{key} {value:g}" for key, value in list(channel.as_dict().items())[2:] if value != getattr(Channel, key)
    ]
    return f"{name} is {columns} ({', '.join([channel.unit or 'SI', *changes])})."


def _ask_unit(name: str, channel: Channel, why: str, example: str) -> InputError:
    column = channel.columns[0]
    entry = {"column": channel.column, "unit": example}
    return InputError(
        f"the column {column!r} states no unit{why}. Which is it? Put it in the header, as in '{column} [{example}]', "
        f"or give columns={ {name: entry} }."
    )


def _read_values(table: pd.DataFrame, name: str, channel: Channel) -> np.ndarray:
    quantity = QUANTITIES[name]
    if channel.unit is None:
        raise _ask_unit(name, channel, "", quantity.shown_unit)
    if isinstance(channel.column, str):
        values = numbers(table, channel.column)
    else:
        empty = np.full(len(table), np.nan)
        values = np.column_stack([numbers(table, column) if column else empty for column in channel.column or ()])
    with naming(f"{name} ({channel.column})"):
        values = (values - channel.offset) * (channel.sign * si_factor(channel.unit, quantity.unit) / channel.ratio)
    if not channel.unit and (finding := impossible(name, values)):
        raise _ask_unit(name, channel, f", and {finding.evidence}", finding.cure.get("unit", quantity.shown_unit))
    return values


def _read_time(table: pd.DataFrame, channel: Channel) -> np.ndarray:
    cells = table[str(channel.column)]
    if cells.dtype.kind in "mM" or any(":" in str(cell) for cell in cells.dropna().iloc[:2]):  # midnight is a bare date
        text = cells.astype("string").str.replace(",", ".")
        try:
            has_date = "-" in str(text.dropna().iloc[0])
            stamps = pd.to_datetime(text, format="ISO8601", utc=True) if has_date else pd.to_timedelta(text)
        except ValueError:
            raise InputError(
                f"column {channel.column!r}: write times in seconds, or as 2024-05-31 14:03:07.25."
            ) from None
        time = np.array((stamps - stamps.min()).dt.total_seconds(), float)
        if not has_date:  # a clock starts again at midnight
            time[stamps.notna()] = np.unwrap(time[stamps.notna()], period=DAY)
        return time - np.fmin.reduce(time)
    time = _read_values(table, "time", channel)
    steps = np.diff(np.unique(time[np.isfinite(time)]))
    if not channel.unit and len(steps) and np.median(steps) >= SLOWEST_SAMPLING:
        raise _ask_unit("time", channel, f", and rises in steps of {np.median(steps):g}", "ms")
    return time


def _ordered_rows(time: np.ndarray, row_numbers: pd.Index, notes: list[str]) -> np.ndarray:
    """The rows that have a time, in its order."""
    rows = np.flatnonzero(np.isfinite(time))
    if len(rows) < len(time):
        notes.append(f"{len(time) - len(rows)} rows have no time, and were left out.")
    steps = np.diff(time[rows])
    if (steps < 0).any():
        if (steps > 0).any() and steps.min() < -JITTER:
            row = rows[steps.argmin() + 1]
            raise InputError(
                f"row {row_numbers[row]}: time jumps back by {-steps.min():g} s. Put each recording in its own file."
            )
        notes.append("The rows were sorted by time.")
    return rows[np.argsort(time[rows], kind="stable")]


def _repaired(name: str, time: np.ndarray, values: np.ndarray, delay: float, notes: list[str]) -> np.ndarray:
    bridged = filled(time, values, SHORT_GAP)
    logged = np.isfinite(values).any(axis=0)  # a wheel with no column is no gap
    if empty := int((np.isnan(values) & logged).sum()):
        notes.append(
            f"{name} has {empty} empty cells, of which {(np.isnan(bridged) & logged).sum()} are in long gaps: NaN."
        )
    if name in CLEANED and (spikes := int((np.abs(without_spikes(bridged) - bridged) > 0).sum())):
        notes.append(f"{name} has spikes in {spikes} of its samples. Replay and identification pass over them.")
    if delay:
        return np.apply_along_axis(lambda column: np.interp(time + delay, time, column), 0, bridged)
    return bridged


def _with_derived(signals: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """Add what follows from the rest without a vehicle."""
    if "steer" not in signals and "wheel_steer" in signals:
        front = signals["wheel_steer"][:, :2]
        if (logged := np.isfinite(front).any(axis=0)).any():
            signals["steer"] = front[:, logged].mean(axis=1)
    if "vx" in signals:
        if "vy" in signals:
            signals.setdefault("sideslip", slips(0.0, signals["vx"], signals["vy"])[1])
        elif "sideslip" in signals:
            signals["vy"] = np.maximum(np.abs(signals["vx"]), SLOWEST_SLIP_SPEED) * np.tan(signals["sideslip"])
    return signals


CLEANED = ("steer", "steering_wheel", "vx", "vy", "yaw_rate", "ax", "ay", "sideslip", "roll", "wheel_steer")
"""The signals in which a pulse of one or two samples is a sensor's fault. In a torque it may be real."""


def for_vehicle(log: Run, vehicle: Vehicle) -> Run:
    """A copy of a log without spikes, and with the signals that take a vehicle to work out.

    These are `steer` from `steering_wheel`, `wheel_speed` from `rim_speed`, and a missing `vx` from the wheels.
    """
    if not isinstance(log, Run):
        raise InputError(f"log: got a {type(log).__name__}. Give a Run, such as read_log(path).")
    if not isinstance(vehicle, Vehicle):
        raise InputError(f"vehicle: got a {type(vehicle).__name__}. Give one such as load_vehicle('sedan').")
    signals = {name: without_spikes(log[name]) if name in CLEANED else log[name] for name in log}
    radii, notes = vehicle.each("wheel_radius").repeat(2), []
    if "steer" not in log and "steering_wheel" in log:
        signals["steer"] = signals["steering_wheel"] / vehicle.steering_ratio
        notes.append(f"steer is the steering-wheel angle over the vehicle's ratio of {vehicle.steering_ratio:g}.")
    if "wheel_speed" not in log and "rim_speed" in log and log["rim_speed"].shape[1:] == radii.shape:
        signals["wheel_speed"] = log["rim_speed"] / radii
    if "vx" not in log and "wheel_speed" in signals and signals["wheel_speed"].shape[1:] == radii.shape:
        signals["vx"] = np.ma.median(np.ma.masked_invalid(signals["wheel_speed"] * radii), axis=1).filled(np.nan)
        notes.append("vx is the median of the wheels' speeds.")
    ready = Run(signals, road=log.road)
    ready.source, ready.warnings, ready.notes = log.source, log.warnings, (*log.notes, *notes)
    return ready
