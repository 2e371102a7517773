"""The signals at one instant within a step, and the log that keeps them."""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.calls import number_at
from vehlib.simulation.steps import Work, interpolate
from vehlib.simulation.system import SUM_FX, SUM_FY, System, evaluate
from vehlib.vehicle.slip import slips
from vehlib.vehicle.state import BODY_STATES, ROLL, ROLL_RATE, VX, VY, WHEEL_SIGNALS, YAW, YAW_RATE, X, Y

BODY_SIGNALS = ("time", *BODY_STATES, "ax", "ay", "sideslip", "steer")
BODY = np.dtype([(name, float) for name in BODY_SIGNALS])
BODY_SIGNAL_COUNT, WHEEL_SIGNAL_COUNT = len(BODY_SIGNALS), len(WHEEL_SIGNALS)
AT_SAMPLE, AT_TICK = range(2)
LOAD_TOLERANCE = 2e-4
"""Logged loads and forces agree within this share of the weight."""


class Log(NamedTuple):
    """Room for every sample of a run."""

    times: np.ndarray
    body: np.ndarray
    """By signal and sample."""
    wheels: np.ndarray
    """By signal, sample and wheel."""
    latest: np.ndarray
    """The body's signals `AT_SAMPLE` and `AT_TICK`."""
    body_numbers: np.ndarray
    wheel_numbers: np.ndarray
    """The records of the latest sample, seen as floats."""
    watched: np.ndarray
    watched_addresses: np.ndarray

    @classmethod
    def of(cls, times: np.ndarray, work: Work, watched_addresses: np.ndarray) -> "Log":
        """An empty log. Memory is taken only as it fills."""
        samples, wheels = len(times), len(work.wheels)
        tables = np.empty((BODY_SIGNAL_COUNT, samples)), np.empty((WHEEL_SIGNAL_COUNT, samples, wheels))
        latest = np.zeros(2, BODY)
        numbers = np.ndarray(BODY_SIGNAL_COUNT, float, latest), work.wheels.view(float).reshape(wheels, -1)
        return cls(times, *tables, latest, *numbers, np.empty((samples, len(watched_addresses))), watched_addresses)

    def signals(self, samples: int) -> dict[str, np.ndarray]:
        """The first `samples` of the vehicle's signals, by name."""
        tables = (*self.body[:, :samples], *self.wheels[:, :samples])
        return dict(zip((*BODY_SIGNALS, *WHEEL_SIGNALS), tables, strict=True))


@kernel
def set_signals(system: System, work: Work, time: float, body: Record) -> tuple[bool, bool]:
    """Set `body`, `work.wheels` and `work.trial` for a time within the last step.

    Returns whether the load loop settled, and whether a driver has finished.
    """
    y, rates = work.trial, work.rates
    interpolate(work.curve, time, y)
    tolerance = LOAD_TOLERANCE * work.control[0].weight
    body.steer, finished = evaluate(system, y, tolerance, work.wheels, rates)

    body.time, body.x, body.y, body.yaw, body.vx, body.vy = time, y[X], y[Y], y[YAW], y[VX], y[VY]
    body.yaw_rate, body.roll, body.roll_rate = y[YAW_RATE], y[ROLL], y[ROLL_RATE]
    body.ax, body.ay = rates[VX] - body.vy * body.yaw_rate, rates[VY] + body.vx * body.yaw_rate
    body.sideslip = slips(0.0, body.vx, body.vy)[1]
    for i, wheel in enumerate(work.wheels):
        tread_speed = system.car.axles[i // 2].wheel_radius * wheel.wheel_speed
        wheel.kappa, wheel.alpha = slips(tread_speed, wheel.wheel_vx, wheel.wheel_vy)
    return abs(rates[SUM_FX]) + abs(rates[SUM_FY]) <= tolerance, finished


@kernel
def keep_signals(log: Log, sample: int) -> None:
    """Copy the present signals of the body, the wheels and the controllers into the log."""
    for signal in range(BODY_SIGNAL_COUNT):
        log.body[signal, sample] = log.body_numbers[signal]
    for wheel in range(len(log.wheel_numbers)):
        for signal in range(WHEEL_SIGNAL_COUNT):
            log.wheels[signal, sample, wheel] = log.wheel_numbers[wheel, signal]
    for i, address in enumerate(log.watched_addresses):
        log.watched[sample, i] = number_at(address)
