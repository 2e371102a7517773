"""The MF 6.1 coefficients that come closest to another Magic Formula tire."""

from typing import Any, NamedTuple

import numpy as np

from vehlib.errors import InputError
from vehlib.tires.fitted import FittedRange
from vehlib.tires.tir import TirTire
from vehlib.tires.tire import MeasuredTire, Tire

LOAD_SHARES = (0.3, 0.6, 1.0, 1.4, 2.0)
"""The multiples of the nominal load at which the two tires are compared."""
LOAD_WEIGHTS = (0.3, 1.0, 2.0, 1.0, 0.3)
"""Where the format cannot follow every load, those that a wheel mostly carries count most."""
CAMBERS = (-0.04, 0.0, 0.04)
USUAL_RADIUS = 0.3
"""The format scales Mz by a radius, and this serves a tire that names none, m."""
SMALL_FORCE = 0.3
"""Errors count against the force plus this share of its peak, so that the slope at zero slip is kept too."""

_FX, _FX_ODD = "PCX1 PDX1 PDX2 PEX1 PEX2 PEX3 PKX1 PKX2 PKX3", "PEX4 PHX1 PHX2 PVX1 PVX2"
_FY, _FY_ODD = "PCY1 PDY1 PDY2 PEY1 PEY2 PKY1 PKY2 PKY3 PKY4 PKY6 PKY7 PVY3 PVY4", "PEY3 PHY1 PHY2 PVY1 PVY2"
_MZ, _MZ_ODD = "QBZ1 QBZ2 QBZ3 QCZ1 QDZ1 QDZ2 QEZ1 QEZ2 QHZ3 QDZ8 QDZ9", "QHZ1 QHZ2 QDZ6 QDZ7"
_BOUNDS = {
    "PCX1": (1, 2),
    "PCY1": (1, 2),
    "PKY2": (0.2, 50),
    "PKY4": (0.5, 2.5),
    "RCX1": (0.8, 1.1),
    "RCY1": (0.8, 1.1),
}
_BOUNDS |= dict.fromkeys(["REX1", "REY1", "QEZ1"], (-10, 1))


class Conversion(NamedTuple):
    """A tire in the ``.tir`` form, and its largest errors at each of `LOAD_SHARES`, as shares of the peak there."""

    tire: TirTire
    pure_error: np.ndarray
    """In Fx or Fy under one slip."""
    combined_error: np.ndarray
    """In Fx or Fy under both."""
    mz_error: np.ndarray
    """In Mz under side slip."""


