"""Open a saved run, with every class and signal that vehlib may have put in it."""

import importlib
import os

from vehlib.simulation import Run
from vehlib.simulation.archive import read_run

MAKERS = ("control", "manoeuvres", "logs.columns", "logs.driving", "estimation")
"""The modules whose classes and labels a run may need. They are imported late, since the last builds on this one."""


def load_run(path: str | os.PathLike[str]) -> Run:
    """The run that `Run.save` wrote: signals, metrics, vehicle, manoeuvre, road, controllers, warnings and notes."""
    for name in MAKERS:
        importlib.import_module(f"vehlib.{name}")
    return read_run(path)
