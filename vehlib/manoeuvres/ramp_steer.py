"""The slowly increasing steer of FMVSS 126, which sizes the steering of other tests."""

import math
from typing import Annotated, Any

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import cruise, speed_driver
from vehlib.manoeuvres.direction import DIRECTIONS, LEAD_IN, Turning
from vehlib.manoeuvres.feel import STEERING_LOCK, bicycle_on
from vehlib.manoeuvres.series import run_quietly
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
            reached = f"The vehicle reached {run.metrics['peak_ay'] / G:.2f} g"
            return [f"{reached} and was not linear up to {FITTED_AY[1] / G:g} g, so it has no angle for 0.3 g."]
        return []


def reference_steer(vehicle: Vehicle, **simulate_arguments: Any) -> float:
    """The road-wheel angle for 0.3 g at 80 km/h in rad: the mean of a slowly increasing steer each way.

    Raises
    ------
    InputError
        If the vehicle has too little grip on this road to give that angle.
    """
    linear = abs(bicycle_on(Model(vehicle)).steer_for(REFERENCE_AY, TEST_SPEED)) * vehicle.steering_ratio
    ramp = SlowlyIncreasingSteer(steering_wheel_rate=np.clip(linear / SHORTEST_RAMP, RATES[0], USUAL_RATE))
    runs = [run_quietly(vehicle, ramp.replace(direction=way), **simulate_arguments) for way in DIRECTIONS]
    for run in runs:
        if math.isnan(run.metrics["reference_steer"]):
            raise InputError(f"road: {run.warnings[-1]} This test is sized by that angle. Use a road with more grip.")
    return float(np.mean([run.metrics["reference_steer"] for run in runs]))
