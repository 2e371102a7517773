"""The phase plane of sideslip and yaw rate, with its equilibria and its stable region."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.analysis import plots
from vehlib.analysis.balance import Balances, balance, balance_grid, require_even_road, saturates, telling_slips
from vehlib.analysis.flow import Flow
from vehlib.analysis.inputs import Analysis
from vehlib.analysis.result import Result
from vehlib.road import Road
from vehlib.tires import Tire
from vehlib.units import DEG, KPH, QUANTITIES, G, in_degrees, in_si
from vehlib.vehicle import Model, Vehicle
from vehlib.vehicle.model import FLAT
from vehlib.vehicle.state import VY, YAW_RATE

SPIN = 45 * DEG
"""A vehicle whose sideslip passes this has spun. The table of rates ends here."""
CELLS = 40
"""Of that table, each way. They are closest near zero, where the tires' curves bend."""
SHOWN = 2 / 3
"""The share of the table that is drawn. The rest lets paths leave the picture and come back."""
PATH_STEPS = 600
NUDGE = 1e-4
"""The step of the differences that give an equilibrium's poles, in cells."""
SAME_PLACE = 1e-3
"""Two equilibria this close, in cells, are one."""
HELD = ("vx", "vy", "yaw_rate")

QUANTITIES.update(
    sideslip_rate=in_degrees("Sideslip rate", "/s"),
    yaw_acceleration=in_degrees("Yaw acceleration", "/s²"),
    recovers=in_si("Returns to a stable equilibrium"),
    stable_sideslip=in_degrees("Stable equilibrium: sideslip"),
    stable_yaw_rate=in_degrees("Stable equilibrium: yaw rate", "/s"),
    sideslip_margin=in_degrees("Sideslip to the region's edge"),
    yaw_rate_margin=in_degrees("Yaw rate to the region's edge", "/s"),
)


class Equilibrium(NamedTuple):
    """A sideslip in rad and a yaw rate in rad/s that do not change, and the two poles there in 1/s."""

    sideslip: float
    yaw_rate: float
    kind: str
    """``"stable"``, ``"saddle"`` or ``"unstable"``."""
    poles: np.ndarray


