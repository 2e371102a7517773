"""Open a saved run. The imports register every class and signal that vehlib may have put in it."""

import os

import vehlib.control
import vehlib.estimation
import vehlib.logs.columns
import vehlib.logs.driving
import vehlib.manoeuvres  # noqa: F401
from vehlib.simulation import Run
from vehlib.simulation.archive import read_run


def load_run(path: str | os.PathLike[str]) -> Run:
    """The run that `Run.save` wrote: signals, metrics, vehicle, manoeuvre, road, controllers, warnings and notes."""
    return read_run(path)
