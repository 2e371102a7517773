"""The figures of the analyses. Each takes and returns axes, so that a second result can be drawn over the first."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vehlib.plots.curves import add_legend, panels
from vehlib.units import DEG, QUANTITIES

GUIDE = {"color": "0.4", "linewidth": 0.8, "linestyle": "-", "zorder": 1}
NEAR_LIMIT = 0.95
"""The understeer gradient grows without bound at the limit, so it is drawn up to this share of it."""
SLOW_POLES = 25.0
"""Poles further from the origin than this, in 1/s, belong to the wheels and tires, and are left out of the picture."""
MARKERS = {"stable": ("o", "Stable equilibrium"), "saddle": ("X", "Saddle"), "unstable": ("^", "Unstable equilibrium")}


def _panels(axes: Any, count: int, height: float = 2.5) -> np.ndarray:
    return np.ravel(panels(axes, count, height))


def _curve(ax: Any, result: Any, x: str, y: str, label: str | None, part: Any = ..., **style: Any) -> Any:
    ax.set(xlabel=QUANTITIES[x].axis_label, ylabel=QUANTITIES[y].axis_label)
    if ax.figure.get_figheight() / ax.get_gridspec().nrows < 3.2 and len(ax.get_ylabel()) > 28:
        ax.set_ylabel(ax.get_ylabel().replace(" [", "\n["))
    return ax.plot(result.shown(x)[part], result.shown(y)[part], label=label, **style)[0]


def against(
    result: Any, x: str, names: Sequence[str], axes: Any, label: str | None, logarithmic: bool = False
) -> np.ndarray:
    """One panel for each of the signals `names`, against the signal `x`."""
    axes = _panels(axes, len(names))
    for ax, name in zip(axes, names, strict=False):
        _curve(ax, result, x, name, label)
        if logarithmic:
            ax.set_xscale("log")
            ax.xaxis.set_major_formatter("{x:g}")
    add_legend(axes)
    return axes


def wheels(trim: Any, axes: Any, label: str | None) -> np.ndarray:
    """A marker for each wheel's load, side force and slips."""
    axes = _panels(axes, 4, 2.0)
    for ax, name in zip(axes, ("fz", "fy", "alpha", "kappa"), strict=False):
        ax.plot(trim.model.wheel_names, trim.shown(name), marker="o", linestyle="", label=label)
        ax.axhline(0, **GUIDE)
        ax.set(xlabel="Wheel", ylabel=QUANTITIES[name].axis_label)
    add_legend(axes)
    return axes


def poles(result: Any, axes: Any, label: str | None) -> np.ndarray:
    """The slow poles, with markers that grow with the speed, and the yaw motion against speed."""
    axes = _panels(axes, 4)
    for ax, name in zip(axes[1:], ("yaw_rate_gain", "natural_frequency", "damping_ratio"), strict=False):
        line = _curve(ax, result, "vx", name, label)
    every = np.concatenate(result.poles)
    speeds = np.repeat(result["vx"] / result["vx"][-1], [len(each) for each in result.poles])
    slow = np.abs(every) < max(SLOW_POLES, 2 * np.abs(result.poles[-1][:2]).max())
    axes[0].scatter(every.real[slow], every.imag[slow], 3 + 25 * speeds[slow], line.get_color(), alpha=0.6, lw=0)
    axes[0].axvline(0, **GUIDE)
    axes[0].set(xlabel="Real part [1/s]", ylabel="Imaginary part [1/s]", title="Poles: markers grow with the speed")
    add_legend(axes)
    return axes


def handling(diagram: Any, axes: Any, label: str | None) -> np.ndarray:
    """The handling diagram. A marker shows where the turn becomes unstable."""
    axes, ay = _panels(axes, 4), np.abs(diagram["ay"])
    for ax, name in zip(axes, ("understeer_angle", "local_understeer_gradient", "sideslip", "roll"), strict=False):
        line = _curve(ax, diagram, "ay", name, label, ay <= NEAR_LIMIT * ay[-1] if "local" in name else ...)
        ax.axhline(0, **GUIDE)
        if diagram["stable_ay"] < ay[-1] and "local" not in name:
            at = np.searchsorted(ay, diagram["stable_ay"])
            style = {"color": line.get_color(), "marker": "X", "linestyle": ""}
            _curve(ax, diagram, "ay", name, "Unstable from here", [at], **style)
    add_legend(axes)
    return axes


def gg(diagram: Any, axes: Any, label: str | None) -> np.ndarray:
    """The g-g diagram, with left turns on the left."""
    axes = _panels(axes, 1, 4.0)
    _curve(axes[0], diagram, "ay", "ax", label)
    axes[0].set_aspect("equal")
    axes[0].xaxis.set_inverted(True)
    axes[0].axhline(0, **GUIDE)
    axes[0].axvline(0, **GUIDE)
    add_legend(axes)
    return axes


def yaw_moment(diagram: Any, axes: Any, label: str | None) -> np.ndarray:
    """The two families of lines."""
    axes = _panels(axes, 1, 4.0)
    for name, line in diagram.lines.items():
        axes[0].plot(*line, linewidth=1.0, label=f"{label}: {name.lower()}" if label else name)
    axes[0].axhline(0, **GUIDE)
    axes[0].set(xlabel=QUANTITIES["ay"].axis_label, ylabel=QUANTITIES["yaw_moment"].axis_label)
    add_legend(axes)
    return axes


def phase_plane(plane: Any, axes: Any, label: str | None) -> np.ndarray:
    """The phase plane. Paths are drawn on empty axes only, since two sets of them cannot be told apart."""
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    axes = _panels(axes, 1, 4.0)
    ax, view = axes[0], plane.view / DEG
    if not ax.lines:
        paths = np.array(plane.paths) / DEG
        ax.plot(*paths, **GUIDE | {"linewidth": 0.6})
        tips = np.flatnonzero(np.isnan(paths[0, :-6])) + 5
        steps = (paths[:, tips + 1] - paths[:, tips]) / view[:, None]
        arrows = steps / np.hypot(*steps) * view[:, None] / 25
        ax.quiver(*paths[:, tips], *arrows, angles="xy", scale_units="xy", scale=1, color="0.4", headwidth=5)
        ax.set(xlim=(-view[0], view[0]), ylim=(-view[1], view[1]))
    outline = np.array(plane.outline) / DEG
    color = ax.plot(*outline, label=f"{label}: stable region" if label else "Stable region")[0].get_color()
    ax.add_patch(PathPatch(Path(outline.T), color=color, alpha=0.12, linewidth=0))
    for kind, (marker, name) in MARKERS.items():
        if places := [each[:2] for each in plane.equilibria if each.kind == kind]:
            style = {"marker": marker, "markersize": 8, "linestyle": "", "color": color, "markeredgecolor": "black"}
            ax.plot(*np.transpose(places) / DEG, label=name, zorder=4, **style)
    ax.set(xlabel=QUANTITIES["sideslip"].axis_label, ylabel=QUANTITIES["yaw_rate"].axis_label)
    add_legend(axes)
    return axes
