"""A picture of an estimate, and its section of the replay report."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from vehlib.errors import InputError
from vehlib.estimation.estimating import estimate
from vehlib.plots.curves import add_legend, panels
from vehlib.simulation import Run
from vehlib.units import DEG, QUANTITIES
from vehlib.vehicle import Vehicle

if TYPE_CHECKING:
    import pandas as pd

SHOWN = ("sideslip", "friction", "gyro_bias", "ay_bias")
SCORED_SPEED = 3.0
"""Below this speed, in m/s, sideslip means little, and is left out of a report's figures."""
MOST_POINTS = 4000
"""A band is drawn through about this many samples, which is more than a figure has pixels."""


def plot_estimate(run: Run, reference: Run | None = None, signals: tuple[str, ...] = SHOWN, axes: Any = None) -> Any:
    """Draw body signals of an estimate with two standard deviations, and the same signals of `reference`."""
    from vehlib.plots.style import COLORS, GUIDE  # slow to import

    if isinstance(signals, str) or any(run[name].ndim > 1 for name in signals):
        raise InputError(
            "signals: give a list of body signals, such as ['sideslip']. run.plot draws those of the wheels."
        )
    axes = panels(axes, len(signals), sharex=True)
    for ax, name in zip(np.ravel(axes), signals, strict=False):
        time, values, quantity = run["time"], run[name], QUANTITIES[name]
        if reference is not None and name in reference:
            ax.plot(reference["time"], reference[name] / quantity.scale, "-", color=GUIDE, lw=1, label="Reference")
        ax.plot(time, values / quantity.scale, "-", color=COLORS[0], lw=1, label="Estimate")
        if f"{name}_std" in run:
            some = slice(None, None, 1 + len(time) // MOST_POINTS)
            edges = ((values + side * run[f"{name}_std"])[some] / quantity.scale for side in (-2, 2))
            ax.fill_between(time[some], *edges, color=COLORS[0], alpha=0.2, lw=0, label="Two standard deviations")
        ax.set(xlabel=QUANTITIES["time"].axis_label, ylabel=quantity.axis_label)
    add_legend(axes)
    return axes


class Section(NamedTuple):
    """What a report says of the estimate. If the log allows none, `text` says why and the rest is None."""

    text: str
    axes: Any = None
    signals: "pd.DataFrame | None" = None


def report_section(vehicle: Vehicle, log: Run, mu: float | None = None) -> Section:
    """Estimate from a log, and describe the result against the log's own sideslip, if it has one."""
    try:
        run = estimate(vehicle, log, mu=mu)
    except InputError as error:
        return Section(f"No estimate was made. {error}")
    moving = np.abs(run["vx"]) > SCORED_SPEED
    if not moving.any():
        return Section(f"No estimate is shown: the log stays below {SCORED_SPEED:g} m/s, where sideslip means little.")
    sideslip, std = run["sideslip"] / DEG, run["sideslip_std"] / DEG
    sentences = [
        *run.notes,
        f"Above {SCORED_SPEED:g} m/s the sideslip reaches {np.abs(sideslip[moving]).max():.2f} deg,",
        f"with a median standard deviation of {np.median(std[moving]):.2f} deg.",
    ]
    errors = np.abs(sideslip - log.signals.get("sideslip", np.nan) / DEG)
    if (scored := moving & np.isfinite(errors)).any():
        sentences += [
            f"Against the log's own sideslip, which the filter never reads, its RMS error is "
            f"{np.sqrt(np.mean(errors[scored] ** 2)):.2f} deg and its largest {errors[scored].max():.2f} deg.",
            f"{100 * np.mean(errors[scored] <= 2 * std[scored]):.0f} % of errors lie within two standard deviations.",
        ]
    else:
        sentences.append("The log has no sideslip to check it against.")
    shown = Run(run.signals | {name: np.where(moving, run[name], np.nan) for name in ("sideslip", "sideslip_std")})
    reference = (
        Run({"time": log["time"], "sideslip": np.where(moving, log["sideslip"], np.nan)}) if scored.any() else None
    )
    return Section(" ".join(sentences), plot_estimate(shown, reference), run.to_pandas())
