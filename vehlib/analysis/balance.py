"""Balances of the vehicle's equations, asked for by name: what is held, and what follows from it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.analysis.continuation import EXTRAS, PEDAL, STEER, VECTORS, Problem, follow_all, imbalance_address
from vehlib.errors import InputError
from vehlib.simulation.manoeuvre import MAX_STEER
from vehlib.units import KPH, G
from vehlib.vehicle import Model
from vehlib.vehicle.pedals import SPINNING
from vehlib.vehicle.slip import slips
from vehlib.vehicle.state import BODY_STATES, VX, WHEEL, WHEEL_SIGNALS

SLIP_STEP = 0.3
"""One step changes a tire's slip by at most this share of the slip at which a linear tire would reach the peak."""
NEARLY = 0.99
"""A vehicle at its limit that uses this share of something has run out of it."""
NEARLY_LIFTED = 0.001
"""Wheels with less than this share of the weight count as lifted."""
TURN = ("ay", "curvature", "steer")
"""Any one of these sets a turn, and the others follow."""


class NoTrimError(InputError):
    """The vehicle has no steady state that meets the request."""


class Balances(NamedTuple):
    """Points of one model, one to a row, with what its equations give there."""

    model: Model
    points: np.ndarray
    rates: np.ndarray
    wheels: np.ndarray
    arrived: np.ndarray
    """False where the goal is beyond the vehicle's limit. The row then holds that limit."""

    @property
    def signals(self) -> dict[str, np.ndarray]:
        """The signals of a `Run` that have a meaning here, and the path's curvature."""
        named = dict(zip(entry_names(self.model), self.points.T, strict=True))
        vx, vy, yaw_rate = named["vx"], named["vy"], named["yaw_rate"]
        wheels, radius = self.wheels, self.model.vehicle.each("wheel_radius").repeat(2)
        kappa, alpha = slips(radius * wheels["wheel_speed"], wheels["wheel_vx"], wheels["wheel_vy"])
        return {
            **{name: named[name] for name in ("vx", "steer", "ay", "yaw_rate", "curvature", "vy", "roll")},
            "sideslip": np.arctan2(vy, np.abs(vx)),
            "ax": self.rates[:, VX] - vy * yaw_rate,
            **{name: wheels[name] for name in WHEEL_SIGNALS},
            "kappa": kappa,
            "alpha": alpha,
        }

    @property
    def tipping(self) -> np.ndarray:
        """Whether a whole side or a whole axle has left the road, in each row."""
        loads = self.wheels["fz"].reshape(len(self.wheels), -1, 2)
        least = np.minimum(loads.sum(axis=1).min(axis=1), loads.sum(axis=2).min(axis=1))
        return np.asarray(least < NEARLY_LIFTED * self.model.vehicle.mass * G)

    def rows(self, which: ArrayLike) -> "Balances":
        """Some of the rows, by their indices or by a mask."""
        return Balances(self.model, *(table[np.asarray(which)] for table in self[1:]))

    def limit(self, row: int = -1) -> str:
        """What the vehicle has run out of, at a row that did not arrive."""
        body, point, wheels = self.model.car.body[0], self.points[row], self.wheels[row]
        if self.rows([row]).tipping[0]:
            return "it tips over"
        if abs(point[STEER]) > NEARLY * MAX_STEER:
            return "the steering is at its stop"
        if point[PEDAL] > NEARLY or wheels["drive_torque"] @ wheels["wheel_speed"] > NEARLY * body["max_power"]:
            return "the drive gives all that it has"
        if point[PEDAL] > 0 and np.abs(wheels["felt_kappa"]).max() > NEARLY * SPINNING:
            return "a driven wheel spins"
        if point[PEDAL] < -NEARLY:
            return "the brakes give all that they have"
        return "the tires run out of grip"


def entry_names(model: Model) -> list[str]:
    """The name of each entry of a point."""
    return [*model.state_names, *EXTRAS]


def _kind(name: str) -> str:
    """An entry's name without its wheel."""
    return name.rpartition("_")[0] if name.endswith(("L", "R")) else name


def moving_states(model: Model) -> list[str]:
    """The states that this model lets change, apart from its place on the road."""
    held = {"x", "y", "yaw"}
    held |= set() if model.name == "8dof" else {"roll", "roll_rate"}
    held |= {"vx", "wheel_speed", "deflection_x"} if model.name == "bicycle" else set()
    return [name for name in model.state_names if _kind(name) not in held]


def rolling_point(model: Model, speed: float) -> np.ndarray:
    """Rolling straight at `speed` in m/s, as a first guess."""
    return np.concatenate([model.rolling_state(speed), np.zeros(len(EXTRAS))])


def telling_slips(model: Model) -> np.ndarray:
    """The least slips, lengthwise and sideways, at which a linear tire would reach the peak force on this road."""
    cx, cy, mu_x, mu_y = np.transpose(model.vehicle.tire_characteristics)
    surface = model.car.roads["stretches"][:, 0]
    loads = model.vehicle.static_loads * (surface["grip"] / surface["stiffness"]).min(axis=1)
    return np.array([min(loads * mu_x / cx), min(loads * mu_y / cy)])


