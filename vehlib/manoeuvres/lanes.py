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


def cones_hit(run: Run, lanes: tuple[Lane, ...]) -> np.ndarray:
    """Whether each cone of `cone_positions` was hit. Every cone of a lane that was missed or left unfinished counts."""
    x, y, turn = run["x"], run["y"], np.exp(1j * run["yaw"])
    points = (x + 1j * y + corners(run.vehicle)[:, None] * turn).reshape(2, 2, -1)  # side, end, sample
    corner_x, slope = points.real.copy(), turn.imag / turn.real
    rearmost, foremost = corner_x.min(axis=1, keepdims=True), corner_x.max(axis=1, keepdims=True)
    passed = rearmost.min(axis=0).max()
    hit = np.ones((len(lanes), 2, CONES_PER_EDGE), bool)
    for lane, edges in zip(lanes, hit, strict=True):
        if passed > lane.end and ((x >= lane.start) & (x <= lane.end) & (y > lane.right) & (y < lane.left)).any():
            # Each side of the body is cut to the lane's length, since a cone at its end can touch the door.
            cut_x = corner_x.clip(lane.start, lane.end)
            cut_y = points.imag + (cut_x - corner_x) * slope
            beside, edges[:] = (foremost >= lane.start) & (rearmost <= lane.end), False
            for edge, outside in zip(edges, (cut_y < lane.right, cut_y > lane.left), strict=True):
                along = (cut_x[beside & outside] - lane.start) / (lane.end - lane.start)
                edge[np.rint(along * (CONES_PER_EDGE - 1)).astype(int)] = True
    return hit.ravel()
