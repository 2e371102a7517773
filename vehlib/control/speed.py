"""The speed over the ground, from a Kalman filter that fuses the accelerometer with the wheels that it can trust.

Its states are the speed and the accelerometer's offset, which is its bias plus the grade's share of gravity.
"""

import math
from typing import Any

from vehlib.compiled import Record, kernel
from vehlib.control.wheels import CRAWL, follow, memory, set_sliding
from vehlib.simulation.hardware import Hardware
from vehlib.simulation.sensors import ENCODER_TIMEOUT

FIRST_OFFSET = 0.7
"""Standard deviation of the offset before anything is known: a grade of 7 %, m/s^2."""
OFFSET_DRIFT, SPEED_DRIFT = 0.005, 0.005
"""Random walks in one second, m/s^2 and m/s. Both grow in a turn, where the grade and vy r are uncertain."""
WHEEL_ERROR = 0.04
"""Standard deviation of a freely rolling wheel as a speedometer, m/s."""
FREE = 0.013
"""A wheel rolls freely while its torque and its force are both less than this share of its load."""
SURELY_FREE = 0.15
"""A wheel that is far from the estimate is believed once it has rolled freely for this long, s."""
DISTRUST = 10.0
"""A loaded wheel's error, over its slip. It is large because that error repeats from sample to sample."""
SLIPPING = 0.03
"""A loaded wheel that is further than this share from the estimate is left out."""
NUDGE = 0.2
"""A drive or a brake that is worth less acceleration than this, in m/s^2, tells nothing of the direction."""
LOCKED = 0.3
"""A wheel below this share of the ground speed counts as locked."""
TURNING = 0.02
"""A yaw rate that is well above the gyro's errors, rad/s."""
FASTEST_REVERSE = 30.0
"""A vehicle faster than this, in m/s, is going the way that it is thought to."""
SURE_OF_DIRECTION = 0.04
"""The evidence against the assumed direction of travel at which it is reversed, s."""


def speed_fields(hardware: Hardware) -> dict[str, Any]:
    """The filter's states, their covariance, and what follows from them."""
    return {
        **dict.fromkeys(("speed", "last_ax", "ax_offset", "acceleration", "covariance", "all_locked"), 0.0),
        **dict.fromkeys(("doubt", "gained_in_doubt", "is_sure"), 0.0),
        **memory("free_for", "free_below"),
        "speed_variance": WHEEL_ERROR**2,
        "offset_variance": FIRST_OFFSET**2 + hardware.accelerometer_bias**2,
        "ax_noise": hardware.accelerometer_noise,
        "direction": 1.0,
    }


@kernel
def predict(own: Record, sensors: Record) -> None:
    """dvx/dt = ax - offset + vy r."""
    step, turning = own.step, abs(own.yaw_rate)
    ax, own.last_ax = 0.5 * (sensors.ax + own.last_ax), sensors.ax
    acceleration = ax - own.ax_offset + own.vy * own.yaw_rate
    own.speed += step * acceleration
    own.acceleration = follow(own.acceleration, acceleration, step, 2.0 * step)
    own.speed_variance += step * (step * own.offset_variance - 2.0 * own.covariance)
    own.speed_variance += (step * own.ax_noise) ** 2 + step * (SPEED_DRIFT + turning * (0.2 + abs(own.vy))) ** 2
    own.covariance -= step * own.offset_variance
    own.offset_variance += step * (OFFSET_DRIFT + turning * FIRST_OFFSET) ** 2


@kernel
def correct(own: Record, surprise: float, deviation: float) -> None:
    """Kalman's update, for a measurement of the speed that lies `surprise` above the estimate."""
    total = own.speed_variance + deviation**2
    speed_gain, offset_gain = own.speed_variance / total, own.covariance / total
    own.speed += speed_gain * surprise
    own.ax_offset += offset_gain * surprise
    own.offset_variance -= offset_gain * own.covariance
    own.covariance *= 1.0 - speed_gain
    own.speed_variance *= 1.0 - speed_gain


@kernel
def effort(own: Record, i: int) -> float:
    """How far a wheel is from rolling freely, as a share of its load."""
    force = own.smooth_force[i] + own.tread_mass[i] * own.direction * own.acceleration
    # A steady wheel with no torque is free, whatever the estimate says. This brings the filter back after a spin.
    return float(max(abs(own.last_push[i]), min(abs(force), abs(own.smooth_force[i]))) / own.load[i])


@kernel
def wheel_error(own: Record, i: int) -> float:
    """The standard deviation of a free wheel's speed, which is larger while its teeth come slowly."""
    return float(WHEEL_ERROR + own.tooth[i] / ENCODER_TIMEOUT / (1.0 + (own.tread[i] / CRAWL) ** 2))


