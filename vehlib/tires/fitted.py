"""Tires that were fitted over a range: where they hold, and what happens outside it and on other roads."""

import functools
import math
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import Record, kernel, record
from vehlib.compiled.maths import atan, clip
from vehlib.errors import InputError
from vehlib.parameters import parameters
from vehlib.tires.contact import Contact
from vehlib.tires.curve import Curve, ellipse_weights, pure_force, unshifted
from vehlib.tires.table import SATURATION
from vehlib.tires.tire import MeasuredTire

COLLAPSE = 0.5
"""A slope or a peak has left its fit once load or camber has taken it below this share of what it was."""
LEAST_SHARE = 0.1
"""A curve that falls below this share of its peak is about to pass through zero and push the tire along."""
ORDINARY_SLIP = 0.3
"""Any skid reaches this slip ratio or slip angle, so a curve that fails before it is refused."""
FRICTION_RANGE, SLOPE_RANGE = (0.02, 5.0), (1.0, 300.0)
"""Peak and slope over load. Every real tire is well inside these; outside, a unit or a sign is wrong."""
MAX_OFFSET = 0.5
"""The shifts of a real tire give it a few percent of its peak at zero slip, never this share."""
ELLIPSE_NOTE = "It has no working combined-slip terms, so a friction ellipse is assumed."


class FittedRange(NamedTuple):
    """Where the coefficients hold. Loads are in N and angles in rad. The slips hold in both directions."""

    max_kappa: float = 1.0
    max_alpha: float = math.radians(30)
    min_camber: float = -math.radians(10)
    max_camber: float = math.radians(10)
    min_load: float = 0.0
    max_load: float = math.inf


class Point(NamedTuple):
    """The point of the fitted range that stands for a contact, and the factors on the forces found there."""

    kappa: float
    tan_alpha: float
    fz: float
    camber: float
    gain_x: float
    gain_y: float


@kernel
def inside_range(tire: Record, contact: Contact, grip: float) -> Point:
    """Similarity, F = grip F_fitted(slips stiffness/grip), for another road and for loads beyond the fit."""
    # Below the fitted loads everything falls in proportion. Above them, peaks and slopes go on growing, then hold.
    light = min(contact.fz * (1.0 / tire.min_load), 1.0)
    excess = clip(contact.fz * (1.0 / tire.max_load) - 1.0, 0.0, SATURATION - 1.0)
    peak_x, peak_y = grip * (1.0 + tire.growth_peak_x * excess), grip * (1.0 + tire.growth_peak_y * excess)
    kappa = contact.kappa * contact.stiffness * (1.0 + tire.growth_slope_x * excess) / peak_x
    tan_alpha = contact.tan_alpha * contact.stiffness * (1.0 + tire.growth_slope_y * excess) / peak_y

    # Both slips shrink together into their range, so the direction of sliding survives.
    shrink = 1.0 / max(abs(kappa) * (1.0 / tire.max_kappa), abs(tan_alpha) * (1.0 / tire.max_tan_alpha), 1.0)
    fz, camber = clip(contact.fz, tire.min_load, tire.max_load), clip(contact.camber, tire.min_camber, tire.max_camber)
    return Point(kappa * shrink, tan_alpha * shrink, fz, camber, light * peak_x, light * peak_y)


@kernel
def on_ellipse(tire: Record, at: Point, x: Curve, y: Curve) -> tuple[float, float, float]:
    """Fx and Fy of a tire that has only its pure-slip curves, and the weight on Fy."""
    weight_x, weight_y = ellipse_weights(x, y, at.kappa, at.tan_alpha, tire.max_kappa, tire.max_tan_alpha)
    fx, fy = weight_x * pure_force(x, at.kappa), weight_y * pure_force(y, atan(at.tan_alpha))
    return at.gain_x * fx, at.gain_y * fy, weight_y


