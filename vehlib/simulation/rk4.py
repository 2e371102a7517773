"""The classical Runge-Kutta method, with a fixed step."""

import numpy as np

from vehlib.compiled import Record
from vehlib.compiled.linear import copy
from vehlib.simulation.steps import BOW, END, START, TWIST, Work
from vehlib.simulation.system import SUM_FX, SUM_FY, TIME, System, evaluate

LOAD_TOLERANCE = 1e-8
"""Each stage settles the load loop to this share of the weight, so that no lag depends on the step."""
SLIVER = 1e-6
"""A step stretches by up to this share to reach the end, rather than leave a sliver from rounding."""


def rk4_step(_: Record, system: System, work: Work, y: np.ndarray, until: float) -> bool:
    """Advance `y` by one step, not past `until`, and leave its curve in `work`. False if it blew up."""
    control, k, trial, curve = work.control[0], work.stages, work.trial, work.curve
    end = y[TIME] + control.step
    end = until if end > until - SLIVER * control.step else end
    h, states = end - y[TIME], len(y) + SUM_FX

    copy(y, curve[START])
    copy(y, trial)
    for stage in range(4):
        evaluate(system, trial, LOAD_TOLERANCE * control.weight, work.wheels, k[stage, : len(y)])
        if stage == 0:
            curve[START, SUM_FX], curve[START, SUM_FY] = trial[SUM_FX], trial[SUM_FY]
        reach = 0.5 * h if stage < 2 else h
        for i in range(states):
            trial[i] = y[i] + reach * k[stage, i]
        trial[TIME] = y[TIME] + reach

    total = 0.0
    for i in range(states):
        change = h / 6 * (k[0, i] + 2.0 * (k[1, i] + k[2, i]) + k[3, i])
        y[i] += change
        curve[BOW, i], curve[TWIST, i] = h * k[0, i] - change, 2.0 * change - h * (k[0, i] + k[3, i])
        total += change
    y[SUM_FX], y[SUM_FY], y[TIME] = trial[SUM_FX], trial[SUM_FY], end
    copy(y, curve[END])
    return bool(np.isfinite(total))
