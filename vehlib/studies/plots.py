"""One metric of a study, against what was varied."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from vehlib.errors import InputError
from vehlib.parameters import suggest
from vehlib.plots.curves import add_legend, panels
from vehlib.studies.changes import SCALE
from vehlib.units import QUANTITIES, Quantity, in_degrees, in_kph, in_si

MOST_CURVES = 6
"""The style tells this many apart. A second parameter with more values makes a map."""
PARAMETERS = {
    "front_weight_share": Quantity("Front share of the weight", "-", "%", 0.01),
    "front_roll_share": Quantity("Front share of the roll stiffness", "-", "%", 0.01),
    "speed": in_kph("Speed"),
    **{name: in_degrees(name) for name in ("steer", "toe", "camber")},
    **{name: in_si(name, "kg") for name in ("mass", "sprung_mass")},
    **{name: in_si(name, "kg m²") for name in ("yaw_inertia", "roll_inertia")},
    **{name: in_si(name, "m") for name in ("cg_height", "track", "x", "radius", "roll_center_height")},
    "roll_stiffness": in_si("roll_stiffness", "N m/rad"),
    "roll_damping": in_si("roll_damping", "N m s/rad"),
}
"""How the usual parameters are shown, by the last part of their name. Any other is shown as it was given."""


def _shown(table: pd.DataFrame, name: str) -> tuple[pd.Series, str]:
    """A column in the unit of plots, and its label."""
    if name not in table:
        raise InputError(f"the table has no column {name!r}. {suggest(name, table)}")
    column = table[name]
    if not pd.api.types.is_numeric_dtype(column):
        return column.map(lambda value: str(getattr(value, "name", value)).replace("$", r"\$")), name
    stem, _, last = name.rpartition(".")
    if last == SCALE:
        return column, f"Factor on {stem}"
    is_share = last == "steer" and "axles" in name
    quantity = QUANTITIES.get(name) or (in_si(name) if is_share else PARAMETERS.get(last, in_si(name)))
    return column / quantity.scale, (quantity._replace(label=name) if quantity.label == last else quantity).axis_label


def plot_sweep(table: pd.DataFrame, metric: str, against: str | Sequence[str] | None = None, axes: Any = None) -> Any:
    """Draw a metric from `sweep`, in km/h and degrees. A failed case leaves a gap.

    Parameters
    ----------
    table, metric
        The result, and one of its columns.
    against
        One or two columns; by default those that were varied. On a grid, two give a curve for each value of the
        second, or a map if it has more than six. Where other parameters vary too, each case is a dot.
    axes
        Where to draw.
    """
    names = [against] if isinstance(against, str) else list(against or table.attrs.get("over", ()))
    if not 1 <= len(names) <= 2:
        raise InputError("against: name one or two of the columns that were varied.")
    (value, value_label), (x, x_label), *second = (_shown(table, name) for name in (metric, *names))
    axes = panels(axes, 1, 3.4)
    ax = np.ravel(axes)[0]
    ax.set(xlabel=x_label, ylabel=value_label)
    y, y_label = second[0] if second else (pd.Series(0, table.index), "")
    varied = set(table.attrs.get("over", ())) - set(names)
    is_grid = len(table) == x.nunique() * y.nunique() == len(set(zip(x, y, strict=True)))
    is_grid &= all(table[name].map(repr).nunique() == 1 for name in varied & set(table))
    are_numbers = [pd.api.types.is_numeric_dtype(column) for column in (x, y)]

    if second and y.nunique() > MOST_CURVES and all(are_numbers):
        ax.set_ylabel(y_label)
        if is_grid and x.nunique() > 1:
            from matplotlib.ticker import MaxNLocator  # slow to import

            grid = pd.DataFrame({"x": x, "y": y, "value": value}).pivot(index="y", columns="x", values="value")
            colours = ax.contourf(
                grid.columns, grid.index, grid, locator=MaxNLocator(14, steps=[1, 2, 5]), cmap="cividis"
            )
            ax.clabel(ax.contour(colours, colors="white", linewidths=0.6, linestyles="-"), fontsize=8, fmt="%g")
        else:
            colours = ax.scatter(x, y, c=value, s=12, cmap="cividis")
        ax.figure.colorbar(colours, ax=ax, label=value_label)
        return axes
    style = {"marker": "o", "markersize": 4} | ({} if is_grid and are_numbers[0] else {"linestyle": ""})
    for level in y.unique():
        rows = np.flatnonzero(y == level)
        rows = rows[np.argsort(x.to_numpy()[rows])] if are_numbers[0] else rows
        label = (f"{level:.4g}" if are_numbers[1] else level.replace(r"\$", "$")) if second else None
        ax.plot(x.iloc[rows], value.iloc[rows], label=label, **style)
    add_legend(axes)
    for legend in ax.figure.legends:
        legend.set_title(y_label)
    return axes
