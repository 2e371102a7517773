"""A vehicle on a road at one level of detail: its coefficients, its states and its derivative."""

import functools
import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import compiled_on_first_call, record, records
from vehlib.errors import InputError
from vehlib.parameters import suggest
from vehlib.road import Road
from vehlib.tires import Tire
from vehlib.units import AIR_DENSITY, G
from vehlib.vehicle.equations import derivative
from vehlib.vehicle.parameters import Vehicle
from vehlib.vehicle.pedals import pedal_limits
from vehlib.vehicle.slip import MAX_DEFLECTION, REST_DEFLECTION
from vehlib.vehicle.state import BODY_STATES, VX, WHEEL, WHEEL_STATES, Car, wheel_states
from vehlib.vehicle.tire_sets import TireSet, tire_sets

MODELS = ("bicycle", "7dof", "8dof")
FLAT = Road()
"""A level road that leaves the tires as measured."""
EXACT_LOADS = 1e-13
"""`Model.derivative` settles the load loop to this share of the weight, so that it can be differentiated."""
_AS_GIVEN = (
    "x",
    "steer",
    "roll_stiffness",
    "roll_damping",
    "roll_steer",
    "roll_camber",
    "wheel_radius",
    "wheel_inertia",
)


class Evaluation(NamedTuple):
    """The equations at one state."""

    rates: np.ndarray
    """The state's time derivative."""
    wheels: np.ndarray
    """Each wheel's velocities, load and forces by name, such as ``wheels["fz"]``."""


