"""One tick of the controllers' clock, in compiled code: measure, delay, and run the controllers that are due."""

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, call, compile_callback, record
from vehlib.compiled.linear import copy
from vehlib.simulation.actuators import ACTION
from vehlib.simulation.sensors import READING, SENSORS, measure

UNCHANGED, CHANGED, NEEDS_PYTHON = range(3)
"""What came of a tick."""
SLOT = np.dtype([(name, np.int64) for name in ("law", "settings", "ticks_between")])
"""One controller. A law of zero marks one in Python."""


class Clockwork(NamedTuple):
    """All that a tick works on. Each ``_numbers`` array is the records before it, seen as rows of floats."""

    clock: np.ndarray
    """The tick's period, and the addresses of `tick` and of the sensors' record."""
    slots: np.ndarray
    readings: np.ndarray
    """A ring of the readings that are still on their way."""
    readings_numbers: np.ndarray
    sensors: np.ndarray
    sensors_numbers: np.ndarray
    actions_numbers: np.ndarray
    last_actions_numbers: np.ndarray

    @classmethod
    def of(cls, slots: np.ndarray, actions: np.ndarray, delay_ticks: int) -> "Clockwork":
        """Memory for these controllers, with a clock that never ticks."""
        readings, sensors = np.zeros(delay_ticks + 1, READING), np.zeros(1, SENSORS)
        clock = record(period=math.inf, tick=np.int64(0), instruments=np.int64(0))
        numbers = actions.view(float)
        ring = readings.view(float).reshape(len(readings), -1)
        return cls(clock, slots, readings, ring, sensors, sensors.view(float), numbers, numbers.copy())


def tick(
    instruments: Record,
    count: int,
    work: Clockwork,
    actuators: Record,
    actions: np.ndarray,
    body: Record,
    wheels: np.ndarray,
    path: np.ndarray,
) -> int:
    """Run tick number `count`, at the true signals `body` and `wheels`."""
    ring = len(work.readings)
    measure(instruments, actuators, body, wheels, path, work.readings[count % ring])
    copy(work.readings_numbers[max(count + 1 - ring, 0) % ring], work.sensors_numbers)
    work.sensors[0].time = body.time

    outcome = UNCHANGED
    for index, slot in enumerate(work.slots):
        if count % slot.ticks_between == 0:
            if slot.law == 0:
                outcome = NEEDS_PYTHON
            else:
                call(0, slot.law, slot.settings, work.sensors[0], actions[index])
    for i, number in enumerate(work.actions_numbers):
        if number != work.last_actions_numbers[i]:
            outcome = NEEDS_PYTHON if math.isnan(number) else max(outcome, CHANGED)  # Python reports the fault
            work.last_actions_numbers[i] = number
    return outcome


@functools.cache
def law_address(law: Callable[[Record, Record, Record], None], name: str, layout: np.dtype) -> int:
    """Compile a controller's law for `tick` to call."""

    def control(settings: Record, sensors: Record, action: Record) -> int:
        law(settings, sensors, action)
        return 0

    example = (np.zeros(1, kind)[0] for kind in (layout, SENSORS, ACTION))
    return compile_callback(control, f"the controller {name}", 0, *example)
