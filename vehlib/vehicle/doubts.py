"""Values that a vehicle could have, but that more often come from a slip. Each is shown in both readings."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from vehlib.units import DEG, G

if TYPE_CHECKING:
    from vehlib.vehicle.parameters import Vehicle

USUAL_TIRE = 3.0, 28.0
"""Few tires have less, or more, cornering stiffness than this many times their peak force."""
USUAL_ANGLES = {"toe": 1.5 * DEG, "camber": 5.5 * DEG}
"""Even a racing car's settings stay below these."""
USUAL_WHEEL = 0.2
"""A wheel's radius is seldom more than this share of the wheelbase."""
LEAST_ROLL_SHARE = 0.04
"""Of the roll stiffness on one axle, and of critical roll damping. A value per degree is 57 times too small."""
LEAST_PEDAL = 0.06
"""A full pedal gives more than this many g. An engine's own torque, or one in kN m, seldom does."""


def doubts(car: "Vehicle") -> Iterator[str]:
    """A sentence for each such value."""
    for number, (axle, load, tire) in enumerate(
        zip(car.axles, car.static_loads, car.tire_characteristics, strict=True), 1
    ):
        if (stiffness := tire.cornering_stiffness) > USUAL_TIRE[1] * load * tire.mu_y:
            yield (
                f"Axle {number} has a high cornering stiffness: {stiffness:.0f} N/rad for each tire, which is "
                f"{2 * stiffness:.0f} N/rad for the axle. If the first figure was the axle's, halve it."
            )
        elif stiffness < USUAL_TIRE[0] * load * min(tire.mu_y, 1):
            yield f"The tires are soft for {car.mass:g} kg. If that is a weight in N, it is {car.mass / G:.0f} kg."
        for name, usual in USUAL_ANGLES.items():
            if abs(angle := getattr(axle, name)) > usual:
                yield f"Axle {number} has a large {name}: {angle:g} rad, which is {angle / DEG:.3g} deg."
        if (radius := axle.wheel_radius) > USUAL_WHEEL * car.wheelbase:
            yield f"Axle {number} has large wheels: a radius of {radius:g} m, which is a diameter of {2 * radius:g} m."
        if 0 < axle.roll_stiffness < LEAST_ROLL_SHARE * car.total("roll_stiffness"):
            yield f"Axle {number} has little roll stiffness: {_per_angle(axle.roll_stiffness, 'N m')}."
    critical = 2 * (car.total("roll_stiffness") * car.roll_inertia) ** 0.5
    if 0 < (damping := car.total("roll_damping")) < LEAST_ROLL_SHARE * critical:
        yield f"The axles have little roll damping: {_per_angle(damping, 'N m s')}."
    for name in ("max_drive_torque", "max_brake_torque"):
        if (torque := getattr(car, name)) and (g := torque / car.axles[0].wheel_radius / car.mass / G) < LEAST_PEDAL:
            yield f"A {name} of {torque:g} N m gives only {g:.2g} g. It is the sum at the wheels, after any gears."


def _per_angle(value: float, unit: str) -> str:
    return f"{value:g} {unit}/rad, which is {value * DEG:.3g} {unit}/deg"
