"""The sine with dwell, and the whole test of FMVSS 126 (49 CFR 571.126)."""

import functools
import math
from typing import Any

import numpy as np

from vehlib.manoeuvres.cruise import cruise
from vehlib.manoeuvres.direction import DIRECTIONS, LEAD_IN, Amplitude, Turning
from vehlib.manoeuvres.feel import STEERING_LOCK
from vehlib.manoeuvres.ramp_steer import TEST_SPEED, reference_steer
from vehlib.manoeuvres.series import Verdict, run_quietly, warn_once
from vehlib.parameters import parameters
from vehlib.plots.manoeuvres import plot_fmvss126
from vehlib.road import Road
from vehlib.simulation import Plan, Run, Schedule
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.units import DEG, QUANTITIES, Quantity, in_degrees, in_si
from vehlib.vehicle import Model, Vehicle

FREQUENCY, DWELL = 0.7, 0.5
REVERSAL = LEAD_IN + 0.5 / FREQUENCY
COMPLETION = LEAD_IN + 1 / FREQUENCY + DWELL
"""When the steer changes sign, and when it is back at zero, s."""
RUN_OUT = 2.0
BEGINNING = 5 * DEG
"""The steer counts as begun at this steering-wheel angle."""
DISPLACEMENT_TIME = 1.07
LIGHT_DISPLACEMENT, HEAVY_DISPLACEMENT, HEAVY = 1.83, 1.52, 3500.0
"""The least displacement in m, up to and above this gross weight in kg, for which the mass stands."""
YAW_RATE_LIMITS = {"yaw_rate_ratio_1000ms": (1.0, 0.35), "yaw_rate_ratio_1750ms": (1.75, 0.20)}
"""The time after the completion of steer in s, and the share of its peak that the yaw rate may have then."""
TEST_ROAD = Road(mu=0.9)
POINTS_PER_QUARTER = 50
"""Straight lines between this many points follow a quarter of a sine within 0.02 %."""

QUANTITIES.update(
    reversal_yaw_rate=in_degrees("Yaw-rate peak", "/s"),
    yaw_rate_ratio_1000ms=Quantity("Yaw rate after 1.00 s", "-", "%", 0.01),
    yaw_rate_ratio_1750ms=Quantity("Yaw rate after 1.75 s", "-", "%", 0.01),
    lateral_displacement=in_si("Lateral displacement", "m"),
    required_displacement=in_si("Required displacement", "m"),
    steering_wheel_angle=in_degrees("Steering-wheel angle"),
    amplitude=in_si("Amplitude over A"),
)


@parameters
class SineWithDwell(Turning):
    """Coasting from 1 s on, one period of a 0.7 Hz sine of steer that rests for 0.5 s at its second peak.

    Its metrics are `reversal_yaw_rate`, the first peak that the reversal causes; the shares of that peak that are
    left 1.00 and 1.75 s after the steer ends, `yaw_rate_ratio_1000ms` and `yaw_rate_ratio_1750ms`; and the
    `lateral_displacement` 1.07 s after it begins, which the standard finds by integrating ay twice.

    Parameters
    ----------
    speed
        In m/s. The standard has 80 km/h.
    steer
        Amplitude at the road wheels, rad.
    direction
        Of the first half wave: ``"left"`` or ``"right"``.
    """

    speed: ForwardSpeed
    steer: Amplitude

    def plan(self, model: Model) -> Plan:
        """Tabulate the steer, and lift off as it starts."""
        start, throttle = cruise(model, self.speed)
        turns = np.concatenate([np.linspace(0, 0.75, 3 * POINTS_PER_QUARTER), np.linspace(0.75, 1, POINTS_PER_QUARTER)])
        times = LEAD_IN + turns / FREQUENCY + DWELL * (np.arange(len(turns)) >= 3 * POINTS_PER_QUARTER)
        steer = self.sign * self.steer * np.sin(2 * np.pi * (turns % 1))
        schedule = Schedule.of(model.wheel_count, times, steer, throttle * (times == LEAD_IN))
        return Plan(start, COMPLETION + RUN_OUT, schedule)

    def metrics(self, run: Run) -> dict[str, float]:
        """How well the yaw rate dies away, and how far the vehicle moves aside."""
        time, back = run["time"], -self.sign * run["yaw_rate"]
        peaks = back[1:-1][(time[1:-1] > REVERSAL) & (back[1:-1] > np.maximum(back[:-2], 0)) & (back[1:-1] >= back[2:])]
        peak = float(peaks[0]) if len(peaks) else math.nan
        ratios = {
            name: float(np.interp(COMPLETION + delay, time, back, right=math.nan) / peak)
            for name, (delay, _) in YAW_RATE_LIMITS.items()
        }
        return {"reversal_yaw_rate": peak, **ratios, "lateral_displacement": self._displacement(run)}

    def _displacement(self, run: Run) -> float:
        amplitude = self.steer * run.vehicle.steering_ratio
        if amplitude <= BEGINNING:
            return math.nan
        after = np.linspace(0, DISPLACEMENT_TIME, 2 * POINTS_PER_QUARTER)
        begun = LEAD_IN + math.asin(BEGINNING / amplitude) / (2 * math.pi * FREQUENCY)
        ay = np.interp(begun + after, run["time"], self.sign * run["ay"], right=math.nan)
        return float(np.trapezoid((DISPLACEMENT_TIME - after) * ay, after))  # the double integral, by parts

    def faults(self, run: Run) -> list[str]:
        """Say so if the yaw rate had no peak to compare with."""
        if math.isnan(run.metrics["reversal_yaw_rate"]):
            return ["The yaw rate had no peak after the steering reversed, so it has no ratios: control was lost."]
        return []


