"""How a rig moved, read from the rows of its data, and the errors that such movement leaves in the forces."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d
from scipy.signal import find_peaks

Rows = Mapping[str, np.ndarray]
"""Columns of equal length by name, in SI and ISO signs."""

ZERO = {"kappa": 0.004, "alpha": 0.004, "camber": 0.004}
"""A rig that aims at zero stays within this."""
LOAD_STEP, PRESSURE_STEP = 0.08, 0.04
"""Loads and pressures within this share of each other are one setting."""
MAX_LEVELS, LEAST_SHARE = 12, 0.03
"""A setting holds at least this share of the rows. Fewer are the way from one setting to the next."""
SHUFFLED = 0.25
"""Rows are not in the order of a sweep if the usual step is over this share of the slip's range."""
TURN = 0.3
"""A sweep has turned once it has come back by this share of its range."""
STANDING = 0.005
"""A slip that changes by less than this share of its range over some rows is being held."""
RETURN_SHARE = 0.25
"""A test sweeps both ways if each direction has this share of its rows."""


def take(rows: Rows, which: np.ndarray) -> dict[str, np.ndarray]:
    """Some of the rows."""
    return {name: column[which] for name, column in rows.items()}


def levels(values: np.ndarray, width: float) -> np.ndarray:
    """The settings, in rising order, about which `values` gather within `width`."""
    left, found = np.sort(values), list[float]()
    while len(left) and len(found) < MAX_LEVELS:
        counts = np.searchsorted(left, left + width, "right") - np.arange(len(left))
        start = counts.argmax()
        if found and counts[start] < LEAST_SHARE * len(values):
            break
        found.append(float(np.median(left[start : start + counts[start]])))
        left = left[np.abs(left - found[-1]) > width]
    return np.sort(found)


def load_levels(fz: np.ndarray) -> np.ndarray:
    """The loads that were tested, N."""
    return np.asarray(np.exp(levels(np.log(fz), LOAD_STEP)))


def nearest(values: np.ndarray, settings: np.ndarray) -> np.ndarray:
    """For each value, the index of the nearest of the rising `settings`."""
    return np.searchsorted((settings[1:] + settings[:-1]) / 2, values)


def is_on(rows: Rows, name: str) -> np.ndarray:
    """The rows in which a slip or the camber is not zero."""
    return np.asarray(np.abs(rows[name]) > ZERO[name])


def sweep_direction(slip: np.ndarray) -> np.ndarray:
    """1 where the slip rises, -1 where it falls and 0 where it is held. All 0 unless it is swept both ways."""
    span = np.ptp(np.quantile(slip, [0.01, 0.99]))
    window = max(3, len(slip) // 400)
    moving = maximum_filter1d(slip, window) - minimum_filter1d(slip, window) > STANDING * span
    if not span or not moving[1:].any() or np.median(np.abs(np.diff(slip))[moving[1:]]) > SHUFFLED * span:
        return np.zeros(len(slip))
    tops, bottoms = (find_peaks(side * slip, prominence=TURN * span)[0] for side in (1, -1))
    turns = np.unique([0, *tops, *bottoms, len(slip) - 1])
    direction = np.sign(np.gradient(np.interp(np.arange(len(slip)), turns, slip[turns]))) * moving
    both_ways = min((direction > 0).sum(), (direction < 0).sum()) > RETURN_SHARE * moving.sum()
    return np.asarray(direction * both_ways)


def motion(rows: Rows, slip: str) -> dict[str, np.ndarray]:
    """The direction of one slip's sweep in each row, and how far (0 to 1) the run at that load has got."""
    direction, progress = sweep_direction(rows[slip]), np.zeros(len(rows[slip]))
    if len(moving := np.flatnonzero(direction)):
        level = nearest(rows["fz"][moving], load_levels(rows["fz"][moving]))
        for run in np.split(moving, np.flatnonzero(np.diff(level)) + 1):
            progress[run] = np.linspace(0, 1, len(run))
    return {f"{slip} direction": direction, f"{slip} progress": progress}


class RigError(NamedTuple):
    """An error that the rig may have added to a force: a sum of known shapes in unknown amounts."""

    name: str
    shapes: np.ndarray
    """One column for each unknown, sized like a large error of its kind."""


LARGE_ERROR, LARGE_LAG = 0.04, 0.01
"""A large rig error as a share of the force, and a large lag as a slip."""


def rig_errors(rows: Rows, slip: str, force: np.ndarray, slope: np.ndarray, peak: np.ndarray) -> list[RigError]:
    """The errors that these rows could tell apart from the tire, given its force, slope and peak in each."""
    direction, progress = rows[f"{slip} direction"], rows[f"{slip} progress"]
    loads, size = load_levels(rows["fz"]), LARGE_ERROR * peak.mean()
    errors = []
    if len(loads) > 1 and "sides" in variety(rows, slip):  # a tire's own offset vanishes with its load
        errors.append(RigError("zero offset", np.full((len(force), 1), size)))
    if direction.any():
        at_load = nearest(rows["fz"], loads)[:, None] == np.arange(len(loads))
        errors += [
            RigError(
                "hysteresis", np.stack([LARGE_LAG * slope, LARGE_ERROR * peak, size + 0 * peak], 1) * direction[:, None]
            ),
            RigError("drift of the zero", at_load * (size * progress)[:, None]),
            RigError("drift of the grip", at_load * (LARGE_ERROR * force * progress)[:, None]),
        ]
    return errors


def variety(rows: Rows, slip: str) -> set[str]:
    """What the rows vary, in the words of `Term.needs`."""
    low, high = np.quantile(rows[slip], [0.02, 0.98])
    has = {
        "loads": len(load_levels(rows["fz"])) > 1,
        "sides": min(-low, high) > RETURN_SHARE * max(-low, high),
        "camber": np.ptp(np.quantile(rows["camber"], [0.02, 0.98])) > 2 * ZERO["camber"],
        "pressure": len(np.unique(rows["dpi"])) > 1,
    }
    return {word for word, found in has.items() if found}
