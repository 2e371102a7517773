"""A virtual rig: synthetic data from a known tire, to try a fit or a test plan before paying for rig time."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from vehlib.errors import InputError
from vehlib.tires import Tire
from vehlib.units import DEG

USUAL_LOADS = (1800.0, 3800.0, 5800.0, 7800.0)
USUAL_KAPPA = np.linspace(-0.3, 0.3, 31)
USUAL_ALPHA = np.linspace(-8, 8, 33) * DEG
LARGEST_KAPPA = 2.0
"""No rig spins a tire faster than this, so a larger number is in percent."""


def virtual_rig(
    tire: Tire,
    loads: Sequence[float] = USUAL_LOADS,
    kappa: ArrayLike = USUAL_KAPPA,
    alpha: ArrayLike = USUAL_ALPHA,
    *,
    combined: Sequence[float] = (),
    cambers: Sequence[float] = (0.0,),
    noise: float = 0.02,
    seed: int = 0,
) -> pd.DataFrame:
    """Synthetic sweeps of `tire`, as `fit_tire` takes them.

    Parameters
    ----------
    loads, cambers
        In N and rad. Every sweep is run at each.
    kappa, alpha
        The slips of the two pure sweeps, in the order in which they are run. Either may be empty.
    combined
        Slip angles in rad at which the sweep of `kappa` is run again.
    noise
        The standard deviation of normal noise, as a share of each force's largest value in the whole test.
    seed
        The same seed gives the same noise.
    """
    if not isinstance(tire, Tire):
        raise InputError(f"tire: got a {type(tire).__name__}. Give one such as load_tire('sedan').")
    if np.ndim(loads) != 1 or not np.all(np.asarray(loads) > 0):
        raise InputError("loads: give a list of positive loads in N, such as [2000, 4000].")
    if not np.all(np.abs(kappa) <= LARGEST_KAPPA):
        raise InputError("kappa: give slip ratios. 10 % is 0.1.")
    if not 0 <= noise <= 1:
        raise InputError(f"noise: {noise:g} is not between 0 and 1. 2 % is 0.02.")
    sweeps = [(kappa, 0.0), (0.0, alpha), *((kappa, angle) for angle in combined)]
    runs = [np.broadcast_arrays(*slips, load, camber) for slips in sweeps for camber in cambers for load in loads]
    inputs = np.hstack(runs).astype(float)
    forces = np.array(tire.forces(*inputs))
    forces += noise * np.abs(forces).max(1, keepdims=True) * np.random.default_rng(seed).normal(size=forces.shape)
    data = pd.DataFrame(np.vstack([inputs, forces]).T, columns=["kappa", "alpha", "fz", "camber", "fx", "fy", "mz"])
    return data if data["mz"].any() else data.drop(columns="mz")
