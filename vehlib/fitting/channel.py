"""The rows of one force: their noise, their outliers, and what the rig may have added to them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from vehlib.fitting.laws import Law
from vehlib.fitting.sweeps import Rows, rig_errors
from vehlib.fitting.terms import SLIP

STEP = 1e-6
"""The step of a finite difference, as a share of the term's spread or as a slip."""
FIRST_NOISE, LEAST_NOISE = 0.03, 2e-4
"""Noise over the peak: the first guess, and a floor that keeps the weights of exact data finite."""
OUTLIER, LEAST_OUTLIER = 4.0, 0.05
"""An outlier is off by this many times the noise, and by this share of the peak, which mere misfit is not."""
WILD = 10.0
"""A reading of this many peaks is a logger's mark for a fault, and would swamp the cost of the first round."""


def peak_at_load(rows: Rows, force: str) -> np.ndarray:
    """About the largest force that the data has at each row's load. A few outliers do not move it."""
    scale = rows["fz"] ** (2 if force == "mz" else 1)  # the trail grows with the load too
    size = np.abs(rows[force] / scale)
    return np.asarray(np.quantile(size[size > 0], 0.85) * scale)


@dataclass
class Channel:
    """The rows of one force, with what is known so far about their errors."""

    force: str
    rows: Rows

    def __post_init__(self) -> None:
        """Start from a usual noise, with only wild readings set aside."""
        self.peak = peak_at_load(self.rows, self.force)
        self.noise = FIRST_NOISE * self.peak
        self.kept = np.abs(self.rows[self.force]) < WILD * np.maximum(self.peak, self.peak.mean())
        self.removed: dict[str, np.ndarray] = {}

    def model(self, values: Mapping[str, float], law: Law, **moved: np.ndarray) -> np.ndarray:
        """The law's force in each row, with any inputs `moved`."""
        return law.force(self.force, values, {**self.rows, **moved})

    def error_shapes(self, values: Mapping[str, float], law: Law) -> dict[str, np.ndarray]:
        """The shapes of each error that the rig may have added."""
        slip, force = SLIP[self.force], self.model(values, law)
        slope = (self.model(values, law, **{slip: self.rows[slip] + STEP}) - force) / STEP
        shapes = dict(rig_errors(self.rows, slip, force, slope, self.peak))
        if self.force == "mz":  # its formula follows real tires too loosely to tell a constant from its own misfit
            shapes.pop("zero offset", None)
        return shapes

    def residual(self, values: Mapping[str, float], law: Law) -> np.ndarray:
        """The data, less the law and the errors of the rig."""
        return np.asarray(self.rows[self.force] - self.model(values, law) - sum(self.removed.values()))

    def judge(self, residual: np.ndarray, unknowns: float) -> None:
        """Estimate the noise, which may grow with the load, and find the outliers."""
        size, basis = np.abs(residual), np.stack([np.full_like(self.peak, self.peak.mean()), self.peak], 1)
        noise = np.full_like(size, 1.48 * np.median(size))  # a normal distribution's deviation, from its median size
        usable = size <= np.maximum(2 * OUTLIER * noise, LEAST_OUTLIER * self.peak)
        for _ in range(2):
            noise = basis @ nnls(basis[usable], size[usable])[0] * np.sqrt(np.pi / 2)  # and from its mean size
            noise = np.maximum(noise, np.maximum(0.3 * noise.mean(), LEAST_NOISE * self.peak))
            usable = size <= np.maximum(OUTLIER * noise, LEAST_OUTLIER * self.peak)
        self.noise, self.kept = noise / np.sqrt(max(1 - unknowns / usable.sum(), 0.25)), usable


def outliers(rows: Rows, force: str, residual: np.ndarray) -> np.ndarray:
    """The rows whose residual is far beyond the noise."""
    channel = Channel(force, rows)
    channel.judge(residual, 0)
    return ~channel.kept