def to_tir(tire: Tire) -> Conversion:
    """The `TirTire` that comes closest to a Magic Formula tire, from 0.3 to 2 times its nominal load.

    The format has its own load dependence and combined slip, so only a `TirTire` comes back exactly.
    """
    from scipy.optimize import least_squares  # slow to import

    if isinstance(tire, TirTire):
        return Conversion(tire, *np.zeros((3, len(LOAD_SHARES))))
    if not (isinstance(tire, MeasuredTire) and tire.is_magic_formula):
        raise InputError(f"a .tir file holds a Magic Formula, not a {tire.model} tire. Save it as YAML.")

    start = _first_guess(tire)
    loads = np.minimum(np.array(LOAD_SHARES) * tire.typical_load, tire.max_load)[:, None, None, None]
    slips = np.geomspace(0.003, 1, 25) * np.array([[-1.0], [1.0]])
    kappas, alphas = slips * start.fitted_range.max_kappa, slips * start.fitted_range.max_alpha
    cambers = np.array(CAMBERS)[:, None, None]
    weights = np.reshape(LOAD_WEIGHTS, loads.shape)
    both = kappas[:, ::2].reshape(-1, 1), alphas[:, ::2].ravel(), loads, 0.0
    found: dict[str, float] = {}

    def fit(force: str, points: tuple, keys: str, odd_keys: str = "") -> np.ndarray:
        wanted = getattr(tire.forces(*points), force)
        peak = np.abs(wanted).max(axis=(1, 2, 3), keepdims=True)
        if not peak.all():
            found["QDZ1"] = 0.0  # it has no aligning moment
            return peak.ravel()

        def tried(coefficients: dict[str, float]) -> Any:
            return getattr(start.trial_forces(coefficients, *points), force)

        def error(values: Any, names: list[str]) -> np.ndarray:
            trial = tried(found | dict(zip(names, values, strict=True)))
            return np.ravel((trial - wanted) / (np.abs(wanted) + SMALL_FORCE * peak) * weights)

        # The shifts come last, and only for a lopsided tire: they would otherwise take up errors of shape.
        lopsided = not np.allclose(wanted, -np.flip(wanted, (1, 2)))
        for names in keys.split(), f"{keys} {odd_keys if lopsided else ''}".split():
            first = [found.get(name, start.iso_coefficients[name]) for name in names]
            bounds = np.transpose([_BOUNDS.get(name, (-np.inf, np.inf)) for name in names])
            best = least_squares(error, first, bounds=bounds, args=(names,), max_nfev=40).x
            found.update(zip(names, np.round(best, 6).tolist(), strict=True))
        return np.asarray(np.abs((tried(found) - wanted) / peak).max(axis=(1, 2, 3)))

    braking, cornering = (kappas, 0.0, loads, 0.0), (0.0, alphas, loads, cambers)
    pure = np.maximum(fit("fx", braking, _FX, _FX_ODD), fit("fy", cornering, _FY, _FY_ODD))
    combined = np.maximum(fit("fx", both, "RBX1 RBX2 RCX1 REX1 REX2"), fit("fy", both, "RBY1 RBY2 RCY1 REY1 REY2"))
    errors = {"pure slip": pure, "combined slip": combined, "Mz": fit("mz", cornering, _MZ, _MZ_ODD)}
    closeness = "; ".join(
        f"{name} {error[LOAD_SHARES.index(1)]:.1%} ({error.max():.1%})" for name, error in errors.items() if error.any()
    )
    summary = f"Converted from a {tire.model} tire. Largest error over peak at the nominal load (and any): {closeness}."
    converted = start.with_coefficients(**found).replace(source=f"{tire.source} {summary}".strip())
    return Conversion(converted, *errors.values())


def _first_guess(tire: MeasuredTire) -> TirTire:
    """The slopes and peaks of `tire` at its nominal load, with usual shapes."""
    load, usual = tire.typical_load, FittedRange()
    cx, cy, mu_x, mu_y = map(float, tire.characteristics(load))
    length_x, length_y = tire.relaxation_lengths(load)
    bx, by = cx / (mu_x * load), cy / (mu_y * load)
    coefficients = {
        "FITTYP": 61,
        "FNOMIN": load,
        "UNLOADED_RADIUS": tire.unloaded_radius or USUAL_RADIUS,
        "FZMIN": LOAD_SHARES[0] * load,
        "FZMAX": min(LOAD_SHARES[-1] * load, tire.max_load),
        "KPUMIN": -usual.max_kappa,
        "KPUMAX": usual.max_kappa,
        "ALPMIN": -usual.max_alpha,
        "ALPMAX": usual.max_alpha,
        "PCX1": 1.6,
        "PDX1": mu_x,
        "PKX1": cx / load,
        "PCY1": 1.3,
        "PDY1": mu_y,
        "PKY1": -1.25 * cy / load,
        "PKY2": 2,
        "RBX1": 0.7 * by,
        "RBX2": 0.6 * bx,
        "RCX1": 1,
        "RBY1": 0.7 * bx,
        "RBY2": 0.6 * by,
        "RCY1": 1,
        "QBZ1": 0.7 * by,
        "QCZ1": 1.1,
        "QDZ1": 0.1,
        "QBZ9": by,
        "QSY1": tire.rolling_resistance,
        "VERTICAL_STIFFNESS": tire.vertical_stiffness or 0,
        "LATERAL_STIFFNESS": cy / length_y if length_y else 0,
    }
    lengths = {"relaxation_length": length_y, "longitudinal_relaxation_length": length_x}
    return TirTire(coefficients, name=tire.name, side=tire.side, **lengths)  # type: ignore[arg-type]
