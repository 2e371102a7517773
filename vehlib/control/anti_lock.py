"""ABS: limit each brake, so that its tire stays near the peak of its curve and the vehicle stays straight."""

import math
from typing import ClassVar

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import smoothstep
from vehlib.control import slip
from vehlib.control.motion import YAW_GAIN, observe, turning_share, unasked_yaw
from vehlib.control.roads import PEAK_SLIPS, classify, road_fields
from vehlib.control.wheels import across
from vehlib.parameters import parameters
from vehlib.simulation import Controller, Hardware
from vehlib.units import KPH, QUANTITIES, in_kph, in_si
from vehlib.vehicle import Vehicle
from vehlib.vehicle.state import side_of

SLOWEST = 6 * KPH
"""Below this the encoders are too coarse, and the wheels are left to lock, so that the vehicle stops and stays."""
CLASS_REACH = 1.8
"""On a road that has been named, the aim is at most this many times that road's peak slip."""
UNTRIED, TRUST = 1.2, 2.0
"""Until it slips, a brake is asked for at most this share of the load, plus this many times the tire's force.

The torque then builds at once on a grippy road, and on ice slowly enough to be caught before the wheel locks.
"""
STEERING_SHARE = 0.6
"""The share of the peak slip that is kept in a hard turn, which leaves grip to steer with."""
SIDE_RATIO, FRONT_LEAD, REAR_LEAD = 1.2, 0.3, 0.04
"""Beside a slipping wheel, one may use this many times its friction, plus a lead. The rear must hold the tail."""
TAIL_OUT, TAIL_SHARE = 0.15, 0.3
"""At this much unasked turning, in g, the trailing wheels keep this share of their slip, to hold the tail."""

QUANTITIES.update({
    "abs.active": in_si("ABS acts"),
    "abs.speed": in_kph("ABS speed estimate"),
    "abs.all_locked": in_si("All wheels locked"),
    "abs.slip": in_si("Estimated braking slip"),
    "abs.target_slip": in_si("Aimed braking slip"),
    "abs.grip": in_si("Estimated friction in use"),
    "abs.road": in_si("Road class"),
})  # fmt: skip


@kernel
def anti_lock(own: Record, sensors: Record, action: Record) -> None:
    """One sample of ABS."""
    observe(own, sensors)
    own.active, is_moving = 0.0, abs(own.speed) > SLOWEST
    for i in range(own.wheels):
        slip.set_target(own, i, -1.0)
        if is_moving:
            classify(own, i)
        if own.road[i] > 0.0 and own.target_slip[i] > CLASS_REACH * PEAK_SLIPS[int(own.road[i]) - 1]:
            own.softness[i] = max(own.softness[i] * (1.0 - slip.SEARCH_RATE * own.step), 1.0)
        if not is_moving:
            own.engaged[i] = 0.0
        elif sensors.brake_torque[i] > 0.0 and not own.engaged[i] and slip.is_slipping(own, i, -1.0):
            own.engaged[i] = slip.HOLD
    slip.choose_probe(own)

    steering = turning_share(own, own.wanted_yaw_rate)
    for i in range(own.wheels):
        other, trails = across(i), own.direction * own.x[i] < 0.0
        wanted = math.inf
        if own.engaged[i]:
            slip.seek_peak(own, i, -1.0)
            share = 1.0 - (1.0 - STEERING_SHARE) * steering
            if trails:
                swerve = max(unasked_yaw(own, 1.0), unasked_yaw(own, -1.0))
                share *= 1.0 - (1.0 - TAIL_SHARE) * smoothstep(swerve / TAIL_OUT)
            wanted = 0.0 if i == own.probe else slip.slip_torque(own, i, -1.0, share)
        if own.engaged[other] and is_moving:  # split friction: the grippy side would turn the vehicle
            lead = (REAR_LEAD if trails else FRONT_LEAD) - YAW_GAIN * unasked_yaw(own, side_of(i))
            most = max(SIDE_RATIO * own.grip[other] + lead, 0.5 * own.grip[other]) * own.load[i]
            wanted = min(wanted, slip.holding_torque(own, i, -1.0, most))

        reported = sensors.brake_torque[i]
        limit = slip.overdriven(own, i, wanted, reported) if wanted < math.inf else math.inf
        # Another controller may be adding to the driver's demand, so the limit stays while the wheel is in control.
        demand = max(sensors.brake_demand[i], 2.0 * reported if reported > 1.1 * sensors.brake_demand[i] + 1.0 else 0.0)
        action.brake_limit[i] = slip.stay_engaged(own, i, limit, demand)
        if is_moving and not own.engaged[i]:
            trusted = UNTRIED * own.load[i] + TRUST * max(-own.force[i], 0.0)
            action.brake_limit[i] = min(action.brake_limit[i], trusted * own.radius[i])
            own.command[i] = min(own.command[i], action.brake_limit[i])


@parameters
class ABS(Controller):
    """Anti-lock braking, from the wheel encoders, the accelerometers, the gyro and the steering angle.

    It logs ``abs.active``, the Kalman filter's ``abs.speed``, ``abs.all_locked``, and for each wheel ``abs.slip``,
    the peak-slip observer's ``abs.target_slip``, the friction in use ``abs.grip``, and the class ``abs.road``.

    Parameters
    ----------
    sample_time
        In s.
    """

    label: ClassVar[str] = "abs"
    law = anti_lock
    signals: ClassVar[tuple[str, ...]] = ("active", "speed", "all_locked", "slip", "target_slip", "grip", "road")

    def start(self, vehicle: Vehicle, hardware: Hardware) -> np.ndarray:
        """Scale to the vehicle."""
        return record(**slip.slip_fields(vehicle, hardware, self.sample_time), **road_fields(vehicle))
