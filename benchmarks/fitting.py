"""How close and how quick `fit_tire` is, on synthetic data. Run it alone as ``python benchmarks/fitting.py [SEED]``."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from timing import Row, best_time

import vehlib as vl
from vehlib.fitting import virtual_rig
from vehlib.fitting.laws import TITLES
from vehlib.tires import Pacejka89Tire, UniTire

PLANS, QUICK_PLANS, TOLERANCE = 200, 45, 0.01
"""``make bench`` fits the second number of plans, to stay under a minute."""
CLASSES = {"car": (4500, 1.0, 15), "truck": (28000, 0.75, 7), "racing": (900, 2.0, 35)}
"""The nominal load in N, the friction, and the cornering stiffness over the load. Chosen as typical."""
LAWS = ("magic", "tir", "dugoff", "unitire", "pacejka89")


def true_tire(law: str, kind: str, random: np.random.Generator) -> tuple[vl.Tire, float]:
    """A tire of one law and class with random numbers, and its nominal load."""
    draw = random.uniform
    load, mu, slope = (value * draw(0.8, 1.2) for value in CLASSES[kind])
    mu_x, slope_x, fade, stiffest = mu * draw(1, 1.15), slope * draw(1.1, 1.6), draw(0.03, 0.16), draw(1.3, 3)
    cx, cy, ex, ey = draw(1.4, 1.8), draw(1.2, 1.6), draw(-0.5, 0.7), draw(-1.5, 0.5)
    most = slope / np.sin(2 * np.arctan(1 / stiffest))
    if law == "tir":
        numbers = {"FNOMIN": load, "FZMIN": 0.1 * load, "FZMAX": 2.5 * load, "PDX1": mu_x, "PDY1": mu, "PKX1": slope_x}
        numbers |= {"PDX2": -fade * mu, "PDY2": -fade * mu, "PKY1": -most, "PKY2": stiffest, "QBZ1": 0.65 * slope / mu}
        numbers |= {
            "PCX1": cx,
            "PCY1": cy,
            "PEX1": ex,
            "PEY1": ey,
            "PHY1": draw(-4e-3, 4e-3),
            "PVY1": draw(-0.04, 0.04),
        }
        return vl.load_tire("synthetic_mf61").with_coefficients(**numbers, LATERAL_STIFFNESS=0), load
    if law == "pacejka89":
        kn = load / 1000
        a = [
            cy,
            -1e3 * fade * mu / kn,
            1e3 * mu * (1 + fade),
            most * load * vl.DEG,
            stiffest * kn,
            0.005,
            -0.1 / kn,
            ey,
        ]
        a += [0.03, draw(-0.05, 0.05) / kn, draw(-0.1, 0.1), 5.0, draw(-15, 15), 0.0]
        b = [cx, -1e3 * fade * mu_x / kn, 1e3 * mu_x * (1 + fade), 2 * slope_x / kn, 10 * slope_x, 0.2 / kn]
        b += [0.05 / kn**2, -0.2 / kn, ex, 0.0, draw(-0.2, 0.2)]
        return Pacejka89Tire(a, b, highest_load=2.5 * load), load
    shares = np.array([0.25, 0.5, 1, 1.5, 2, 2.5])
    table = {
        "loads": load * shares,
        "slip_stiffness": slope_x * load * shares ** draw(0.7, 1.1),
        "cornering_stiffness": most * load * np.sin(2 * np.arctan(shares / stiffest)),
        "mu": mu * shares**-fade,
        "mu_x": mu_x * shares**-fade,
        "camber_ratio": 0.06,
    }
    if law == "magic":
        shape = {"shape_x": cx, "shape_y": cy, "curvature_x": ex, "curvature_y": ey}
        return vl.MagicTire(**table, **shape), load
    if law == "unitire":
        return UniTire(**table, curvature=draw(0, 0.4), sliding_friction=draw(0.75, 1)), load
    return vl.DugoffTire(**table), load


def plan(seed: int, combined: bool = False) -> tuple[vl.Tire, pd.DataFrame]:
    """A true tire, and its sweeps with noise of 2 % of the peak."""
    random = np.random.default_rng(seed)
    tire, load = true_tire(LAWS[seed % len(LAWS)], list(CLASSES)[seed % len(CLASSES)], random)
    loads = load * np.linspace(random.uniform(0.35, 0.55), random.uniform(1.5, 1.9), random.integers(3, 6))
    kappa = np.linspace(-1, 1, random.choice([31, 41, 61])) * random.uniform(0.2, 0.4)
    alpha = np.linspace(-1, 1, random.choice([33, 49, 61])) * random.uniform(8, 15) * vl.DEG
    angles = np.array([-6, -2, 3, 7]) * vl.DEG if combined else ()
    return tire, virtual_rig(tire, loads, kappa, alpha, combined=angles, seed=seed)


def error(true: vl.Tire, data: pd.DataFrame) -> float:
    """The worst force's RMS distance from the noiseless truth over its peak, in the rows of its own sweeps."""
    fitted, worst = vl.fit_tire(data).tire, 0.0
    for force, slip in {"fx": "kappa", "fy": "alpha", "mz": "alpha"}.items():
        if force in data:
            inputs = data.loc[data[slip] != 0, ["kappa", "alpha", "fz", "camber"]].to_numpy().T
            truth, found = (getattr(tire.forces(*inputs), force) for tire in (true, fitted))
            worst = max(worst, np.sqrt(np.mean((found - truth) ** 2)) / np.abs(truth).max())
    return worst


