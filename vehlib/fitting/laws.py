"""The library's tire laws as a search sees them: from the values that it moves to the forces in each row."""

import functools
import operator
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from vehlib.fitting.sweeps import Rows, take
from vehlib.fitting.terms import (
    ASSUMED_RATIO,
    PEAK_SLOPE_SHAPE,
    PLATEAU,
    TABLE_KEYS,
    TERMS,
    USUAL,
    WEIGHT_KEYS,
    Term,
    coefficients,
    table_terms,
)
from vehlib.tires import DugoffTire, Forces, MagicTire, Tire, TirTire, UniTire
from vehlib.tires.contact import Rig, evaluate
from vehlib.tires.table import TableTire
from vehlib.tires.tire import RIG_SPEED

Values = Mapping[str, float]
TABLES: dict[str, type[TableTire]] = {law.model: law for law in (MagicTire, UniTire, DugoffTire)}
TITLES = {
    "tir": "An MF 6.1 tire",
    "magic": "A Magic Formula with a table against load",
    "unitire": "A UniTire",
    "dugoff": "A Dugoff tire",
}
"""The laws that can be fitted."""
TABLE_LOADS = 10
"""With this many loads, the finished table keeps within about 0.1 % of the curve that the search followed."""
UNLIMITED = {
    "max_kappa": 1e3,
    "max_tan_alpha": 1e3,
    "min_load": 1e-3,
    "max_load": 1e9,
    "min_camber": -2,
    "max_camber": 2,
}
"""The range of a tire while it is being fitted: no row is moved."""
SEARCHED = (*USUAL, "FNOMIN", "UNLOADED_RADIUS")
_searched = operator.itemgetter(*SEARCHED)


def _run(carrier: Tire, packed: np.ndarray, rows: Rows, force: str) -> np.ndarray:
    """One force in each row, from the compiled law of `carrier` with other numbers."""
    inputs = (rows[name] for name in ("kappa", "alpha", "fz", "camber"))
    forces = Forces(*evaluate(carrier.equations, carrier.model, packed, Rig(RIG_SPEED), *inputs))
    return np.asarray(getattr(forces, force))


@dataclass(frozen=True)
class Formula:
    """MF 6.1, with a friction ellipse or with the format's own weights."""

    on_ellipse: bool
    model = TirTire.model
    terms = TERMS
    peak_keys = PEAK_SLOPE_SHAPE
    coefficients = staticmethod(coefficients)

    @functools.cached_property
    def _carrier(self) -> TirTire:
        usual = {k: value for k, value in coefficients(USUAL).items() if not (self.on_ellipse and k in WEIGHT_KEYS)}
        return TirTire({**usual, "FITTYP": 61, "FNOMIN": 4000.0})

    @functools.cached_property
    def _blank(self) -> tuple[np.ndarray, np.ndarray]:
        """The floats of a packed tire with no limits, and where `SEARCHED` lie among them."""
        packed = self._carrier.packed.copy()
        for key, value in UNLIMITED.items():
            packed[key] = value
        return packed.view(float), np.array([(packed.dtype.names or ()).index(key) for key in SEARCHED])

    def force(self, force: str, values: Values, rows: Rows) -> np.ndarray:
        """Fx, Fy or Mz in each row."""
        tire, (blank, places) = self._carrier, self._blank
        floats = blank.copy()  # far quicker to copy and fill than a record of 250 named fields
        floats[places] = np.fromiter(_searched(coefficients(values)), float, len(places))
        packed = floats.view(tire.packed.dtype)
        if PLATEAU in values:
            packed[PLATEAU] = values[PLATEAU]
        if not rows["dpi"].any():
            return _run(tire, packed, rows, force)
        forces = np.empty(len(rows["fz"]))
        for dpi in np.unique(rows["dpi"]):
            packed["dpi"], here = dpi, rows["dpi"] == dpi
            forces[here] = _run(tire, packed, take(rows, here), force)
        return forces


