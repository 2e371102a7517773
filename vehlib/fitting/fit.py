"""From rig data to a tire, with an account of what the data could and could not say."""

import math
import os
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from vehlib.errors import InputError, ValidityWarning, naming
from vehlib.fitting import account
from vehlib.fitting.channel import outliers
from vehlib.fitting.laws import TITLES, Table
from vehlib.fitting.result import TireFit, range_text
from vehlib.fitting.rig import Source, place_of, read_rig
from vehlib.fitting.stages import FARTHEST, FORCES, Stages
from vehlib.fitting.sweeps import PRESSURE_STEP, levels, load_levels, nearest, take
from vehlib.fitting.terms import PLATEAU, SLIP, TERMS, WEIGHT_KEYS, coefficients
from vehlib.tires import MeasuredTire, TirTire
from vehlib.tires.fitted import ORDINARY_SLIP
from vehlib.tires.to_tir import USUAL_RADIUS


def fit_tire(
    data: Source | Sequence[Source],
    *,
    model: str | None = None,
    signs: str | None = None,
    columns: Mapping[str, str] | None = None,
    symmetric: bool = False,
    radius: float | None = None,
    name: str | None = None,
) -> TireFit:
    """Fit a tire to rig data. No starting values are needed.

    Parameters
    ----------
    data
        A DataFrame, a CSV, Excel, ``.mat``, Parquet or TYDEX file, or a list of these. The columns are ``kappa``,
        ``alpha``, ``fz`` and any of ``fx``, ``fy``, ``mz``, ``camber`` and ``pressure``, in SI unless a header states
        a unit. The names of TYDEX and of Formula Student data are known too, with their usual units.
    model
        The law: ``"tir"`` (MF 6.1), ``"magic"``, ``"unitire"`` or ``"dugoff"``. None gives MF 6.1 unless the data
        clearly prefers another. Only MF 6.1 is fitted to Mz and pressure, so data with these always gets it.
    signs
        ``"iso"``, ``"sae"`` or ``"adapted_sae"``. None tells them apart by the sign of the load and the slope of Fy.
    columns
        Other names, such as ``{"fy": "Side load"}``.
    symmetric
        Take every shift at zero slip for an error of the rig, and leave it out of the tire.
    radius
        The tire's unloaded radius in m. The format scales Mz by it, so it changes coefficients but no force.
    name
        What the tire is called. By default, after the first file.

    Returns
    -------
    TireFit
        The tire, with residuals, uncertainties, its range, and what was assumed.

    Warns
    -----
    ValidityWarning
        If the tire misses the data, or the data does not look like that of a tire.
    """
    if radius is not None and not 0.01 <= radius <= 3:
        raise InputError(f"radius: {radius:g} is not between 0.01 and 3 m.")
    if model not in (None, *TITLES):
        raise InputError(f"model: {model!r} cannot be fitted. Choose from: {', '.join(TITLES)}.")
    table, notes = read_rig(data, signs, columns)
    rows = {str(column): table[column].to_numpy(float) for column in table}
    loads = load_levels(rows["fz"])
    scales = {"FNOMIN": float(f"{np.mean(loads):.3g}"), "UNLOADED_RADIUS": radius or USUAL_RADIUS}
    rows["dpi"] = np.zeros(len(table))
    if "pressure" in rows:
        pressures = np.exp(levels(np.log(np.maximum(rows["pressure"], 1.0)), PRESSURE_STEP))
        setting = nearest(rows["pressure"], pressures)
        scales["NOMPRES"] = pressures[np.bincount(setting).argmax()]
        rows["dpi"] = pressures[setting] / scales["NOMPRES"] - 1

    with naming(place_of(data)):
        stages = Stages(rows, scales, symmetric)
        is_table = model not in (None, "tir")
        if is_table and (rows["dpi"].any() or not set(FORCES) & rows.keys()):
            raise InputError(f"model: {model!r} needs fx or fy, at one pressure. Give such data, or choose 'tir'.")
        stages.run(with_moment="mz" in rows and not is_table)
        first = data[0] if isinstance(data, list | tuple) else data
        name = name or (Path(first).stem if isinstance(first, str | os.PathLike) else "Fitted tire")
        holds = account.measured_range(stages)
        if model != "tir" and "mz" not in stages.used and not rows["dpi"].any():
            stages.try_tables(holds["fz"], model)
        tire = _tire(stages, holds, name, radius)
        table = _with_residuals(table, stages, tire)

    not_identified = account.not_identified(stages)
    notes += (
        account.choice(stages, model)
        + account.assumptions(stages, holds, has_radius=radius is not None)
        + account.corrections(stages, table)
    )
    doubts = account.doubts(stages, table, tire)
    source = " ".join(["Fitted by vehlib to rig data.", range_text(holds), *not_identified.values(), *doubts])
    for doubt in doubts:
        warnings.warn(doubt, ValidityWarning, stacklevel=2)
    parameters = account.parameters(stages, tire, table)
    return TireFit(tire.replace(source=source), table, parameters, holds, not_identified, (*doubts, *notes))


