"""Write a tire to a file from which `load_tire` reads it back."""

import dataclasses
import io
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from vehlib.errors import InputError, naming
from vehlib.parameters import Parameters
from vehlib.tables import write_text
from vehlib.tires.tir import TirTire
from vehlib.tires.tir_format import tir_text
from vehlib.tires.tire import Tire
from vehlib.tires.to_tir import to_tir


def save_tire(tire: Tire, path: str | os.PathLike[str]) -> Tire:
    """Write any tire as ``.yaml``, or a Magic Formula tire as ``.tir``. A failure leaves an earlier file whole.

    Returns
    -------
    Tire
        What the file holds. That is `tire`, unless `to_tir` had to convert it; its `source` then says how close it is.
    """
    if not isinstance(tire, Tire):
        raise InputError(f"save_tire takes a tire and then a path, but got a {type(tire).__name__} first.")
    path = Path(path)
    with naming(path):
        if path.suffix.lower() == ".tir":
            tire = to_tir(tire).tire
            text = _as_tir(tire)
        elif path.suffix.lower() in (".yaml", ".yml"):
            text = yaml_text(file_keys(tire))
        else:
            raise InputError("a tire is saved as .yaml or .tir. End the name with one of these.")
    write_text(text, path)
    return tire


def file_keys(value: Any) -> Any:
    """Parameters as the numbers, text, lists and dicts of their file, without the values that are defaults."""
    if isinstance(value, Parameters):
        defaults = {field.name: field.default for field in dataclasses.fields(value)}
        given = value.given() if isinstance(value, TirTire) else value.as_dict()
        fields = {name: file_keys(item) for name, item in given.items() if item != defaults[name]}
        return {"model": value.model, **fields} if isinstance(value, Tire) else fields
    if isinstance(value, Mapping):
        return dict(value)
    return [file_keys(item) for item in value] if isinstance(value, tuple) else value


def yaml_text(keys: Mapping[str, Any]) -> str:
    """The text of a YAML file, with the keys in their order."""
    yaml, text = YAML(typ="safe", pure=True), io.StringIO()
    yaml.default_flow_style, yaml.width = False, 120
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.dump(keys, text)
    return text.getvalue()


def _as_tir(tire: TirTire) -> str:
    """Pressure and signs go into the coefficients, where other programs find them too."""
    coefficients = {key: tire.iso_coefficients[key] for key in tire.coefficients}
    if tire.pressure is not None:
        coefficients["INFLPRES"] = tire.pressure
    held = ("model", "coefficients", "pressure", "signs", "side")
    fields = {name: value for name, value in file_keys(tire).items() if name not in held}
    return tir_text(coefficients, tire.side, {"name": tire.name, **fields})
