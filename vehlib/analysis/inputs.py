"""The numbers that an analysis is asked with, checked."""

import math
import reprlib
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike

from vehlib.errors import InputError
from vehlib.manoeuvres.direction import Direction
from vehlib.parameters import ANY_CASE, Parameters, parameters, within
from vehlib.simulation.manoeuvre import MAX_SPEED, Speed, Steer

SLOWEST = 1.0
"""Below this speed, in m/s, a vehicle follows its wheels, and there is no handling to analyse."""
MAX_VALUES = 1000
"""The longest list of speeds or frequencies. No plot shows more."""

Acceleration = Annotated[float, within(-100, 100, "m/s^2")]
DrivingSpeed = Annotated[float, within(SLOWEST, MAX_SPEED, "m/s", "For km/h, write 80 * vl.KPH.")]


@parameters
class Turn(Parameters):
    """The request for a trim."""

    speed: Speed
    ay: Acceleration | None = None
    steer: Steer | None = None
    radius: Annotated[float, within(-math.inf, math.inf, "m")] | None = None
    acceleration: Acceleration = 0.0


@parameters
class Analysis(Parameters):
    """The request for an analysis at one speed."""

    speed: DrivingSpeed
    steer: Steer = 0.0


@parameters
class Circle(Parameters):
    """The request for a series of steady turns."""

    speed: DrivingSpeed | None = None
    radius: Annotated[float, within(1, 10_000, "m", "For a right turn, give direction='right'.")] | None = None
    direction: Annotated[Direction, ANY_CASE] = "left"
    ay: Annotated[float, within(0, 100, "m/s^2", "For a right turn, give direction='right'.")] = 0.0


def rising(name: str, values: ArrayLike, low: float, high: float, unit: str, hint: str = "") -> np.ndarray:
    """A list of numbers between `low` and `high`, sorted and with each one once."""
    try:
        numbers = np.array(values, float, ndmin=1)
    except (TypeError, ValueError):
        numbers = np.array([math.nan])
    if numbers.ndim > 1 or not 0 < numbers.size <= MAX_VALUES or not np.all((low <= numbers) & (numbers <= high)):
        wanted = f"1 to {MAX_VALUES} numbers between {low:g} and {high:g} {unit}"
        raise InputError(f"{name}: give {wanted}, but got {reprlib.repr(values)}. {hint}".strip())
    return np.unique(numbers)