@kernel
def find_direction(own: Record, sensors: Record) -> None:
    """Encoders have no sign. But brakes oppose the motion, and the outer wheels of a turn are the faster ones."""
    braking, driving = 0.0, 0.0
    for i in range(own.wheels):
        braking += sensors.brake_torque[i] / own.radius[i] / own.mass
        driving += sensors.drive_torque[i] / own.radius[i] / own.mass
    if abs(own.speed) < CRAWL:
        pulls_away = abs(own.speed) < 0.2 * CRAWL and abs(driving) > NUDGE
        own.direction, own.doubt = math.copysign(1.0, driving if pulls_away else own.speed), 0.0
        return
    left, right = own.wheels - 2, own.wheels - 1
    against = braking > abs(driving) + NUDGE and own.direction * sensors.ax > NUDGE and own.tread[left] > 0.0
    is_pushed = max(abs(own.last_push[left]), abs(own.last_push[right])) > 0.1 * own.load[left]
    if abs(own.yaw_rate) > TURNING and not (own.is_sure or is_pushed or own.engaged[left] or own.engaged[right]):
        turn = (own.tread[right] - own.tread[left]) / (2.0 * own.half_track[left] * own.yaw_rate)
        against = against or -2.0 < own.direction * turn < -0.5
    if own.direction * own.yaw_rate * sensors.steer > 0.0 and abs(own.yaw_rate) > TURNING and own.doubt == 0.0:
        own.is_sure = 1.0
    own.doubt = max(own.doubt + (own.step if against else -own.step), 0.0)
    own.gained_in_doubt = own.gained_in_doubt + own.step * (sensors.ax - own.ax_offset) if own.doubt > 0.0 else 0.0
    if own.doubt > SURE_OF_DIRECTION and abs(own.speed) < FASTEST_REVERSE:
        own.speed = 2.0 * own.gained_in_doubt - own.speed  # the speed before had the wrong sign, but not its change
        own.direction, own.doubt, own.ax_offset, own.covariance = -own.direction, 0.0, 0.0, 0.0
        own.offset_variance = FIRST_OFFSET**2
        own.speed_variance += 4.0 * WHEEL_ERROR**2


@kernel
def observe_speed(own: Record, sensors: Record) -> None:
    """Set `speed`, each wheel's `sliding`, and `all_locked`, during which the filter runs on the accelerometer."""
    fastest, mean, is_driven = 0.0, 0.0, False
    for i in range(own.wheels):
        fastest = max(fastest, own.tread[i])
        asked = (abs(sensors.drive_demand[i]) - sensors.brake_torque[i]) / own.radius[i]  # the torque may be cut
        is_driven |= max(own.last_push[i], asked if own.engaged[i] else 0.0) > FREE * own.load[i]
        mean += own.tread[i] / own.wheels
    if own.samples * own.step <= own.delay:  # no reading of the motion has come through yet
        own.speed, own.last_ax = mean, sensors.ax
    else:
        predict(own, sensors)
    find_direction(own, sensors)
    set_sliding(own, sensors)

    speed, spread = own.speed, 3.0 * math.sqrt(own.speed_variance)
    own.all_locked = 1.0 if abs(speed) > CRAWL and fastest < LOCKED * abs(speed) else 0.0
    if fastest < 0.2 * CRAWL and abs(speed) < CRAWL and not is_driven:
        correct(own, -speed, 0.2 * CRAWL + DISTRUST * fastest)
    for i in range(own.wheels):
        if is_driven and own.tread[i] * ENCODER_TIMEOUT <= own.tooth[i]:
            continue  # pulling away, this wheel has not yet passed enough teeth
        if is_driven and own.engaged[i] and abs(speed) < 2.0 * CRAWL and own.free_below[i] == 0.0:
            continue  # its reading may be left over from a spin
        slip = own.ground[i] * own.force[i] / (own.slope[i] * own.load[i])  # that of a linear tire, m/s
        surprise = own.direction * (own.sliding[i] - slip) - (own.speed - speed)
        coarse = wheel_error(own, i)
        is_near = abs(surprise) < spread + SLIPPING * abs(speed) + WHEEL_ERROR
        # On ice, a wheel at its peak carries little more than `FREE`. So one in control must have been let go.
        free = 0.0 if own.engaged[i] and own.free_below[i] == 0.0 else max(FREE, own.free_below[i])
        own.free_for[i] = own.free_for[i] + own.step if effort(own, i) < (free if is_near else 0.5 * FREE) else 0.0
        if own.free_for[i] > (0.0 if is_near else SURELY_FREE):
            correct(own, surprise, coarse + abs(own.steer_share[i] * sensors.steer * speed) * 0.2)
        elif own.sliding[i] * own.last_push[i] < 0.0 and own.sliding[i] * own.force[i] < 0.0 and not own.all_locked:
            # A braked wheel is never faster than the ground, and a driven one never slower.
            correct(own, surprise, DISTRUST * coarse)
        elif not own.engaged[i] and is_near:
            correct(own, surprise, coarse + DISTRUST * abs(speed) * effort(own, i) / own.slope[i])
    set_sliding(own, sensors)
