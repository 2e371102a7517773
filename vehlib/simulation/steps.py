"""What the two integrators share: their working memory, and the curve that each step leaves behind."""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import kernel
from vehlib.compiled.linear import padded_rows
from vehlib.simulation.system import TIME
from vehlib.vehicle import Model
from vehlib.vehicle.state import WHEEL

START, END, BOW, TWIST = range(4)
"""The rows of a step's curve."""

_CONTROL = np.dtype([
    ("step", float),  # the length to try next
    ("ceiling", float),  # which it does not grow past
    ("longest_travel", float),
    ("weight", float),
    ("end_of_pairs", np.int64),  # the unknowns from the first wheel's up to here are left-right pairs
    ("jacobian_age", float),  # in steps
    ("inverted_for", float),  # the step length that `inverse` belongs to
    ("integrator", np.int64),  # the address of the function that takes a step
    ("looks_ahead", np.int64),  # whether a step may pass the ticks of idle controllers
])  # fmt: skip


class Work(NamedTuple):
    """An integrator's memory. Compiled code allocates nothing."""

    control: np.ndarray
    wheels: np.ndarray
    scales: np.ndarray
    """A small but telling size of each unknown."""
    rates: np.ndarray
    trial: np.ndarray
    spare: np.ndarray
    curve: np.ndarray
    stages: np.ndarray
    jacobian: np.ndarray
    """Row j is the change of the rates with unknown j."""
    inverse: np.ndarray
    pivots: np.ndarray

    @classmethod
    def of(cls, model: Model, scales: np.ndarray, end_of_pairs: int) -> "Work":
        """Memory for as many unknowns as there are `scales`."""
        size = len(scales)
        control = np.zeros(1, _CONTROL)
        control["longest_travel"], control["end_of_pairs"] = model.road.shortest_stretch / 2, end_of_pairs
        control["weight"] = model.vehicle.mass * model.normal_gravity
        vectors = np.zeros(size), np.zeros(size), np.zeros(size)
        rows = padded_rows(2 * size + 3, size)
        stages, jacobian, inverse = rows[:4], rows[4 : 4 + size], rows[4 + size :]
        tables = np.zeros((4, size)), stages, jacobian, inverse
        return cls(control, np.zeros(model.wheel_count, WHEEL), scales, *vectors, *tables, np.zeros(size, np.int64))

    def restart(self, unknowns: np.ndarray, step: float) -> None:
        """Forget the past, and go on from `unknowns` with this step."""
        self.curve[START] = self.curve[END] = unknowns
        control = self.control[0]
        control["step"], control["ceiling"], control["jacobian_age"] = step, np.inf, np.inf


@kernel
def interpolate(curve: np.ndarray, time: float, unknowns: np.ndarray) -> None:
    """The unknowns at a time within the last step, from the cubic through it."""
    start, end = curve[START, TIME], curve[END, TIME]
    gone = (time - start) / (end - start) if end > start else 1.0
    left = 1.0 - gone
    for i in range(len(unknowns)):
        unknowns[i] = left * curve[START, i] + gone * (curve[END, i] + left * (curve[BOW, i] + gone * curve[TWIST, i]))
    unknowns[TIME] = time
