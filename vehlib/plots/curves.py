"""Signals against time, the path from above, and tire curves."""

import math
import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from vehlib.errors import InputError
from vehlib.road import Road
from vehlib.tires import CONVENTIONS, Tire, convert_signs
from vehlib.units import DEG, QUANTITIES, Quantity
from vehlib.vehicle.model import wheel_names

if TYPE_CHECKING:
    from matplotlib.text import Text

    from vehlib.simulation import Run

USUAL_SIGNALS = ("steer", "yaw_rate", "ay", "sideslip", "roll", "vx")
SMALLEST_SPAN = 0.02
"""An axis spans at least this share of its values, so that a held speed looks held."""


def new_axes(count: int, height: float = 2.3, sharex: bool = False) -> np.ndarray:
    """`count` panels in the workbook's style, two to a row."""
    import matplotlib.pyplot as plt

    from vehlib.plots.style import styled

    columns, rows = min(count, 2), (count + 1) // 2
    with styled():
        figure = plt.figure(figsize=(9 if count > 1 else 7, 0.5 + height * rows))
        first = figure.add_subplot(rows, columns, 1)
        others = (figure.add_subplot(rows, columns, i + 1, sharex=first if sharex else None) for i in range(1, count))
        return np.array([first, *others])


def panels(axes: Any, count: int, height: float = 2.3, sharex: bool = False) -> Any:
    """The `axes` that a plot was given, if there are enough of them, or new ones for None."""
    if axes is not None and np.size(axes) < count:
        raise InputError(f"axes: this plot needs {count} axes, but got {np.size(axes)}.")
    return new_axes(count, height, sharex) if axes is None else axes


def fit_legend(figure: Any, handles: Sequence[Any], labels: Sequence["Text"]) -> None:
    """A legend above the panels, in the fewest rows that fit the figure's width."""
    options = {"loc": "outside upper center", "frameon": False, "handlelength": 2.8}
    names = [label.get_text() for label in labels]
    for columns in sorted({math.ceil(len(names) / rows) for rows in range(1, len(names) + 1)}, reverse=True):
        legend = figure.legend(handles, names, ncols=columns, fontsize=labels[0].get_fontsize(), **options)
        for new, old in zip(legend.get_texts(), labels, strict=False):
            new.set_parse_math(old.get_parse_math())
        if columns == 1 or legend.get_window_extent().width <= figure.bbox.width:
            return
        legend.remove()


def add_legend(axes: Any) -> None:
    """One legend above the panels, for all their labelled curves. Labels stay text, never maths."""
    from matplotlib.text import Text

    figure = np.ravel(axes)[0].figure
    curves = {
        label: handle for ax in figure.axes for handle, label in zip(*ax.get_legend_handles_labels(), strict=True)
    }
    figure.legends.clear()
    fit_legend(figure, list(curves.values()), [Text(text=label, parse_math=False) for label in curves])


def plot_signals(run: "Run", signals: Sequence[str], axes: Any = None, label: str | None = None) -> Any:
    """One panel for each signal, against time. A wheel signal has a curve for each wheel."""
    if isinstance(signals, str) or not len(signals):
        raise InputError("signals: give a list of one or more names, such as ['yaw_rate', 'ay'].")
    columns, axes = [run[name] for name in signals], panels(axes, len(signals), sharex=True)
    has_wheels = any(values.ndim > 1 for values in columns)
    for ax, name, values in zip(np.ravel(axes), signals, columns, strict=False):
        quantity = QUANTITIES.get(name, Quantity(name, "-", "-", 1.0))
        if values.ndim > 1:
            labels = [f"{label or 'Wheel'} {wheel}" for wheel in wheel_names(values.shape[1])]
            ax.plot(run["time"], values / quantity.scale, label=labels)
        elif has_wheels:  # the colours stand for wheels
            ax.plot(run["time"], values / quantity.scale, color="0.4", label=label)
        else:
            ax.plot(run["time"], values / quantity.scale, label=label)
        ax.set(xlabel="Time [s]", ylabel=quantity.axis_label)
        middle = np.nanmean(values) / quantity.scale
        ax.update_datalim([(run["time"][0], middle * (1 + side * SMALLEST_SPAN / 2)) for side in (-1, 1)])
    add_legend(axes)
    return axes


def plot_path(run: "Run", ax: Any = None, label: str | None = None) -> Any:
    """The CG's path from above, with the cones of a lane change. Without cones, x and y have one scale."""
    ax = np.ravel(panels(ax, 1, height=2.8))[0]
    ax.plot(run["x"], run["y"], label=label)
    if cones := getattr(run.manoeuvre, "cones", None):
        ax.scatter(*cones(run.vehicle).T, marker="^", s=22, color="#E69F00", zorder=3, label="Cones")
    else:
        ax.set_aspect("equal", adjustable="datalim")
    ax.set(xlabel="x [m]", ylabel="y [m]")
    add_legend(ax)
    return ax


def _title(convention: str) -> str:
    return textwrap.fill(f"Signs: {convention}", 34)


def plot_tire(
    tire: Tire,
    loads: Sequence[float],
    axes: Any = None,
    label: str | None = None,
    road: Road | None = None,
    signs: str = "iso",
) -> Any:
    """Fx against slip ratio and Fy against slip angle, at each of the `loads` in N.

    The curves are drawn in the convention `signs`, a key of `CONVENTIONS`, which the figure names. The legend names
    the one that the tire was entered in, where that differs.
    """
    if not isinstance(tire, Tire):
        raise InputError(f"tire: got a {type(tire).__name__}. Give one such as load_tire('sedan').")
    if not np.all(np.asarray(loads) > 0):
        raise InputError("loads: give positive numbers in N, whatever the signs of the plot.")
    kappa, alpha = np.linspace(-1, 1, 801), np.linspace(-20, 20, 401)
    shown = convert_signs(signs, alpha=alpha, fy=1.0)
    drawn, entered = (CONVENTIONS[key][0] for key in (signs, getattr(tire.measured, "signs", signs)))
    axes = panels(axes, 2, height=3.0)
    along, across = np.ravel(axes)[:2]
    if across.lines and across.get_title() not in ("", _title(drawn)):
        raise InputError(f"signs: these axes hold curves in another convention than {drawn}. Give the same signs.")
    origin = "" if entered == drawn else f" (entered in {entered.partition(' (')[0]})"
    for load in np.atleast_1d(loads):
        name = f"{label}, {load:.0f} N" if label else f"Load {load:.0f} N"
        name += origin
        along.plot(kappa, tire.forces(kappa, 0, load, road=road).fx, label=name)
        across.plot(shown["alpha"], shown["fy"] * tire.forces(0, alpha * DEG, load, road=road).fy, label=name)
    along.set(xlabel="Slip ratio", ylabel="Fx [N]")
    across.set(xlabel="Slip angle [deg]", ylabel="Fy [N]")
    across.set_title(_title(drawn), fontsize="medium")
    add_legend(axes)
    return axes
