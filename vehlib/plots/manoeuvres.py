"""The usual figure of each test. Each takes a `Series`, and takes and returns axes."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from vehlib.plots.curves import add_legend, panels, plot_path, plot_signals
from vehlib.units import QUANTITIES

_LIMIT: dict[str, Any] = {"color": "#666666", "linestyle": ":", "linewidth": 1.3}


def plot_columns(series: Any, across: str, names: Sequence[str], axes: Any = None, label: str | None = None) -> Any:
    """A panel for each of the columns `names` against the column `across`, with a curve for each direction.

    With a `label`, the two directions share one colour, so that several series can be overlaid.
    """
    axes = panels(axes, len(names), height=2.5, sharex=True)
    x = series[across] / QUANTITIES[across].scale
    for ax, name in zip(np.ravel(axes), names, strict=False):
        y, left = series[name] / QUANTITIES[name].scale, series["direction"] == "left"
        (first,) = ax.plot(x[left], y[left], marker="o", markersize=3.5, label=label or "To the left")
        style = {"color": first.get_color(), "linestyle": ""} if label else {"linestyle": "", "label": "To the right"}
        ax.plot(x[~left], y[~left], marker="s", markersize=6.5, markerfacecolor="none", markeredgewidth=0.7, **style)
        ax.set(xlabel=QUANTITIES[across].axis_label, ylabel=QUANTITIES[name].axis_label)
    add_legend(axes)
    return axes


def plot_steady_circle(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """Steer, understeer, sideslip and roll against lateral acceleration, with the signs of a left turn."""
    return plot_columns(series, "ay", ("steer", "understeer_angle", "sideslip", "roll"), axes, label)


def plot_braking_in_turn(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """The motion after 1 s of braking, against the demanded deceleration."""
    names = "yaw_rate_ratio", "ay_ratio", "sideslip_deviation", "reached_deceleration"
    return plot_columns(series, "deceleration", names, axes, label)


def plot_split_braking(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """Yaw rate and yaw acceleration against the deceleration that was reached."""
    return plot_columns(series, "reached_deceleration", ("braking_yaw_rate", "peak_yaw_acceleration"), axes, label)


def plot_fishhook(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """Load transfer and roll against the entry speed."""
    axes = plot_columns(series, "speed", ("peak_load_transfer_ratio", "peak_roll"), axes, label)
    np.ravel(axes)[0].axhline(1, label="One side in the air", **_LIMIT)
    add_legend(axes)
    return axes


def plot_fmvss126(limits: dict[str, float], series: Any, axes: Any = None, label: str | None = None) -> Any:
    """The figures of the sine with dwell against its amplitude, with their limits. A gap is a run that tipped."""
    axes = plot_columns(series, "amplitude", (*limits, "lateral_displacement", "reversal_yaw_rate"), axes, label)
    for ax, (name, limit) in zip(np.ravel(axes), limits.items(), strict=False):
        ax.axhline(limit / QUANTITIES[name].scale, label="Limit", **_LIMIT)
    np.ravel(axes)[2].plot(series["amplitude"], series["required_displacement"], **_LIMIT)
    add_legend(axes)
    return axes


def plot_step_steer(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """The step to the left, against time."""
    axes = plot_signals(series.runs[0], ("steer", "yaw_rate", "ay", "sideslip"), axes, label)
    np.ravel(axes)[0].set_xlim(0.5, 4)
    return axes


def plot_clean_speed(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """The fastest clean run from above, and the cones hit at each speed that was tried."""
    axes = panels(axes, 2, height=2.8)
    clean = np.flatnonzero(series["clean"])
    shown, speed = clean[-1] if len(clean) else 0, series["speed"] / QUANTITIES["speed"].scale
    above, hits = np.ravel(axes)[:2]
    plot_path(series.runs[shown], above, f"{label or series.runs[shown].vehicle.name}, {speed[shown]:.1f} km/h")
    hits.plot(speed, series["cones_hit"], marker="o", markersize=3.5)
    hits.set(xlabel="Entry speed [km/h]", ylabel="Cones hit")
    return axes


def plot_frequency_response(series: Any, axes: Any = None, label: str | None = None) -> Any:
    """Gain, phase and coherence against frequency: yaw rate on the left, lateral acceleration on the right."""
    axes = panels(axes, 6, height=1.9, sharex=True)
    curves = ((signal, kind) for kind in ("gain", "phase", "coherence") for signal in ("yaw_rate", "ay"))
    for ax, (signal, kind) in zip(np.ravel(axes), curves, strict=False):
        quantity = QUANTITIES[f"{signal}_{kind}"]
        ax.plot(series["frequency"], series[f"{signal}_{kind}"] / quantity.scale, label=label)
        ax.set(xlabel="Frequency [Hz]", ylabel=quantity._replace(label=kind.capitalize()).axis_label)
        if kind == "gain":
            ax.set_title(f"{QUANTITIES[signal].label} over road-wheel angle")
        if kind == "coherence":
            ax.update_datalim([(series["frequency"][0], 0.9)])  # or rounding would fill the panel
    add_legend(axes)
    return axes
