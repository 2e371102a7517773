"""How near a run came to tipping over, and the fishhook, modelled on NHTSA's rollover test."""

import math
from typing import Any

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip, smoothstep
from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import PEDAL_TIME, cruise
from vehlib.manoeuvres.direction import DIRECTIONS, LEAD_IN, Amplitude, Turning
from vehlib.manoeuvres.feel import STEERING_LOCK
from vehlib.manoeuvres.ramp_steer import reference_steer
from vehlib.manoeuvres.series import Verdict, has_tipped, run_quietly, warn_once
from vehlib.parameters import parameters
from vehlib.plots.manoeuvres import plot_fishhook
from vehlib.simulation import Command, Driver, Plan, Run, Schedule, View
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.units import DEG, KPH, QUANTITIES, in_kph, in_si
from vehlib.vehicle import Model, Vehicle

MPH = 1.609344 * KPH
ENTRY_SPEEDS = (35 * MPH, 40 * MPH, 45 * MPH, 47.5 * MPH, 50 * MPH)
AMPLITUDE = 6.5
"""Times the angle for 0.3 g."""
STEERING_WHEEL_RATE = 720 * DEG
REVERSAL_ROLL_RATE = 1.5 * DEG
HOLD, RETURN = 3.0, 2.0
TRIGGER_WIDTH = 0.1 * DEG
"""The reversal starts within this much roll rate, and within `TRIGGER_TIME`, so that the equations have no jump."""
TRIGGER_TIME = 0.005
LONGEST_WAIT = 10.0
"""For the roll rate to fall, s."""

QUANTITIES.update(
    peak_load_transfer_ratio=in_si("Peak load-transfer ratio"),
    least_wheel_load=in_si("Least wheel load", "N"),
    tipped=in_si("Tipped over"),
    reversal_time=in_si("Time to the reversal", "s"),
    lowest_tipping_speed=in_kph("Lowest speed that tips it"),
)


def load_transfer_ratio(run: Run) -> np.ndarray:
    """(right - left)/(right + left) of the wheel loads at each sample. At 1 or -1 one side is in the air."""
    left, right = run["fz"].reshape(len(run["time"]), -1, 2).sum(axis=1).T
    return np.asarray((right - left) / (right + left))


@kernel
def reverse_at_peak_roll(driver: Record, _: np.ndarray, view: View) -> Command:
    """Steer the other way once the body has all but stopped rolling. The memory is the time since then."""
    rolled = smoothstep(0.5 + (REVERSAL_ROLL_RATE - driver.sign * view.roll_rate) / TRIGGER_WIDTH)
    trigger = rolled * smoothstep((view.time - LEAD_IN - driver.ramp_time) / TRIGGER_TIME)
    latch = smoothstep(view.memory / TRIGGER_TIME - 1.0)
    back = clip(view.memory / driver.ramp_time, 0.0, 2.0)
    returned = (view.memory - 2.0 * driver.ramp_time - HOLD) / RETURN
    steer = driver.sign * driver.steer * (clip(returned, 0.0, 1.0) - back)
    return Command(steer, 0.0, 0.0, max(trigger, latch), returned >= 1.0)


def _amplitude(vehicle: Vehicle, **simulate_arguments: Any) -> float:
    return min(AMPLITUDE * reference_steer(vehicle, **simulate_arguments), STEERING_LOCK)


@parameters
class Fishhook(Turning):
    """Coasting from 1 s on, steer at 720 deg/s, reverse as the roll peaks, hold for 3 s, and return in 2 s.

    Its metrics are `tipped` (1 if a whole side left the road), `peak_load_transfer_ratio`, `least_wheel_load` and
    the `reversal_time` from the start of the steering. Every run also has `wheel_lift_time`.

    Parameters
    ----------
    speed
        Entry speed, m/s.
    steer
        Amplitude at the road wheels, rad. None is 6.5 times the angle for 0.3 g on this road.
    direction
        Of the first steer: ``"left"`` or ``"right"``.
    """

    speed: ForwardSpeed = ENTRY_SPEEDS[-1]
    steer: Amplitude | None = None

    def plan(self, model: Model) -> Plan:
        """Schedule the first steer, and leave the rest to a driver who watches the roll rate."""
        if model.name != "8dof":
            raise InputError(
                f"model: the fishhook is timed by the body's roll, which {model.name!r} lacks. Use '8dof'."
            )
        steer = self.steer or _amplitude(model.vehicle, road=model.road)
        ramp_time = steer * model.vehicle.steering_ratio / STEERING_WHEEL_RATE
        start, throttle = cruise(model, self.speed)
        times = LEAD_IN - PEDAL_TIME, LEAD_IN, LEAD_IN + ramp_time
        schedule = Schedule.of(model.wheel_count, times, (0.0, 0.0, self.sign * steer), (throttle, 0.0, 0.0))
        driver = Driver(reverse_at_peak_roll, record(sign=self.sign, steer=steer, ramp_time=ramp_time), 0.0, 0.1)
        return Plan(start, LEAD_IN + LONGEST_WAIT + 3 * ramp_time + HOLD + RETURN, schedule, (driver,))

    def metrics(self, run: Run) -> dict[str, float]:
        """How near it came to tipping over."""
        reversing = run["time"][:-1][self.sign * np.diff(run["steer"]) < -TRIGGER_TIME * DEG]
        return {
            "tipped": int(has_tipped(run)),
            "peak_load_transfer_ratio": float(np.abs(load_transfer_ratio(run)).max()),
            "least_wheel_load": float(run["fz"].min()),
            "reversal_time": float(reversing[0] - LEAD_IN) if len(reversing) else math.nan,
        }


def fishhook_series(vehicle: Vehicle, **simulate_arguments: Any) -> Verdict:
    """The fishhook at 35, 40, 45, 47.5 and 50 mph, both ways. It is `passed` if no run tips over.

    `simulate_arguments` are passed to `simulate`, such as ``controllers=[ESC()]``.
    """
    steer = _amplitude(vehicle, **simulate_arguments)
    cases = [Fishhook(speed, steer, direction=direction) for speed in ENTRY_SPEEDS for direction in DIRECTIONS]
    runs = [run_quietly(vehicle, case, **simulate_arguments) for case in cases]
    rows = [
        {"direction": case.direction, "speed": case.speed, **run.metrics} for case, run in zip(cases, runs, strict=True)
    ]
    warn_once(runs)
    tipping = [case.speed for case, run in zip(cases, runs, strict=True) if run.metrics["tipped"]]
    metrics = {
        "passed": not tipping,
        "steering_wheel_angle": steer * vehicle.steering_ratio,
        "lowest_tipping_speed": min(tipping, default=math.nan),
        **{name: max(run.metrics[name] for run in runs) for name in ("peak_load_transfer_ratio", "wheel_lift_time")},
    }
    return Verdict(f"Fishhook, {vehicle.name}", metrics, runs, rows, plot_fishhook)
