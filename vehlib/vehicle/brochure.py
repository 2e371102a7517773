"""A car from the figures in its brochure, with every other number estimated and marked as such."""

import functools
import io
import math
import os
import re
from dataclasses import KW_ONLY
from typing import Annotated, Any, Literal, NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap

from vehlib.errors import InputError
from vehlib.parameters import ANY_CASE, Parameters, Text, parameters, within
from vehlib.paths import user_path
from vehlib.road import Friction
from vehlib.tables import write_text
from vehlib.tires.tir_format import INCH
from vehlib.units import DEG, G
from vehlib.vehicle.parameters import Inertia, Length, Vehicle

FRONT_DRIVE_SHARE = {"front": 1.0, "rear": 0.0, "all": 0.5}
FRONT_WEIGHT_SHARE = {"front": 0.61, "rear": 0.52, "all": 0.56}
REAR_SLIP = 3.5 * DEG / G
"""The rear axle's slip angle for each m/s^2 of lateral acceleration."""
TIRE_SHAPE = {
    "loads": (0.5, 1.0, 1.5, 2.0),
    "slip_stiffness": (0.52, 1.0, 1.42, 1.77),
    "cornering_stiffness": (0.64, 1.0, 1.15, 1.18),
    "mu": (1.07, 1.0, 0.93, 0.86),
}
"""How a tire changes with load, as multiples of its values at the static load. Chosen, like the sedan's."""
_TIRE_SIZE = re.compile(r"\s*(?:P|LT)?\s*(\d{3})\s*/\s*(\d{2})\s*[A-Z]?R\s*F?(\d{2}(?:\.5)?)(?!\d)", re.IGNORECASE)
_PER_G = "For 2 deg/g, write 2 * vl.DEG / vl.G."


class Estimate(NamedTuple):
    """A number that the brochure did not give, in SI units, and the rule of thumb that it came from."""

    value: Any
    rule: str


