"""Run the filter over a table of readings, and the smoother back over it."""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, compiled_on_first_call, kernel
from vehlib.compiled.linear import copy
from vehlib.estimation import state as at
from vehlib.estimation.readings import screen
from vehlib.estimation.step import LONGEST_GAP, step

BLOCK = 1000
"""The smoother keeps the matrices of this many steps at a time, and runs the filter again for each such block."""


class Track(NamedTuple):
    """The estimate at each sample."""

    mean: np.ndarray
    variance: np.ndarray
    """Of the joint vector."""
    steer: np.ndarray
    """Without its spikes."""
    roll: np.ndarray
    used_friction: np.ndarray
    """The most of late."""
    fx: np.ndarray
    fz: np.ndarray
    tan_alpha: np.ndarray
    """Of each wheel."""


class History(NamedTuple):
    """What the smoother needs of each step."""

    predicted: np.ndarray
    predicted_covariance: np.ndarray
    cross: np.ndarray
    """The covariance of the predicted state with the joint vector of the step before."""
    mean: np.ndarray
    covariance: np.ndarray

    @classmethod
    def of(cls, steps: int, size: int) -> "History":
        """Room for this many steps."""
        shapes = (at.SIZE,), (at.SIZE, at.SIZE), (at.SIZE, size), (size,), (size, size)
        return cls(*(np.empty((steps, *shape)) for shape in shapes))


@kernel
def _remember(f: Record, history: History, index: int) -> None:
    size = history.mean.shape[1]
    copy(f.state[:], history.predicted[index])
    copy(f.joint[:size], history.mean[index])
    for i in range(at.SIZE):
        copy(f.covariance[i], history.predicted_covariance[index, i])
        copy(f.cross[i, :size], history.cross[index, i])
    for i in range(size):
        copy(f.joint_covariance[i, :size], history.covariance[index, i])


def _filter(
    filters: np.ndarray, gaps: np.ndarray, parts: np.ndarray, rows: np.ndarray, track: Track, history: History
) -> None:
    f, count = filters[0], 0
    for row in range(len(rows)):
        copy(rows[row], f.reading[:])
        screen(f, gaps[row])
        copy(f.reading[:], f.screened[:])
        for left in range(parts[row] - 1, -1, -1):  # between two samples nothing is measured, and the steer is a line
            for i in range(at.WHEELS_IN + f.wheel_count):
                f.reading[i] = np.nan if left and i < at.WHEELS_IN else f.screened[i]
            f.reading[at.STEER_IN] = f.screened[at.STEER_IN] + (f.steer - f.screened[at.STEER_IN]) * left / (left + 1)
            step(f, gaps[row] / parts[row], left == 0)
            if count < len(history.mean):
                _remember(f, history, count)
                count += 1
        for i in range(track.mean.shape[1]):
            track.mean[row, i], track.variance[row, i] = f.joint[i], f.joint_covariance[i, i]
        track.steer[row], track.roll[row], track.used_friction[row] = f.steer, f.roll, f.used_friction
        for i in range(f.wheel_count):
            track.fx[row, i], track.fz[row, i] = f.wheels[i].fx, f.wheels[i].fz
            track.tan_alpha[row, i] = f.wheels[i].felt_tan_alpha + f.lag[i]


_compiled_filter = compiled_on_first_call(_filter, "the estimator")


def run_filter(f: np.ndarray, time: np.ndarray, rows: np.ndarray, smooth: bool) -> Track:
    """Filter `rows` of readings, taken at `time`, with the new record `f`."""
    wheels = int(f["wheel_count"][0])
    size, gaps = at.FY + wheels, np.diff(time, prepend=time[0] - at.LONGEST_STEP / 2)
    parts = np.where(gaps > LONGEST_GAP, 1, np.ceil(gaps / at.LONGEST_STEP)).astype(np.int64)
    track = Track(*(np.empty((len(time), *shape)) for shape in [(size,)] * 2 + [()] * 3 + [(wheels,)] * 3))

    def advance(f: np.ndarray, block: slice, history: History) -> History:
        _compiled_filter(f, gaps[block], parts[block], rows[block], Track(*(each[block] for each in track)), history)
        return history

    if not smooth:
        advance(f, slice(None), History.of(0, size))
        return track

    edges = [0, *np.flatnonzero(np.diff(np.cumsum(parts) // BLOCK)) + 1, len(time)]
    starts = []
    for block in map(slice, edges, edges[1:]):
        starts.append((block, f.copy()))
        advance(f, block, History.of(0, size))
    later = None
    for block, start in reversed(starts):
        history = advance(start, block, History.of(parts[block].sum(), size))
        later = _smooth(history, later)
        samples = np.cumsum(parts[block]) - 1
        track.mean[block], track.variance[block] = (
            history.mean[samples],
            np.einsum("kii->ki", history.covariance)[samples],
        )
    return track


def _smooth(history: History, later: tuple[np.ndarray, ...] | None) -> tuple[np.ndarray, ...]:
    """Rauch, Tung and Striebel's backward pass, in place. Takes and returns what a block tells the one before it."""
    gains = np.linalg.solve(history.predicted_covariance, history.cross)
    for k in reversed(range(len(gains))):
        mean, covariance = history.mean[k], history.covariance[k]
        if later is not None:
            gain, learnt, narrowed = later
            mean += learnt @ gain
            covariance += gain.T @ narrowed @ gain
        later = (
            gains[k],
            mean[: at.SIZE] - history.predicted[k],
            covariance[: at.SIZE, : at.SIZE] - history.predicted_covariance[k],
        )
    return later or ()
