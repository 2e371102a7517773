"""The coefficients that a fit may move: what each means, what it usually is, and what data it needs."""

import math
from collections.abc import Mapping
from typing import NamedTuple


class Term(NamedTuple):
    """One unknown, with what is believed about it before any data is seen. The beliefs are chosen, and wide."""

    key: str
    meaning: str
    usual: float
    spread: float
    """The standard deviation about the usual value."""
    needs: str = ""
    """What the data must have, as words among ``loads sides camber pressure combined weights``."""
    group: str = ""
    """The terms of a group stay at their usual values unless the data speaks for them. The others always move."""
    low: float = -math.inf
    high: float = math.inf


class CurveKeys(NamedTuple):
    """The coefficients that set the peak, the slope and the shape C of one force."""

    peak: str
    slope: str
    shape: str


FX = (
    Term("PDX1", "peak friction", 1.0, 0.4, low=0.02, high=5),
    Term("PKX1", "slope over load", 20.0, 50.0, low=1, high=300),
    Term("PCX1", "shape C", 1.6, 0.25, low=0.5, high=2.3),
    Term("PEX1", "curvature E", 0.2, 0.8, low=-20, high=1),
    Term("PDX2", "peak friction against load", -0.08, 0.08, "loads"),
    Term("PKX3", "slope against load, exponent", -0.1, 0.4, "loads"),
    Term("PKX2", "slope against load", 0.0, 0.3, "loads"),
    Term("PEX2", "curvature against load", 0.0, 0.4, "loads", "curvature"),
    Term("PEX3", "curvature against load squared", 0.0, 0.4, "loads", "curvature"),
    Term("PEX4", "curvature, driving against braking", 0.0, 0.5, "sides", "skew"),
    Term("PHX1", "slip shift", 0.0, 0.003, "", "shift"),
    Term("PHX2", "slip shift against load", 0.0, 0.002, "loads", "shift"),
    Term("PVX1", "force shift", 0.0, 0.02, "sides", "offset"),
    Term("PVX2", "force shift against load", 0.0, 0.015, "sides loads", "offset"),
    Term("PDX3", "peak friction against camber", 0.0, 8.0, "camber", "camber"),
    Term("PPX1", "slope against pressure", 0.0, 0.5, "pressure"),
    Term("PPX3", "peak friction against pressure", 0.0, 0.3, "pressure"),
    Term("PPX2", "slope against pressure squared", 0.0, 0.5, "pressure", "pressure"),
    Term("PPX4", "peak friction against pressure squared", 0.0, 0.3, "pressure", "pressure"),
    Term("RBX1", "loss to slip angle, B", 12.0, 10.0, "weights", low=1),
    Term("RBX2", "loss to slip angle, against slip ratio", 10.0, 10.0, "weights", low=0),
    Term("RCX1", "loss to slip angle, C", 1.05, 0.3, "weights", low=0.5, high=2),
    Term("REX1", "loss to slip angle, E", 0.0, 1.0, "weights", high=1),
    Term("REX2", "loss to slip angle, E against load", 0.0, 1.0, "weights loads", "weight"),
    Term("RHX1", "loss to slip angle, shift", 0.0, 0.01, "weights", "weight shift", -0.05, 0.05),
    Term("RBX3", "loss to slip angle, against camber", 0.0, 200.0, "weights camber", "weight camber"),
)
FY = (
    Term("PDY1", "peak friction", 1.0, 0.4, low=0.02, high=5),
    Term("PKY1", "greatest slope over nominal load", -15.0, 50.0, low=-300, high=-1),
    Term("PCY1", "shape C", 1.35, 0.25, low=0.5, high=2.3),
    Term("PEY1", "curvature E", -0.3, 1.0, low=-20, high=1),
    Term("PDY2", "peak friction against load", -0.1, 0.08, "loads"),
    Term("PKY2", "load of the greatest slope", math.log(1.8), 0.8, "loads", low=-3, high=3),
    Term("PKY4", "slope against load, shape", 2.0, 0.5, "loads", "slope", 0.8, 2.2),
    Term("PEY2", "curvature against load", 0.0, 0.6, "loads", "curvature"),
    Term("PEY3", "curvature, left against right", 0.0, 0.3, "sides", "skew"),
    Term("PHY1", "slip shift", 0.0, 0.004, "", "shift"),
    Term("PHY2", "slip shift against load", 0.0, 0.003, "loads", "shift"),
    Term("PVY1", "force shift", 0.0, 0.025, "sides", "offset"),
    Term("PVY2", "force shift against load", 0.0, 0.015, "sides loads", "offset"),
    Term("PKY6", "camber stiffness over load", 0.0, 1.5, "camber"),
    Term("PKY7", "camber stiffness against load", 0.0, 0.6, "camber loads", "camber shift"),
    Term("PVY3", "force shift by camber", 0.0, 0.6, "camber", "camber shift"),
    Term("PVY4", "force shift by camber, against load", 0.0, 0.5, "camber loads", "camber shift"),
    Term("PDY3", "peak friction against camber", 0.0, 5.0, "camber", "camber"),
    Term("PKY3", "slope against camber", 0.0, 1.0, "camber", "camber"),
    Term("PEY4", "curvature against camber", 0.0, 6.0, "camber sides", "camber skew"),
    Term("PPY1", "slope against pressure", 0.0, 0.6, "pressure"),
    Term("PPY2", "load of the greatest slope against pressure", 0.0, 0.8, "pressure loads"),
    Term("PPY3", "peak friction against pressure", 0.0, 0.3, "pressure"),
    Term("PPY4", "peak friction against pressure squared", 0.0, 0.3, "pressure", "pressure"),
    Term("PPY5", "camber stiffness against pressure", 0.0, 0.6, "pressure camber", "pressure"),
    Term("RBY1", "loss to slip ratio, B", 10.0, 10.0, "weights", low=1),
    Term("RBY2", "loss to slip ratio, against slip angle", 9.0, 10.0, "weights", low=0),
    Term("RCY1", "loss to slip ratio, C", 1.05, 0.3, "weights", low=0.5, high=2),
    Term("REY1", "loss to slip ratio, E", 0.0, 1.0, "weights", high=1),
    Term("REY2", "loss to slip ratio, E against load", 0.0, 1.0, "weights loads", "weight"),
    Term("RBY3", "loss to slip ratio, shift in slip angle", 0.0, 0.02, "weights", "weight shift"),
    Term("RHY1", "loss to slip ratio, shift", 0.0, 0.01, "weights", "weight shift", -0.05, 0.05),
    Term("RHY2", "loss to slip ratio, shift against load", 0.0, 0.01, "weights loads", "weight shift", -0.05, 0.05),
    Term("RBY4", "loss to slip ratio, against camber", 0.0, 200.0, "weights camber", "weight camber"),
    Term("RVY1", "side force from slip ratio", 0.0, 0.04, "combined", "induced"),
    Term("RVY2", "side force from slip ratio, against load", 0.0, 0.04, "combined loads", "induced"),
    Term("RVY3", "side force from slip ratio, against camber", 0.0, 0.4, "combined camber", "induced"),
    Term("RVY4", "side force from slip ratio, fall with slip angle", 20.0, 30.0, "combined", "induced"),
    Term("RVY5", "side force from slip ratio, C", 1.9, 0.3, "combined", "induced"),
    Term("RVY6", "side force from slip ratio, B", 12.0, 10.0, "combined", "induced"),
)
MZ = (
    Term("QDZ1", "trail over radius", 0.1, 0.2),
    Term("QBZ1", "trail, B", 10.0, 15.0, low=0.5),
    Term("QCZ1", "trail, C", 1.2, 0.3, low=0.5, high=3),
    Term("QEZ1", "trail, E", -1.0, 3.0, low=-50, high=1),
    Term("QDZ2", "trail against load", 0.0, 0.06, "loads"),
    Term("QBZ2", "trail, B against load", 0.0, 5.0, "loads"),
    Term("QBZ3", "trail, B against load squared", 0.0, 3.0, "loads", "slope"),
    Term("QEZ2", "trail, E against load", 0.0, 2.0, "loads", "curvature"),
    Term("QEZ3", "trail, E against load squared", 0.0, 2.0, "loads", "curvature"),
    Term("QEZ4", "trail, E left against right", 0.0, 0.3, "sides", "skew"),
    Term("QHZ1", "trail, shift", 0.0, 0.005, "sides", "shift"),
    Term("QHZ2", "trail, shift against load", 0.0, 0.004, "sides loads", "shift"),
    Term("QDZ6", "residual torque", 0.0, 0.005, "", "offset"),
    Term("QDZ7", "residual torque against load", 0.0, 0.004, "loads", "offset"),
    Term("QBZ9", "residual torque, B", 12.0, 12.0, "", "fading"),
    Term("QDZ8", "camber torque", 0.0, 0.3, "camber"),
    Term("QDZ9", "camber torque against load", 0.0, 0.15, "camber loads", "camber shift"),
    Term("QHZ3", "trail, shift by camber", 0.0, 0.2, "camber", "camber shift"),
    Term("QHZ4", "trail, shift by camber against load", 0.0, 0.15, "camber loads", "camber shift"),
    Term("QBZ4", "trail, B against camber", 0.0, 0.5, "camber", "camber"),
    Term("QBZ5", "trail, B against the size of camber", 0.0, 0.5, "camber", "camber"),
    Term("QDZ3", "trail against camber", 0.0, 0.7, "camber", "camber"),
    Term("QDZ4", "trail against camber squared", 0.0, 8.0, "camber", "camber"),
    Term("QEZ5", "trail, E against camber", 0.0, 3.0, "camber sides", "camber skew"),
    Term("PPZ1", "trail against pressure", 0.0, 0.7, "pressure"),
    Term("SSZ1", "arm of Fx", 0.0, 0.03, "combined", "arm"),
    Term("SSZ2", "arm of Fx against Fy", 0.0, 0.05, "combined", "arm"),
    Term("SSZ3", "arm of Fx against camber", 0.0, 0.7, "combined camber", "camber arm"),
    Term("SSZ4", "arm of Fx against camber and load", 0.0, 0.5, "combined camber loads", "camber arm"),
)
TERMS = {
    force: tuple(term._replace(group=term.group and f"{force} {term.group}") for term in terms)
    for force, terms in {"fx": FX, "fy": FY, "mz": MZ}.items()
}
FAMILIES: dict[str, tuple[dict[str, tuple[float, float]], ...]] = {
    "fx": (
        {},
        {"PCX1": (0.55, 0.15), "PEX1": (-1.5, 1.0), "PEX2": (0.0, 0.8), "PEX3": (0.0, 1.5), "PEX4": (0.15, 0.2)},
        {"PCX1": (1.3, 0.15), "PEX1": (-0.8, 0.6), "PEX4": (0.6, 0.5)},
        {"PEX1": (-0.5, 0.6), "PEX2": (-0.5, 1.0), "PEX3": (0.0, 1.0), "PEX4": (-1.0, 1.0)},
        {"PCX1": (1.45, 0.15), "PEX1": (-5.0, 3.0), "PEX2": (0.0, 3.0)},
    ),
    "fy": ({}, {"PCY1": (0.55, 0.15), "PEY1": (-2.0, 1.0)}),
}
"""Kinds of curve that lie too far apart for one search, as other usual values and spreads.

After the ordinary curve comes one that levels off and never falls. Fx may also rise sooner in braking, or in
driving, or stay straight up to a sharp knee.
"""
SLIP = {"fx": "kappa", "fy": "alpha", "mz": "alpha"}
"""The slip that makes each force."""
PLATEAU = "max_kappa"
"""The law's name for KPUMAX. A locked tire keeps its force, and the format can say so only by ending its range."""
OTHER_SLIP = {"fx": "alpha", "fy": "kappa", "mz": "kappa"}
PEAK_SLOPE_SHAPE = {"fx": CurveKeys("PDX1", "PKX1", "PCX1"), "fy": CurveKeys("PDY1", "PKY1", "PCY1")}
USUAL = {term.key: term.usual for terms in TERMS.values() for term in terms}
WEIGHT_KEYS = {term.key for term in FX + FY if "weights" in term.needs}
ASSUMED_RATIO = {"fx": (1.05, 1.3), "fy": (1 / 1.05, 1 / 1.3)}
"""The peak and the slope of a force that was not measured, over those of the other. Chosen as typical."""
TABLE_KEYS = {"fx": ("mu_x", "slip_stiffness"), "fy": ("mu", "cornering_stiffness")}
_UNITIRE = (
    Term("curvature", "curvature E", 1 / 6, 0.25, low=-1, high=2),
    Term("sliding_friction", "friction of fast sliding, as a share", 0.85, 0.15, low=0.5, high=1),
    Term("fall_speed", "sliding speed at which friction falls", 3.0, 2.0, "", "fall", 0.5, 20),
    Term("fall_rate", "sharpness of that fall", 0.8, 0.4, "", "fall", 0.2, 3),
)
_BY_KEY = {term.key: term for term in FX + FY}
SHAPES: dict[str, dict[str, tuple[Term, ...]]] = {
    "magic": {
        "fx": (_BY_KEY["PCX1"]._replace(key="shape_x", low=1), _BY_KEY["PEX1"]._replace(key="curvature_x")),
        "fy": (_BY_KEY["PCY1"]._replace(key="shape_y", low=1), _BY_KEY["PEY1"]._replace(key="curvature_y")),
    },
    "unitire": {"fx": _UNITIRE, "fy": _UNITIRE},
    "dugoff": {"fx": (), "fy": ()},
}
"""What each law with a table has besides its slopes and peaks."""