def _scales(model: Model, speed: float) -> np.ndarray:
    vehicle, force = model.vehicle, G * min(model.friction, 1.0) / 4
    slip_x, slip_y = SLIP_STEP * telling_slips(model)
    sizes = {
        **dict.fromkeys(("sum_fx", "sum_fy"), vehicle.mass * force),
        **dict.fromkeys(("vx", "vy"), 0.1 * speed),
        **dict.fromkeys(("roll", "steer", "pedal"), 0.1),
        "deflection_x": slip_x,
        "deflection_y": slip_y,
        "blend_weight": 0.2,
        "wheel_speed": 0.2 * speed / vehicle.axles[0].wheel_radius,
        "yaw_rate": 0.1 * speed / vehicle.wheelbase,
        "curvature": 0.1 / vehicle.wheelbase,
        "ay": force,
        "growth": force / speed,
    }
    return np.array([sizes.get(_kind(name), 1.0) for name in entry_names(model)])


def balance(
    model: Model,
    start: np.ndarray,
    goals: Mapping[str, ArrayLike],
    parents: ArrayLike | None = None,
    *,
    unbalanced: Sequence[str] = (),
    must_be_drivable: bool = True,
) -> Balances:
    """Walk from the point `start` through a list of goals.

    Parameters
    ----------
    goals
        Values of the held entries, which broadcast to one for each goal.
    parents
        For each goal, the earlier one to walk from, or -1 for `start`. By default, the one before.
    unbalanced
        Of ``vx``, ``vy`` and ``yaw_rate``, those whose rate is left as it comes. Without the balance of ``vx`` the
        pedal is held. For each of the others, hold one more entry.
    must_be_drivable
        Whether tipping, a locked wheel and the steering's stop end a walk. Unless the steer is held, so does a
        spinning wheel: a turn is not within the limit if the driver must take the throttle off a wheel to keep it.
    """
    names, moving = entry_names(model), moving_states(model)
    inner = [name for name in moving if name not in BODY_STATES] + ["sum_fx", "sum_fy"]
    equations = [*inner, *(name for name in moving if name in BODY_STATES and name not in ("roll", *unbalanced))]
    equations += ["ay", "curvature"]
    free = [*inner, "vy", "yaw_rate", *TURN, *["roll"] * ("roll" in moving), *["pedal"] * ("vx" in equations)]
    free = [name for name in free if name not in goals]
    assert len(free) == len(equations), "hold as many entries as leave one for each equation"

    count = np.broadcast(0, *goals.values()).size
    points = np.tile(start, (count + 2, 1))  # the start, the goals, and room to work
    for name, values in goals.items():
        points[1:-1, names.index(name)] = np.ravel(values)
    problem = Problem(
        imbalance_address(*(part.dtype for part in model.car)),
        model.car,
        np.array([names.index(name) for name in free]),
        np.array([names.index(name) for name in equations]),
        _scales(model, float(np.sqrt(abs(start[VX]) * np.abs(points[:, VX]).max()))),
        must_be_drivable,
        np.inf if "steer" in goals else SPINNING,
        np.zeros(model.wheel_count, WHEEL),
        np.zeros((len(free), len(free))),
        np.zeros(len(free), np.int64),
        np.zeros((VECTORS, len(start))),
    )
    rows = np.concatenate([[0], np.arange(count) if parents is None else np.ravel(parents) + 1])
    rates, wheels = np.zeros((count + 1, model.size)), np.zeros((count + 1, model.wheel_count), WHEEL)
    arrived = np.ones(count + 1, bool)
    follow_all(problem, points, rows, rates, wheels, arrived)
    return Balances(model, points[1:-1], rates[1:], wheels[1:], arrived[1:])


def straight(model: Model, speed: float) -> np.ndarray:
    """The point of running straight at a steady `speed` in m/s."""
    found = balance(model, rolling_point(model, speed), {"curvature": 0.0})
    if not found.arrived[0]:
        raise NoTrimError(
            f"speed: {model.vehicle.name} cannot hold {speed / KPH:.4g} km/h on this road, even straight ahead: "
            f"{found.limit()}. Give a lower speed."
        )
    return np.array(found.points[0])


def balance_grid(model: Model, speed: float, goals: dict[str, np.ndarray], unbalanced: Sequence[str]) -> Balances:
    """Balances on a grid, at a held speed and with the wheels rolling freely. Each goal is a table of one shape.

    The walk starts in the middle, goes out along the middle column, and from there out along each row.
    """
    shape = np.broadcast(*goals.values()).shape
    rows, columns = np.indices(shape).reshape(2, -1)
    down, across = rows - shape[0] // 2, columns - shape[1] // 2
    inward = np.ravel_multi_index((rows - np.sign(down) * (across == 0), columns - np.sign(across)), shape)
    order = np.lexsort((np.abs(across), across < 0, np.abs(down), down < 0))
    place = np.argsort(order)  # of each point in the walk
    parents = np.append(-1, place[inward[order[1:]]])
    held = {name: np.broadcast_to(values, shape).ravel()[order] for name, values in goals.items()}
    found = balance(model, rolling_point(model, speed), held, parents, unbalanced=unbalanced, must_be_drivable=False)
    return found.rows(place)


def saturates(model: Model) -> bool:
    """Whether every tire has a limit."""
    return all(axle.tire.saturates for axle in model.vehicle.axles)


def require_even_road(model: Model) -> None:
    """Refuse a road on which the forces change as the vehicle goes round."""
    if model.road.grade or not model.road.is_uniform:
        raise NoTrimError("road: no turn is steady on a grade, or where the friction changes. Give a level, even road.")
