"""Hold a wheel at the peak of its tire's curve. ABS, traction control, ESC and torque vectoring all use this.

`sense` is -1 for a wheel that is slowed, and 1 for one that is driven. Slips and forces count in that sense.
"""

import functools
import math
from typing import Any

import numpy as np

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import clip, exp, hypot, sin, smoothstep
from vehlib.control.motion import motion_fields
from vehlib.control.speed import FREE, LOCKED, wheel_error
from vehlib.control.wheels import follow, memory
from vehlib.simulation.hardware import Hardware, per_wheel
from vehlib.tires import Tire
from vehlib.units import G
from vehlib.vehicle import Vehicle
from vehlib.vehicle.slip import LOW_SPEED

PEAK = 2.3
"""The first aim, over the slip that a linear tire would need for the same force. Most tires peak at 2 to 3."""
LEAST_SLIP, MOST_SLIP = 0.008, 0.25
"""Bounds on the aim. A tire with no peak gains little beyond the second, and would no longer steer."""
LEAST_SLIDING = 0.06
"""The encoders cannot hold a smaller sliding speed than this, m/s."""
TRIGGER_SLIP, TRIGGER_SLIDING = 0.06, 0.25
"""Control starts no sooner than at this slip, which is about the peak on snow, plus this speed in m/s."""
LOOP_GAIN = 0.5
"""The rate at which a slip error is removed, times the delay round the loop."""
FRAGILE = 4.0
"""Past its peak a wheel runs away, and the slower it rolls the sooner. From this much in one delay, as `fragility`
counts it, to twice as much, the controller gives up searching and keeps to the stable side."""
STABLE_SIDE = 0.2
"""It then aims this share short of the peak, which costs about 1 % of the force."""
MOST_FALL = 0.5
"""No tire is taken to lose more than this share of its peak as it slides."""
CLIMB = 0.1
"""With no slip, a tire is asked for this share more than it has yet given."""
SURE_SHARE = 0.95
"""A tire that grips is asked for at least this share of the force that it had as it last slipped. On a soft road
the first aim is far too low, and this keeps the force up while the search is slow or at rest."""
LEAD = 2.0
"""A slow actuator is overdriven by this factor, to arrive sooner."""
HOLD = 0.3
"""Control ends once the driver has asked for less than the limit for this long, s."""
GRIP_RISE, GRIP_FALL = 0.02, 0.08
"""Time constants of the friction that a wheel is using, s."""

DITHER, DITHER_RATE = 0.15, 2 * math.pi * 4
"""The aim swings by this share, at this rate in rad/s, so that the slope of the curve can be seen."""
SLOPE_MEMORY = 0.1
"""The slope, (dmu/mu)/(dslip/slip), is fitted over about this long, s."""
NEAR_AIM, STEADY_SLIP = (0.5, 2.5), 0.4
"""It is fitted to slips between these multiples of the aim, that lie within this share of it from their recent mean."""
STIFF_SWING, STIFF_SLOPE = 0.03, 0.4
"""A slip that swings by less than this share is held by a stiff tire, so the slope is taken to be this."""
SEARCH_RATE = 4.0
"""The aim's greatest relative rise in a second, which it has at a slope of one half. It falls half as fast."""
FLAT_ENOUGH = 0.04
"""The search settles at this slope: just short of the peak, on its stable side."""
SOFTNESS_RANGE = (0.9, 20.0)
"""The aim over the first aim. Ice is about ten times softer than asphalt."""
TURNING_SHARE, TURNING_AY = 0.3, 0.3
"""A turn moves the peak, so the search rests once ay is this share of the grip plus this many m/s^2."""
USED_AIM = 0.7
"""Less force is news of the road only from this share of the aim on."""

PROBE_DOUBT = 0.3
"""A wheel is let go, to measure the speed, once the estimate's deviation is this share of the aimed sliding."""
EARLY_PROBES = 2
"""This many come at half that deviation: one in case of a steep grade, and one to check what it found."""
PROBE_FORCE = 0.2
"""It counts as rolling freely once its force is down to this share."""
PROBE_TIME, PROBE_PAUSE = 0.4, 0.3
"""The longest that it is let go, and the least time until the next, s."""


def _fall(tire: Tire, load: float) -> float:
    """The share of its peak that a tire loses as its wheel locks. By similarity, that is the same on any road."""
    forces = -tire.forces(-np.geomspace(0.01, 1, 40), 0, load).fx
    return min(float(1 - forces[-1] / forces.max()), MOST_FALL)


