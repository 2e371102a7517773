"""Pulling away from rest, on the level or on the road's grade."""

from typing import Annotated

import numpy as np

from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import PEDAL_TIME
from vehlib.manoeuvres.direction import LEAD_IN, require_free_speed
from vehlib.parameters import parameters, within
from vehlib.simulation import Manoeuvre, Plan, Run, Schedule
from vehlib.simulation.manoeuvre import MAX_DURATION
from vehlib.units import QUANTITIES, in_kph, in_si
from vehlib.vehicle import Model

MOVING = 0.1
"""A vehicle that ends slower than this has not pulled away, m/s."""

QUANTITIES.update(
    final_speed=in_kph("Final speed"),
    distance=in_si("Distance", "m"),
    mean_acceleration=in_si("Mean acceleration", "m/s²"),
    roll_back=in_si("Roll-back", "m"),
    peak_wheelspin=in_kph("Peak wheelspin"),
)


@parameters
class Launch(Manoeuvre):
    """Stand on the brake for 1 s, then release it and press the throttle, with the steering held straight.

    Its metrics count from the release: `final_speed`, `distance` along x, `mean_acceleration`, the `roll_back` down
    a grade, `peak_wheelspin` (how much faster than the ground a tread moves), and the `final_yaw` and `final_offset`
    that split friction causes.

    Parameters
    ----------
    duration
        Of the whole run, s.
    throttle
        From 0 to 1. On a vehicle with no `max_drive_torque`, 1 spins the wheels on any road.
    pedal_gap
        The time that the foot takes from the brake to the throttle, s.
    """

    duration: Annotated[float, within(LEAD_IN + PEDAL_TIME, MAX_DURATION, "s", "The brake is held for 1 s.")] = 6.0
    throttle: Annotated[float, within(0, 1, hint="Half throttle is 0.5.")] = 1.0
    pedal_gap: Annotated[float, within(0, 10, "s")] = 0.0

    def __post_init__(self) -> None:
        """Check that the throttle is pressed at all."""
        if LEAD_IN + self.pedal_gap >= self.duration:
            raise InputError("pedal_gap: the run would end before the throttle is pressed. Give a longer duration.")

    def plan(self, model: Model) -> Plan:
        """Schedule the two pedals."""
        require_free_speed(model, "pull away")
        release = LEAD_IN + np.array([0, PEDAL_TIME])
        press = release + self.pedal_gap
        times = np.union1d(release, press)
        throttle, brake = np.interp(times, press, (0, self.throttle)), np.interp(times, release, (1, 0))
        return Plan(model.rolling_state(0.0), self.duration, Schedule.of(model.wheel_count, times, 0, throttle, brake))

    def metrics(self, run: Run) -> dict[str, float]:
        """How quickly and how cleanly it left."""
        travel = run["x"] - np.interp(LEAD_IN, run["time"], run["x"])
        tread_speed = run["wheel_speed"] * run.vehicle.each("wheel_radius").repeat(2)
        driven_time = run["time"][-1] - LEAD_IN
        return {
            "final_speed": float(run["vx"][-1]),
            "distance": float(travel[-1]),
            "mean_acceleration": float(run["vx"][-1] / driven_time) if driven_time > 0 else np.nan,
            "roll_back": float(np.max(-travel, where=run["time"] > LEAD_IN, initial=0)),
            "peak_wheelspin": float((tread_speed - run["wheel_vx"]).max()),
            "final_yaw": float(run["yaw"][-1]),
            "final_offset": float(run["y"][-1]),
        }

    def faults(self, run: Run) -> list[str]:
        """Say so if the vehicle did not get going."""
        if run["vx"][-1] > MOVING:
            return []
        return ["The vehicle was not moving forward at the end: it spun, or lacks the grip or torque for this road."]
