"""What every tire has in common: a law from the contact with the road to forces."""

import functools
import math
from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Annotated, Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import Record, address_of
from vehlib.errors import InputError
from vehlib.parameters import ANY_CASE, Parameters, Text, parameters, within
from vehlib.road import Road
from vehlib.tires.contact import NOT_RADIANS, Contact, Law, Response, Rig, evaluate, law_address, point_law
from vehlib.tires.curve import USUAL_PEAK, credible_peak

RIG_SPEED = 16.7
"""Usual speed of a tire test, m/s."""
TYPICAL_LOAD = 4000.0
"""Stands in for the nominal load of a tire that has none and is on no vehicle, N."""
MAX_CAMBER = 0.96
"""A racing motorcycle leans this far, rad. One degree, mistaken for a radian, lies just beyond."""
_NOT_A_CAMBER = f"camber: more than {MAX_CAMBER} is not in radians. If it is in degrees, multiply it by vehlib.DEG."

MAX_RELAXATION_LENGTH = 5.0
VERTICAL_STIFFNESS_RANGE = (1e3, 1e8)
"""Bounds in m and N/m that no real tire reaches."""

Load = Annotated[float, within(1, 1e6, "N")]
RelaxationLength = Annotated[float, within(0, MAX_RELAXATION_LENGTH, "m", "A car tire has 0.3 to 0.5 m sideways.")]
RollingResistance = Annotated[float, within(0, 0.5, hint="A car tire has about 0.008.")]
_AS_MEASURED = Rig(RIG_SPEED)
_NUMBER = (float, int)


class Forces(NamedTuple):
    """Steady-state forces in N and aligning moment in N m, in ISO tire axes."""

    fx: Any
    fy: Any
    mz: Any


class Characteristics(NamedTuple):
    """Slopes at zero slip and peak friction: what two laws share when they are matched."""

    slip_stiffness: Any
    """dFx/dkappa, N."""
    cornering_stiffness: Any
    """-dFy/dalpha, N/rad."""
    mu_x: Any
    mu_y: Any


@parameters
class Tire(Parameters):
    """A tire law with its parameters. A new law subclasses `MeasuredTire` and sets `model`, `law` and `pack`."""

    models: ClassVar[dict[str, type["Tire"]]] = {}
    """Every law, by the name that files and `simulate` use."""
    model: ClassVar[str]
    law: ClassVar[Callable[[Record, Contact], Response]]
    """The equations: a kernel of the packed parameters and the contact."""
    has_memory: ClassVar[bool] = False
    """Whether the law keeps a state of its own, `Contact.memory`."""
    saturates: ClassVar[bool] = True
    is_magic_formula: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        """Register each law under its name."""
        if "model" in vars(cls):
            Tire.models[cls.model] = cls

    def pack(self) -> np.ndarray:
        """The parameters as the record that `law` reads."""
        raise NotImplementedError

    @property
    def measured(self) -> "MeasuredTire":
        """The tire that gives this one its nominal load, side, relaxation and rolling resistance."""
        raise NotImplementedError

    @classmethod
    def matching(cls, tire: "Tire") -> "Tire":
        """A tire of this law with the slopes and peaks of `tire` at each load."""
        raise InputError(f"a {cls.model!r} tire cannot be matched to another. Pass a tire object instead.")

    @property
    def packed(self) -> np.ndarray:
        """The result of `pack`, kept alive for compiled code. Threads that race here all get the same array."""
        return vars(self)["_packed"] if "_packed" in vars(self) else vars(self).setdefault("_packed", self.pack())

    @property
    def equations(self) -> Law:
        """The kernel to compile: `law`, unless the tire's numbers choose between forms of it."""
        return type(self).law

    @functools.cached_property
    def address(self) -> int:
        """Where the compiled law is, for other compiled code to call at one contact."""
        return law_address(self.equations, self.model, self.packed.dtype)

    @functools.cached_property
    def _at_point(self) -> Callable[..., tuple[float, float, float]]:
        return functools.partial(point_law(), self.address, address_of(self.packed))

    def forces(
        self,
        kappa: ArrayLike,
        alpha: ArrayLike,
        fz: ArrayLike,
        camber: ArrayLike = 0.0,
        *,
        road: Road | None = None,
        speed: float = RIG_SPEED,
    ) -> Forces:
        """Steady-state forces of the tire as its file describes it, unmirrored and rolling forward.

        Parameters
        ----------
        kappa, alpha, fz, camber
            Slip ratio, slip angle in rad, load in N and camber in rad. They broadcast.
        road
            A road of uniform friction. None leaves the tire as measured.
        speed
            Rolling speed in m/s, for a road or a law whose friction depends on the sliding speed.
        """
        rig = _AS_MEASURED if road is None and speed is RIG_SPEED else _rig(self, road, float(speed))
        if isinstance(kappa, _NUMBER) and isinstance(alpha, _NUMBER) and isinstance(fz, _NUMBER):  # noqa: SIM102
            if isinstance(camber, _NUMBER):
                if abs(alpha) > math.pi or abs(camber) > MAX_CAMBER:
                    raise InputError(NOT_RADIANS if abs(alpha) > math.pi else _NOT_A_CAMBER)
                return Forces(*self._at_point(kappa, alpha, fz, camber, rig))
        forces = evaluate(self.equations, self.model, self.packed, rig, kappa, alpha, fz, camber)
        largest = abs(camber) if isinstance(camber, _NUMBER) else np.abs(np.asarray(camber, float)).max(initial=0.0)
        if largest > MAX_CAMBER:
            raise InputError(_NOT_A_CAMBER)
        return Forces(*forces)

    def characteristics(self, fz: ArrayLike) -> Characteristics:
        """Slopes and peaks at the loads `fz`, read off the pure-slip curves and averaged over both directions."""
        load = np.asarray(fz, float)
        size = np.geomspace(1e-4, 1, 400)
        slips = np.stack([size, -size])
        fx = self.forces(slips, 0, load[..., None, None]).fx * np.sign(slips)
        fy = self.forces(0, slips, load[..., None, None]).fy * -np.sign(slips)
        slopes = (force[..., 0].mean(-1) / size[0] for force in (fx, fy))
        peaks = (force.max(-1).mean(-1) / load for force in (fx, fy))
        return Characteristics(*slopes, *peaks)

    def peak_friction(self, static_load: float = TYPICAL_LOAD) -> float:
        """Lateral peak friction at the nominal load, or at `static_load` if the tire names none."""
        return characteristics_at(self, self.measured.nominal_load or static_load).mu_y

    def peak_slip(self, static_load: float = TYPICAL_LOAD) -> float:
        """The slip at which braking peaks at that same load. A law with no peak gives that of its Magic Formula."""
        return _peak_slip(self.measured, self.measured.nominal_load or static_load)


