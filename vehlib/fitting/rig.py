"""Rig data from any table or TYDEX file, brought to SI units and ISO signs."""

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from vehlib.errors import InputError, naming
from vehlib.fitting.sweeps import ZERO
from vehlib.fitting.terms import SLIP
from vehlib.fitting.tydex import is_tydex, read_tydex
from vehlib.parameters import suggest, tidy
from vehlib.paths import user_path
from vehlib.tables import find_column, notes_on, numbers, read_table, si_factor
from vehlib.tires import CONVENTIONS, convert_signs
from vehlib.tires.tire import MAX_CAMBER

Source: TypeAlias = str | os.PathLike[str] | pd.DataFrame

COLUMNS = {
    "kappa": ("-", "kappa slip_ratio longitudinal_slip LONGSLIP:% SL SR"),
    "alpha": ("rad", "alpha slip_angle SLIPANGL:deg SA:deg"),
    "fz": ("N", "fz load vertical_load normal_load vertical_force FZH FZW"),
    "camber": ("rad", "camber camber_angle gamma inclination inclination_angle INCLANGL:deg IA:deg"),
    "pressure": ("Pa", "pressure inflation_pressure INFLPRES:bar P:kPa"),
    "fx": ("N", "fx longitudinal_force FXH FXW"),
    "fy": ("N", "fy lateral_force side_force FYH FYW"),
    "mz": ("N m", "mz aligning_moment aligning_torque MZH MZW"),
}
"""Each quantity's SI unit and its names, best first. After a colon is the unit that a name has if none is stated."""
CREDIBLE = {
    "alpha": (0, np.pi / 2, "rad", "If these are degrees, say so in the header: 'alpha [deg]'."),
    "camber": (0, MAX_CAMBER, "rad", "If these are degrees, say so in the header: 'camber [deg]'."),
    "kappa": (0, 2.0, "", "If this is percent, say so in the header: 'kappa [%]'."),
    "fz": (50, 1e6, "N", "If these are kilonewtons, say so in each force's header: 'fz [kN]'."),
    "pressure": (3e4, 3e6, "Pa", "State the unit of each column in its header, such as 'P [psi]' and 'FZ [lbf]'."),
}
"""How large nearly all of a column's values can be on a tire rig, with the cure for one that is not."""
LIFTED = 0.03
"""Under this share of the usual load the tire is being set down, and its rows are left out."""
MIN_ROWS = 5
"""A curve needs at least this many rows with slip."""
LEAST_SWEEP = 2.0
"""A slip is swept if it reaches this many times what counts as zero."""
IDLE_FORCE = 0.1
"""An Fx under this share of Fy is the drag of a free wheel, whatever the slip ratio's channel says."""


class RigData(NamedTuple):
    """Rig data in SI units and ISO signs. A force is NaN in the rows that say nothing about it."""

    table: pd.DataFrame
    notes: list[str]


def read_rig(
    sources: Source | Sequence[Source], signs: str | None = None, columns: Mapping[str, str] | None = None
) -> RigData:
    """Read one or several measurements of a tire. The arguments are those of `fit_tire`."""
    for name in (columns or {}).keys() - COLUMNS.keys():
        raise InputError(f"columns: {name!r} is not a quantity of a rig. {suggest(name, COLUMNS)}")
    signs = signs and tidy(signs)
    convert_signs(signs or "iso")
    if not (listed := list(sources) if isinstance(sources, list | tuple) else [sources]):
        raise InputError("give at least one file or DataFrame of rig data.")
    parts = []
    for source in listed:
        table = _read(source)
        with naming(place_of(source)):
            parts.append(_in_iso(_in_si(table, columns or {}), signs))
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    table = pd.concat([part.table for part in parts], ignore_index=True)
    with naming(place_of(sources)):
        return RigData(_swept_only(table), notes)


def place_of(sources: Source | Sequence[Source]) -> str:
    """What a message calls the data."""
    listed = sources if isinstance(sources, list | tuple) else [sources]
    return ", ".join(str(source) for source in listed if isinstance(source, str | os.PathLike)) or "the rig data"


def _read(source: Source) -> pd.DataFrame:
    if not isinstance(source, str | os.PathLike):
        return read_table(source)
    if is_tydex(path := user_path(source)):
        with naming(path):
            return read_tydex(path)
    table = read_table(path)
    if path.suffix.lower() == ".mat":
        table.attrs["units"] |= _channel_units(path)
    return table


def _channel_units(path: Path) -> dict[str, str]:
    """A Formula Student ``.mat`` file lists its names and units in a struct called ``channel``."""
    from scipy.io import loadmat

    channel = loadmat(path, simplify_cells=True, variable_names=["channel"]).get("channel")
    if not isinstance(channel, dict) or not {"name", "units"} <= channel.keys():
        return {}
    listed = zip(np.ravel(channel["name"]), np.ravel(channel["units"]), strict=False)
    return {name.strip(): unit.strip() for name, unit in listed if isinstance(name, str) and isinstance(unit, str)}


def _find(table: pd.DataFrame, quantity: str, chosen: str | None) -> tuple[str, str] | None:
    """The column of a quantity, and its unit. A measured channel wins over a constant."""
    usual = {name.lower(): unit for name, _, unit in (word.partition(":") for word in COLUMNS[quantity][1].split())}
    found = {column: name for name in ([chosen] if chosen else usual) if (column := find_column(table, name))}
    if chosen and not found:
        raise InputError(f"columns: there is no column {chosen!r}. {suggest(chosen, table.columns)}")
    for column in sorted(found, key=lambda column: column in table.attrs.get("constants", ())):
        return column, table.attrs["units"].get(column) or usual.get(found[column].lower(), "")
    return None


