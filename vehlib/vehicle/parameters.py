"""What a vehicle file holds, what follows from it, and the checks that it describes a possible vehicle."""

import functools
import itertools
import os
from dataclasses import KW_ONLY
from typing import Annotated, Any, Self

import numpy as np

from vehlib.errors import InputError, naming
from vehlib.parameters import Parameters, Text, find_file, parameters, read_yaml, within
from vehlib.tires import Characteristics, Tire, match_tire
from vehlib.tires.files import TireField
from vehlib.tires.tire import characteristics_at
from vehlib.units import G
from vehlib.vehicle.doubts import doubts

OVERHANG = 0.3
"""Each overhang, in wheelbases, of a vehicle that gives no length."""
SHARE_TOLERANCE = 0.02
"""Lets three shares of 0.33 count as a whole."""
STIFFNESS_PER_LOAD = (1.0, 150.0)
"""Tires have 5 to 50 N of stiffness for each N of load. A value per degree or per percent falls far below."""
LEAST_SPRUNG_SHARE = 0.01
"""Of the mass. A sprung mass in tonnes is a thousandth."""
LEAST_POWER = 1.0
"""W/kg. A 40 t truck has 8, and a power in kW or horsepower gives under 0.5."""

_METRES = "Lengths are in metres."
_RADIANS = "Angles are in radians."
Mass = Annotated[float, within(0.5, 1e6, "kg")]
Inertia = Annotated[float, within(1e-6, 1e8, "kg m^2")]
Length = Annotated[float, within(0.01, 30, "m", _METRES)]
Share = Annotated[float, within(0, 1, hint="A share of 70 % is 0.7.")]
Area = Annotated[float, within(0, 50, "m^2")]


@parameters
class Axle(Parameters):
    """One axle, with a wheel at each end.

    Parameters
    ----------
    x, track
        Distance ahead of the CG, and between the two wheels, m.
    roll_stiffness, roll_damping, roll_center_height
        In N m/rad, N m s/rad and m.
    wheel_radius, wheel_inertia
        Rolling radius at the static load in m, and one wheel's spin inertia in kg m^2.
    tire
        A tire, a bundled name, a path or a tire's keys.
    steer, drive_share, brake_share
        The axle's share of the steer input, and of the torque from each pedal.
    toe, camber
        Static angles of each wheel, rad. Positive is toe-in, and the top leaning outward.
    ackermann
        0 keeps the wheels parallel, and 1 turns both about one centre.
    roll_steer, roll_camber
        Steer to the left, and lean with the body, for each radian of roll.
    downforce_area
        Cl A on this axle, m^2. Negative is lift.
    """

    _: KW_ONLY
    x: Annotated[float, within(-30, 30, "m", _METRES)]
    track: Length
    roll_stiffness: Annotated[float, within(0, 1e9, "N m/rad")]
    roll_damping: Annotated[float, within(0, 1e8, "N m s/rad")]
    wheel_radius: Annotated[float, within(0.01, 2.5, "m", _METRES)]
    wheel_inertia: Inertia
    tire: TireField
    roll_center_height: Annotated[float, within(-1, 3, "m", _METRES)] = 0.0
    steer: Annotated[float, within(-1, 1, hint="It is a share of the steer input: 1 for a front axle.")] = 0.0
    drive_share: Share = 0.0
    brake_share: Share = 0.0
    toe: Annotated[float, within(-0.09, 0.09, "rad", _RADIANS)] = 0.0
    camber: Annotated[float, within(-0.2, 0.2, "rad", _RADIANS)] = 0.0
    ackermann: Annotated[float, within(-1, 1.5, hint="100 % is 1.")] = 0.0
    roll_steer: Annotated[float, within(-1, 1, "rad/rad")] = 0.0
    roll_camber: Annotated[float, within(-2, 2, "rad/rad")] = 0.0
    downforce_area: Annotated[float, within(-5, 20, "m^2")] = 0.0