def _slip_limit(stages: Stages, force: str, holds: account.Range) -> float:
    """How far the tire follows a curve: over the data, and on to the peak. Beyond that the force holds."""
    if force not in stages.used:
        return ORDINARY_SLIP
    if force == "fx" and PLATEAU in stages.values:
        return stages.values[PLATEAU]
    limit = max(np.abs(holds[SLIP[force]]))
    for load in holds["fz"]:
        slips, sizes = stages.curve(force, load)
        limit = max(limit, slips[sizes.argmax()])
    if stages.combined and stages.law.on_ellipse:  # the ellipse has read each curve at the combined slip
        limit = max(limit, min(math.sqrt(2) * max(np.abs([*holds["kappa"], *holds["alpha"]])), 2 * FARTHEST[force]))
    return float(limit)


def _tire(stages: Stages, holds: account.Range, name: str, radius: float | None) -> MeasuredTire:
    try:
        if isinstance(stages.law, Table):
            return stages.law.tire(stages.values, name, radius)
        return TirTire(_tir_coefficients(stages, holds, has_radius=radius is not None), name=name)
    except InputError as error:
        cure = "Check the data's units and signs, and that it is all from one tire."
        raise InputError(f"the closest tire is not physical. {cure} ({error})") from None


def _tir_coefficients(stages: Stages, holds: account.Range, has_radius: bool) -> dict[str, float]:
    values = coefficients(stages.values)
    unused = {PLATEAU, *(WEIGHT_KEYS if stages.law.on_ellipse else ())}
    if "mz" not in stages.used:
        unused |= {term.key for term in TERMS["mz"]} | (set() if has_radius else {"UNLOADED_RADIUS"})
    if not (values["RVY1"] or values["RVY3"]):
        unused |= {"RVY4", "RVY5", "RVY6"}
    max_alpha, max_kappa = (_slip_limit(stages, force, holds) for force in FORCES)
    limits = {"KPUMIN": -max_kappa, "KPUMAX": max_kappa, "ALPMIN": -max_alpha, "ALPMAX": max_alpha}
    for stem, quantity in {"FZ": "fz", "CAM": "camber", "PRES": "pressure"}.items():
        if quantity in holds:
            limits[f"{stem}MIN"], limits[f"{stem}MAX"] = holds[quantity]
    kept = {key: float(value) for key, value in values.items() if key not in unused and value}
    return {"FITTYP": 61, **kept, **limits}


def _with_residuals(table: pd.DataFrame, stages: Stages, tire: MeasuredTire) -> pd.DataFrame:
    """The data, with what the finished tire gives in each row and what is left over."""
    rows, fitted = stages.rows, np.empty((3, len(table)))
    for dpi in np.unique(rows["dpi"]):
        here = rows["dpi"] == dpi
        inflated = tire.replace(pressure=(1 + dpi) * stages.values["NOMPRES"]) if dpi else tire
        fitted[:, here] = inflated.forces(*(rows[name][here] for name in ("kappa", "alpha", "fz", "camber")))
    added: dict[str, np.ndarray] = {}
    for force, model in zip(SLIP, fitted, strict=True):
        if force in stages.used:
            used, removed, outlier = stages.used[force], np.zeros(len(table)), np.zeros(len(table), bool)
            removed[used] = sum(stages.solutions[force].rig_errors[force].values())
            residual = np.where(used, rows[force] - removed - model, np.nan)
            outlier[used] = outliers(take(rows, used), force, residual[used])
            parts = {"fit": model, "rig_error": removed, "residual": residual, "outlier": outlier}
            added |= {f"{force}_{part}": values for part, values in parts.items()}
    return table.assign(**added)
