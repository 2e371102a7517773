"""A simulation that can be advanced, stopped, changed and resumed."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import address_of
from vehlib.errors import InputError
from vehlib.simulation import main_loop
from vehlib.simulation.control_loop import ControlLoop, idle_parts
from vehlib.simulation.controller import Sensors, as_controllers
from vehlib.simulation.hardware import TYPICAL, Hardware
from vehlib.simulation.manoeuvre import Manoeuvre
from vehlib.simulation.path import CURVATURE
from vehlib.simulation.run import Run
from vehlib.simulation.schedule import Schedule
from vehlib.simulation.signals import AT_TICK, Log
from vehlib.simulation.steps import Work
from vehlib.simulation.system import TIME, System
from vehlib.simulation.unknowns import first_unknowns
from vehlib.simulation.validity import range_faults
from vehlib.vehicle import Model
from vehlib.vehicle.state import VX

SAMPLE_RATE = 100.0
MAX_SAMPLES = 2_000_000
FIRST_STEP = 0.01
DT_RANGE = (1e-6, 1.0)
MAX_FIXED_STEPS = 200_000_000
"""About ten minutes of work."""
SLOWEST_PROGRESS = 1e-6
"""Chosen steps that average less than this, in s, are chattering on something that the model cannot resolve."""

_DRIVER = np.dtype([("law", np.int64), ("settings", np.int64), ("memory", np.int64)])
_ENDINGS = {
    main_loop.TIPPED: "The wheels of a whole side or axle left the road at {time:.2f} s, so the run ends there: "
    "the vehicle is tipping over, which the model does not describe.",
    main_loop.DIVERGED: "The motion diverged at {time:.2f} s, so the run ends there. "
    "An unstable vehicle on linear tires does this.",
    main_loop.STUCK: "The equations could not be solved past {time:.2f} s, so the run ends there.",
}


class Simulation:
    """One run in progress. `simulate` makes one and advances it to its end.

    Parameters
    ----------
    model, manoeuvre
        The vehicle on its road, and what is done to it.
    dt
        None chooses the steps. A number asks for fixed-step RK4, whose accuracy only `simulate` checks.
    sample_rate, times
        How often the signals are logged, in Hz, or else the rising times in s at which they are.
    controllers, hardware
        As for `simulate`.

    Examples
    --------
    >>> simulation = Simulation(Model(car), OpenLoop(speed=20, duration=5))
    >>> simulation.advance(2.0)
    >>> simulation.set_inputs(steer=0.02)
    >>> simulation.advance()
    >>> run = simulation.result()
    """

    def __init__(
        self,
        model: Model,
        manoeuvre: Manoeuvre,
        dt: float | None = None,
        sample_rate: float = SAMPLE_RATE,
        *,
        times: ArrayLike | None = None,
        controllers: Sequence[Any] = (),
        hardware: Hardware = TYPICAL,
    ) -> None:
        if not isinstance(manoeuvre, Manoeuvre):
            raise InputError(f"manoeuvre: got a {type(manoeuvre).__name__}. Give one such as StepSteer(20, 0.02).")
        self.model, self.manoeuvre, self.dt, self.hardware = model, manoeuvre, dt, hardware
        self.controllers = as_controllers(controllers)
        self.plan = plan = manoeuvre.plan(model)
        shortest = max(DT_RANGE[0], plan.duration / MAX_FIXED_STEPS)
        if dt is not None and not (isinstance(dt, Real) and shortest <= dt <= DT_RANGE[1]):
            raise InputError(f"dt: {dt!r} is not between {shortest:g} and {DT_RANGE[1]:g} s. None chooses the steps.")
        if self.controllers and (len(plan.path) < 2 or plan.path.shape[1] <= CURVATURE):
            raise InputError("controllers: their lane camera needs the plan's path as a table from path_through.")
        self.loop = loop = ControlLoop(model, self.controllers, hardware) if self.controllers else None

        self._unknowns, scales, end_of_pairs, first_memory = first_unknowns(model, plan, loop is not None)
        drivers = [(each.address, address_of(each.settings), first_memory + i) for i, each in enumerate(plan.drivers)]
        self._clockwork, actions, actuators = (loop.clockwork, loop.actions, loop.actuators) if loop else idle_parts()
        tables = np.array(drivers, _DRIVER), np.array(plan.path, float, order="C")
        self._system = System(model.car, plan.schedule, *tables, actions, actuators, np.zeros(1, np.int64)).ready()
        self._work = Work.of(model, scales, end_of_pairs)
        self._work.restart(self._unknowns, dt or FIRST_STEP)
        main_loop.set_integrator(self._system, self._work, self._unknowns, dt is not None)
        watched = loop.watched_addresses if loop else np.zeros(0, np.int64)
        self._log = Log.of(_sample_times(plan.duration, sample_rate, times), self._work, watched)
        self._progress = np.zeros(1, main_loop.PROGRESS)[0]
        if loop:
            self._start_actuators(loop)

    def _start_actuators(self, loop: ControlLoop) -> None:
        """Start a moving vehicle with its drive torque already on, and a standing one with its brakes on."""
        self._run_loop(self._system._replace(actions=loop.actions[:0]), np.zeros(1, main_loop.PROGRESS)[0], 0.0)
        wheels, first = self._work.wheels, self.model.size
        if self._unknowns[VX] == 0:
            self._unknowns[first:][: len(wheels)] = wheels["brake_torque"]
        else:
            self._unknowns[first + len(wheels) :][: len(wheels)] = wheels["drive_torque"]
        self.state = self.state

    @property
    def time(self) -> float:
        """How far the run has come, s."""
        return float(self._unknowns[TIME])

    @property
    def steps(self) -> int:
        """How many steps the integrator has taken."""
        return int(self._progress["steps"])

    @property
    def state(self) -> np.ndarray:
        """The vehicle's state now, in the order of `Model.state_names`. Assign to it to resume from another."""
        return self._unknowns[: self.model.size].copy()

    @state.setter
    def state(self, state: ArrayLike) -> None:
        if np.shape(state) != (self.model.size,) or not np.isfinite(state).all():
            raise InputError(f"state: give {self.model.size} finite numbers, in the order of state_names.")
        self._unknowns[: self.model.size] = state
        self._work.restart(self._unknowns, self.dt or FIRST_STEP)

    @property
    def is_over(self) -> bool:
        """Whether the manoeuvre has ended, or the vehicle has left the model's range."""
        status = self._progress["status"]
        return bool(status >= main_loop.FINISHED or (status == main_loop.ARRIVED and self.time >= self._end))

    @property
    def _end(self) -> float:
        return self.plan.duration - main_loop.SAME_TIME

    def sensors(self) -> Sensors:
        """What the controllers saw at their latest tick, with the true signals of that moment."""
        if self.loop is None:
            raise InputError("controllers: a run with none has no sensors.")
        return self.loop.sensors(*self._truth)

    @property
    def _truth(self) -> tuple[np.ndarray, np.ndarray]:
        return self._log.latest[AT_TICK], self._work.wheels

    def set_inputs(self, **inputs: ArrayLike) -> None:
        """From now on, hold these inputs of `Schedule.of` in place of the scheduled ones. Drivers keep acting."""
        self._system = self._system._replace(schedule=Schedule.of(self.model.wheel_count, **inputs))
        self._system.schedule_row[0] = 0

    def advance(self, until: float = np.inf) -> None:
        """Run on to the time `until`, or to the end. After Ctrl-C, calling it again resumes."""
        progress, until = self._progress, float(min(until, self.plan.duration))
        while progress["status"] < main_loop.FINISHED:
            if progress["status"] == main_loop.WAITING and self.loop:
                has_answers = self.loop.run_python(progress["ticks"] - 1, *self._truth)
                progress["status"] = main_loop.RUNNING
                if not has_answers:
                    return
            before = self.time
            self._run_loop(self._system, progress, until)
            if progress["status"] == main_loop.ARRIVED:
                return
            crawls = self.time - before < main_loop.STEPS_BETWEEN_PAUSES * SLOWEST_PROGRESS
            if crawls and self.dt is None and progress["status"] == main_loop.RUNNING:
                progress["status"] = main_loop.STUCK

    def _run_loop(self, system: System, progress: np.void, until: float) -> None:
        main_loop.advance(system, self._work, self._log, self._clockwork, self._unknowns, progress, until)

    def result(self) -> Run:
        """The run so far."""
        samples, status = self._progress["samples"], self._progress["status"]
        signals = self._log.signals(samples)
        if self.loop:
            signals |= self.loop.signals(signals["time"], self._log.watched[:samples])
        run = Run(signals, self.model.vehicle, self.manoeuvre, self.model.road, self.model.name)
        run.controllers, run.notes = self.controllers, self.model.vehicle.notes
        faults = [_ENDINGS[status].format(time=self.time)] if status in _ENDINGS else []
        run.warnings = (*faults, *range_faults(run), *(self.manoeuvre.faults(run) if self.is_over else ()))
        return run


def _sample_times(duration: float, sample_rate: float, times: ArrayLike | None) -> np.ndarray:
    if times is None:
        if not 0 < duration * sample_rate <= MAX_SAMPLES:
            raise InputError(f"sample_rate: give a positive rate that makes at most {MAX_SAMPLES:,} samples.")
        return np.arange(int(duration * sample_rate + 1e-6) + 1) / float(sample_rate)
    given = np.array(times, float)
    if given.ndim != 1 or not 0 < len(given) <= MAX_SAMPLES or not (np.diff(given, prepend=0) >= 0).all():
        raise InputError(f"times: give at most {MAX_SAMPLES:,} rising times, from 0 s or later.")
    return given
