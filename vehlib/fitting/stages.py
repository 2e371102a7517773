"""The order of a fit: Fy and Fx in pure slip, then combined slip, then the aligning moment or another law."""

import math
from dataclasses import dataclass, field

import numpy as np

from vehlib.errors import InputError
from vehlib.fitting.channel import peak_at_load
from vehlib.fitting.laws import ELLIPSE, TABLES, WEIGHTS, Law, Table
from vehlib.fitting.solver import Guess, Solution, challenge, solve
from vehlib.fitting.sweeps import Rows, is_on, load_levels, motion, take, variety
from vehlib.fitting.terms import (
    ASSUMED_RATIO,
    FAMILIES,
    OTHER_SLIP,
    PEAK_SLOPE_SHAPE,
    PLATEAU,
    SLIP,
    TERMS,
    USUAL,
    Term,
)
from vehlib.tires.fitted import FRICTION_RANGE, SLOPE_RANGE

FORCES = ("fy", "fx")
PURE_ROWS, COMBINED_ROWS = 12, 10
"""The rows that a curve of pure slip needs to stand alone, and that combined slip needs to be fitted."""
REAL_SLIP = 0.015
"""Both slips must exceed this for a row to say anything about combined slip."""
NEAR_PEAK = 0.95
"""Data that reaches this share of a curve's peak has measured it."""
FARTHEST = {"fx": 0.5, "fy": math.radians(25)}
"""The peak of a curve that never falls is read at this slip."""
PAST_PEAK = 3.5
"""A curve may level off from this normalised slip on, which lies beyond any usual peak."""
UNUSUAL = 1.5
"""The evidence (a natural logarithm) by which an unusual kind of curve must beat the ordinary one."""
CLEARLY = 3.0
"""The evidence by which another law must beat MF 6.1, which other programs read: odds of 20 to 1."""
CURES = {
    "fx": "Check whether kappa is a ratio or in percent, and state it in the header: 'kappa [%]'.",
    "fy": "Check whether alpha is in radians or degrees, and state it in the header: 'alpha [deg]'.",
}