@parameters
class Vehicle(Parameters):
    """A rigid vehicle with two or more axles, in SI units.

    Parameters
    ----------
    mass, yaw_inertia, cg_height
        Of the whole vehicle. The unsprung mass sits at the wheel centres, shared like the static load.
    sprung_mass, roll_inertia
        Of the body, about its own CG.
    width, length
        Of the body, without mirrors. With no length, each overhang is 0.3 wheelbases.
    axles
        Front first.
    steering_ratio
        Steering-wheel angle over road-wheel angle.
    drag_area
        Cd A, m^2.
    max_brake_torque, max_drive_torque, max_power
        At full pedal, summed over the wheels, in N m and W. None sizes them from the vehicle.
    name, source
        What it is called, and where its numbers come from.
    """

    _: KW_ONLY
    mass: Mass
    yaw_inertia: Inertia
    cg_height: Annotated[float, within(0, 5, "m", _METRES)]
    sprung_mass: Mass
    roll_inertia: Inertia
    width: Length
    axles: tuple[Axle, ...]
    length: Length | None = None
    steering_ratio: Annotated[float, within(0.1, 100)] = 16.0
    drag_area: Area = 0.0
    max_brake_torque: Annotated[float, within(0.01, 1e8, "N m")] | None = None
    max_drive_torque: Annotated[float, within(0.01, 1e8, "N m")] | None = None
    max_power: Annotated[float, within(1, 1e8, "W")] | None = None
    name: Text = "Vehicle"
    source: Text = ""

    def __post_init__(self) -> None:
        """Check the values against each other."""
        self._check_layout()
        self._check_masses()
        for index, (load, tire) in enumerate(zip(self.static_loads, self.tire_characteristics, strict=True)):
            for name in ("slip_stiffness", "cornering_stiffness"):
                if not STIFFNESS_PER_LOAD[0] <= (ratio := getattr(tire, name) / load) <= STIFFNESS_PER_LOAD[1]:
                    raise InputError(
                        f"axles[{index}].tire: its {name} is {ratio:.3g} times the static wheel load of {load:.0f} N, "
                        "where tires have 5 to 50. Give it in N per unit slip or per radian, and the mass in kg."
                    )

    def _check_layout(self) -> None:
        if len(self.axles) < 2:
            raise InputError("axles: give two or more, front first.")
        if any(behind.x >= ahead.x for ahead, behind in itertools.pairwise(self.axles)):
            raise InputError(
                "axles: x must fall from one axle to the next. List the front first; behind the CG, x < 0."
            )
        front, rear = self.groups[1:]
        if not front > 0 > rear:
            raise InputError(
                f"axles: the CG lies outside the wheelbase (front at x = {front:g}, rear at {rear:g}). "
                "x is the distance ahead of the CG: positive in front, negative behind."
            )
        if not any(axle.steer for axle in self.axles):
            raise InputError("axles: none steers. Give the front axle 'steer: 1'.")
        if len({axle.steer for axle in self.axles}) == 1:
            raise InputError("axles: all steer alike, so the vehicle cannot turn. Give the rear one 'steer: 0'.")
        for name in ("drive_share", "brake_share"):
            if abs((total := self.total(name)) - 1) > SHARE_TOLERANCE:
                raise InputError(f"axles: {name} adds up to {total:g}. Make the axles' shares add up to 1.")
        if self.length is not None and self.length < self.wheelbase:
            raise InputError(f"length: {self.length:g} m is less than the wheelbase. Give the body's overall length.")

    def _check_masses(self) -> None:
        if self.sprung_mass > self.mass:
            raise InputError(f"sprung_mass: {self.sprung_mass:g} kg is more than 'mass', which is the whole vehicle's.")
        if self.sprung_mass < LEAST_SPRUNG_SHARE * self.mass:
            raise InputError(f"sprung_mass: {self.sprung_mass:g} kg is next to none of the mass. Give it in kg.")
        if self.max_power is not None and self.max_power < LEAST_POWER * self.mass:
            raise InputError(
                f"max_power: {self.max_power:g} W cannot drive {self.mass:g} kg. Give it in W: 110 kW is 110e3."
            )
        if not 0.05 < (self.yaw_inertia / self.mass) ** 0.5 / self.wheelbase < 2:
            usual = self.mass * self.axles[0].x * -self.axles[-1].x
            raise InputError(
                f"yaw_inertia: {self.yaw_inertia:g} kg m^2 cannot belong to a mass of {self.mass:g} kg on this "
                f"wheelbase, which has about {usual:.4g}. Check the units of both."
            )
        if not 0.05 < (self.roll_inertia / self.sprung_mass) ** 0.5 / self.width < 2:
            raise InputError(
                f"roll_inertia: {self.roll_inertia:g} kg m^2 cannot belong to a body of {self.sprung_mass:g} kg and "
                f"this width, which has about {0.1 * self.sprung_mass * self.width**2:.4g}. Check their units."
            )
        stiffness, toppling = self.total("roll_stiffness"), self.sprung_mass * G * self.roll_arm
        if stiffness <= max(toppling, 0):
            raise InputError(
                f"axles: roll_stiffness adds up to {stiffness:g} N m/rad, too little to hold the body up: gravity "
                f"tips it with {toppling:.0f} N m/rad. Give it per radian, not per degree."
            )

    def each(self, name: str) -> np.ndarray:
        """One parameter of every axle, such as ``car.each("track")``."""
        return np.array([getattr(axle, name) for axle in self.axles])

    def total(self, name: str) -> float:
        """The sum of one parameter over the axles."""
        return float(sum(getattr(axle, name) for axle in self.axles))

    @property
    def wheelbase(self) -> float:
        """From the first axle to the last, m."""
        return self.axles[0].x - self.axles[-1].x

    @property
    def overhang(self) -> float:
        """How far the body reaches past the first and the last axle, m."""
        return OVERHANG * self.wheelbase if self.length is None else (self.length - self.wheelbase) / 2

    @functools.cached_property
    def groups(self) -> tuple[int, float, float]:
        """How many axles are in the front group, and the mean x of the front and of the rear group.

        The widest gap divides the axles into two groups. Within a group they share load equally, as a bogie does.
        """
        x = [axle.x for axle in self.axles]
        count = max(range(1, len(x)), key=lambda place: round(x[place - 1] - x[place], 6))
        return count, sum(x[:count]) / count, sum(x[count:]) / (len(x) - count)

    def _shared_out(self, to_front: float, to_rear: float) -> np.ndarray:
        in_front, in_rear = self.groups[0], len(self.axles) - self.groups[0]
        return np.array([to_front / in_front] * in_front + [to_rear / in_rear] * in_rear)

    @functools.cached_property
    def weight_shares(self) -> np.ndarray:
        """Each axle's share of the weight at rest: b/L and a/L for two axles."""
        _, front, rear = self.groups
        return self._shared_out(-rear / (front - rear), front / (front - rear))

    @functools.cached_property
    def pitch_shares(self) -> np.ndarray:
        """The load that each axle gains from one newton of forward tire force: -h/L and h/L for two axles."""
        _, front, rear = self.groups
        return self._shared_out(-self.cg_height / (front - rear), self.cg_height / (front - rear))

    @property
    def static_loads(self) -> np.ndarray:
        """The load on one wheel of each axle at rest, N."""
        return self.weight_shares * (self.mass * G / 2)

    @functools.cached_property
    def tire_characteristics(self) -> tuple[Characteristics, ...]:
        """Slopes and peak friction of one tire of each axle, at its static load."""
        return tuple(map(characteristics_at, (axle.tire for axle in self.axles), self.static_loads))

    @property
    def sprung_cg_height(self) -> float:
        """Height of the body's own CG, m."""
        wheel_centres = self.weight_shares @ self.each("wheel_radius")
        return float(self.mass * self.cg_height - (self.mass - self.sprung_mass) * wheel_centres) / self.sprung_mass

    @functools.cached_property
    def roll_arm(self) -> float:
        """Height of the sprung CG above the roll axis, m."""
        return self.sprung_cg_height - float(self.weight_shares @ self.each("roll_center_height"))

    @functools.cached_property
    def notes(self) -> tuple[str, ...]:
        """What was assumed about the tires, and values that are possible but look like another quantity."""
        notes = [note for axle in self.axles for note in axle.tire.measured.notes]
        return tuple(dict.fromkeys([*notes, *doubts(self)]))

    def with_axles(self, **changes: Any) -> Self:
        """A copy with axle parameters changed, each to one value or to a list with one for each axle."""
        count, columns = len(self.axles), {}
        for name, value in changes.items():
            columns[name] = value if isinstance(value, list | tuple | np.ndarray) else [value] * count
            if len(columns[name]) != count:
                raise InputError(f"{name}: give one value, or one for each of the {count} axles.")
        rows = ({name: column[index] for name, column in columns.items()} for index in range(count))
        return self.replace(axles=tuple(axle.replace(**row) for axle, row in zip(self.axles, rows, strict=True)))

    def with_tire(self, tire: Tire | str) -> Self:
        """A copy with `tire` on every wheel, or with the law of that name matched to its own tires."""
        if isinstance(tire, str):
            return self.with_axles(tire=[match_tire(tire, axle.tire) for axle in self.axles])
        if not isinstance(tire, Tire):
            raise InputError("tire: give a law's name such as 'dugoff', or a tire from load_tire.")
        return self.with_axles(tire=tire)


def load_vehicle(name_or_path: str | os.PathLike[str]) -> Vehicle:
    """Read a vehicle: a name in ``data/vehicles``, or the path of a YAML file.

    Raises
    ------
    InputError
        With the file, the field and the cure.
    """
    path = find_file(name_or_path, "vehicle")
    with naming(path):
        return Vehicle.from_dict(read_yaml(path), path.parent)
