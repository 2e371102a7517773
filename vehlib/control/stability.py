"""ESC: brake one wheel to turn the vehicle back to what the driver asks for and the road allows."""

import math
from dataclasses import KW_ONLY
from typing import Annotated, ClassVar

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import hypot, smoothstep
from vehlib.control import slip
from vehlib.control.motion import SETTLING, SLOWEST, beyond, observe
from vehlib.control.wheels import SMOOTHING, follow
from vehlib.parameters import parameters, within
from vehlib.simulation import Controller, Hardware
from vehlib.units import DEG, QUANTITIES, G, in_degrees, in_si
from vehlib.vehicle import Vehicle
from vehlib.vehicle.state import side_of

FREE_DRIFT = 1.5 * DEG
"""The sideslip, beyond that of linear tires, that is left alone."""
HARD_START, HARD_FULL = 0.5, 0.65
"""Between these lateral accelerations, in g, oversteer starts to count even if the linear model still fits."""
PLOUGHING = 3.0 * DEG
"""Beyond this much steer that the front tires do not answer, the drive is cut and the inner rear wheel braked."""
REAR_GRIP = 0.4
"""A rear wheel brakes with at most this share of its friction, since it must also hold the tail."""
TIP_START, TIP_FULL, TIP_PREVIEW = 0.72, 0.85, 0.1
"""Braking against rollover rises between these shares of the ay that tips the vehicle, seen this far ahead in s."""
INNER_GRIP = 0.3
"""Against rollover, the inner front wheel brakes with this share of its friction."""
MOST_GRIP = 1.5
"""No wheel is asked for more than this many times its estimated friction."""
FRONT_SLIP, REAR_SLIP = 2.0, 0.5
"""A slipping wheel is held at this share of its peak slip: the front gives up side force, and the rear keeps it."""

QUANTITIES.update({
    "esc.active": in_si("ESC acts"),
    "esc.reference": in_degrees("Reference yaw rate", "/s"),
    "esc.sideslip": in_degrees("Estimated sideslip"),
    "esc.friction": in_si("Estimated friction"),
    "esc.yaw_moment": in_si("Yaw moment asked for", "N m"),
})  # fmt: skip


@kernel
def stabilise(own: Record, sensors: Record, action: Record) -> None:
    """One sample of ESC."""
    observe(own, sensors)
    error = own.yaw_rate - own.reference - own.sideslip_gain * beyond(own.drift, FREE_DRIFT)
    turn = math.copysign(1.0, own.yaw_rate)
    hard = smoothstep((abs(own.ay) / G - HARD_START) / (HARD_FULL - HARD_START))
    own.hard = max(hard, own.hard - own.step / SETTLING)
    alarm = max(own.saturation, own.hard if turn * error > 0.0 and own.speed > SLOWEST and own.is_sure else 0.0)
    own.yaw_moment = -own.yaw_inertia * own.gain * alarm * beyond(error, own.threshold)
    ploughing = own.saturation * smoothstep(turn * own.understeer / PLOUGHING - 1.0) * (turn * error < own.threshold)

    own.late_ay = follow(own.late_ay, own.ay, own.step, 2.0 * SMOOTHING)
    coming_ay = own.ay + TIP_PREVIEW * (own.ay - own.late_ay) / (2.0 * SMOOTHING)
    tip = min(abs(coming_ay), 1.5 * abs(own.ay)) / own.tipping_ay
    tipping = smoothstep((tip - TIP_START) / (TIP_FULL - TIP_START)) if own.speed > SLOWEST else 0.0
    own.tipping = max(tipping, own.tipping - own.step / slip.HOLD)

    own.active = 1.0 if own.yaw_moment != 0.0 or ploughing > 0.0 or own.tipping > 0.0 else 0.0
    for i in range(own.wheels):
        slip.set_target(own, i, -1.0)
        side, grip = side_of(i), own.friction * own.load[i]
        force = max(side * own.yaw_moment, 0.0) / own.half_track[i]
        is_first, is_rear = i // 2 == own.first_braked, i >= own.wheels - 2
        if is_first:  # oversteer: the outer wheel. At the front, its braking also takes side force from the front
            force = force if side != turn else 0.0
            force = max(force, own.tipping * grip * (1.0 if side * own.ay < 0.0 else INNER_GRIP))
            if own.x[i] < 0.0:  # behind the CG, the most moment comes from a force at right angles to its arm
                force = min(force, grip * own.half_track[i] / hypot(own.half_track[i], own.x[i]))
        elif is_rear and side == turn and own.tipping == 0.0:  # understeer: the inner rear wheel
            force = min(force + ploughing * REAR_GRIP * grip, REAR_GRIP * grip) * (abs(own.drift) < 2.0 * FREE_DRIFT)
        else:
            force = 0.0

        torque = min(force, MOST_GRIP * grip) * own.radius[i]
        own.engaged[i] = 1.0 if torque > 0.0 and (own.engaged[i] or slip.is_slipping(own, i, -1.0)) else 0.0
        if own.engaged[i]:
            most = slip.slip_torque(own, i, -1.0, FRONT_SLIP if own.x[i] > 0.0 else REAR_SLIP)
            torque = min(torque, max(most - sensors.brake_demand[i], 0.0))
        action.brake[i] = torque
        calm = 1.0 - max(ploughing, own.tipping, smoothstep(abs(own.yaw_moment) / (grip * own.half_track[i])))
        action.drive_limit[i] = calm * abs(sensors.drive_demand[i]) if calm < 1.0 else math.inf


