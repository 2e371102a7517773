"""The handling diagram: steady turns from straight ahead to the limit, and their gradients."""

import math
from typing import Any

import numpy as np

from vehlib.analysis import plots
from vehlib.analysis.balance import Balances, NoTrimError, balance, require_even_road, saturates, straight
from vehlib.analysis.continuation import AY, STEER
from vehlib.analysis.inputs import Circle
from vehlib.analysis.result import Result
from vehlib.errors import InputError
from vehlib.manoeuvres.circle import GRADIENTS, USUAL_RADIUS
from vehlib.manoeuvres.direction import Direction
from vehlib.manoeuvres.sine_sweep import first_zero
from vehlib.road import Road
from vehlib.simulation.manoeuvre import MAX_SPEED
from vehlib.tires import Tire
from vehlib.units import KPH, QUANTITIES, G, in_si
from vehlib.vehicle import Bicycle, Model, Vehicle
from vehlib.vehicle.model import FLAT
from vehlib.vehicle.state import VX

POINTS = 101
CRAWL = 1e-3
"""A circle starts at this share of the grip, since at rest no slip is defined."""
BEYOND_ANY_LIMIT = 20 * G
SHORT_OF_LIMIT = 1e-4
"""The last point stays this share below the limit, where the slopes are infinite."""

QUANTITIES.update(
    {f"local_{name}": QUANTITIES[name]._replace(label=f"Local {QUANTITIES[name].label.lower()}") for name in GRADIENTS},
    stable_ay=in_si("Stable up to", "m/s²"),
)


class HandlingDiagram(Result):
    """Steady turns against ``ay``, with the signals of a trim, ``understeer_angle`` and the local gradients.

    Its metrics are the gradients at zero lateral acceleration; ``limit_ay``, the most that any steady turn reaches;
    and ``stable_ay``, up to which more steer gives more lateral acceleration. Both are sizes, with no sign.
    """

    def at(self, ay: float) -> dict[str, float]:
        """The local gradients in rad per m/s^2, at a lateral acceleration of the size `ay`."""
        sizes = np.abs(self["ay"])
        if not Circle(ay=ay).ay <= sizes[-1]:
            raise NoTrimError(f"ay: {self.model.vehicle.name} has no steady turn at {ay:g} m/s². {self.notes[0]}")
        return {name: float(np.interp(ay, sizes, self[f"local_{name}"])) for name in GRADIENTS}

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Steer beyond L/R, its slope, sideslip and roll. Pass the returned axes to another diagram to overlay it."""
        return plots.handling(self, axes, label)


def handling_diagram(
    vehicle: Vehicle,
    speed: float | None = None,
    *,
    radius: float | None = None,
    direction: Direction = "left",
    model: str = "8dof",
    tire: Tire | str | None = None,
    road: Road = FLAT,
) -> HandlingDiagram:
    """Every steady turn at one speed, or on one circle, up to the limit.

    Parameters
    ----------
    vehicle, model, tire, road
        As in `simulate`.
    speed, radius
        Hold one of them, in m/s or m. With neither, the radius is 100 m.
    direction
        ``"left"`` or ``"right"``.
    """
    asked, equations = Circle(speed, radius, direction), Model(vehicle, model, road, tire)
    if speed is not None and radius is not None:
        raise InputError("speed, radius: give one to hold. The other changes with the lateral acceleration.")
    require_even_road(equations)
    side = 1.0 if asked.direction == "left" else -1.0
    spacing = np.sin(np.linspace(0, np.pi / 2, POINTS)) * (1 - SHORT_OF_LIMIT)  # closer where the curves bend
    grip = equations.friction * G
    most = BEYOND_ANY_LIMIT if saturates(equations) else (1 - CRAWL) * grip
    if asked.speed is not None:
        start, where = straight(equations, asked.speed), f"at {asked.speed / KPH:.4g} km/h"
        end = balance(equations, start, {"ay": side * most})
        found = balance(equations, start, {"ay": spacing * end.points[0, AY]})
    else:
        radius = asked.radius or USUAL_RADIUS
        slowest, where = math.sqrt(CRAWL * grip * radius), f"on a radius of {radius:g} m"
        speeds = slowest, min(math.sqrt(most * radius), MAX_SPEED)
        end = balance(equations, straight(equations, slowest), {"curvature": side / radius, "vx": speeds})
        if not end.arrived[0]:
            raise NoTrimError(f"radius: {vehicle.name} cannot turn {where}: {end.limit(0)}. Give a larger one.")
        speeds_squared = slowest**2 + spacing * (end.points[1, VX] ** 2 - slowest**2)
        found = balance(equations, end.points[0], {"curvature": side / radius, "vx": np.sqrt(speeds_squared)})

    found = found.rows(found.arrived)
    signals, limit = found.signals, abs(end.points[-1, AY])
    ay = signals["ay"]
    signals["understeer_angle"] = signals["steer"] - Bicycle(equations.vehicle).wheelbase * signals["curvature"]
    for name, signal in GRADIENTS.items():
        signals[f"local_{name}"] = np.gradient(signals[signal], edge_order=2) / np.gradient(ay, edge_order=2)
        signals[f"local_{name}"][-1] = (signals[signal][-1] - signals[signal][-2]) / (ay[-1] - ay[-2])
    stable_ay = _stable_ay(found, side)
    metrics = {name: signals[f"local_{name}"][0] for name in GRADIENTS}
    metrics["limit_ay"] = math.nan if end.arrived[-1] else limit
    metrics["stable_ay"] = metrics["limit_ay"] if math.isnan(stable_ay) else stable_ay

    result = HandlingDiagram(f"Handling diagram {where}", equations, signals, metrics)
    if not end.arrived[-1]:
        result.notes.append(f"At {limit:.2f} m/s² {end.limit()}.")
    else:
        why = "short of any limit" if saturates(equations) else "the road's friction: a linear tire has no limit"
        result.notes.append(f"The diagram ends at {limit:.2f} m/s², {why}.")
    if not math.isnan(stable_ay):
        result.notes.append(f"From {stable_ay:.2f} m/s² on, the turn is unstable with the steering held.")
    if saturates(equations):
        result.check_range(found)
    return result


def _stable_ay(found: Balances, side: float) -> float:
    """Where more steer, at a held speed, first gives less lateral acceleration. NaN if it never does."""
    ay = found.points[:, AY]
    eased = ay - side * SHORT_OF_LIMIT * abs(ay[-1])
    goals = {"vx": found.points[:, VX], "ay": eased}
    more_steer = side * (found.points[:, STEER] - balance(found.model, found.points[0], goals).points[:, STEER])
    more_steer *= np.sign(Bicycle(found.model.vehicle).wheelbase)  # with rear steering, left is to the right
    return first_zero(np.abs(ay), more_steer) if more_steer[0] > 0 else 0.0


def gradients(vehicle: Vehicle, ay: float = 0.0, **arguments: Any) -> HandlingDiagram:
    """The handling diagram, with its gradients taken at the lateral acceleration `ay` (m/s^2) in place of zero.

    The other arguments are those of `handling_diagram`. This is the form to give to `sweep`.
    """
    diagram = handling_diagram(vehicle, **arguments)
    diagram.metrics |= diagram.at(ay)
    diagram.title = diagram.title.replace("Handling diagram", f"Gradients at {ay:g} m/s²,")
    return diagram