def amplitudes(reference: float, lock: float = math.inf) -> np.ndarray:
    """The steering-wheel angles of the series for the angle A = `reference`, up to the `lock`, in rad."""
    last = min(max(6.5 * reference, 270 * DEG), 300 * DEG, lock)
    steps = reference * np.arange(1.5, last / reference, 0.5)
    return np.append(steps[~np.isclose(steps, last)], last)


def fmvss126(vehicle: Vehicle, **simulate_arguments: Any) -> Verdict:
    """The stability test of FMVSS 126: find A, then run the sine with dwell at every amplitude, both ways.

    Parameters
    ----------
    vehicle
        From `load_vehicle`.
    **simulate_arguments
        Passed to `simulate`, such as ``controllers=[ESC()]``. The road has the standard's friction of 0.9 unless
        you give one.

    Returns
    -------
    Verdict
        With `passed`, the worst figures in `metrics`, and a row for each run. A run that tips over fails.
    """
    arguments = {"road": TEST_ROAD, **simulate_arguments}
    reference = reference_steer(vehicle, **arguments) * (ratio := vehicle.steering_ratio)
    required = HEAVY_DISPLACEMENT if vehicle.mass > HEAVY else LIGHT_DISPLACEMENT
    runs, rows, notes = [], [], []
    for angle in amplitudes(reference, STEERING_LOCK * ratio).tolist():
        for direction in DIRECTIONS:
            manoeuvre = SineWithDwell(TEST_SPEED, angle / ratio, direction=direction)
            runs.append(run := run_quietly(vehicle, manoeuvre, **arguments))
            limit = required if round(angle / reference, 6) >= 5 and angle > BEGINNING else math.nan
            failure = _failure(run, limit)
            row = {"direction": direction, "amplitude": angle / reference, "steering_wheel_angle": angle}
            rows.append({**row, **manoeuvre.metrics(run), "required_displacement": limit, "passed": not failure})
            if failure:
                notes.append(f"First failed at {angle / reference:.1f} A to the {direction}: {failure}.")
    warn_once(runs)

    judged = [row["lateral_displacement"] for row in rows if row["required_displacement"] > 0]
    metrics = {
        "passed": not notes,
        "reference_steering_wheel_angle": reference,
        **{name: float(np.max(np.abs([row[name] for row in rows]))) for name in YAW_RATE_LIMITS},
        "lateral_displacement": float(np.min(judged)) if judged else math.nan,
    }
    if not judged:
        notes.append("No amplitude reached 5 A, so the lateral displacement was not judged.")
    title = f"FMVSS 126, {vehicle.name}: the worst of each figure"
    draw = functools.partial(plot_fmvss126, {name: most for name, (_, most) in YAW_RATE_LIMITS.items()})
    return Verdict(title, metrics, runs, rows, draw, tuple(notes[:1]))


def _failure(run: Run, required_displacement: float) -> str:
    """Which limit a run broke, if any."""
    if run["time"][-1] < COMPLETION + max(delay for delay, _ in YAW_RATE_LIMITS.values()):
        return "the vehicle tipped over, or its motion diverged"
    if math.isnan(run.metrics["reversal_yaw_rate"]):
        return "the yaw rate had no peak after the reversal"
    for name, (delay, most) in YAW_RATE_LIMITS.items():
        if abs(run.metrics[name]) > most:
            return f"{abs(run.metrics[name]):.0%} of the yaw rate was left after {delay:.2f} s, against {most:.0%}"
    if (moved := run.metrics["lateral_displacement"]) < required_displacement:
        return f"it moved {moved:.2f} m aside, against {required_displacement} m"
    return ""
