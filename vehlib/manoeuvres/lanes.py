"""A course of coned lanes, and the cones that a run hits."""

from typing import NamedTuple

import numpy as np

from vehlib.simulation import Run
from vehlib.vehicle import Vehicle

CONES_PER_EDGE = 5
"""Chosen. Each cone stands for the stretch of its edge that is nearest to it."""


class Lane(NamedTuple):
    """A straight lane along x, in m."""

    start: float
    end: float
    right: float
    left: float

    @property
    def centre(self) -> float:
        """The y of its middle."""
        return (self.right + self.left) / 2

    def mirrored(self, sign: float) -> "Lane":
        """The lane itself for a `sign` of 1, and its mirror image in y = 0 for -1."""
        return Lane(self.start, self.end, *sorted((sign * self.right, sign * self.left)))


def cone_positions(lanes: tuple[Lane, ...]) -> np.ndarray:
    """One row (x, y) for each cone."""
    edges = ((lane, y) for lane in lanes for y in (lane.right, lane.left))
    return np.array([(x, y) for lane, y in edges for x in np.linspace(lane.start, lane.end, CONES_PER_EDGE)])


def corners(vehicle: Vehicle) -> np.ndarray:
    """The tail and the nose of the body's left side, and then of its right, as x + iy from the CG."""
    ends = np.array([vehicle.axles[-1].x - vehicle.overhang, vehicle.axles[0].x + vehicle.overhang])
    return np.concatenate([ends + 0.5j * vehicle.width, ends - 0.5j * vehicle.width])


def _across(tails: np.ndarray, noses: np.ndarray, x: float) -> np.ndarray:
    """Where the sides of the body cross the line at `x`. A cone at the end of a lane can touch the door."""
    crosses = (tails.real < x) != (noses.real < x)
    tails, sides = tails[crosses], (noses - tails)[crosses]
    return np.asarray(tails + sides * (x - tails.real) / sides.real)


def cones_hit(run: Run, lanes: tuple[Lane, ...]) -> np.ndarray:
    """Whether each cone of `cone_positions` was hit. Every cone of a lane that was missed or left unfinished counts."""
    points = (run["x"] + 1j * run["y"])[:, None] + np.exp(1j * run["yaw"])[:, None] * corners(run.vehicle)
    tails, noses = points[:, ::2], points[:, 1::2]
    hit = np.zeros((len(lanes), 2, CONES_PER_EDGE), bool)
    for lane, (right, left) in zip(lanes, hit, strict=True):
        ends = (_across(tails, noses, x) for x in (lane.start, lane.end))
        beside = np.concatenate([points[(points.real >= lane.start) & (points.real <= lane.end)], *ends])
        nearest = np.rint((beside.real - lane.start) / (lane.end - lane.start) * (CONES_PER_EDGE - 1)).astype(int)
        right[nearest[beside.imag < lane.right]] = True
        left[nearest[beside.imag > lane.left]] = True
        entered = (run["x"] >= lane.start) & (run["x"] <= lane.end) & (run["y"] > lane.right) & (run["y"] < lane.left)
        if not entered.any() or points.real.min(axis=1).max() <= lane.end:
            right[:] = left[:] = True
    return hit.ravel()
