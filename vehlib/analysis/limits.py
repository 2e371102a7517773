"""What a vehicle can reach at one speed: the g-g diagram and the yaw-moment diagram."""

import math
from typing import Any

import numpy as np

from vehlib.analysis import plots
from vehlib.analysis.balance import (
    NEARLY,
    balance,
    balance_grid,
    require_even_road,
    rolling_point,
    saturates,
    straight,
    telling_slips,
)
from vehlib.analysis.continuation import AY
from vehlib.analysis.handling import BEYOND_ANY_LIMIT
from vehlib.analysis.inputs import Analysis
from vehlib.analysis.result import Result
from vehlib.errors import InputError
from vehlib.road import Road
from vehlib.tires import Tire
from vehlib.units import DEG, KPH, QUANTITIES, G, Quantity, in_si
from vehlib.vehicle import Bicycle, Model, Vehicle
from vehlib.vehicle.model import FLAT
from vehlib.vehicle.state import YAW_RATE

RAYS = 72
"""Directions in the g-g diagram. A multiple of four, so that both axes are among them."""
LINES, POINTS_BETWEEN = 13, 4
"""The yaw-moment diagram draws this many lines of each kind, with this many steps from one to the next."""
PAST_THE_PEAK = 3.0
"""Its angles reach this multiple of the slip at which a linear tire would reach the peak force."""
LARGEST_ANGLE = 35 * DEG
SMALL_ANGLE = 1e-6
"""The step of the differences that give the slopes at its centre, rad."""

QUANTITIES.update(
    max_acceleration=in_si("Most acceleration", "m/s²"),
    max_braking=in_si("Most braking", "m/s²"),
    max_ay=in_si("Most lateral acceleration", "m/s²"),
    yaw_moment=in_si("Yaw moment", "N m"),
    balanced_ay=in_si("Most with no yaw moment", "m/s²"),
    yaw_moment_at_limit=in_si("Yaw moment at the limit", "N m"),
    yaw_control=Quantity("Control: moment per steer", "N m/rad", "N m/deg", 1 / DEG),
    yaw_stability=Quantity("Stability: moment per sideslip", "N m/rad", "N m/deg", 1 / DEG),
)


class GGDiagram(Result):
    """The edge of the accelerations that can be held, as a closed curve of ``ax`` and ``ay``.

    Attributes
    ----------
    limits
        What ends each direction, in words.
    """

    limits: list[str]

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """The curve, seen from above with the vehicle heading up. Pass the returned axes to overlay another."""
        return plots.gg(self, axes, label)