def rows(yardstick: float, first_seed: int = 0, plans: int = QUICK_PLANS) -> Iterator[Row]:
    """What was measured, its value and its target."""
    errors = np.array([error(*plan(seed)) for seed in range(first_seed, first_seed + plans)])
    yield f"Fits within 1 % of the peak, of {plans} plans [%]", 100 * np.mean(errors <= TOLERANCE), "at least 99"
    yield "Their median error [% of the peak]", 100 * np.median(errors), ""
    yield "Their largest error [% of the peak]", 100 * errors.max(), ""
    for seed, law in enumerate(LAWS):
        yield f"Error with combined slip, {law} [% of the peak]", 100 * error(*plan(first_seed + seed, True)), ""

    yield from costs(yardstick)


def costs(yardstick: float) -> Iterator[Row]:
    """Each kind of fit, and how its cost grows with the rows."""
    sedan = vl.load_tire("sedan")
    usual = virtual_rig(sedan)
    for model in (None, *TITLES):
        spent = best_time(lambda model=model: vl.fit_tire(usual, model=model), repeats=1)
        yield f"Fit of the usual plan, model={model} [yardsticks]", spent / yardstick, "under 60"
    yield "Conversion to a .tir tire [yardsticks]", best_time(lambda: vl.tires.to_tir(sedan), 1) / yardstick, ""

    settings = {"combined": np.array([-6, 3, 7]) * vl.DEG, "cambers": np.array([0, 2, 4]) * vl.DEG}
    times = []
    for points in (167, 1667):
        slips = np.linspace(-1, 1, points)
        data = virtual_rig(vl.load_tire("synthetic_mf61"), kappa=0.3 * slips, alpha=0.2 * slips, **settings)
        with tempfile.TemporaryDirectory() as folder:
            data.to_csv(path := Path(folder, "synthetic.csv"), index=False)
            times.append(best_time(lambda path=path: vl.fit_tire(path), repeats=1))
    yield "Fit of a 100,000-row CSV with combined slip, camber and Mz [yardsticks]", times[1] / yardstick, "under 600"
    yield "Its cost over that of 10,000 rows", times[1] / times[0], "at most 11"


if __name__ == "__main__":
    for what, value, target in rows(0.0167, int(sys.argv[1]) if sys.argv[1:] else 0, PLANS):
        print(f"{what:75} {value:8.2f}  {target}")
