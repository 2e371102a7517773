"""Write a vehicle to a file from which `load_vehicle` reads it back."""

import os
from typing import Any

from vehlib.errors import InputError
from vehlib.tables import write_text
from vehlib.tires.saving import file_keys, yaml_text
from vehlib.vehicle.parameters import Vehicle


def vehicle_keys(vehicle: Vehicle) -> dict[str, Any]:
    """The keys of the vehicle's file, as plain numbers, text, lists and dicts."""
    return {"name": vehicle.name, **file_keys(vehicle)}


def save_vehicle(vehicle: Vehicle, path: str | os.PathLike[str]) -> None:
    """Write a vehicle as one YAML file, with its tires in place. A failure leaves an earlier file whole."""
    if not isinstance(vehicle, Vehicle):
        raise InputError(f"save_vehicle takes a vehicle and then a path, but got a {type(vehicle).__name__} first.")
    write_text(yaml_text(vehicle_keys(vehicle)), path)