ELLIPSE, WEIGHTS = Formula(on_ellipse=True), Formula(on_ellipse=False)


class Table:
    """A law whose slopes and peaks are tables against load.

    Each follows value * (fz/nominal)^(power + bend ln(fz/nominal)), so three unknowns serve any number of loads.
    """

    on_ellipse = True
    peak_keys = TABLE_KEYS

    def __init__(self, model: str, nominal: float, low: float, high: float, measured: list[str]) -> None:
        self.model, self.nominal, self.measured = model, nominal, measured
        self.terms: Mapping[str, tuple[Term, ...]] = table_terms(model, nominal)
        self.usual = {term.key: term.usual for terms in self.terms.values() for term in terms}
        self.loads = np.geomspace(min(low, high / 2), high, TABLE_LOADS)
        self._powers = np.log(self.loads / nominal) ** np.array([[1], [2]])
        self._carrier = TABLES[model](slip_stiffness=1e5, cornering_stiffness=1e5, mu=1.0)
        self._own = [key for key in self.usual if key in (self._carrier.packed.dtype.names or ())]
        # A spline is linear in its values, so it is solved once here and not at every step of the search.
        self._spline = CubicSpline(self.loads, np.eye(TABLE_LOADS)).c.transpose(1, 2, 0)

    def coefficients(self, values: Values) -> Values:
        """What a fit reports: the values themselves."""
        return values

    def start(self, formula: Values) -> dict[str, float]:
        """The usual values, with the peaks and slopes of a fitted Magic Formula."""
        start = dict(self.usual)
        for force, (peak, slope) in TABLE_KEYS.items():
            start[peak], stiffness = (abs(formula[key]) for key in PEAK_SLOPE_SHAPE[force][:2])
            start[slope] = stiffness * self.nominal
        return start

    def _columns(self, values: Values) -> np.ndarray:
        """Peak friction and slope at each load, for Fx and then Fy. A force that was not measured follows the other."""
        terms = []
        for force, keys in TABLE_KEYS.items():
            if force in self.measured:
                sources = zip(keys, (1.0, 1.0), strict=True)
            else:
                sources = zip(TABLE_KEYS[self.measured[0]], ASSUMED_RATIO[force], strict=True)
            terms += [(ratio * values[key], values[f"{key}_power"], values[f"{key}_bend"]) for key, ratio in sources]
        table = np.array(terms)
        return np.asarray(table[:, :1] * np.exp(table[:, 1:] @ self._powers))

    def force(self, force: str, values: Values, rows: Rows) -> np.ndarray:
        """Fx, Fy or Mz in each row."""
        packed, pieces = self._carrier.packed.copy(), TABLE_LOADS - 1
        mu_x, cx, mu_y, cy = self._columns(values)
        packed["knots"][0, :pieces] = self.loads[:-1]
        packed["cubics"][0, :pieces] = np.array([cx, cy, mu_x * self.loads, mu_y * self.loads]) @ self._spline
        for key in self._own:
            packed[key] = values[key]
        inside = np.minimum(np.maximum(rows["fz"], self.loads[0]), self.loads[-1])  # only stray rows lie outside
        return np.asarray(_run(self._carrier, packed, {**rows, "fz": inside}, force) * (rows["fz"] / inside))

    def tire(self, values: Values, name: str, radius: float | None) -> TableTire:
        """The finished tire."""
        keys, columns = ("loads", *TABLE_KEYS["fx"], *TABLE_KEYS["fy"]), (self.loads, *self._columns(values))
        table = {key: tuple(column.tolist()) for key, column in zip(keys, columns, strict=True)}
        own = {key: values[key] for key in self._own} | {"highest_load": float(self.loads[-1])}
        return self._carrier.replace(**table, **own, name=name, nominal_load=self.nominal, unloaded_radius=radius)


Law = Formula | Table