class PhasePlane(Result):
    """``sideslip_rate``, ``yaw_acceleration`` and ``recovers``, on a grid of ``sideslip`` and ``yaw_rate``.

    Its metrics are the stable equilibrium, and the least sudden change in sideslip alone, or in yaw rate alone, from
    which the vehicle does not come back to it. A margin is NaN if the plane holds no such change.

    Attributes
    ----------
    equilibria
        In order of sideslip.
    outline, paths
        The edge of the stable region, and some paths. Each is (sideslip, yaw rate), with NaN between two curves.
    view
        The sizes of sideslip and yaw rate that a plot shows.
    """

    def __init__(self, model: Model, speed: float, steer: float) -> None:
        self.model, self._speed, self._steer = model, speed, steer
        # A steady turn has at most mu g/v. A slide yaws faster, as much as it takes to swing through the peak slips.
        slip, grip, wheelbase = telling_slips(model)[1], model.friction * G, model.vehicle.wheelbase
        most = min(3 * grip / speed + 2 * math.sqrt(grip * slip / wheelbase), 1.5 * speed / wheelbase)
        ends = np.array([SPIN, most])
        self._unit = np.array([slip, min(grip / speed, slip * speed / wheelbase)])
        self._per_cell = np.arcsinh(ends / self._unit) / (CELLS / 2)
        self.view = SHOWN * ends

        grid = np.indices((CELLS + 1, CELLS + 1)).transpose(1, 2, 0)
        found, rates = self._rates(grid)
        self._flow = Flow(rates)
        self.equilibria = self._equilibria(found)
        stable = sorted((each[:2] for each in self.equilibria if each.kind == "stable"), key=lambda at: abs(at[0]))
        self._targets = self._cells(np.reshape(stable, (-1, 2)))
        inside, outlines = self._flow.region(self._targets)
        self.outline = self._curves(outlines)
        turns = np.linspace(0, math.tau, 28, endpoint=False)
        ring = np.column_stack([np.cos(turns), np.sin(turns)])
        starts = self._cells(self.view * ring / np.abs(ring).max(axis=1, keepdims=True))
        inner = self._cells(self.view * ring[::2] / 3)
        self.paths = self._curves(self._flow.drift(np.vstack([starts, inner]), self._targets, PATH_STEPS)[0])

        values = np.moveaxis(self._values(grid), 2, 0)
        in_si_units = np.moveaxis(rates * self._cell_size(grid), 2, 0)
        names = ("sideslip", "yaw_rate", "sideslip_rate", "yaw_acceleration", "recovers")
        signals = dict(zip(names, (*values, *in_si_units, inside), strict=True))
        figures = (*stable[0], *self._margins(ends)) if stable else (math.nan,) * 4
        metrics = ("stable_sideslip", "stable_yaw_rate", "sideslip_margin", "yaw_rate_margin")
        title = f"Phase plane at {speed / KPH:.4g} km/h and {steer / DEG:.3g} deg of steer"
        super().__init__(title, model, signals, dict(zip(metrics, figures, strict=True)))
        for each in self.equilibria:
            if each.kind != "stable":
                sideslip, yaw_rate = (round(value / DEG, 1) + 0.0 for value in each[:2])
                self.notes.append(f"{each.kind.capitalize()} at {sideslip} deg of sideslip and {yaw_rate} deg/s.")
        if not stable:
            self.notes.append("No equilibrium is stable: with this steer the vehicle does not settle.")
        if found.tipping.any():
            self.notes.append("In part of the plane the vehicle tips. A path that enters it does not recover.")
        if not found.arrived.all():
            self.notes.append("In part of the plane the wheels find no balance. A path that enters it ends there.")
        if not saturates(model):
            self.notes.append("A linear tire never lets go, so this plane shows no limit of grip.")

    def recovers(self, sideslip: ArrayLike, yaw_rate: ArrayLike) -> Any:
        """Whether these states, in rad and rad/s, lie in the stable region. The arguments broadcast."""
        states = np.stack(np.broadcast_arrays(sideslip, yaw_rate), axis=-1)
        return self._flow.drift(self._cells(states).reshape(-1, 2), self._targets)[1].reshape(states.shape[:-1])[()]

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Paths, equilibria and the stable region. Pass the returned axes to another plane to overlay its region."""
        return plots.phase_plane(self, axes, label)

    def _values(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(self._unit * np.sinh((cells - CELLS / 2) * self._per_cell))

    def _cells(self, values: np.ndarray) -> np.ndarray:
        return np.asarray(np.arcsinh(values / self._unit) / self._per_cell + CELLS / 2)

    def _cell_size(self, cells: np.ndarray) -> np.ndarray:
        return np.asarray(self._per_cell * np.hypot(self._unit, self._values(cells)))

    def _curves(self, curves: Any) -> tuple[np.ndarray, np.ndarray]:
        gap = np.full((1, 2), math.nan)
        joined = np.vstack([gap, *(part for curve in curves for part in (curve[np.isfinite(curve[:, 0])], gap))])
        sideslip, yaw_rate = self._values(joined).T
        return sideslip, yaw_rate

    def _rates(self, cells: np.ndarray) -> tuple[Balances, np.ndarray]:
        """The balances at a grid of places, and the rates of sideslip and yaw rate there in cells a second."""
        sideslip, yaw_rate = np.moveaxis(self._values(cells), 2, 0)
        goals = {"vy": self._speed * np.tan(sideslip), "yaw_rate": yaw_rate, "steer": np.array(self._steer)}
        found = balance_grid(self.model, self._speed, goals, HELD)
        rates = np.where((found.arrived & ~found.tipping)[:, None], found.rates[:, [VY, YAW_RATE]], math.nan)
        rates[:, 0] *= np.cos(sideslip.ravel()) ** 2 / self._speed
        return found, rates.reshape(cells.shape) / self._cell_size(cells)

    def _equilibria(self, grid: Balances) -> list[Equilibrium]:
        """Solve the equations themselves from each zero of the table."""
        found: list[Equilibrium] = []
        for guess in self._flow.zeros():
            start = grid.points[np.ravel_multi_index(tuple(guess.round().astype(int)), (CELLS + 1, CELLS + 1))]
            sideslip, yaw_rate = self._values(guess)
            goals = {"vy": self._speed * math.tan(sideslip), "yaw_rate": yaw_rate, "steer": self._steer}
            start = balance(self.model, start, goals, unbalanced=HELD, must_be_drivable=False).points[0]
            exact = balance(self.model, start, {"steer": self._steer}, unbalanced=("vx",))
            values = np.array([exact.signals["sideslip"][0], exact.signals["yaw_rate"][0]])
            place = self._cells(values)
            is_new = all(np.abs(self._cells(np.array(each[:2])) - place).max() > SAME_PLACE for each in found)
            if exact.arrived[0] and is_new and abs(values[0]) < SPIN:
                rates = self._rates(place + NUDGE * (np.indices((3, 3)).transpose(1, 2, 0) - 1))[1]
                slopes = np.array(np.gradient(rates, NUDGE, axis=(0, 1)))[:, 1, 1]
                poles = np.linalg.eigvals(np.nan_to_num(slopes))
                kind = ("unstable", "saddle", "stable")[int((poles.real < 0).sum())]
                found.append(Equilibrium(float(values[0]), float(values[1]), kind, poles))
        return sorted(found, key=lambda each: each.sideslip)

    def _margins(self, ends: np.ndarray) -> list[float]:
        """Along each axis from the stable equilibrium, the nearest crossing of the region's outline."""
        centre, margins = self._values(self._targets[0]), []
        for along in (0, 1):
            x, y = self.outline[along], self.outline[1 - along] - centre[1 - along]
            crosses = (y[:-1] * y[1:] <= 0) & (y[:-1] != y[1:])
            places = x[:-1][crosses] - y[:-1][crosses] * np.diff(x)[crosses] / np.diff(y)[crosses]
            places = places[np.abs(places) < ends[along] * math.exp(-self._per_cell[along])]  # not the table's edge
            margins.append(min(np.abs(places - centre[along]), default=math.nan))
        return margins


def phase_plane(
    vehicle: Vehicle,
    speed: float,
    steer: float = 0.0,
    *,
    model: str = "8dof",
    tire: Tire | str | None = None,
    road: Road = FLAT,
) -> PhasePlane:
    """How sideslip and yaw rate move from any start, with the `speed` (m/s) and the road-wheel angle (rad) held.

    The wheels roll freely. Roll, wheel spin and the tires' lag are taken as settled at each point, which leaves two
    states. The stable region holds the starts that reach a stable equilibrium without tipping, and with less than
    45 degrees of sideslip. The other arguments are those of `simulate`.
    """
    asked, equations = Analysis(speed, steer), Model(vehicle, model, road, tire)
    require_even_road(equations)
    return PhasePlane(equations, asked.speed, asked.steer)