@parameters
class FittedTire(MeasuredTire):
    """A Magic Formula in a published form. Its curves are checked, and used only where they are sound."""

    is_magic_formula: ClassVar[bool] = True
    pure_curves: ClassVar[Callable[..., tuple[Curve, Curve]]]
    """The kernel that gives the curves of Fx and Fy from the numbers, the load, the camber and the direction."""
    keys: ClassVar[dict[str, tuple[str, str]]]
    """The keys that set the shape, peak, slope and offset of Fx and of Fy, for messages."""

    def numbers(self) -> dict[str, float]:
        """What the law reads, apart from the range."""
        raise NotImplementedError

    def stated_range(self) -> FittedRange:
        """The range that the source gives, with finite, positive loads."""
        raise NotImplementedError

    def __post_init__(self) -> None:
        """Refuse curves that no tire has."""
        load, stated = self.typical_load, self.stated_range()
        with np.errstate(all="ignore"):
            for axis, (curve, slip) in enumerate(
                zip(self.curves(load), (stated.max_kappa, stated.max_alpha), strict=True)
            ):
                if fault := _fault(curve, axis, load, min(slip, ORDINARY_SLIP)):
                    part, text = fault
                    raise InputError(f"{self.keys[part][axis]}: at {load:.0f} N, {('Fx', 'Fy')[axis]} {text}")

    @functools.cached_property
    def _numbers(self) -> SimpleNamespace:
        return SimpleNamespace(**self.numbers())

    def curves(self, fz: ArrayLike, camber: ArrayLike = 0.0) -> tuple[Curve, Curve]:
        """The pure-slip curves of Fx and Fy as the coefficients give them, at any load (N) and camber (rad)."""
        return type(self).pure_curves(self._numbers, np.asarray(fz, float), np.asarray(camber, float), 1.0)

    def _sizes(self, fz: ArrayLike, camber: ArrayLike = 0.0) -> np.ndarray:
        """Both peaks and both slopes, along the last axis, over their values at the typical load."""
        (x, y), (x0, y0) = self.curves(fz, camber), self.curves(self.typical_load)
        sizes = x.peak / x0.peak, y.peak / y0.peak, x.slope / x0.slope, y.slope / y0.slope
        return np.stack(np.broadcast_arrays(*sizes, camber)[:-1], -1)

    @functools.cached_property
    def fitted_range(self) -> FittedRange:
        """The stated range, cut back to where the curves are sound."""
        stated, typical = self.stated_range(), self.typical_load

        def last_sound(start: float, end: float, sound: Callable[[np.ndarray], Any]) -> float:
            values = np.linspace(start, end, 101)
            count = np.logical_and.accumulate(sound(values)).sum()
            return float(values[max(count - 1, 0)])

        def holds_up(sizes: np.ndarray) -> np.ndarray:
            return np.asarray((sizes > COLLAPSE * np.maximum.accumulate(sizes)).all(-1))

        with np.errstate(all="ignore"):
            high = last_sound(typical, stated.max_load, lambda fz: holds_up(self._sizes(fz)))
            low = last_sound(
                typical, stated.min_load, lambda fz: (LEAST_SHARE * fz / typical < self._sizes(fz).T).all(0)
            )
            min_camber, max_camber = (
                last_sound(0.0, end, lambda camber: (self._sizes(typical, camber) > COLLAPSE).all(-1))
                for end in (stated.min_camber, stated.max_camber)
            )
            curves = self.curves(
                np.linspace(low, high, 9)[:, None, None, None], np.array([0.0, min_camber, max_camber])[:, None, None]
            )
            max_kappa, max_alpha = (
                last_sound(min(ORDINARY_SLIP, end), end, functools.partial(_keeps_force, curve))
                for curve, end in zip(curves, (stated.max_kappa, stated.max_alpha), strict=True)
            )
        return FittedRange(max_kappa, max_alpha, min_camber, max_camber, low, high)

    @property
    def max_load(self) -> float:
        """The highest load at which the coefficients are used, N."""
        return self.fitted_range.max_load

    @property
    def notes(self) -> tuple[str, ...]:
        """Each limit that had to be cut back."""
        words = (
            "a slip ratio of {:.2f}",
            "a slip angle of {:.2f} rad",
            *["a camber of {:.2f} rad"] * 2,
            *["{:.0f} N"] * 2,
        )
        return tuple(
            f"Its curves stop being physical at {text.format(used)}, so they are not followed to {text.format(stated)}."
            for text, used, stated in zip(words, self.fitted_range, self.stated_range(), strict=True)
            if used != stated
        )

    def pack(self) -> np.ndarray:
        """The numbers, their range, and how peaks and slopes grow with load at its end."""
        limits, step = self.fitted_range, 1e-3
        before, end = self._sizes([limits.max_load * (1 - step), limits.max_load])
        growth = np.maximum((1 - before / end) / step, 0.0)
        names = ("growth_peak_x", "growth_peak_y", "growth_slope_x", "growth_slope_y")
        limit = {**limits._asdict(), "max_tan_alpha": math.tan(min(limits.max_alpha, math.pi / 2))}
        return record(**self.numbers(), **limit, **dict(zip(names, growth, strict=True)))


def _keeps_force(curve: Curve, slips: np.ndarray) -> np.ndarray:
    """For each slip, whether the curve still opposes it on both sides with a fair part of its peak."""
    sides = np.array([[1.0], [-1.0]])
    share = unshifted(curve, sides * slips) * sides * np.sign(curve.slope) / np.abs(curve.peak)
    return np.asarray((share > LEAST_SHARE).reshape(-1, len(slips)).all(0))


def _fault(curve: Curve, axis: int, load: float, slip: float) -> tuple[str, str] | None:
    """The part of a curve that is not physical, with the cure."""
    friction, slope = abs(curve.peak) / load, curve.slope / load * (1, -1)[axis]
    if not curve.shape:
        return "shape", "has a shape factor of 0, so there is no such force. A tire needs both: fit this curve too."
    if not FRICTION_RANGE[0] <= friction <= FRICTION_RANGE[1]:
        return "peak", f"peaks at {friction:.3g} times the load, where a tire has about 1. Check its value and units."
    if slope < 0:
        cure = (
            "Change its sign.",
            "Set signs: adapted_sae where a positive slip angle gives a positive Fy, else iso.",
        )
        return "slope", f"pushes along the slip, not against it. {cure[axis]}"
    if not SLOPE_RANGE[0] <= slope <= SLOPE_RANGE[1]:
        return (
            "slope",
            f"has a slope of {slope:.3g} times the load, where a tire has 5 to 50. Check its value and units.",
        )
    if not _keeps_force(curve, np.array([slip])).all():
        return "shape", f"is gone or reversed at a slip of {slip:.2g}. The shape factor of a real tire is 1 to 2."
    if not abs(curve.slope * curve.shift) + abs(curve.offset) < MAX_OFFSET * abs(curve.peak):
        return "offset", "is shifted by over half of its peak at zero slip. Check the shifts and their units."
    return None
