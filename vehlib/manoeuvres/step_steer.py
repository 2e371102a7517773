"""The step steer, modelled on ISO 7401."""

import math
from typing import Annotated, Any

import numpy as np

from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import cruise, speed_driver
from vehlib.manoeuvres.direction import DIRECTIONS
from vehlib.manoeuvres.feel import STEERING_LOCK
from vehlib.manoeuvres.ramp_steer import TEST_SPEED
from vehlib.manoeuvres.series import Series, mean_metrics, run_quietly, warn_once
from vehlib.parameters import parameters, within
from vehlib.plots.manoeuvres import plot_step_steer
from vehlib.simulation import Manoeuvre, Plan, Run, Schedule
from vehlib.simulation.manoeuvre import MAX_DURATION, Speed, Steer
from vehlib.units import KPH, QUANTITIES, Quantity, in_si
from vehlib.vehicle import Bicycle, Model, Vehicle

RAMP_START, RAMP_END = 1.0, 1.1
STEADY_WINDOW = 0.1
"""The steady value is the mean over this last share of the time after the step."""
STEADY_SPREAD = 0.05
"""A signal that still varies by more than this share of that mean has not settled. Nor has a speed this far off."""
SMALLEST_OVERSHOOT = 2e-4
"""A peak lower than this is within the integrator's tolerance."""
SIZING_RUNS, SIZING_TOLERANCE = 12, 0.002
"""`sized_step_steer` makes at most this many runs to come within this share of its lateral acceleration."""

QUANTITIES.update(
    ay_response_time=in_si("Response time of ay", "s"),
    ay_peak_response_time=in_si("Peak response time of ay", "s"),
    ay_overshoot=Quantity("Overshoot of ay", "-", "%", 0.01),
)


@parameters
class StepSteer(Manoeuvre):
    """At a held speed, the road-wheel angle ramps to `steer` between 1.0 and 1.1 s.

    Its metrics are for the yaw rate, timed from the middle of the ramp: `response_time` to the first 90 % of the
    steady value, `peak_response_time` to the first peak above it (NaN if there is none), and `overshoot`, which is
    (peak - steady)/steady. The same three for the lateral acceleration start with ``ay_``.

    Parameters
    ----------
    speed, steer, duration
        In m/s, rad and s. A negative steer turns right.
    """

    speed: Speed
    steer: Steer
    duration: Annotated[float, within(RAMP_END, MAX_DURATION, "s", "The step ends at 1.1 s.")] = 10.0

    def plan(self, model: Model) -> Plan:
        """Ramp the steer, and hold the speed."""
        start, throttle = cruise(model, self.speed)
        schedule = Schedule.of(model.wheel_count, (0.0, RAMP_START, RAMP_END), (0.0, 0.0, self.steer))
        return Plan(start, self.duration, schedule, (speed_driver(model, self.speed, throttle),))

    def metrics(self, run: Run) -> dict[str, float]:
        """The steady values, and how each is reached."""
        time, figures = run["time"] - (RAMP_START + RAMP_END) / 2, {}
        for name, prefix in (("yaw_rate", ""), ("ay", "ay_")):
            figures[f"steady_{name}"] = steady = self._steady(run, name)
            figures |= {prefix + key: value for key, value in step_response(time, run[name], steady).items()}
        return figures

    def faults(self, run: Run) -> list[str]:
        """Say why the metrics are NaN, if they are."""
        if not self._keeps_speed(run):
            end = f"{run['vx'][-1] / KPH:.0f} km/h"
            return [f"The speed could not be held, and ended at {end}, so the step response has no metrics."]
        if math.isnan(self._steady(run, "yaw_rate")):
            return ["The yaw rate did not settle, so the step response has no metrics. Steer less, or run longer."]
        return []

    def _keeps_speed(self, run: Run) -> bool:
        return bool(abs(run["vx"][-1] - self.speed) <= STEADY_SPREAD * max(abs(self.speed), 1.0))

    def _steady(self, run: Run, name: str) -> float:
        last = run[name][run["time"].searchsorted(self.duration - STEADY_WINDOW * (self.duration - RAMP_START)) :]
        if not len(last) or last.max() - last.min() > STEADY_SPREAD * abs(mean := last.sum() / len(last)) + 1e-9:
            return math.nan
        return float(mean) if self._keeps_speed(run) else math.nan


def step_response(time: np.ndarray, signal: np.ndarray, steady: float) -> dict[str, float]:
    """Response time, peak response time and overshoot of a signal that settles at `steady`, for a step at time 0."""
    if not abs(steady) > 0:
        return dict.fromkeys(("response_time", "peak_response_time", "overshoot"), math.nan)
    share = signal / steady
    risen = max(int((share >= 0.9).argmax()), 1)
    response_time = float(np.interp(0.9, share[risen - 1 : risen + 1], time[risen - 1 : risen + 1]))

    peaks = ((share[1:-1] > 1 + SMALLEST_OVERSHOOT) & (share[1:-1] > share[2:])).nonzero()[0]
    if not len(peaks):
        return {"response_time": response_time, "peak_response_time": math.nan, "overshoot": 0.0}
    peak = peaks[0] + 1
    before, top, after = share[peak - 1 : peak + 2].tolist()
    shift = (after - before) / (2 * (2 * top - before - after))  # to the vertex of the parabola through the three
    peak_time = time[peak] + shift * (time[peak + 1] - time[peak])
    return {"response_time": response_time, "peak_response_time": float(peak_time), "overshoot": float(top - 1)}


def sized_step_steer(vehicle: Vehicle, speed: float = TEST_SPEED, ay: float = 4.0, **simulate_arguments: Any) -> Series:
    """`StepSteer` both ways, with the angle that gives a steady `ay` in m/s^2, and the mean of their metrics.

    `simulate_arguments` are passed to `simulate`.

    Raises
    ------
    InputError
        If no step at this speed settles at that lateral acceleration.
    """
    step = StepSteer(speed, 0.0)
    if not (ay > 0 and step.speed > 0):
        raise InputError("speed, ay: give both as positive numbers, in m/s and m/s^2.")
    Model(vehicle, "bicycle")  # checks it
    low, high, last = 0.0, STEERING_LOCK, (0.0, 0.0)
    steer = min(abs(Bicycle(vehicle).steer_for(ay, speed)), high)
    for _ in range(SIZING_RUNS):  # the secant method, which halves its bracket when a run does not settle
        left = run_quietly(vehicle, step.replace(steer=steer), **simulate_arguments)
        if abs((reached := left.metrics["steady_ay"]) - ay) < SIZING_TOLERANCE * ay:
            break
        low, high = (steer, high) if reached < ay else (low, steer)
        guess = steer + (ay - reached) * (steer - last[0]) / (reached - last[1] or math.nan)
        last, steer = (steer, reached), guess if low < guess < high else (low + high) / 2
    else:
        raise InputError(f"ay: no step steer settles at {ay:g} m/s^2 at this speed on this road. Give a lower ay.")
    runs = [left, run_quietly(vehicle, step.replace(steer=-steer), **simulate_arguments)]
    warn_once(runs)
    rows = [{"direction": way, **step.metrics(run)} for way, run in zip(DIRECTIONS, runs, strict=True)]
    names = [name for name in step.metrics(left) if not name.startswith("steady")]
    metrics = {"steer": float(steer), "steady_ay": reached, **mean_metrics(runs, names)}
    return Series(f"Step steer, {vehicle.name}", metrics, runs, rows, plot_step_steer)