class Model:
    """The equations of one vehicle on one road.

    Parameters
    ----------
    vehicle
        From `load_vehicle`.
    name
        ``"8dof"`` rolls. ``"7dof"`` does not, and splits the lateral load transfer by roll stiffness.
        ``"bicycle"`` also has no track, no load transfer and no wheel slip, and keeps its speed.
    road
        Friction and grade.
    tire
        None keeps the vehicle's own; see `Vehicle.with_tire`.
    """

    def __init__(self, vehicle: Vehicle, name: str = "8dof", road: Road = FLAT, tire: Tire | str | None = None) -> None:
        for value, kind, cure in ((vehicle, Vehicle, "load_vehicle('sedan')"), (road, Road, "Road(mu=0.5)")):
            if not isinstance(value, kind):
                raise InputError(f"{kind.__name__.lower()}: got a {type(value).__name__}. Give one such as {cure}.")
        if name not in MODELS:
            raise InputError(f"model: there is none called {name!r}. {suggest(name, MODELS)}")
        vehicle = vehicle if tire is None else vehicle.with_tire(tire)
        self.vehicle, self.name, self.road = vehicle, name, road
        self.wheel_count = 2 * len(vehicle.axles)
        self.has_memory = any(axle.tire.has_memory for axle in vehicle.axles)
        self.wheel_states = WHEEL_STATES if self.has_memory else WHEEL_STATES[:-1]
        self.size = len(BODY_STATES) + len(self.wheel_states) * self.wheel_count
        self.normal_gravity = G / math.hypot(1, road.grade)

        loads = vehicle.static_loads.tolist()
        on_road = [road.pack(axle.tire, load) for axle, load in zip(vehicle.axles, loads, strict=True)]
        roads = np.frombuffer(bytearray().join(packed.tobytes() for packed in on_road), on_road[0].dtype)
        grips = roads["most_grip"].tolist()
        axles = [self._axle(i) | self._tire(i, loads[i], grips[i], each) for i, each in enumerate(tire_sets(vehicle))]
        self.car = Car(record(**self._body()), records(axles), roads)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the inputs alone: the packed car holds addresses in this process."""
        return Model, (self.vehicle, self.name, self.road)

    def _body(self) -> dict[str, Any]:
        vehicle = self.vehicle
        sprung_moment = vehicle.sprung_mass * vehicle.roll_arm
        sway = sprung_moment / vehicle.mass
        return {
            "mass": vehicle.mass,
            "yaw_inertia": vehicle.yaw_inertia,
            # About the roll axis, less the part that the whole vehicle's sideways motion takes up.
            "roll_inertia": vehicle.roll_inertia + sprung_moment * (vehicle.roll_arm - sway),
            "sway": sway,  # how far the CG moves sideways for each radian of roll
            "toppling": sprung_moment * self.normal_gravity,
            "roll_stiffness": vehicle.total("roll_stiffness"),
            "roll_damping": vehicle.total("roll_damping"),
            "drag": AIR_DENSITY / 2 * vehicle.drag_area,
            "slope_force": vehicle.mass * self.normal_gravity * self.road.grade,
            **pedal_limits(vehicle),
            "speed_is_free": self.name != "bicycle",
            "rolls": self.name == "8dof",
            "has_memory": self.has_memory,
        }

    def _axle(self, index: int) -> dict[str, Any]:
        vehicle, axle = self.vehicle, self.vehicle.axles[index]
        weight_share, two_track = float(vehicle.weight_shares[index]), float(self.name != "bicycle")

        # The height at which this axle takes the summed side force as load transfer, apart from its springs.
        if self.name == "8dof":
            sprung = vehicle.sprung_mass / vehicle.mass
            height = weight_share * (sprung * axle.roll_center_height + (1 - sprung) * axle.wheel_radius)
        else:
            height = two_track * vehicle.cg_height * axle.roll_stiffness / vehicle.total("roll_stiffness")

        # The vehicle turns about a point abeam of its unsteered axles, or else of its CG.
        unsteered = [other.x for other in vehicle.axles if other.steer == 0] or [0.0]
        to_pivot = axle.x - sum(unsteered) / len(unsteered)

        return {
            **{name: getattr(axle, name) for name in _AS_GIVEN},
            "toe": two_track * axle.toe,
            "camber": two_track * axle.camber,
            "half_track": two_track * axle.track / 2,
            "ackermann_ratio": two_track * axle.ackermann * axle.track / 2 / (to_pivot or math.inf),
            "drive_share": axle.drive_share / vehicle.total("drive_share"),
            "brake_share": axle.brake_share / vehicle.total("brake_share"),
            "static_load": weight_share * vehicle.mass * self.normal_gravity,
            "downforce": AIR_DENSITY / 2 * axle.downforce_area,
            "pitch_share": two_track * float(vehicle.pitch_shares[index]),
            "transfer_height": height,
        }

    def _tire(self, index: int, load: float, most_grip: float, compiled: TireSet) -> dict[str, Any]:
        tire, (cx, cy, mu_x, mu_y) = self.vehicle.axles[index].tire, self.vehicle.tire_characteristics[index]
        max_slip_x, max_slip_y = MAX_DEFLECTION * load * mu_x / cx, MAX_DEFLECTION * load * mu_y / cy
        length_x, length_y = map(float, tire.measured.relaxation_lengths(load))
        rest_deflection = REST_DEFLECTION / max(most_grip, 1.0)
        return {
            "per_max_slip_x": 1 / max_slip_x,
            "per_max_slip_y": 1 / max_slip_y,
            "length_x": length_x or rest_deflection / max_slip_x,
            "length_y": length_y or rest_deflection / max_slip_y,
            "lags_x": length_x > 0,
            "lags_y": length_y > 0,
            "rolling_resistance": float(tire.measured.rolling_resistance),
            "tire_wheels": np.int64(compiled.wheels),
            "tire_law": np.int64(compiled.law),
            "tire_parameters": np.int64(compiled.parameters),
        }

    @property
    def wheel_names(self) -> list[str]:
        """``1L``, ``1R``, ``2L`` and so on: the axle's number from the front, and the side."""
        return wheel_names(self.wheel_count)

    @property
    def state_names(self) -> list[str]:
        """The name of each entry of a state."""
        return [*BODY_STATES, *(f"{name}_{wheel}" for name in self.wheel_states for wheel in self.wheel_names)]

    @property
    def friction(self) -> float:
        """The least lateral peak friction that any tire finds on this road, at its static load."""
        peaks = [tire.mu_y for tire in self.vehicle.tire_characteristics]
        return float(min(self.car.roads["least_grip"] * peaks))

    def rolling_state(self, speed: float) -> np.ndarray:
        """The state of rolling straight along x from the origin, at `speed` in m/s."""
        state = np.zeros(self.size)
        state[VX] = speed
        spin = wheel_states(state, self.wheel_count)[0]
        spin[: self.wheel_count] = speed / self.car.axles["wheel_radius"].repeat(2)
        return state

    def derivative(
        self, state: ArrayLike, steer: float = 0.0, drive_torque: ArrayLike = 0.0, brake_torque: ArrayLike = 0.0
    ) -> Evaluation:
        """The simulator's own equations, as a pure function of the state and the inputs.

        Parameters
        ----------
        state
            In the order of `state_names`.
        steer
            Road-wheel angle, rad.
        drive_torque, brake_torque
            N m at each wheel: one number, or one for each wheel.
        """
        state = np.array(state, float)
        if state.shape != (self.size,):
            raise InputError(f"state: give {self.size} numbers, in the order of state_names.")
        rates, wheels = np.empty(self.size), np.zeros(self.wheel_count, WHEEL)
        wheels["drive_torque"], wheels["brake_torque"] = drive_torque, brake_torque
        arguments = self.car, state, float(steer), wheels, 0.0, 0.0, EXACT_LOADS * self.vehicle.mass * G, rates
        _compiled_derivative(*arguments)
        return Evaluation(rates, wheels)


def shared_model(vehicle: Vehicle, name: str, road: Road, tire: Tire | str | None) -> Model:
    """A `Model`, remembered, since a slider or a sweep runs the same one many times. Do not change it."""
    try:
        return _remembered_model(vehicle, name, road, tire)
    except TypeError:  # an argument that cannot be hashed is of the wrong kind, which Model explains
        return Model(vehicle, name, road, tire)


_remembered_model = functools.lru_cache(maxsize=256)(Model)


def wheel_names(count: int) -> list[str]:
    """Short names of `count` wheels, left before right, front to rear."""
    return [f"{index // 2 + 1}{'LR'[index % 2]}" for index in range(count)]


_compiled_derivative = compiled_on_first_call(derivative, "the vehicle's derivative")