def _in_si(table: pd.DataFrame, columns: Mapping[str, str]) -> RigData:
    values, notes, used = {}, [], []
    for quantity, (si, _) in COLUMNS.items():
        if found := _find(table, quantity, columns.get(quantity)):
            column, unit = found
            used.append(column)
            measured = numbers(table, column)
            with naming(f"column {column!r}"):
                values[quantity] = measured * si_factor("" if unit in ("1", "-") else unit, si)
                _check_size(quantity, values[quantity])
            if column.upper() == "SR":
                notes.append("The slip ratio is SR, which rests on the loaded radius and so is not 0 on a free wheel.")
    if missing := _missing(values):
        raise InputError(
            f"has no column for {missing} among {', '.join(map(repr, table.columns[:30]))}. Name the columns kappa, "
            "alpha, fz, and any of fx, fy, mz, camber and pressure, or say which is which with `columns`."
        )
    rig = pd.DataFrame(dict.fromkeys(ZERO, 0.0) | values)
    loaded = rig["fz"].abs() > LIFTED * rig["fz"].abs().quantile(0.75)
    usable = loaded & rig[[name for name in rig if name not in SLIP]].notna().all(axis=1)
    usable &= np.sign(rig["fz"]) == np.sign(rig["fz"][loaded].median())
    usable &= (rig["alpha"].abs() < np.pi / 2) & (rig["camber"].abs() <= MAX_CAMBER)
    if not usable.any():
        raise InputError("has no row with a load and all of its slips. Fill them in: a slip that is held at zero is 0.")
    if not usable.all():
        notes.append(f"{(~usable).sum()} rows were left out, for want of a credible load, slip or setting.")
    return RigData(rig[usable], [*notes_on(table, used), *notes])


def _missing(found: Collection[str]) -> str | None:
    """The first quantity without which nothing can be fitted."""
    slips = [slip for force, slip in SLIP.items() if force in found]
    if "fz" not in found:
        return "fz"
    if not slips:
        return "fx, fy or mz"
    return None if any(slip in found for slip in slips) else slips[0]


def _check_size(quantity: str, values: np.ndarray) -> None:
    if quantity in CREDIBLE and np.isfinite(values).any():
        low, high, unit, cure = CREDIBLE[quantity]
        if not low <= (size := np.nanquantile(np.abs(values), 0.95)) <= high:
            raise InputError(f"reaches {f'{size:.3g} {unit}'.strip()}, which no tire rig does. {cure}")


def _trend(rig: pd.DataFrame, force: str) -> float:
    """1 if the force clearly has the sign of its slip, -1 if it clearly has the other, else 0."""
    if force not in rig:
        return 0.0
    slip = rig[SLIP[force]].where(rig[force].notna(), 0.0)
    agree = np.sign(slip * rig[force])[
        slip.abs() > max(LEAST_SWEEP * ZERO[SLIP[force]], 0.3 * slip.abs().quantile(0.99))
    ]
    return float(np.sign(agree.mean())) if len(agree) and abs(agree.mean()) > 0.5 else 0.0


def _in_iso(data: RigData, signs: str | None) -> RigData:
    """The load's sign and the slope of Fy tell the three conventions apart."""
    rig, notes = data
    z_down, rising = rig["fz"].median() < 0, _trend(rig, "fy") > 0
    if signs is None:
        if z_down and rising:
            raise InputError(
                "the loads are negative, as in SAE signs, but a positive slip angle gives a positive Fy, as in adapted "
                "SAE signs. Check the signs of alpha and fy. If they are right, set signs to adapted_sae."
            )
        signs = "sae" if z_down else "adapted_sae" if rising else "iso"
    iso = rig.assign(**convert_signs(signs, **{name: rig[name] for name in rig if name != "pressure"}))
    if _trend(iso, "fy") > 0:
        other = "iso or sae" if signs == "adapted_sae" else "adapted_sae"
        raise InputError(f"in {signs} signs, Fy pushes along the slip angle and not against it. Set signs to {other}.")
    if signs != "iso":
        notes = [*notes, f"The data was read in {CONVENTIONS[signs].label} signs. All results are in ISO 8855 signs."]
    return RigData(iso.assign(fz=iso["fz"].abs()), notes)


def _swept_only(table: pd.DataFrame) -> pd.DataFrame:
    """Keep the forces whose own slip was swept."""
    if "pressure" in table:
        table["pressure"] = table["pressure"].fillna(table["pressure"].median())
    sizes = {}
    for force in [force for force in SLIP if force in table]:
        slip = table[SLIP[force]].abs()
        rows = table[table[force].notna() & (slip > ZERO[SLIP[force]])]
        is_swept = len(rows) >= MIN_ROWS and (slip[rows.index] > LEAST_SWEEP * ZERO[SLIP[force]]).mean() > 0.25
        if is_swept and rows[SLIP[force]].nunique() > 1 and (size := (rows[force] / rows["fz"]).abs().quantile(0.8)):
            sizes[force] = size
    if 0 < sizes.get("fx", 0) < IDLE_FORCE * sizes.get("fy", 0) and table["kappa"].abs().quantile(0.99) < 0.05:
        del sizes["fx"]
        table["kappa"] = 0.0
    if "fx" in sizes and _trend(table, "fx") < 0:
        raise InputError(
            "Fx pushes against the slip ratio. Braking has a negative kappa and a negative Fx in every convention. "
            "If the slip is the s of ABS papers, or the braking force is counted positive, change its sign."
        )
    if not sizes:
        raise InputError(
            f"no force was measured over a sweep of its slip. Fx needs at least {MIN_ROWS} rows of kappa, and Fy and "
            "Mz of alpha, out to 1 % or half a degree. Check the units of the slips too."
        )
    return table.drop(columns=[force for force in SLIP if force in table and force not in sizes])
