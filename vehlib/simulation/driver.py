"""Drivers: compiled laws that watch the vehicle and work the steering and the pedals."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, compile_callback, kernel


class View(NamedTuple):
    """What a driver sees, in the units and axes of the signals with the same names."""

    time: float
    x: float
    y: float
    yaw: float
    vx: float
    vy: float
    yaw_rate: float
    roll_rate: float
    wheelspin: float
    """How much faster than the ground the driven wheel that slips least turns, m/s."""
    memory: float
    """The driver's own state."""


class Command(NamedTuple):
    """What a driver adds to the scheduled inputs."""

    steer: float
    throttle: float
    """A driver's throttle is taken off any wheel that spins, as by a limited-slip differential."""
    brake: float
    memory_rate: float
    finished: bool
    """Ends the run."""


NO_COMMAND = Command(0.0, 0.0, 0.0, 0.0, False)
Law = Callable[[Record, np.ndarray, View], Command]


class Driver(NamedTuple):
    """A driver's law with its settings. It acts continuously, and is integrated with the vehicle."""

    law: Law
    """A kernel of the settings, the manoeuvre's path and the `View`."""
    settings: np.ndarray
    """From `vehlib.compiled.record`."""
    memory: float = 0.0
    """The first value of the driver's own state."""
    memory_scale: float = 1.0
    """A typical size of that state, against which its error is judged."""

    @property
    def address(self) -> int:
        """Where the compiled law is, for the engine to call."""
        return _law_address(self.law, self.settings.dtype)


@functools.cache
def _law_address(law: Law, layout: np.dtype) -> int:
    registered = kernel(law)

    def drive(settings: Record, path: np.ndarray, view: View) -> Command:
        steer, throttle, brake, memory_rate, finished = registered(settings, path, view)
        return Command(float(steer), float(throttle), float(brake), float(memory_rate), bool(finished))

    example = np.zeros(1, layout)[0], np.zeros((1, 1)), View(*[0.0] * len(View._fields))
    return compile_callback(drive, f"the driver {law.__name__}", NO_COMMAND, *example)
