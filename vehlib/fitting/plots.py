"""The data, curves and residuals of a fit."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.fitting.sweeps import LOAD_STEP, PRESSURE_STEP, ZERO, levels, load_levels
from vehlib.fitting.terms import OTHER_SLIP, SLIP
from vehlib.plots.curves import add_legend, panels
from vehlib.plots.style import COLORS, GUIDE, LINESTYLES
from vehlib.tires import TirTire
from vehlib.units import DEG, QUANTITIES

if TYPE_CHECKING:
    from vehlib.fitting.result import TireFit

MAX_POINTS = 1500
"""More markers than this in one cloud only hide each other."""
SETTING_WIDTH = 2 * ZERO["alpha"]
DOTS = {"linestyle": "none", "marker": ".", "markersize": 6, "alpha": 0.6, "markeredgewidth": 0}


def _thinned(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.sample(min(len(rows), MAX_POINTS), random_state=0)


def _near(rows: pd.DataFrame, name: str, value: float) -> pd.DataFrame:
    width = {"fz": LOAD_STEP * value, "pressure": PRESSURE_STEP * value}.get(name, SETTING_WIDTH / 2)
    return rows[(rows[name] - value).abs() <= width]


def _least(rows: pd.DataFrame, name: str) -> float:
    """The tested setting nearest to zero."""
    return float(rows[name].iloc[rows[name].abs().argmin()]) if len(rows) else 0.0


def _used(fit: "TireFit", force: str) -> pd.DataFrame:
    """The rows that a force was fitted to, without outliers, at the nominal pressure."""
    rows = fit.data[fit.data[f"{force}_residual"].notna() & ~fit.data[f"{force}_outlier"]]
    if "pressure" in rows and isinstance(fit.tire, TirTire):  # any other law was fitted at one pressure
        return _near(rows, "pressure", fit.tire.coefficients["NOMPRES"])
    return rows


def _draw(
    ax: Any, fit: "TireFit", force: str, slip: str, rows: pd.DataFrame, index: int, label: str, **at: float
) -> None:
    """One sweep: its rows as dots, and the tire as a line."""
    scale, color, rows = QUANTITIES[slip].scale, COLORS[index % len(COLORS)], _thinned(rows)
    slips = np.linspace(*fit.holds[slip], 201)
    curve = getattr(fit.tire.forces(**{slip: slips}, **at), force)  # type: ignore[arg-type]
    ax.plot(rows[slip] / scale, rows[force], color=color, **DOTS)
    ax.plot(slips / scale, curve, color=color, linestyle=LINESTYLES[index % len(LINESTYLES)], label=label)
    ax.set(xlabel=QUANTITIES[slip].axis_label, ylabel=f"{QUANTITIES[force].axis_label}, ISO 8855")


def plot_fit(fit: "TireFit", force: str | None = None, axes: Any = None) -> Any:
    """For each force, two panels: data and curves at each load in pure slip, and the residuals of all its rows."""
    if force is not None and force not in fit.residuals.index:
        raise InputError(f"force: {force!r} was not fitted. Choose from: {', '.join(fit.residuals.index)}.")
    forces = [force] if force else list(fit.residuals.index)
    axes = panels(axes, 2 * len(forces), height=2.9)
    loads = load_levels(fit.data["fz"].to_numpy())
    for name, (left, right) in zip(forces, np.reshape(axes, (-1, 2)), strict=False):
        slip, other, rows = SLIP[name], OTHER_SLIP[name], _used(fit, name)
        at = {setting: _least(rows, setting) for setting in (other, "camber")}
        for setting, value in at.items():
            rows = _near(rows, setting, value)
        for index, load in enumerate(loads):
            _draw(left, fit, name, slip, _near(rows, "fz", load), index, f"{load:.0f} N", fz=load, **at)
        kept, strays = _thinned(fit.data[~fit.data[f"{name}_outlier"]]), _thinned(fit.data[fit.data[f"{name}_outlier"]])
        scale, residual = QUANTITIES[slip].scale, f"{name}_residual"
        right.plot(kept[slip] / scale, kept[residual], color=GUIDE, **DOTS)
        if len(strays):  # drawn at the edge, so that they do not flatten the rest
            edge = 1.3 * kept[residual].abs().max()
            right.plot(strays[slip] / scale, strays[residual].clip(-edge, edge), "rx", markersize=5, label="Outliers")
        right.set(xlabel=QUANTITIES[slip].axis_label, ylabel=f"Residual [{QUANTITIES[name].unit}]")
    add_legend(axes)
    return axes


def plot_setting(fit: "TireFit", setting: str, axes: Any = None) -> Any:
    """Data and curves at the load nearest the nominal, for each tested ``"alpha"`` (combined slip) or ``"camber"``."""
    slip, other = ("kappa", "camber") if setting == "alpha" else ("alpha", "kappa")
    forces = [force for force in fit.residuals.index if setting == "alpha" or SLIP[force] == slip][:2]
    axes = panels(axes, len(forces), height=2.9)
    loads = load_levels(fit.data["fz"].to_numpy())
    load = loads[np.abs(loads - fit.tire.typical_load).argmin()]
    swept = _near(fit.data[fit.data[slip].abs() > ZERO[slip]], "fz", load)
    values = levels(swept[setting].to_numpy(), SETTING_WIDTH)[: len(COLORS)]
    for ax, force in zip(np.ravel(axes), forces, strict=False):
        rows = _near(_used(fit, force), "fz", load)
        at = {"fz": load, other: _least(rows, other)}
        for index, value in enumerate(values):
            label = f"{'Slip angle' if setting == 'alpha' else 'Camber'} {round(value / DEG, 1) + 0:g} deg"
            here = _near(_near(rows, other, at[other]), setting, value)
            _draw(ax, fit, force, slip, here, index, label, **at, **{setting: value})
        ax.set_title(f"At {load:.0f} N", fontsize="medium")
    add_legend(axes)
    return axes


def plot_sensitivity(fit: "TireFit", count: int = 12, ax: Any = None) -> Any:
    """The `count` coefficients that move the forces most."""
    ax = np.ravel(panels(ax, 1, height=0.25 * count + 0.3))[0]
    top = fit.parameters.head(count)[::-1]
    ax.barh(top.index + ": " + top["force"].str.capitalize() + " " + top["meaning"], 100 * top["sensitivity"])
    ax.set(xlabel="Sensitivity [% of the peak]")
    return ax