@functools.lru_cache(maxsize=32)
def slip_fields(vehicle: Vehicle, hardware: Hardware, sample_time: float) -> dict[str, Any]:
    """The fields of `motion_fields`, and those that slip control adds. They are remembered, so do not change them."""
    falls = [_fall(axle.tire, load) for axle, load in zip(vehicle.axles, vehicle.static_loads, strict=True)]
    return {
        **motion_fields(vehicle, hardware, sample_time),
        **memory("slip", "grip", "target_slip", "command", "mean_slip", "mean_grip", "slip_spread", "joint_spread"),
        "slid_grip": per_wheel(),
        "fall": per_wheel(np.repeat(falls, 2)),
        "softness": per_wheel() + 1.0,
        "brake_lag": hardware.brake_lag,
        "probe": np.int64(-1),
        "probe_time": -PROBE_PAUSE,
        "probes": np.int64(0),
        "active": 0.0,
    }


@kernel
def slip_base(own: Record, i: int) -> float:
    """The speed that a wheel's slip is a share of."""
    return float(max(own.ground[i], LOW_SPEED))


@kernel
def gaining(own: Record, i: int, sense: float) -> float:
    """How fast a wheel's sliding grows, m/s^2."""
    return float(sense * (own.tread_rate[i] - own.direction * own.acceleration))


@kernel
def fragility(own: Record, i: int) -> float:
    """0 for a wheel that feedback can hold at its peak, rising to 1 for one that would run away too soon."""
    delay = own.delay + 3.0 * own.step  # a force takes two readings, and a torque must follow
    runaway = own.fall[i] * own.grip[i] * own.load[i] / own.tread_mass[i] * delay  # the sliding gained, m/s
    return float(smoothstep(runaway / (FRAGILE * own.target_slip[i] * slip_base(own, i)) - 1.0))


@kernel
def set_target(own: Record, i: int, sense: float) -> None:
    """A tire peaks at a fixed multiple of its linear slip, so the aim follows the friction that the wheel finds."""
    own.slip[i] = sense * own.sliding[i] / slip_base(own, i)
    if i != own.probe and own.tread[i] >= LOCKED * own.ground[i]:  # a locked wheel's torque says nothing of its force
        used = max(sense * own.force[i], 0.0) / own.load[i]
        if is_slipping(own, i, sense):
            own.slid_grip[i] = follow(own.slid_grip[i], used, own.step, GRIP_RISE)
        if used > own.grip[i]:
            own.grip[i] = follow(own.grip[i], used, own.step, GRIP_RISE)
        elif not own.engaged[i] or own.slip[i] > USED_AIM * own.target_slip[i]:
            own.grip[i] = follow(own.grip[i], used, own.step, GRIP_FALL)
    linear_slip = hypot(own.grip[i], own.ay / G) / own.slope[i]
    own.target_slip[i] = min(own.softness[i] * max(PEAK * linear_slip, LEAST_SLIP), MOST_SLIP)


@kernel
def seek_peak(own: Record, i: int, sense: float) -> None:
    """The peak-slip observer: fit the slope d(mu)/d(slip) to the latest samples, and move the aim uphill."""
    target, used = own.target_slip[i], sense * own.force[i] / own.load[i]
    slip = own.slip[i] - 0.5 * own.step * gaining(own, i, sense) / slip_base(own, i)  # when the force was measured
    more_slip, more_grip = (slip - own.mean_slip[i]) / target, (used - own.mean_grip[i]) / max(own.grip[i], FREE)
    short = max(1.0 - 0.5 * (slip + own.mean_slip[i]) / target, 0.0)
    is_near = i != own.probe and NEAR_AIM[0] < slip / target < NEAR_AIM[1]
    own.mean_slip[i] = follow(own.mean_slip[i], slip, own.step, 0.5 * SLOPE_MEMORY * is_near)
    own.mean_grip[i] = follow(own.mean_grip[i], used, own.step, 0.5 * SLOPE_MEMORY * is_near)
    is_straight = abs(own.ay) < TURNING_SHARE * G * own.grip[i] + TURNING_AY
    # A tire that is far beyond the aim, and yet gives less than it did as it slid, has its peak further still.
    if is_straight and slip > NEAR_AIM[1] * target and used < own.slid_grip[i] and not is_slipping(own, i, sense):
        own.softness[i] = min(own.softness[i] * exp(SEARCH_RATE * own.step), SOFTNESS_RANGE[1])
    if not is_near or abs(more_slip) > STEADY_SLIP:
        return

    # A curve flattens toward its peak, so a slope found short of the aim is less by about that share at the aim.
    own.slip_spread[i] = follow(own.slip_spread[i], more_slip**2, own.step, SLOPE_MEMORY)
    own.joint_spread[i] = follow(
        own.joint_spread[i], more_slip * (more_grip - short * more_slip), own.step, SLOPE_MEMORY
    )
    uphill = own.joint_spread[i] - FLAT_ENOUGH * own.slip_spread[i] + STIFF_SLOPE * STIFF_SWING**2
    uphill /= own.slip_spread[i] + STIFF_SWING**2
    if is_straight and fragility(own, i) < 0.5 and (uphill < 0.0 or target < MOST_SLIP):
        softness = own.softness[i] * exp(SEARCH_RATE * own.step * clip(2.0 * uphill, -0.5, 1.0))
        own.softness[i] = clip(softness, SOFTNESS_RANGE[0], SOFTNESS_RANGE[1])


