"""Traction control: limit each wheel's drive torque, so that its tire stays near the peak of its curve."""

import math
from typing import ClassVar

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip
from vehlib.control import slip
from vehlib.control.breakaway import LEAST_HELD, breakaway_fields, crawl_torque, forget
from vehlib.control.motion import YAW_GAIN, observe, turning_share, unasked_yaw
from vehlib.control.wheels import CRAWL, SMOOTHING, across, follow, memory, sense_of
from vehlib.parameters import parameters
from vehlib.simulation import Controller, Hardware
from vehlib.units import QUANTITIES, in_kph, in_si
from vehlib.vehicle import Vehicle
from vehlib.vehicle.slip import LOW_SPEED
from vehlib.vehicle.state import side_of

FINE_ENOUGH = 2.5
"""Slip control takes over from `crawl_torque` once this many teeth pass in a sample."""
UNTRIED, TRUST = 0.35, 1.3
"""Until it slips, a tire is asked for at most this share of its load, plus this many times the force that it gives."""
FIRST_PROBE, ROUGH_SPEED = 1.2, 0.25
"""With every wheel driven, one is let go to measure the speed: not for this long in s after pulling away, when its
teeth would come too slowly, and only once the estimate's deviation is this in m/s, which is enough to see a spin."""
SIDE_RATIO = 1.3
"""Beside a spinning wheel, one may use this many times its friction, plus a lead."""
FIRST_LEAD, LEAST_LEAD = 0.4, 0.05
PULL_AWAY, LEAD_RATE = 0.7, 0.5
"""The lead grows until the vehicle gains this much speed, in m/s^2, and by this much in 1 s for each m/s^2 short."""
TURNING_SHARE = 0.5
"""The share of the peak slip that is kept in a hard turn, which leaves grip to hold the line."""

QUANTITIES.update({
    "traction.active": in_si("Traction control acts"),
    "traction.speed": in_kph("Traction control's speed estimate"),
    "traction.slip": in_si("Estimated driving slip"),
    "traction.target_slip": in_si("Aimed driving slip"),
})  # fmt: skip


@kernel
def trusted_torque(own: Record, i: int, sense: float) -> float:
    """The most for a wheel that does not yet slip. It grows at once on a grippy road, and stays small on snow."""
    shown = max(sense * own.force[i], 0.0)
    if abs(own.speed) < CRAWL:  # the encoder may not yet show a spin, but the accelerometer shows the pull
        shown = min(shown, 0.5 * own.mass * abs(own.ax))
    return float(own.radius[i] * (UNTRIED * own.load[i] + TRUST * shown))


@kernel
def limit_spin(own: Record, sensors: Record, action: Record) -> None:
    """One sample of traction control."""
    observe(own, sensors)
    own.active, is_spinning, has_free_wheel, pull = 0.0, False, False, 0.0
    for i in range(own.wheels):
        sense = sense_of(own, sensors.drive_demand[i])  # a motor can also lock a wheel
        slip.set_target(own, i, sense)
        if abs(sensors.drive_demand[i]) > sensors.brake_demand[i] and slip.is_slipping(own, i, sense):
            own.engaged[i] = slip.HOLD
        pull += sensors.drive_demand[i]
        is_spinning |= own.engaged[i] > 0.0
        has_free_wheel |= sensors.drive_demand[i] == 0.0 and sensors.brake_demand[i] == 0.0
    own.spun_for = own.spun_for + own.step if is_spinning else 0.0
    is_under_way = abs(own.speed) > 2.0 * CRAWL or own.spun_for > FIRST_PROBE
    if own.probe >= 0 or (not has_free_wheel and is_under_way and own.speed_variance > ROUGH_SPEED**2):
        slip.choose_probe(own)

    # On split friction the grippy side turns the vehicle, so it gets just the lead that it takes to pull away.
    own.gaining = follow(own.gaining, math.copysign(1.0, pull) * own.acceleration, own.step, SMOOTHING)
    short = PULL_AWAY - own.gaining
    own.lead = (
        clip(own.lead + own.step * LEAD_RATE * short, LEAST_LEAD, own.most_friction) if is_spinning else FIRST_LEAD
    )
    turning = turning_share(own, own.yaw_rate)
    for i in range(own.wheels):
        sense, limit = sense_of(own, sensors.drive_demand[i]), math.inf
        if own.engaged[i]:
            is_slow = own.ground[i] * own.step < FINE_ENOUGH * own.tooth[i] or own.ground[i] < 2.0 * LOW_SPEED
            if is_slow or own.cut_for[i] > 0.0:
                limit = crawl_torque(own, i, sense)
            else:
                slip.seek_peak(own, i, sense)
                limit = slip.slip_torque(own, i, sense, 1.0 - (1.0 - TURNING_SHARE) * turning)
                own.held[i] = max(own.grip[i], LEAST_HELD)
            limit = 0.0 if i == own.probe else max(limit, 0.0)
        else:
            forget(own, i)
        if own.engaged[across(i)]:
            most = (SIDE_RATIO * own.grip[across(i)] + own.lead) * own.load[i]
            limit = min(limit, max(slip.holding_torque(own, i, sense, most), 0.0))
        # At their peak, rear tires cannot hold the tail. So the one that adds to an unasked turn gives way.
        swerve = unasked_yaw(own, -sense * side_of(i))
        if swerve > 0.0 and own.x[i] < 0.0 and (own.engaged[i] or own.engaged[across(i)]):
            most = (own.grip[i] - YAW_GAIN * swerve) * own.load[i]
            limit = min(limit, max(slip.holding_torque(own, i, sense, most), 0.0))
        # A brake that is letting go will be gone before the motor can follow it.
        is_letting_go = sensors.brake_torque[i] < own.last_brake[i] * (1.0 - 0.25 * own.step / own.brake_lag)
        brake, own.last_brake[i] = 0.0 if is_letting_go else sensors.brake_torque[i], sensors.brake_torque[i]
        limit = max(limit + sense * brake, 0.0)
        action.drive_limit[i] = slip.stay_engaged(own, i, limit, abs(sensors.drive_demand[i]))
        if not own.engaged[i]:
            action.drive_limit[i] = min(action.drive_limit[i], trusted_torque(own, i, sense) + brake)


@parameters
class TractionControl(Controller):
    """Keeps driven wheels from spinning, forward and in reverse, and from locking under a motor's braking.

    If the tail steps out, it takes torque from the rear wheel that adds to the turn.
    It logs ``traction.active``, ``traction.speed``, and each wheel's ``traction.slip`` and ``traction.target_slip``.

    Parameters
    ----------
    sample_time
        In s.
    """

    label: ClassVar[str] = "traction"
    law = limit_spin
    signals: ClassVar[tuple[str, ...]] = ("active", "speed", "slip", "target_slip")

    def start(self, vehicle: Vehicle, hardware: Hardware) -> np.ndarray:
        """Scale to the vehicle."""
        fields = slip.slip_fields(vehicle, hardware, self.sample_time) | breakaway_fields() | memory("last_brake")
        return record(**fields, gaining=0.0, spun_for=0.0, lead=FIRST_LEAD)