@parameters
class ESC(Controller):
    """Electronic stability control, by braking single wheels and cutting the drive. It also brakes against rollover.

    With no front brakes it uses the outer rear wheel against oversteer, which does less.
    It acts only once the vehicle no longer behaves like its linear model, oversteers beyond 0.5 g or nears tipping,
    and never below 14 km/h or in reverse. It uses an estimator's sideslip and friction, if there is one among the
    controllers.
    It logs ``esc.active``, ``esc.reference``, ``esc.sideslip``, ``esc.friction`` and ``esc.yaw_moment``.

    Parameters
    ----------
    threshold
        The yaw-rate error that is left alone, rad/s.
    gain
        The rate at which it removes the rest, 1/s.
    sideslip_gain
        The yaw-rate error that one radian of excess sideslip counts as, 1/s.
    sample_time
        In s.
    """

    label: ClassVar[str] = "esc"
    law = stabilise
    signals: ClassVar[tuple[str, ...]] = ("active", "reference", "sideslip", "friction", "yaw_moment")

    _: KW_ONLY
    threshold: Annotated[float, within(0, 1, "rad/s", "For degrees, write 2 * vl.DEG.")] = 2.0 * DEG
    gain: Annotated[float, within(0, 100, "1/s")] = 10.0
    sideslip_gain: Annotated[float, within(0, 100, "1/s")] = 3.0

    def start(self, vehicle: Vehicle, hardware: Hardware) -> np.ndarray:
        """Scale to the vehicle."""
        fields = slip.slip_fields(vehicle, hardware, self.sample_time)
        # The inner wheels lift at g t/(2 h), less for roll. As the accelerometer rolls too, it reads about that.
        tipping_ay = G * vehicle.weight_shares @ vehicle.each("track") / (2 * max(vehicle.cg_height, 0.01))
        gains = {"threshold": self.threshold, "gain": self.gain, "sideslip_gain": self.sideslip_gain}
        first_braked = int(np.argmax(vehicle.each("brake_share") > 0))
        start = dict.fromkeys(("yaw_moment", "late_ay", "tipping", "hard"), 0.0)
        return record(**fields, **gains, **start, tipping_ay=tipping_ay, first_braked=first_braked)
