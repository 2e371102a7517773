"""The run record: one line for each validation, in a CSV file that only ever grows."""

import datetime
import hashlib
import json
import os

import pandas as pd

from vehlib import __version__
from vehlib.errors import InputError
from vehlib.logs.comparing import Comparison
from vehlib.tables import add_to_record
from vehlib.units import DEG, KPH
from vehlib.vehicle.saving import vehicle_keys

_ERRORS = {
    "yaw_rate_rms_degps": ("yaw_rate", "rms", DEG),
    "yaw_rate_steady_percent": ("yaw_rate", "steady_error", 0.01),
    "yaw_rate_first_peak_percent": ("yaw_rate", "first_peak_error", 0.01),
    "yaw_rate_correlation": ("yaw_rate", "correlation", 1.0),
    "ay_rms_mps2": ("ay", "rms", 1.0),
    "ay_largest_mps2": ("ay", "max_error", 1.0),
    "sideslip_rms_deg": ("sideslip", "rms", DEG),
    "roll_rms_deg": ("roll", "rms", DEG),
    "vx_rms_kph": ("vx", "rms", KPH),
}


def record_line(comparison: Comparison, conclusion: str = "") -> pd.DataFrame:
    """One row: version, tire, parameters, test, errors, conclusion. `fingerprint` changes with any parameter."""
    run = comparison.run
    if run.vehicle is None:
        raise InputError("a record is kept of a simulated run. Give it first: compare(replay(vehicle, log), log).")
    keys = {key: value for key, value in vehicle_keys(run.vehicle).items() if key not in ("name", "source")}
    parameters = json.dumps(keys, ensure_ascii=False)
    tires = (f"{axle.tire.measured.name or 'unnamed'} ({axle.tire.model})" for axle in run.vehicle.axles)
    row = {
        "date": datetime.datetime.now().astimezone().isoformat(" ", "seconds"),
        "version": __version__,
        "vehicle": run.vehicle.name,
        "tire": " / ".join(dict.fromkeys(tires)),
        "model": run.model,
        "road": "as measured" if run.road.mu is None else f"mu {run.road.mu}",
        "fingerprint": "v" + hashlib.sha256(parameters.encode()).hexdigest()[:8],  # a letter keeps it text
        "test": comparison.reference.source or type(run.manoeuvre).__name__,
        "anchors": len(run.anchors),
        **{
            column: round(comparison[name][error] / unit, 5) if name in comparison else float("nan")
            for column, (name, error, unit) in _ERRORS.items()
        },
        "conclusion": conclusion or comparison.conclusion,
        "parameters": parameters,
    }
    return pd.DataFrame([row])


def append_record(path: str | os.PathLike[str], comparison: Comparison, conclusion: str = "") -> None:
    """Add a comparison to a run record. Earlier lines stay as they are, and several processes may add at once."""
    add_to_record(record_line(comparison, conclusion), path)
