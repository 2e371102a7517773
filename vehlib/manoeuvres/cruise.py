"""Running at a steady speed: the state and throttle that start it in balance, and the driver who holds it."""

import numpy as np

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import clip, smoothstep
from vehlib.simulation import Command, Driver, View
from vehlib.vehicle import Model
from vehlib.vehicle.equations import rolling_resistance
from vehlib.vehicle.slip import LOW_SPEED
from vehlib.vehicle.state import wheel_states

BANDWIDTH = 3.0
"""The driver removes a speed error like a critically damped oscillator of this frequency, rad/s."""
WHEELSPIN = 0.1
"""The driver starts to lift at this slip of a driven wheel, and is off the throttle at twice it."""
PEDAL_TIME = 0.1
"""A pedal takes this long to press or release, s."""


def cruise(model: Model, speed: float) -> tuple[np.ndarray, float]:
    """The state of running straight at `speed` in m/s, and the throttle that balances drag, grade and the tires."""
    body, axles = model.car.body[0], model.car.axles
    resistance = np.sign(speed) * rolling_resistance(axles["rolling_resistance"], speed)
    rolling = resistance * (axles["static_load"] + axles["downforce"] * speed**2)
    force = body["drag"] * speed * abs(speed) + body["slope_force"] + rolling.sum()
    pull = axles["drive_share"] / axles["wheel_radius"]
    torque = force / pull.sum()

    stiffness = np.array([tire.slip_stiffness for tire in model.vehicle.tire_characteristics])
    slip = ((pull * torque - rolling) / (2 * stiffness)).clip(-WHEELSPIN, WHEELSPIN).repeat(2)
    state = model.rolling_state(speed)
    if body["speed_is_free"]:
        spin, deflection = wheel_states(state, model.wheel_count)[:2]
        spin[: model.wheel_count] += slip * abs(speed) / axles["wheel_radius"].repeat(2)
        deflection[: model.wheel_count] = slip
    return state, float(torque / body["max_drive_torque"])


@kernel
def speed_wish(bandwidth: float, error: float, memory: float) -> float:
    """What a critically damped PI law on the speed asks of the pedals. The driver's memory is its integral part."""
    return memory + 2.0 * bandwidth * error


@kernel
def speed_memory_rate(bandwidth: float, error: float, wish: float, given: float) -> float:
    """The rate of that integral. The last term stops it from winding up while the pedals give less than the wish."""
    return bandwidth**2 * error + bandwidth * (given - wish)


@kernel
def easing(slip: float) -> float:
    """The share of a pedal that the driver keeps at this slip of a driven wheel."""
    return float(smoothstep(2.0 - slip / WHEELSPIN))


@kernel
def throttle_for(driver: Record, speed: float, view: View) -> tuple[float, float]:
    """The throttle that keeps `speed`, and the rate of the driver's memory."""
    error = (speed - view.vx) * driver.throttle_per_acceleration
    wish = speed_wish(BANDWIDTH, error, view.memory)
    throttle = clip(wish, -1.0, 1.0) * easing(view.wheelspin / max(abs(view.vx), LOW_SPEED))
    return throttle, speed_memory_rate(BANDWIDTH, error, wish, throttle)


@kernel
def hold_speed(driver: Record, _: np.ndarray, view: View) -> Command:
    """Keep one speed, until it is time to lift off."""
    throttle, memory_rate = throttle_for(driver, driver.speed, view)
    pressed = smoothstep((driver.until - view.time) / PEDAL_TIME)
    return Command(0.0, pressed * throttle, 0.0, pressed * memory_rate, False)


def throttle_per_acceleration(model: Model) -> float:
    """The throttle that adds 1 m/s^2."""
    body, axles = model.car.body[0], model.car.axles
    return float(body["mass"] / (body["max_drive_torque"] * (axles["drive_share"] / axles["wheel_radius"]).sum()))


def speed_driver(model: Model, speed: float, throttle: float, until: float = np.inf) -> Driver:
    """A driver who holds `speed` with the driven wheels, starting from `throttle`, and is off the pedal at `until`."""
    settings = record(
        speed=float(speed), until=float(until), throttle_per_acceleration=throttle_per_acceleration(model)
    )
    return Driver(hold_speed, settings, throttle)
