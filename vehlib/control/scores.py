"""What to judge a controller by. These know the true road, which no controller does."""

from typing import Annotated

import numpy as np

from vehlib.control.motion import steady_yaw_rate
from vehlib.errors import InputError
from vehlib.parameters import Parameters, parameters, within
from vehlib.road import Road
from vehlib.simulation import Run
from vehlib.simulation.manoeuvre import MAX_SPEED
from vehlib.units import G
from vehlib.vehicle import Bicycle, Model, Vehicle
from vehlib.vehicle.equations import rolling_resistance
from vehlib.vehicle.model import FLAT

SLIPS = np.geomspace(1e-3, 1, 200)
"""A tire's peak is sought among these slips."""
PASSES = 15
"""Times round the loop from forces to loads. Each cuts the error to less than half."""


@parameters
class Ideal(Parameters):
    """The request for an ideal."""

    speed: Annotated[float, within(0, MAX_SPEED, "m/s", "For km/h, write 80 * vl.KPH.")]


def _peak_acceleration(vehicle: Vehicle, road: Road, speeds: np.ndarray, sense: float) -> np.ndarray:
    """With every braked (`sense` -1) or driven (1) tire at its peak, at each speed."""
    packed = Model(vehicle, road=road).car
    if not road.is_uniform:
        raise InputError("road: the ideal is defined on one surface. Give a road such as Road(mu=0.5).")
    if not all(axle.tire.saturates for axle in vehicle.axles):
        raise InputError("vehicle: a linear tire has no peak, and so no ideal. Use vehicle.with_tire('magic').")
    body, total = packed.body[0], np.zeros_like(speeds)
    for _ in range(PASSES):
        forces = []
        for axle, fields, surface in zip(vehicle.axles, packed.axles, packed.roads["stretches"][:, 0], strict=True):
            load = np.maximum(
                fields["static_load"] + fields["downforce"] * speeds**2 + fields["pitch_share"] * total, 0
            )
            if (axle.drive_share if sense > 0 else axle.brake_share) > 0:
                # The road is given by its grip, since a tire with no nominal load takes that of its axle.
                on_rig = road.replace(mu=surface["grip"][0] * axle.tire.peak_friction())
                pulls = sense * axle.tire.forces(sense * SLIPS, 0, load[:, None] / 2, road=on_rig).fx
                forces.append(2 * sense * pulls.max(axis=1))
            else:
                forces.append(-load * [rolling_resistance(fields["rolling_resistance"], each) for each in speeds])
        total = np.sum(forces, axis=0)
    return np.asarray(total - body["drag"] * speeds**2 - body["slope_force"]) / vehicle.mass


def ideal_stopping_distance(vehicle: Vehicle, speed: float, road: Road = FLAT) -> float:
    """The stop from `speed` (m/s) with every tire at its peak from the first instant, with load transfer and drag, m.

    It is infinite on a slope that the tires cannot hold.
    """
    nodes, weights = np.polynomial.legendre.leggauss(6)
    speeds = Ideal(speed).speed * (nodes + 1) / 2
    deceleration = -_peak_acceleration(vehicle, road, speeds, -1)
    return float(speed / 2 * weights @ (speeds / deceleration)) if deceleration.min() > 0 else np.inf


def ideal_acceleration(vehicle: Vehicle, road: Road = FLAT, speed: float = 0.0) -> float:
    """The acceleration at `speed` (m/s) with every driven tire at its peak, whatever the motor can give, m/s^2."""
    return float(_peak_acceleration(vehicle, road, np.array([Ideal(speed).speed]), 1)[0])


def yaw_rate_error(run: Run) -> float:
    """RMS distance of the yaw rate from the bicycle's steady one for the same steer, within mu g/v, in rad/s."""
    if run.vehicle is None:
        raise InputError("run: it has no vehicle to compare with. Give a whole run from simulate.")
    bicycle = Bicycle(run.vehicle)
    asked = steady_yaw_rate(run["vx"], run["steer"], bicycle.wheelbase, bicycle.understeer_gradient)
    most = Model(run.vehicle, road=run.road).friction * G / np.maximum(run.speed, 1.0)
    return float(np.sqrt(np.mean((run["yaw_rate"] - asked.clip(-most, most)) ** 2)))