@functools.lru_cache(maxsize=256)
def _peak_slip(tire: "MeasuredTire", fz: float) -> float:
    slope, _, mu_x, _ = characteristics_at(tire, fz)
    return float(tire.normalised_peak(fz) * mu_x * fz / slope)


@functools.lru_cache(maxsize=256)
def _rig(tire: Tire, road: Road | None, speed: float) -> Rig:
    if road is None:
        return Rig(speed)
    if not (isinstance(road, Road) and road.is_uniform):
        raise InputError("road: one tire stands on one surface. Give a road such as Road(mu=0.5) or Road.named('wet').")
    surface = road.pack(tire, tire.measured.typical_load)[0]["stretches"][0]
    return Rig(speed, surface["grip"][0], surface["stiffness"][0], road.friction_fall)


@functools.lru_cache(maxsize=256)
def characteristics_at(tire: Tire, fz: float) -> Characteristics:
    """`Tire.characteristics` at one load, remembered, since every run asks for them."""
    return Characteristics(*map(float, tire.characteristics(fz)))


@parameters
class MeasuredTire(Tire):
    """A tire described by its own numbers, as opposed to a blend of two.

    Parameters
    ----------
    name, source
        What it is called, and where its numbers come from.
    nominal_load
        The load in N at which `Road.mu` applies. None takes the wheel's static load.
    relaxation_length, longitudinal_relaxation_length
        The distance in m over which a small force builds up, sideways and lengthwise. 0 is no lag.
    rolling_resistance
        Resisting force over load at low speed. 0 is none at any speed.
    side
        The side of the car that the numbers describe. On the other, the tire is mirrored.
    unloaded_radius, vertical_stiffness
        In m and N/m, for `loaded_radius` and `rolling_radius`.
    """

    _: KW_ONLY
    name: Text = ""
    source: Text = ""
    nominal_load: Load | None = None
    relaxation_length: RelaxationLength = 0.0
    longitudinal_relaxation_length: RelaxationLength = 0.0
    rolling_resistance: RollingResistance = 0.0
    side: Annotated[Literal["left", "right"], ANY_CASE] = "left"
    unloaded_radius: Annotated[float, within(0.01, 3, "m")] | None = None
    vertical_stiffness: Annotated[float, within(*VERTICAL_STIFFNESS_RANGE, "N/m", "250 N/mm is 250000 N/m.")] | None = (
        None
    )

    @property
    def measured(self) -> "MeasuredTire":
        """The tire itself."""
        return self

    @property
    def notes(self) -> tuple[str, ...]:
        """What had to be assumed about this tire."""
        return ()

    def relaxation_lengths(self, fz: float) -> tuple[float, float]:
        """The relaxation lengths in m, lengthwise and sideways, on a wheel whose static load is `fz`."""
        return self.longitudinal_relaxation_length, self.relaxation_length

    @property
    def max_load(self) -> float:
        """The highest load that the numbers were fitted for, N."""
        return np.inf

    @property
    def typical_load(self) -> float:
        """A load that suits this tire when it is on no vehicle: the nominal load, if it names one, N."""
        return self.nominal_load or TYPICAL_LOAD

    def normalised_peak(self, fz: float) -> float:
        """The braking slip at the peak, over the slip at which a linear tire would reach that force."""
        slope, _, mu_x, _ = characteristics_at(self, fz)
        slips = np.geomspace(1e-3, 1, 5000)
        braking = -self.forces(-slips, 0, fz).fx
        if not braking[-1] < braking.max():
            return USUAL_PEAK
        return credible_peak(slips[braking.argmax()] * slope / (mu_x * fz))

    def deflection(self, fz: ArrayLike) -> Any:
        """How far the loads `fz` press the tire flat: d = Fz/Cz, m."""
        if self.unloaded_radius is None or self.vertical_stiffness is None:
            raise InputError("a tire's radius needs its unloaded_radius (m) and vertical_stiffness (N/m). Give both.")
        return np.maximum(fz, 0.0) / self.vertical_stiffness

    def loaded_radius(self, fz: ArrayLike) -> Any:
        """The height of the wheel's centre at the loads `fz`: R0 - d, m."""
        return -self.deflection(fz) + self.unloaded_radius

    def rolling_radius(self, fz: ArrayLike) -> Any:
        """Distance rolled for each radian at the loads `fz`: R0 - d/3, since the belt hardly shortens, m."""
        return -self.deflection(fz) / 3 + self.unloaded_radius