@dataclass
class Stages:
    """A fit as it goes. `rows` has every column, and `values` starts with the scales FNOMIN and UNLOADED_RADIUS."""

    rows: Rows
    values: dict[str, float]
    symmetric: bool = False
    law: Law = ELLIPSE
    used: dict[str, np.ndarray] = field(default_factory=dict)
    """For each force, the rows that it was fitted to."""
    solutions: dict[str, Solution] = field(default_factory=dict)
    peak_seen: dict[str, dict[float, bool]] = field(default_factory=dict)
    """For each force and tested load, whether the data reaches the peak."""
    combined: tuple[str, ...] = ()
    """The forces that were measured in combined slip."""

    def run(self, with_moment: bool) -> None:
        """Fit MF 6.1 to all that the rows allow."""
        self.values = USUAL | self.values
        measured = [force for force in FORCES if force in self.rows]
        for force in measured:
            self._pure(force)
        if len(measured) == 1:
            self._assume(*measured)
        self.combined = tuple(force for force in measured if self._has_combined(force))
        if self.combined:
            self._combined(measured)
        if with_moment:
            self._aligning()

    def try_tables(self, loads: tuple[float, float], model: str | None) -> None:
        """Change to the law `model`, or else to any law that the data clearly prefers. MF 6.1 gives the start."""
        data, guesses = {force: self._select(force, force in self.combined) for force in self.used}, []
        for name in [model] if model else TABLES:
            law = Table(name, self.values["FNOMIN"], *loads, list(data))
            has = {force: variety(rows, SLIP[force]) for force, rows in data.items()}
            terms = {t.key: t for force in data for t in law.terms[force] if set(t.needs.split()) <= has[force]}
            guesses.append(Guess(list(terms.values()), law.start(self.values), law, CLEARLY))
        holders = list({id(each): each for each in self.solutions.values()}.values())
        if solution := solve(data, guesses) if model else challenge(data, holders, guesses):
            self._keep(solution, *data)
            for force, rows in data.items():
                self._look_for_peak(force, rows)

    def _has_combined(self, force: str) -> bool:
        both = (np.abs(self.rows["kappa"]) > REAL_SLIP) & (np.abs(self.rows["alpha"]) > REAL_SLIP)
        return bool((both & np.isfinite(self.rows[force])).sum() >= COMBINED_ROWS)

    def _select(self, force: str, combined: bool) -> Rows:
        """The rows for one force: those of pure slip, or all. Rows filled with zeros in the other sweep are no data."""
        rows = self.rows
        known, own, other = np.isfinite(rows[force]), is_on(rows, SLIP[force]), is_on(rows, OTHER_SLIP[force])
        idle = known & other & ~own
        if combined:
            used = known & ~idle if not rows[force][idle].any() else known
        elif (known & own & ~other).sum() >= PURE_ROWS or not (known & own & other).any():
            used = known & ~other
        else:  # the rows nearest to pure slip give a start
            across = np.abs(rows[OTHER_SLIP[force]])
            used = known & (across <= np.quantile(across[known & own], 0.3 if self._has_combined(force) else 1))
        self.used[force] = used
        chosen = take(rows, used)
        return chosen | motion(chosen, SLIP[force])

    def _terms(self, force: str, rows: Rows, *extra: str) -> list[Term]:
        has = variety(rows, SLIP[force]) | set(extra)
        left_out = {f"{force} {group}" for group in ("shift", "offset", "induced")} if self.symmetric else set()
        left_out |= {f"{force} skew"} if self.symmetric and force != "fx" else set()
        terms = [term for term in TERMS[force] if set(term.needs.split()) <= has and term.group not in left_out]
        fitted = {term.key: term for term in self.solutions[force].guess.terms} if force in self.solutions else {}
        terms += [fitted[PLATEAU]] if force == "fx" and PLATEAU in fitted else []
        return self._without_shape(force, [fitted.get(term.key, term) for term in terms])

    def _without_shape(self, force: str, terms: list[Term]) -> list[Term]:
        """C shapes the curve past its peak, so it is held if the data stops short of that."""
        is_held = force in self.peak_seen and not any(self.peak_seen[force].values())
        return [term for term in terms if not (is_held and term.key == PEAK_SLOPE_SHAPE[force].shape)]

    def _start(self, force: str, rows: Rows) -> dict[str, float]:
        """D from the peak, the usual C and E, and the slope that then comes closest."""
        peak_key, slope_key, _ = PEAK_SLOPE_SHAPE[force]
        rows = take(rows, np.arange(0, len(rows["fz"]), 1 + len(rows["fz"]) // 2000))
        friction = float(np.median(peak_at_load(rows, force) / rows["fz"]))
        if not FRICTION_RANGE[0] < friction < FRICTION_RANGE[1]:
            raise InputError(
                f"{force} reaches {friction:.3g} times the load, where a tire has about 1. "
                f"State the units of both in their headers, such as 'fz [kN]' and '{force} [N]'."
            )
        values, sign = self.values | {peak_key: friction}, math.copysign(1, USUAL[slope_key])

        def misfit(slope: float) -> float:
            forces = ELLIPSE.force(force, values | {slope_key: sign * slope}, rows)
            return float(np.abs(forces - rows[force]).sum())

        slope = min(np.geomspace(SLOPE_RANGE[0] / 10, SLOPE_RANGE[1] * 10, 31), key=misfit)
        if not SLOPE_RANGE[0] < slope < SLOPE_RANGE[1]:
            found = f"{force} has a slope of about {slope:.1g} times the load, where a tire has 5 to 50."
            raise InputError(f"{found} {CURES[force]}")
        return values | {slope_key: sign * slope}

    def _pure(self, force: str) -> None:
        rows = self._select(force, combined=False)
        start, terms, guesses = self._start(force, rows), self._terms(force, rows), []
        for family in FAMILIES[force]:
            beliefs = {
                t.key: t._replace(usual=family[t.key][0], spread=family[t.key][1]) for t in terms if t.key in family
            }
            usual = {key: term.usual for key, term in beliefs.items()}
            guesses.append(Guess([beliefs.get(t.key, t) for t in terms], start | usual, doubt=UNUSUAL * bool(family)))
        reach = np.quantile(np.abs(rows[SLIP[force]]), 0.99)
        if force == "fx" and (past_peak := PAST_PEAK * start["PDX1"] / start["PKX1"]) < 0.8 * reach:
            plateau = Term(PLATEAU, "", (past_peak + reach) / 2, reach / 3, low=past_peak, high=reach)
            guesses.append(Guess([*terms, plateau], start | {PLATEAU: plateau.usual}, doubt=UNUSUAL))
        self._keep(solve({force: rows}, guesses), force)
        self._look_for_peak(force, rows)
        if not any(self.peak_seen[force].values()):
            held = [guess._replace(terms=self._without_shape(force, guess.terms)) for guess in guesses]
            self._keep(solve({force: rows}, held), force)

    def _look_for_peak(self, force: str, rows: Rows) -> None:
        reach, self.peak_seen[force] = np.quantile(np.abs(rows[SLIP[force]]), 0.99), {}
        for load in load_levels(rows["fz"]):
            slips, sizes = self.curve(force, load)
            self.peak_seen[force][load] = bool(sizes[slips <= reach].max() >= NEAR_PEAK * sizes.max())

    def curve(self, force: str, load: float) -> tuple[np.ndarray, np.ndarray]:
        """Slips, and the size of the force in pure slip at each, averaged over the two sides."""
        slips = np.linspace(0, FARTHEST[force], 251)
        rows = {name: np.zeros(2 * len(slips)) for name in ("kappa", "alpha", "camber", "dpi")}
        rows |= {SLIP[force]: np.concatenate([slips, -slips]), "fz": np.full(2 * len(slips), load)}
        law = ELLIPSE if self.law is WEIGHTS else self.law
        positive, negative = law.force(force, self.values, rows).reshape(2, -1)
        return slips, np.abs(positive - negative) / 2

    def _keep(self, solution: Solution, *forces: str) -> None:
        self.values, self.law = solution.values, solution.guess.law
        self.solutions |= dict.fromkeys(forces, solution)

    def _assume(self, measured: str) -> None:
        """Give the other force the usual shape, with a peak and a slope in the usual proportion."""
        (other,) = set(FORCES) - {measured}
        (peak_key, slope_key, _), own_slope = PEAK_SLOPE_SHAPE[other], self.values[PEAK_SLOPE_SHAPE[measured].slope]
        nominal, (peak_ratio, slope_ratio) = self.values["FNOMIN"], ASSUMED_RATIO[other]
        _, sizes = self.curve(measured, nominal)
        self.values[peak_key] = sizes.max() / nominal * peak_ratio
        self.values[slope_key] = -own_slope * slope_ratio

    def _combined(self, measured: list[str]) -> None:
        """Fit everything again to all the rows, with the format's weights and with an ellipse, and keep the closer."""
        data = {force: self._select(force, force in self.combined) for force in measured}
        # A stiffer tire reaches its peak at less slip, and so loses force to the other slip sooner.
        x, y = (abs(self.values[slope] / self.values[peak]) for peak, slope, _ in PEAK_SLOPE_SHAPE.values())
        weights = {"RBX1": 0.8 * y, "RBX2": 0.55 * x, "RBY1": 0.55 * x, "RBY2": 0.6 * y}

        def guess(*extra: str) -> Guess:
            has = {force: extra * (force in self.combined) for force in measured}
            terms = [term for force in measured for term in self._terms(force, data[force], *has[force])]
            return Guess(
                terms, self.values | (weights if "weights" in extra else {}), WEIGHTS if "weights" in extra else ELLIPSE
            )

        self._keep(solve(data, [guess("combined"), guess("combined", "weights")]), *measured)

    def _aligning(self) -> None:
        """The trail starts from the slope of Mz over that of Fy, and is gone about where Fy peaks."""
        rows = self._select("mz", combined=False)
        stiffness = abs(self.values["PKY1"] / self.values["PDY1"])
        trail = 4 * np.median(peak_at_load(rows, "mz") / rows["fz"] ** 2) * self.values["FNOMIN"] / self.values["PDY1"]
        trail *= np.sign(np.sum(np.sign(rows["mz"] * rows["alpha"]) * np.exp(-np.abs(stiffness * rows["alpha"])))) or 1
        start = self.values | {"QDZ1": trail / self.values["UNLOADED_RADIUS"]}
        terms = self._terms("mz", rows)
        guesses = [Guess(terms, start | {"QBZ1": share * stiffness}, self.law) for share in (0.35, 0.8)]
        self._keep(solve({"mz": rows}, guesses), "mz")
        # Fx acts off the wheel's centre, so even a pure sweep of kappa has a moment to fit.
        if np.count_nonzero(np.nan_to_num(self.rows["mz"][np.abs(self.rows["kappa"]) > REAL_SLIP])) >= COMBINED_ROWS:
            rows = self._select("mz", combined=True)
            self._keep(solve({"mz": rows}, [Guess(self._terms("mz", rows, "combined"), self.values, self.law)]), "mz")