def table_terms(model: str, nominal: float) -> dict[str, tuple[Term, ...]]:
    """The unknowns of a law with a table, for each force. Beliefs that it shares with MF 6.1 are the same."""

    def against_load(term: Term, power: tuple[float, float], bend: tuple[float, float]) -> tuple[Term, ...]:
        return (
            term,
            Term(f"{term.key}_power", f"{term.meaning} against load, power", *power, "loads"),
            Term(f"{term.key}_bend", f"{term.meaning} against load, bend", *bend, "loads"),
        )

    def peak_and_slope(force: str, power: float, bend: float) -> tuple[Term, ...]:
        (peak, slope, *_), (peak_key, slope_key) = TERMS[force], TABLE_KEYS[force]
        usual, spread, low, high = (nominal * over_load for over_load in (abs(slope.usual), slope.spread, 1, 300))
        slope = Term(slope_key, "slope", usual, spread, low=low, high=high)
        friction = against_load(peak._replace(key=peak_key), (-0.09, 0.08), (-0.02, 0.04))
        return *friction, *against_load(slope, (power, 0.35), (bend, 0.15)), *SHAPES[model][force]

    camber = Term("camber_ratio", "camber stiffness over cornering stiffness", 0.0, 0.1, "camber", low=-1, high=1)
    return {"fx": peak_and_slope("fx", 0.9, -0.05), "fy": (*peak_and_slope("fy", 0.55, -0.2), camber)}


def coefficients(values: Mapping[str, float]) -> dict[str, float]:
    """The coefficients of a ``.tir`` file, from the values that the search moves.

    The file's own coefficients lie along narrow, curved valleys, and their sizes differ from tire to tire. So the
    search moves the height of each curve in place of D (less than D if C is under 1), the cornering slope at the
    nominal load in place of PKY1, the logarithm of PKY2, and changes with load as shares.
    """
    stiffest_load = math.exp(values["PKY2"])
    share = math.sin(values["PKY4"] * math.atan(1 / stiffest_load))
    found = {**values, "PKY1": values["PKY1"] / share, "PKY2": stiffest_load, "PKX2": values["PKX2"] * values["PKX1"]}
    for shape, peak, by_load in ("PCX1", "PDX1", "PDX2"), ("PCY1", "PDY1", "PDY2"):
        found[peak] /= math.sin(min(values[shape], 1.0) * math.pi / 2)
        found[by_load] *= found[peak]
    return found
