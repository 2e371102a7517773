"""The slowly increasing steer of FMVSS 126, which sizes the steering of other tests."""

import math
from typing import Annotated, Any

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import cruise, speed_driver
from vehlib.manoeuvres.direction import DIRECTIONS, LEAD_IN, Turning
from vehlib.manoeuvres.feel import STEERING_LOCK, bicycle_on, most_ay
from vehlib.manoeuvres.series import has_tipped, run_quietly
from vehlib.parameters import parameters, within
from vehlib.simulation import Command, Driver, Plan, Run, Schedule, View
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.units import DEG, KPH, QUANTITIES, G, in_degrees
from vehlib.vehicle import Model, Vehicle

TEST_SPEED: float = 80 * KPH
REFERENCE_AY = 0.3 * G
FITTED_AY = (0.1 * G, 0.375 * G)
"""The straight line is fitted between these lateral accelerations. The regulation names no range."""
STRAIGHTNESS = 0.9
"""A line that explains less than this share of the variance does not describe a vehicle, which is near its limit."""
AMPLE_GRIP = 0.5 * G
"""Tires that can give this much are still nearly linear there, so the road is not to blame."""
USUAL_RATE, RATES = 13.5 * DEG, (0.01, 5.0)
"""Of the steering wheel: the standard's, and the range, rad/s."""
SHORTEST_RAMP = 0.5
"""The standard's rate suits cars. Where it would reach 0.3 g sooner than this, in s, as in a kart, it is lowered."""

QUANTITIES.update(
    reference_steer=in_degrees("Road-wheel angle for 0.3 g"),
    reference_steering_wheel_angle=in_degrees("Steering-wheel angle for 0.3 g"),
)


@kernel
def wait_for_ay(driver: Record, _: np.ndarray, view: View) -> Command:
    """End the run once speed times yaw rate passes the final lateral acceleration."""
    return Command(0.0, 0.0, 0.0, 0.0, abs(view.vx * view.yaw_rate) > driver.final_ay)


@parameters
class SlowlyIncreasingSteer(Turning):
    """At a held speed, the steering wheel turns at a steady rate from 1 s on.

    Its metrics are the angles for 0.3 g, from a straight line through the run from 0.1 to 0.375 g: `reference_steer`
    at the road wheels, and `reference_steering_wheel_angle`, which FMVSS 126 calls A.

    Parameters
    ----------
    speed
        In m/s.
    steering_wheel_rate
        In rad/s.
    final_ay
        The run ends at about this lateral acceleration in m/s^2, or else at full lock.
    direction
        ``"left"`` or ``"right"``.
    """

    speed: ForwardSpeed = TEST_SPEED
    steering_wheel_rate: Annotated[float, within(*RATES, "rad/s", "For deg/s, write 13.5 * vl.DEG.")] = USUAL_RATE
    final_ay: Annotated[float, within(0.45 * G, 100, "m/s^2", "For 0.5 g, write 0.5 * vl.G.")] = 0.5 * G

    def plan(self, model: Model) -> Plan:
        """Ramp the steer to full lock, and hold the speed."""
        start, throttle = cruise(model, self.speed)
        end = LEAD_IN + STEERING_LOCK * model.vehicle.steering_ratio / self.steering_wheel_rate
        schedule = Schedule.of(model.wheel_count, (0.0, LEAD_IN, end), (0.0, 0.0, self.sign * STEERING_LOCK))
        drivers = speed_driver(model, self.speed, throttle), Driver(wait_for_ay, record(final_ay=self.final_ay))
        return Plan(start, end, schedule, drivers)

    def metrics(self, run: Run) -> dict[str, float]:
        """The angles for 0.3 g."""
        ay, steer = self.sign * run["ay"], math.nan
        rising = (np.arange(len(ay)) < np.argmax(ay >= FITTED_AY[1])) & (ay >= FITTED_AY[0])
        if rising.sum() > 1:
            slope, intercept = np.polyfit(self.sign * run["steer"][rising], ay[rising], 1)
            if np.corrcoef(run["steer"][rising], ay[rising])[0, 1] ** 2 > STRAIGHTNESS:
                steer = float((REFERENCE_AY - intercept) / slope)
        return {"reference_steer": steer, "reference_steering_wheel_angle": steer * run.vehicle.steering_ratio}

    def faults(self, run: Run) -> list[str]:
        """Say so if there is no straight line through 0.3 g."""
        if math.isnan(run.metrics["reference_steer"]):
            verb = "tipped over at" if has_tipped(run) else "reached"
            reached = f"The vehicle {verb} {run.metrics['peak_ay'] / G:.2f} g"
            return [f"{reached} and was not linear up to {FITTED_AY[1] / G:g} g, so it has no angle for 0.3 g."]
        return []


def _hindrance(run: Run) -> tuple[str, str]:
    """Which argument kept a slowly increasing steer from its straight line, and the cure."""
    model, by_hand = Model(run.vehicle, road=run.road), "or give the steer of a single SineWithDwell or Fishhook."
    if has_tipped(run):
        return "vehicle", f"Lower its cg_height, widen its track or stiffen it in roll, {by_hand}"
    if most_ay(model, TEST_SPEED) < AMPLE_GRIP:
        return "road", "Use a road with more grip, or tires with more."
    if run.controllers:
        return "controllers", f"They may hold it back, as ESC does near rollover. Leave them out, {by_hand}"
    if abs(run["vx"][-1] * run["yaw_rate"][-1]) > AMPLE_GRIP:
        return "vehicle", f"It oversteers into a spin. Move its CG forward or stiffen its rear tires, {by_hand}"
    return "vehicle", f"It runs wide or loses speed. Give it more front grip or more power, {by_hand}"


def reference_steer(vehicle: Vehicle, **simulate_arguments: Any) -> float:
    """The road-wheel angle for 0.3 g at 80 km/h in rad: the mean of a slowly increasing steer each way.

    Raises
    ------
    InputError
        If the vehicle slides, spins or tips over before it gives that angle.
    """
    linear = abs(bicycle_on(Model(vehicle)).steer_for(REFERENCE_AY, TEST_SPEED)) * vehicle.steering_ratio
    rate = np.clip(linear / SHORTEST_RAMP, RATES[0], USUAL_RATE)
    ramp = SlowlyIncreasingSteer(steering_wheel_rate=rate, final_ay=2 * FITTED_AY[1])  # a truck's ay lags its yaw rate
    runs = [run_quietly(vehicle, ramp.replace(direction=way), **simulate_arguments) for way in DIRECTIONS]
    for run in runs:
        if math.isnan(run.metrics["reference_steer"]):
            field, cure = _hindrance(run)
            raise InputError(f"{field}: {run.warnings[-1]} This test is sized by that angle. {cure}")
    return float(np.mean([run.metrics["reference_steer"] for run in runs]))