class YawMomentDiagram(Result):
    """``ay`` and ``yaw_moment`` on a grid, with a row for each ``sideslip`` and a column for each ``steer``.

    Attributes
    ----------
    lines
        The lines of constant sideslip and of constant steer, each as (ay, yaw moment) with NaN between two lines.
    """

    lines: dict[str, tuple[np.ndarray, np.ndarray]]

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Yaw moment against lateral acceleration. Pass the returned axes to overlay another."""
        return plots.yaw_moment(self, axes, label)


def _with_limit(vehicle: Vehicle, model: str, tire: Tire | str | None, road: Road) -> Model:
    equations = Model(vehicle, model, road, tire)
    require_even_road(equations)
    if not saturates(equations):
        raise InputError("tire: a linear tire has no limit to draw. Give one that saturates, such as tire='magic'.")
    return equations


def gg_diagram(
    vehicle: Vehicle, speed: float, *, model: str = "8dof", tire: Tire | str | None = None, road: Road = FLAT
) -> GGDiagram:
    """The most acceleration in each direction at `speed` (m/s), with the vehicle's own drive and brake shares.

    Each direction is a `trim` with a growing acceleration. It ends when the first wheel locks or spins, the tires
    or the drive give no more, or the vehicle tips. The other arguments are those of `simulate`.
    """
    speed, equations = Analysis(speed).speed, _with_limit(vehicle, model, tire, road)
    if model == "bicycle":
        raise InputError("model: the bicycle keeps its speed, so it has no g-g diagram. Use '7dof' or '8dof'.")
    angles = np.arange(RAYS) * math.tau / RAYS
    goals = {
        "growth": np.cos(angles) * BEYOND_ANY_LIMIT / speed,
        "ay": np.sin(angles) * BEYOND_ANY_LIMIT,
    }
    found = balance(equations, straight(equations, speed), goals, np.full(RAYS, -1))
    closed = np.arange(RAYS + 1) % RAYS
    signals = {name: values[closed] for name, values in found.signals.items()}
    ax, ay = signals["ax"], signals["ay"]
    metrics = {"max_acceleration": ax[0], "max_braking": -ax[RAYS // 2], "max_ay": np.abs(ay).max()}
    result = GGDiagram(f"g-g diagram at {speed / KPH:.4g} km/h", equations, signals, metrics)
    result.limits = [found.limit(row) for row in closed.tolist()]
    result.notes.append(f"Straight ahead {result.limits[0]}; sideways {result.limits[RAYS // 4]}.")
    result.check_range(found)
    return result


def yaw_moment_diagram(
    vehicle: Vehicle, speed: float, *, model: str = "8dof", tire: Tire | str | None = None, road: Road = FLAT
) -> YawMomentDiagram:
    """The yaw moment that is left over at each sideslip and steer angle, at `speed` in m/s.

    The wheels roll freely, and the yaw rate is that of a steady turn, ay over the speed. A positive moment turns
    the vehicle to the left. The other arguments are those of `simulate`.
    """
    speed, equations = Analysis(speed).speed, _with_limit(vehicle, model, tire, road)
    curvature, slip = equations.friction * G / speed**2, PAST_THE_PEAK * telling_slips(equations)[1]
    count = (LINES - 1) * POINTS_BETWEEN + 1

    def angles(length: float) -> np.ndarray:
        """A range that lets an axle `length` away pass its peak, in half degrees or tenths from line to line."""
        step = min(slip + length * curvature, LARGEST_ANGLE) / (LINES // 2) / DEG
        ticks = 2 if step > 0.5 else 10
        return np.linspace(-1, 1, count) * (LINES // 2) * DEG * (math.ceil(step * ticks) / ticks)

    def solve(sideslip: np.ndarray, steer: np.ndarray) -> dict[str, np.ndarray]:
        found = balance_grid(equations, speed, {"vy": speed * np.tan(sideslip), "steer": steer}, ("vx", "yaw_rate"))
        values = {"ay": found.signals["ay"], "yaw_moment": found.rates[:, YAW_RATE] * vehicle.yaw_inertia}
        exists = found.arrived & ~found.tipping
        tables = {name: np.where(exists, column, math.nan).reshape(steer.shape) for name, column in values.items()}
        return {"sideslip": sideslip, "steer": steer, **tables}

    signals = solve(*np.meshgrid(angles(-vehicle.axles[-1].x), angles(abs(Bicycle(vehicle).wheelbase)), indexing="ij"))
    stability, control = np.gradient(solve(*(np.indices((3, 3)) - 1) * SMALL_ANGLE)["yaw_moment"], SMALL_ANGLE)
    ay, moment = signals["ay"], signals["yaw_moment"]
    coasting = balance(equations, rolling_point(equations, speed), {"ay": BEYOND_ANY_LIMIT}, unbalanced=("vx",))
    balanced, peak = coasting.points[0, AY], np.nanargmax(ay)
    has_tip = ay.flat[peak] > NEARLY * balanced and not np.isnan(ay).any()
    metrics = {
        "max_ay": max(ay.flat[peak], balanced) if has_tip else math.nan,
        "balanced_ay": balanced,
        "yaw_moment_at_limit": moment.flat[peak] if has_tip else math.nan,
        "yaw_control": control[1, 1],
        "yaw_stability": stability[1, 1],
    }
    result = YawMomentDiagram(f"Yaw-moment diagram at {speed / KPH:.4g} km/h", equations, signals, metrics)
    result.lines = {
        "Constant sideslip": (_joined(ay), _joined(moment)),
        "Constant steer": (_joined(ay.T), _joined(moment.T)),
    }
    steps = (np.ptp(signals[name]) / (LINES - 1) / DEG for name in ("sideslip", "steer"))
    result.notes.append("The lines lie {:.3g} deg of sideslip and {:.3g} deg of steer apart.".format(*steps))
    if missing := np.isnan(ay).mean():
        result.notes.append(
            f"At {max(missing, 0.01):.0%} of the points the vehicle tips, or no single turn fits: they are NaN."
        )
    if not has_tip:
        result.notes.append("So the diagram has no tip." if missing else "The tip lies beyond these angles.")
    return result


def _joined(table: np.ndarray) -> np.ndarray:
    return np.pad(table[::POINTS_BETWEEN], ((0, 0), (0, 1)), constant_values=math.nan).ravel()
