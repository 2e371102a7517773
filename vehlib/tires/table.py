"""Tires given by their slopes and peaks, each as one number or as a table against load."""

import dataclasses
import functools
from typing import Annotated, Any, Self

import numpy as np
import pydantic
from numpy.typing import ArrayLike

from vehlib.compiled import Record, kernel, record
from vehlib.errors import InputError
from vehlib.parameters import parameters, within
from vehlib.road import Friction
from vehlib.tires.contact import Contact
from vehlib.tires.curve import USUAL_PEAK
from vehlib.tires.pchip import pchip
from vehlib.tires.tire import TYPICAL_LOAD, Characteristics, Load, MeasuredTire, RelaxationLength, Tire

MAX_LOADS = 12
BISECTION = (8, 4, 2, 1)
"""The strides that find a load among the knots of any table."""
SATURATION = 2.0
"""Past its last load a table continues with its last slope, up to this multiple of that load, and then holds."""
MOST_STIFFNESS_PER_LOAD = 1000.0
"""Tires have 5 to 50 at their highest load. Above this, the loads are in kN."""
MATCHED_LOADS = (0.1, 0.25, 0.5, 0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0)
"""The multiples of the nominal load at which a law is matched to a tire that has no table."""


def _number_or_list(number: Any) -> pydantic.PlainValidator:
    one, many = pydantic.TypeAdapter(number), pydantic.TypeAdapter(tuple[number, ...])
    return pydantic.PlainValidator(
        lambda value: (many if isinstance(value, list | tuple | np.ndarray) else one).validate_python(value)
    )


_Slope = Annotated[float, within(1, 1e8, "N", "It is positive, for one tire, per unit slip or per radian.")]
Stiffness = Annotated[float | tuple[float, ...], _number_or_list(_Slope)]
Peak = Annotated[float | tuple[float, ...], _number_or_list(Friction)]


@parameters
class TableTire(MeasuredTire):
    """The parameters that the linear, Dugoff and Magic Formula laws share.

    Parameters
    ----------
    slip_stiffness, cornering_stiffness
        Slopes at zero slip of one tire, in N and N/rad.
    mu, mu_x
        Peak friction sideways and lengthwise. `mu_x` defaults to `mu`.
    loads
        Rising loads in N. The four values above, and `relaxation_length`, may then be lists, one entry a load.
    camber_ratio
        Camber stiffness over cornering stiffness: the slip angle that one radian of camber is worth.
    matched_peak
        Set by `matching`: the normalised slip at which the original peaks, so that a named road treats both alike.
    highest_load
        The highest load that the numbers were fitted for, N. `simulate` warns above it.
    """

    slip_stiffness: Stiffness
    cornering_stiffness: Stiffness
    mu: Peak
    mu_x: Peak | None = None
    loads: tuple[Load, ...] = ()
    camber_ratio: Annotated[float, within(-1, 1, hint="A radial car tire has about 0.06.")] = 0.0
    _: dataclasses.KW_ONLY
    matched_peak: Annotated[float, within(0.1, 100)] | None = None
    highest_load: Load | None = None
    relaxation_length: Annotated[Any, _number_or_list(RelaxationLength)] = 0.0

    def __post_init__(self) -> None:
        """Check that the lists form a table."""
        if len(self.loads) > MAX_LOADS or any(np.diff(self.loads) <= 0):
            raise InputError(f"loads: give at most {MAX_LOADS} loads, in rising order.")
        for name in ("slip_stiffness", "cornering_stiffness", "mu", "mu_x", "relaxation_length"):
            value = getattr(self, name)
            if isinstance(value, tuple) and not 0 < len(value) == len(self.loads):
                found = f"has {len(value)} values, but 'loads' has {len(self.loads)}"
                raise InputError(f"{name}: {found}. Give one number, or one for each load.")
        if self.loads and np.max(self.cornering_stiffness) > MOST_STIFFNESS_PER_LOAD * self.loads[-1]:
            raise InputError(f"loads: {self.loads[-1]:g} N is no load for a tire this stiff. 4 kN is 4000.")
        if self.loads and self.nominal_load and self.nominal_load < self.loads[0] / 50:
            raise InputError(f"nominal_load: {self.nominal_load:g} N is far below the 'loads'. 4 kN is 4000.")

    @classmethod
    def matching(cls, tire: Tire) -> Self:
        """A tire of this law with the slopes and peaks of `tire` at each load."""
        measured = tire.measured
        if isinstance(measured, cls):
            return measured
        shared = TableTire if isinstance(measured, TableTire) else MeasuredTire
        values = {field.name: getattr(measured, field.name) for field in dataclasses.fields(shared)}
        if measured.is_magic_formula or shared is not TableTire:
            values["matched_peak"] = measured.normalised_peak(measured.typical_load)
        return cls(**(values if shared is TableTire else values | _calibrate(measured)))

    @property
    def max_load(self) -> float:
        """The highest load that the numbers were fitted for, N."""
        return self.highest_load or np.inf

    def normalised_peak(self, fz: float) -> float:
        """Where the Magic Formula that is matched to this tire peaks, in normalised slip."""
        return self.matched_peak or USUAL_PEAK

    def relaxation_lengths(self, fz: float) -> tuple[float, float]:
        """The relaxation lengths in m, lengthwise and sideways, on a wheel whose static load is `fz`."""
        length = self.relaxation_length
        sideways = np.interp(fz, self.loads, length) if isinstance(length, tuple) else length
        return self.longitudinal_relaxation_length, float(sideways)

    @functools.cached_property
    def _curves(self) -> tuple[np.ndarray, np.ndarray]:
        """Cx, Cy and the peak forces Dx, Dy against load: the load where each piece starts, and its cubics."""
        loads = np.array([0.0, *(self.loads or [TYPICAL_LOAD])])
        knots = np.append(loads, SATURATION * loads[-1])
        cubics = np.zeros((4, len(knots), 4))  # power (highest first), piece, quantity
        given = (self.slip_stiffness, self.cornering_stiffness, self.mu_x or self.mu, self.mu)
        for cubic, value, is_peak in zip(np.moveaxis(cubics, 2, 0), given, (False, False, True, True), strict=True):
            if isinstance(value, tuple):
                values = np.array([0.0, *value]) * (loads if is_peak else 1)  # every force vanishes with the load
                cubic[:, :-2], slope = pchip(loads, values)
                slope = max(slope, 0.0)
                cubic[2:, -2] = slope, values[-1]
                cubic[3, -1] = values[-1] + slope * (knots[-1] - loads[-1])
            elif is_peak:
                cubic[2], cubic[3] = value, value * knots
            else:
                cubic[3] = value
        return knots, cubics

    def characteristics(self, fz: ArrayLike) -> Characteristics:
        """Slopes and peaks at the loads `fz`, from the table."""
        load, (knots, cubics) = np.asarray(fz, float), self._curves
        piece = knots[1:].searchsorted(load)
        values: Any = np.polyval(cubics[:, piece], (load - knots[piece])[..., None])
        cx, cy, dx, dy = (values[..., quantity][()] for quantity in range(4))
        return Characteristics(cx, cy, dx / load, dy / load)

    def pack(self) -> np.ndarray:
        """The table, padded to one size so that every tire shares the compiled law, and the law's own numbers."""
        starts, pieces = self._curves
        knots, cubics = np.full(2 * BISECTION[0], np.inf), np.zeros((MAX_LOADS + 2, 4, 4))
        knots[: len(starts)], cubics[: len(starts)] = starts, pieces.transpose(1, 2, 0)
        shared = {field.name for field in dataclasses.fields(TableTire)}
        own = {name: value for name, value in self.as_dict().items() if name not in shared}
        return record(knots=knots, cubics=cubics, camber_ratio=self.camber_ratio, **own)