@parameters
class Brochure(Parameters):
    """A passenger car's published figures. `vehicle` is the car, and `estimates` lists all that had to be guessed.

    Give whichever of the optional figures you know: each replaces an estimate.

    Parameters
    ----------
    mass
        As driven, with its people, kg.
    wheelbase, width, height, length, track, cg_height
        In m.
    drive
        ``"front"``, ``"rear"`` or ``"all"``.
    tire_size
        As on the sidewall, such as ``"205/55 R16"``.
    front_weight_share
        From 0 to 1.
    power, yaw_inertia
        In W and kg m^2.
    roll_gradient, understeer_gradient
        In rad per m/s^2.
    drag_coefficient, steering_ratio, mu, name
        Cd, steering-wheel over road-wheel angle, the tires' peak friction, and what the car is called.

    Examples
    --------
    >>> hatchback = Brochure(mass=1350, wheelbase=2.64, width=1.79, height=1.46, tire_size="205/55 R16")
    >>> car = hatchback.vehicle
    """

    _: KW_ONLY
    mass: Annotated[float, within(300, 8000, "kg", "The estimates hold for cars and vans.")]
    wheelbase: Length
    width: Length
    height: Length
    drive: Annotated[Literal["front", "rear", "all"], ANY_CASE] | None = None
    tire_size: str | None = None
    length: Length | None = None
    track: Length | None = None
    cg_height: Length | None = None
    front_weight_share: Annotated[float, within(0.2, 0.8, hint="A share of 60 % is 0.6.")] | None = None
    power: Annotated[float, within(2000, 2e6, "W", "110 kW is 110e3, and one horsepower is about 740.")] | None = None
    yaw_inertia: Inertia | None = None
    roll_gradient: Annotated[float, within(1e-4, 0.03, "rad per m/s^2", _PER_G)] | None = None
    understeer_gradient: Annotated[float, within(-0.003, 0.012, "rad per m/s^2", _PER_G)] | None = None
    drag_coefficient: Annotated[float, within(0, 2)] | None = None
    steering_ratio: Annotated[float, within(1, 40)] | None = None
    mu: Friction | None = None
    name: Text = "Car"

    def __post_init__(self) -> None:
        """Refuse at once figures that make no car."""
        if self.track is not None and self.track > self.width:
            raise InputError(f"track: {self.track:g} m is more than the width. Give it between the tires' centres.")
        self.vehicle  # noqa: B018 - building it runs the vehicle's own checks

    def __repr__(self) -> str:
        lines = (f"  {name} = {value}: {rule}" for name, (value, rule) in self.estimates.items())
        return "\n".join([f"{self.name}: these values are estimated, in SI units", *lines])

    @property
    def estimates(self) -> dict[str, Estimate]:
        """Every value that was not given, by name. A pair is (front, rear)."""
        return self._worked_out[1]

    @functools.cached_property
    def vehicle(self) -> Vehicle:
        """The car. Its `source` names the estimated values."""
        return Vehicle.from_dict(self._worked_out[0])

    @functools.cached_property
    def _worked_out(self) -> tuple[dict[str, Any], dict[str, Estimate]]:
        """The keys of the vehicle file, and the estimates among them."""
        estimates: dict[str, Estimate] = {}

        def get(name: str, guess: Any, rule: str) -> Any:
            if (given := getattr(self, name, None)) is not None:
                return given
            estimates[name] = Estimate(_rounded(guess), rule)
            return estimates[name].value

        mass, wheelbase = self.mass, self.wheelbase
        drive = get("drive", "front", "the most common")
        share = get("front_weight_share", FRONT_WEIGHT_SHARE[drive], f"typical of {drive}-wheel drive")
        a, b = wheelbase * (1 - share), wheelbase * share
        track = get("track", 0.86 * self.width, "0.86 of the width")
        height = get("cg_height", 0.38 * self.height, "0.38 of the roof height")
        sprung = get("sprung_mass", 0.88 * mass, "0.88 of the mass")
        if self.tire_size is None:
            radius = get("wheel_radius", 0.115 * wheelbase, "0.115 of the wheelbase")
        else:
            radius = get("wheel_radius", 0.97 * _unloaded_radius(self.tire_size), "0.97 of the tire size's radius")

        # Roll: steady roll over ay is ms h/(K - ms g h), with h the sprung CG's height above the roll axis.
        inertia = get("roll_inertia", 0.12 * sprung * track**2, "0.12 ms track^2")
        centre = get("roll_center_height", 0.17 * height, "0.17 of the CG height")
        arm = (mass * height - (mass - sprung) * radius) / sprung - centre
        if arm <= 0:
            raise InputError(f"cg_height: {height:g} m is too low for wheels of radius {radius:g} m. Check both.")
        net = sprung * arm / get("roll_gradient", 5 * DEG / G, "5 deg/g")
        stiffness, critical = net + sprung * G * arm, 2 * math.sqrt(net * (inertia + sprung * arm**2))
        front_brakes = min(share + height / wheelbase, 0.9)
        pairs = {
            "roll_stiffness": ((0.6 * stiffness, 0.4 * stiffness), "gives the roll gradient, 60 % in front"),
            "roll_damping": ((0.15 * critical,) * 2, "0.3 of critical in all"),
            "brake_share": ((front_brakes, 1 - front_brakes), "like the loads at 1 g, so that the front locks first"),
        }
        by_axle = {name: get(name, *guess) for name, guess in pairs.items()}

        # Tires: K is the front axle's slip angle for each m/s^2, less the rear's.
        understeer = get("understeer_gradient", 1.5 * DEG / G, "1.5 deg/g, all put in the tires")
        loads = mass * G * share / 2, mass * G * (1 - share) / 2
        slopes = loads[0] / G / (REAR_SLIP + understeer), loads[1] / G / REAR_SLIP
        cornering = get("cornering_stiffness", slopes, "3.5 deg/g of rear slip, and the understeer gradient")
        slip = get("slip_stiffness", tuple(20 * load for load in loads), "20 times the load")
        mu = get("mu", 1.0, "a road tire on a dry road")
        rubber = {
            "relaxation_length": get("relaxation_length", 1.2 * radius, "1.2 wheel radii"),
            "rolling_resistance": get("rolling_resistance", 0.008, "typical of a car"),
        }
        spin_inertia = get("wheel_inertia", 0.0087 * mass * radius**2, "0.0087 m radius^2")
        drag = get("drag_coefficient", 0.32, "typical of a car")

        axles = []
        for i, (x, driven) in enumerate(((a, FRONT_DRIVE_SHARE[drive]), (-b, 1 - FRONT_DRIVE_SHARE[drive]))):
            static = {"loads": loads[i], "slip_stiffness": slip[i], "cornering_stiffness": cornering[i], "mu": mu}
            table = {name: [_rounded(static[name] * part) for part in parts] for name, parts in TIRE_SHAPE.items()}
            axle = {"x": round(x, 6), "track": track, "steer": 1.0 - i, "drive_share": driven}
            axle |= {"roll_center_height": centre, "wheel_radius": radius, "wheel_inertia": spin_inertia}
            tire = {"model": "magic", "nominal_load": table["loads"][1], **table, **rubber}
            axles.append({**axle, **{name: pair[i] for name, pair in by_axle.items()}, "tire": tire})
        keys = {
            "mass": mass,
            "yaw_inertia": get("yaw_inertia", mass * a * b, "m a b"),
            "cg_height": height,
            "sprung_mass": sprung,
            "roll_inertia": inertia,
            "width": self.width,
            "length": get("length", 1.6 * wheelbase, "1.6 wheelbases"),
            "steering_ratio": get("steering_ratio", 16.0, "typical of a car"),
            "drag_area": get("drag_area", 0.84 * drag * self.width * self.height, "Cd times 0.84 width height"),
            "max_power": get("power", 80 * mass, "80 W/kg"),
            "axles": axles,
        }
        source = f"From brochure figures. Estimated by rules of thumb, not measured: {', '.join(estimates)}."
        return {"name": self.name, "source": source, **keys}, estimates

    def to_yaml(self) -> str:
        """The text of a vehicle file, with a comment on each line that is estimated."""
        rules = {name: estimate.rule for name, estimate in self.estimates.items()}
        for key, name in (("x", "front_weight_share"), ("drive_share", "drive"), ("max_power", "power")):
            if name in rules:
                rules[key] = f"from {name}, {rules[name]}"
        rules = {**dict.fromkeys(TIRE_SHAPE, "changes with load like a typical tire"), **rules}

        def marked(values: dict[str, Any]) -> CommentedMap:
            mapping = CommentedMap(values)
            for key, value in values.items():
                if key in ("axles", "tire"):
                    mapping[key] = marked(value) if key == "tire" else [marked(axle) for axle in value]
                elif key in rules:
                    mapping.yaml_add_eol_comment(f"estimated: {rules[key]}", key, column=0)
            return mapping

        yaml, text = YAML(), io.StringIO()
        yaml.default_flow_style, yaml.width = None, 120
        yaml.dump(marked(self._worked_out[0]), text)
        return text.getvalue()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write `to_yaml` to a new file, for `load_vehicle`. An existing file may hold your edits, so it is kept."""
        if os.path.lexists(user_path(path)):
            raise InputError(f"{path}: the file exists, and may hold your edits. Give a new name.")
        write_text(self.to_yaml(), path)


def _rounded(value: Any) -> Any:
    """To four digits, which is more than any estimate deserves."""
    if isinstance(value, tuple):
        return tuple(map(_rounded, value))
    return value if isinstance(value, str) else float(f"{value:.4g}")


def _unloaded_radius(size: str) -> float:
    """Half the rim, in inches, plus the sidewall, which is a percentage of the width in mm."""
    if not (found := _TIRE_SIZE.match(size)):
        raise InputError(f"tire_size: cannot read {size!r}. Write it as on the sidewall, such as '205/55 R16'.")
    width, aspect, rim = map(float, found.groups())
    return rim * INCH / 2 + width / 1000 * aspect / 100
