"""The compiled loop: take steps, and within each, tick the controllers and log the signals when they are due."""

import numpy as np

from vehlib.compiled import Record, call, callback_on_first_call, compiled_on_first_call, kernel
from vehlib.compiled.linear import copy
from vehlib.simulation.rk4 import rk4_step
from vehlib.simulation.rosenbrock import rosenbrock_step
from vehlib.simulation.signals import AT_SAMPLE, AT_TICK, Log, keep_signals, set_signals
from vehlib.simulation.steps import Work
from vehlib.simulation.system import TIME, System
from vehlib.simulation.ticks import NEEDS_PYTHON, UNCHANGED, Clockwork
from vehlib.vehicle.loads import is_tipping

RUNNING, WAITING, ARRIVED, FINISHED, TIPPED, DIVERGED, STUCK = range(7)
"""Why the loop returned. From `FINISHED` on, the run is over."""
PROGRESS = np.dtype([(name, np.int64) for name in ("status", "samples", "ticks", "steps", "is_acting")])

STEPS_BETWEEN_PAUSES = 10_000
"""The loop hands back to Python this often, so that Ctrl-C is seen."""
FASTEST_YAW_RATE = 30.0
"""No vehicle spins at five turns a second. A model that does has diverged, rad/s."""
SAME_TIME = 1e-9


@kernel
def _sample(system: System, work: Work, log: Log, y: np.ndarray, progress: Record) -> None:
    """Log the next sample, and end the run there if it must."""
    body = log.latest[AT_SAMPLE]
    is_settled, is_finished = set_signals(system, work, log.times[progress.samples], body)
    keep_signals(log, progress.samples)
    progress.samples += 1
    if is_tipping(work.wheels):
        progress.status = TIPPED
    elif not (is_settled and abs(body.yaw_rate) < FASTEST_YAW_RATE):
        progress.status = DIVERGED
    elif is_finished:
        progress.status = FINISHED
    if progress.status != RUNNING:
        copy(work.trial, y)


@kernel
def _tick(system: System, work: Work, log: Log, clockwork: Clockwork, y: np.ndarray, progress: Record) -> None:
    """Run the next tick. If an action changes, the rest of the step no longer holds, so go back to the tick."""
    clock, body = clockwork.clock[0], log.latest[AT_TICK]
    set_signals(system, work, progress.ticks * clock.period, body)
    outcome = call(
        0, clock.tick, clock.instruments, progress.ticks, clockwork,
        system.actuators[0], system.actions, body, work.wheels, system.path,
    )  # fmt: skip
    progress.ticks += 1
    progress.is_acting = outcome != UNCHANGED
    if progress.is_acting:
        copy(work.trial, y)
    if outcome == NEEDS_PYTHON:
        progress.status = WAITING


def _advance(
    system: System, work: Work, log: Log, clockwork: Clockwork, y: np.ndarray, progress: Record, until: float
) -> None:
    """Move `y` toward the time `until`. While the controllers are idle, a step may look ahead over their ticks."""
    control, progress.status, pause_at = work.control[0], RUNNING, progress.steps + STEPS_BETWEEN_PAUSES
    while progress.status == RUNNING and progress.steps < pause_at:
        next_sample = log.times[progress.samples] if progress.samples < len(log.times) else np.inf
        next_tick = progress.ticks * clockwork.clock[0].period if len(system.actions) > 0 else np.inf
        step_until = until if control.looks_ahead and not progress.is_acting else min(until, next_tick)
        if next_tick <= min(next_sample, y[TIME]) + SAME_TIME:
            _tick(system, work, log, clockwork, y, progress)
        elif next_sample <= y[TIME] + SAME_TIME:
            _sample(system, work, log, y, progress)
        elif y[TIME] >= until - SAME_TIME:
            progress.status = ARRIVED
        elif call(False, control.integrator, 0, system, work, y, step_until):
            progress.steps += 1
        else:
            progress.status = STUCK


advance = compiled_on_first_call(_advance, "the main loop")
_ROSENBROCK = callback_on_first_call(rosenbrock_step, "the integrator", False)
_RK4 = callback_on_first_call(rk4_step, "the fixed-step integrator", False)


def set_integrator(system: System, work: Work, y: np.ndarray, has_fixed_step: bool) -> None:
    """Tell the loop which integrator to call. Each is compiled when it is first used."""
    control, address = work.control[0], _RK4 if has_fixed_step else _ROSENBROCK
    control["integrator"], control["looks_ahead"] = address(control, system, work, y, 0.0), not has_fixed_step