def _calibrate(tire: MeasuredTire) -> dict[str, Any]:
    """The table of a tire that has none."""
    nominal = tire.typical_load
    loads = [share * nominal for share in MATCHED_LOADS if share * nominal < 0.99 * tire.max_load]
    loads += [tire.max_load] if np.isfinite(tire.max_load) else []
    cx, cy, mu_x, mu_y = tire.characteristics(loads)
    nudge = np.array([-1e-3, 1e-3])
    by_camber, by_slip = tire.forces(0, 0, nominal, nudge).fy, tire.forces(0, nudge, nominal).fy
    return {
        "loads": tuple(loads),
        "slip_stiffness": tuple(cx),
        "cornering_stiffness": tuple(cy),
        "mu_x": tuple(mu_x),
        "mu": tuple(mu_y),
        "relaxation_length": tuple(tire.relaxation_lengths(load)[1] for load in loads),
        "camber_ratio": np.diff(by_camber).item() / np.diff(by_slip).item(),
    }


@kernel
def _cubic(tire: Record, piece: int, quantity: int, x: float) -> float:
    c = tire.cubics[piece, quantity]
    return ((c[0] * x + c[1]) * x + c[2]) * x + c[3]


@kernel
def slopes_and_peaks(tire: Record, contact: Contact) -> tuple[float, float, float, float]:
    """The stiffnesses Cx and Cy and the peak forces Dx and Dy, at this load and on this road."""
    piece = 0
    for stride in BISECTION:  # with no branch, so that the processor can do four wheels at once
        piece += stride * (tire.knots[piece + stride] < contact.fz)
    above = contact.fz - tire.knots[piece]
    cx, cy = _cubic(tire, piece, 0, above), _cubic(tire, piece, 1, above)
    dx, dy = _cubic(tire, piece, 2, above), _cubic(tire, piece, 3, above)
    return cx * contact.stiffness, cy * contact.stiffness, dx * contact.grip, dy * contact.grip


@kernel
def lateral_slip(tire: Record, contact: Contact) -> float:
    """tan(alpha), plus the slip that the camber of a rolling tire is worth."""
    return contact.tan_alpha + tire.camber_ratio * contact.camber * contact.direction**2
