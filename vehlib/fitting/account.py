"""What a fit has found, assumed and removed, in numbers and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from vehlib.fitting.laws import TITLES
from vehlib.fitting.result import misfit
from vehlib.fitting.stages import FORCES, Stages
from vehlib.fitting.sweeps import LOAD_STEP, Rows, take, variety
from vehlib.fitting.terms import ASSUMED_RATIO, PEAK_SLOPE_SHAPE, SLIP
from vehlib.tires import MeasuredTire, TirTire
from vehlib.tires.tire import RIG_SPEED

Range = Mapping[str, tuple[float, float]]
NUDGE = 0.05
"""Sensitivity is the change of force from this share of change in a coefficient."""
LEARNT = 0.6
"""A coefficient is identified if the data has cut its uncertainty to this share of what was believed before."""
POOR_FIT, MANY_OUTLIERS = 0.08, 0.15
"""An RMS residual over the peak, and a share of outliers, that no sound rig leaves."""
CAMBER_THRUST, CAMBER_RATIO = 0.1, 0.007
"""A camber stiffness that is clearly not zero, over the load and over the cornering stiffness."""
NEGLIGIBLE = 0.002
"""An error of the rig under this share of the peak is not worth a note."""
SENSITIVITY_ROWS = 2000
STRAY_ROWS = 2
"""This many rows far out from all the others are spikes, and do not widen the range."""


def measured_range(stages: Stages) -> dict[str, tuple[float, float]]:
    """The lowest and highest value of each input, in SI."""
    used, holds = np.any(list(stages.used.values()), 0), {}
    for name in [name for name in ("kappa", "alpha", "fz", "camber", "pressure") if name in stages.rows]:
        values = np.sort(stages.rows[name][used])
        strays = max(STRAY_ROWS, len(values) // 100) * (len(values) > 20 * STRAY_ROWS)
        low, high = values[strays], values[-1 - strays]
        margin = 2 * LOAD_STEP * np.array([low, high]) if name in ("fz", "pressure") else [(high - low) / 4] * 2
        values = values[(values >= low - margin[0]) & (values <= high + margin[1])]
        holds[name] = float(values[0]) + 0.0, float(values[-1]) + 0.0
    return holds


def _variety(stages: Stages, force: str) -> set[str]:
    return variety(take(stages.rows, stages.used[force]), SLIP[force])


def not_identified(stages: Stages) -> dict[str, str]:
    """For each thing that the data cannot give: what stands in for it, and what test would give it."""
    found, has = {}, {force: _variety(stages, force) for force in stages.used}
    tests = {"fx": "fx over a sweep of kappa to about 0.3", "fy": "fy over a sweep of alpha to about 12 deg"}
    for force, other in zip(FORCES, reversed(FORCES), strict=True):
        label = force.capitalize()
        if force not in has:
            ratios = "{:.2f} times the peak and {:.2f} times the slope".format(*ASSUMED_RATIO[force])
            assumed = f"{ratios} of {other.capitalize()}" if other in has else "the curve of a usual car tire"
            found[force] = f"{label} was not measured, and is assumed to have {assumed}. It needs {tests[force]}."
            continue
        short = [f"{load:.0f}" for load, seen in stages.peak_seen[force].items() if not seen]
        if len(short) == len(stages.peak_seen[force]):
            shape = stages.values.get(PEAK_SLOPE_SHAPE[force].shape)
            how = f"with C held at {shape:g}" if shape else "along the law's own curve"
            found[f"{force} peak"] = (
                f"The peak of {label} is not identified: the data stops short of it, so it is extrapolated {how}. "
                f"It needs a wider sweep of {SLIP[force]}."
            )
        elif short:
            found[f"{force} peak at some loads"] = (
                f"The peak of {label} is extrapolated at {', '.join(short)} N, where the data stops short of it."
            )
        if "sides" not in has[force]:
            found[f"{force} other side"] = f"{label} was measured on one side of zero slip. The other mirrors it."
        if "loads" not in has[force]:
            found[f"{force} against load"] = (
                f"{label} was measured at one load, so a usual change with load is assumed. It needs three or more."
            )
    if "mz" not in has and "mz" in stages.rows:
        found["mz"] = "Mz was measured, but is left out of this law, and is zero. It needs the model 'tir'."
    elif "mz" not in has:
        found["mz"] = "Mz was not measured, and is zero. It needs mz over a sweep of alpha."
    if not stages.combined:
        found["combined slip"] = (
            "Combined slip was not measured, so a friction ellipse is assumed. It needs sweeps of kappa at several "
            "slip angles."
        )
    elif len(stages.combined) == 1:
        found["combined slip"] = (
            f"Only {stages.combined[0].capitalize()} was measured in combined slip. The other force's loss is assumed."
        )
    if not any("camber" in words for words in has.values()):
        found["camber"] = "Camber was not varied, so it has no effect. It needs sweeps at two or more camber angles."
    return found


def choice(stages: Stages, asked: str | None) -> list[str]:
    """Why the tire is not MF 6.1, if the data chose so."""
    if asked or stages.law.model == "tir":
        return []
    return [f"{TITLES[stages.law.model]} fits clearly better than MF 6.1. For a .tir file, ask for the model 'tir'."]


def assumptions(stages: Stages, holds: Range, has_radius: bool) -> list[str]:
    """What the tire does where no data could guide it."""
    model = stages.law.model
    how, slip = ("in proportion to", "changes no force") if model == "tir" else ("to zero with", "follows the law")
    notes = [
        f"Below {holds['fz'][0]:.0f} N the forces fall {how} the load. Above {holds['fz'][1]:.0f} N they "
        f"go on with their last slope and then hold. Past the data and the peak, more slip {slip}.",
        "Steady sweeps give no relaxation length and no rolling resistance, so both are zero.",
    ]
    if model == "unitire":
        notes.append(f"UniTire's friction falls with the sliding speed. The rig is assumed to roll at {RIG_SPEED} m/s.")
    if stages.values.get("PKY6", 0) > CAMBER_THRUST or stages.values.get("camber_ratio", 0) < -CAMBER_RATIO:
        notes.append("Camber pushes this tire away from its lean. Check the sign of camber, and the data's convention.")
    if model != "tir":
        return notes
    if stages.combined and stages.law.on_ellipse:
        notes.append("A friction ellipse follows the combined-slip data more closely than the format's own weights.")
    for force in stages.peak_seen:
        peak, _, shape = PEAK_SLOPE_SHAPE[force]
        if stages.values[shape] < 1:
            notes.append(
                f"{force.capitalize()} levels off without a peak: {shape} is under 1, so it stays below {peak}."
            )
    if "mz" in stages.used and not has_radius:
        notes.append(f"The format scales Mz by a radius, so {stages.values['UNLOADED_RADIUS']:g} m is assumed.")
    return notes


def corrections(stages: Stages, table: pd.DataFrame) -> list[str]:
    """What was taken out of the data."""
    notes = []
    for force, solution in stages.solutions.items():
        label, unit = force.capitalize(), "N m" if force == "mz" else "N"
        for name, error in solution.rig_errors[force].items():
            size = float(f"{np.abs(error).max():.2g}")
            if size > NEGLIGIBLE * table[f"{force}_fit"].abs().max():
                notes.append(f"{label}: the rig's {name}, up to {size:g} {unit}, was removed.")
        if count := table[f"{force}_outlier"].sum():
            notes.append(f"{label}: {count} of {stages.used[force].sum()} rows were set aside as outliers.")
    return notes


def doubts(stages: Stages, table: pd.DataFrame, tire: MeasuredTire) -> list[str]:
    """Reasons not to trust the tire."""
    found = [note for note in tire.notes if "physical" in note]
    for force, row in misfit(table).iterrows():
        if row["rms_over_peak"] > POOR_FIT or row["outliers"] > MANY_OUTLIERS * row["rows"]:
            found.append(
                f"The fit of {str(force).capitalize()} is poor: it misses by {row['rms_over_peak']:.0%} of the peak, "
                f"without {row['outliers']:.0f} outliers. Check that the data is from one tire on one surface."
            )
    if "mz" in stages.rows and "mz" not in stages.used:
        found.append("The data's Mz is not in this tire.")
    if isinstance(tire, TirTire) and tire.assumes_ellipse and not stages.law.on_ellipse:
        found.append("In the data one slip takes almost nothing from the other's force, so a friction ellipse is used.")
    if "mz" in stages.used and stages.values["QDZ1"] < 0:
        found.append("Mz turns the wheel away from its travel, where a tire aligns itself. Check the sign of mz.")
    return found


def parameters(stages: Stages, tire: MeasuredTire, table: pd.DataFrame) -> pd.DataFrame:
    """Each coefficient with its standard deviation and its sensitivity, most sensitive first."""
    listed: dict[str, tuple[str, str, float, float, str, float]] = {}
    law = stages.law
    finished = tire.coefficients if isinstance(tire, TirTire) else stages.values

    def changed(force: str, changes: dict[str, float], rows: Rows) -> Any:
        if isinstance(tire, TirTire):
            return getattr(tire.trial_forces(changes, *rows.values()), force)
        return law.force(force, stages.values | changes, rows)

    for force, solution in stages.solutions.items():
        rows = table[stages.used[force] & ~table[f"{force}_outlier"]]
        every = 1 + len(rows) // SENSITIVITY_ROWS
        inputs = {name: rows[name].to_numpy()[::every] for name in ("kappa", "alpha", "fz", "camber")}
        peak = np.abs(rows[f"{force}_fit"]).max()
        base, offered = changed(force, {}, inputs), {term.key: i for i, term in enumerate(solution.guess.terms)}

        # The search's own values map to the tire's coefficients, and so does their covariance.
        now, step = law.coefficients(stages.values), 1e-6
        moved = [law.coefficients(stages.values | {key: stages.values[key] + step}) for key in offered]
        hidden = law.peak_keys[force][0] if not any(stages.peak_seen.get(force, {0: True}).values()) else None
        for term in law.terms[force]:
            value, deviation, status = finished.get(term.key, 0.0), np.nan, "assumed"
            if (index := offered.get(term.key)) is not None:
                slopes = np.array([(each[term.key] - now[term.key]) / step for each in moved])
                deviation = np.sqrt(slopes @ solution.covariance @ slopes)
                spread = solution.guess.terms[index].spread * max(solution.factors.get(term.group, 1.0), 1.0)
                is_learnt = solution.covariance[index, index] < (LEARNT * spread) ** 2 and term.key != hidden
                status = "fitted" if is_learnt else "not identified"
                status = status if solution.factors.get(term.group, 1.0) else "not needed"
            elif not value:
                continue
            change = changed(force, {term.key: value * (1 + NUDGE)}, inputs) - base
            sensitivity = np.sqrt(np.mean(change**2)) / peak
            if term.key not in listed or sensitivity > listed[term.key][-1]:  # both forces may share a term
                listed[term.key] = force, term.meaning, value, deviation, status, sensitivity
    names = ["force", "meaning", "value", "deviation", "status", "sensitivity"]
    frame = pd.DataFrame.from_dict(listed, "index", columns=names).rename_axis("coefficient")
    return frame.sort_values("sensitivity", ascending=False, kind="stable")