@kernel
def is_slipping(own: Record, i: int, sense: float) -> bool:
    """Whether the wheel will be past its peak by the time that an answer can reach it."""
    soon = sense * own.sliding[i] + max(gaining(own, i, sense), 0.0) * own.delay
    return bool(soon > max(own.target_slip[i], TRIGGER_SLIP) * slip_base(own, i) + TRIGGER_SLIDING)


@kernel
def holding_torque(own: Record, i: int, sense: float, force: float) -> float:
    """The torque under which a tire keeps this force, and its wheel keeps pace with the vehicle."""
    pace = own.tread_mass[i] * own.direction * own.acceleration + own.resistance[i] * own.load[i]
    return float(own.radius[i] * (force + sense * pace))


@kernel
def slip_torque(own: Record, i: int, sense: float, share: float) -> float:
    """The torque that balances the tire force, plus what brings the slip to `share` of its aim."""
    is_blind = share >= SURE_SHARE and not is_slipping(own, i, sense)
    fragile, wiggle = fragility(own, i), DITHER * sin(DITHER_RATE * own.step * own.samples)
    share *= 1.0 + (1.0 - fragile) * wiggle - fragile * STABLE_SIDE
    aim = max(share * own.target_slip[i] * slip_base(own, i), LEAST_SLIDING)
    short = aim - sense * own.sliding[i] - (own.delay + own.step) * gaining(own, i, sense)  # by now, not when read
    rate = LOOP_GAIN / (own.delay + own.step + own.window[i])
    # Well short of the aim, go straight back to the force that the tire is known to have, and try a bit more.
    force, known = sense * own.force[i], (1.0 + (1.0 - fragile) * CLIMB) * own.grip[i] * own.load[i]
    force += smoothstep(short / aim * 1.5) * max(known - force, 0.0)
    force += own.tread_mass[i] * rate * short
    force = max(force, SURE_SHARE * own.slid_grip[i] * own.load[i]) if is_blind else force
    is_locked = own.tread[i] < LOCKED * own.ground[i] and sense < 0.0
    return 0.0 if is_locked else max(holding_torque(own, i, sense, force), 0.0)


@kernel
def overdriven(own: Record, i: int, wanted: float, reported: float) -> float:
    """What to ask of a brake, so that its torque reaches `wanted` sooner than its lag allows."""
    now = follow(reported, own.command[i], own.delay, own.brake_lag)
    lead = clip(LEAD * own.brake_lag / (own.delay + 2.0 * own.step), 1.0, LEAD)
    return float(max(now + lead * (wanted - now), 0.0))


@kernel
def stay_engaged(own: Record, i: int, limit: float, demand: float) -> float:
    """Count down while a limit is not needed, and return it, or infinity if the driver asks for less."""
    own.command[i] = min(limit, demand)
    if limit < demand:
        own.engaged[i], own.active = HOLD if own.engaged[i] else 0.0, 1.0
        return limit
    own.engaged[i] = max(own.engaged[i] - own.step, 0.0)
    return math.inf


@kernel
def choose_probe(own: Record) -> None:
    """While every wheel slips, the speed estimate drifts. Before that matters, let one rear wheel roll freely."""
    wheel, now = own.wheels - 1 - own.probes % 2, own.samples * own.step
    tolerable = max(PROBE_DOUBT * own.target_slip[wheel] * slip_base(own, wheel), 1.3 * wheel_error(own, wheel))
    deviation = math.sqrt(own.speed_variance)
    feared = 2.0 * deviation if own.probes < EARLY_PROBES else deviation
    if own.probe >= 0:
        if (own.free_for[wheel] > 0.0 and deviation < tolerable) or now > own.probe_time + PROBE_TIME:
            own.probe, own.probe_time = -1, now
            own.probes += 1
    elif own.engaged[wheel] and (feared > tolerable or own.all_locked) and now > own.probe_time + PROBE_PAUSE:
        own.probe, own.probe_time = wheel, now
    # The road may have turned slippery since the wheel was let go. The vehicle's deceleration would show that.
    slowing = -own.direction * own.ax / G
    grip = min(own.grip[wheel], slowing) if slowing > 0.0 else own.grip[wheel]
    own.free_below[wheel] = PROBE_FORCE * grip if wheel == own.probe else 0.0
