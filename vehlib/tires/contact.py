"""What a tire law is given and what it returns, and the ways to run one: at a point, and on arrays."""

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from vehlib.compiled import Record, call, compile_callback, compile_function, kernel
from vehlib.compiled.calls import local_copy
from vehlib.compiled.maths import cos, hypot, sin
from vehlib.errors import InputError
from vehlib.road import sliding_share

TINY_LOAD = 1e-6
"""A law is never given less load than this, so it may divide by it, N."""
TINY_COSINE = 1e-12
"""Keeps tan(alpha) finite for a tire that slides straight sideways."""
NOT_RADIANS = "alpha: a slip angle beyond pi is not in radians. If it is in degrees, multiply it by vehlib.DEG."


class Contact(NamedTuple):
    """The state of a tire on the road, in ISO tire axes."""

    kappa: float
    """Slip ratio, (Re omega - Vx)/|Vx|."""
    tan_alpha: float
    """Vy/|Vx|. A positive value gives a negative Fy."""
    fz: float
    """Load, N. Always positive."""
    camber: float
    """Lean about x, rad. Positive leans the top to the right."""
    direction: float
    """1 rolling forward and -1 backward, passing smoothly through 0 at rest."""
    sliding_speed: float
    """Speed of the tread over the road, m/s."""
    grip: float
    """The road's factor on the peak forces."""
    stiffness: float
    """The road's factor on the slopes at zero slip."""
    memory: float
    """The law's own state, if it has one. NaN asks for its steady value."""


class Response(NamedTuple):
    """A law's answer: forces in N, aligning moment in N m, and the rate of `Contact.memory` (else 0)."""

    fx: float
    fy: float
    mz: float
    memory_rate: float


NO_RESPONSE = Response(0.0, 0.0, 0.0, 0.0)
Law = Callable[[Record, Contact], Response]


@kernel
def rolling_share(contact: Contact) -> float:
    """|Re omega|/|Vx|: 1 + kappa going forward, and 0 for a locked wheel either way."""
    return abs(1.0 + contact.direction * contact.kappa)


@kernel
def grounded(contact: Contact) -> Contact:
    """The contact with a load that a law may divide by."""
    kappa, tan_alpha, fz, camber, direction, sliding_speed, grip, stiffness, memory = contact
    fz = TINY_LOAD if fz < TINY_LOAD else fz  # max() would hide a NaN
    return Contact(kappa, tan_alpha, fz, camber, direction, sliding_speed, grip, stiffness, memory)


@kernel
def unless_lifted(response: Response, fz: float) -> Response:
    """The response, or no force at all if there is no load."""
    fx, fy, mz, memory_rate = response
    lifted = fz <= 0.0
    return Response(0.0 if lifted else fx, 0.0 if lifted else fy, 0.0 if lifted else mz, float(memory_rate))


@functools.cache
def law_address(law: Law, model: str, layout: np.dtype) -> int:
    """Compile a law for other compiled code to call at one contact."""

    def one_wheel(tire: Record, contact: Contact) -> Response:
        return unless_lifted(law(tire, grounded(contact)), contact.fz)

    example = np.zeros(1, layout)[0], Contact(*[0.0] * len(Contact._fields))
    return compile_callback(one_wheel, f"the {model} tire at one point", NO_RESPONSE, *example)


class Rig(NamedTuple):
    """A test rig: the speed at which it rolls the tire in m/s, and what its surface does."""

    speed: float
    grip: float = 1.0
    stiffness: float = 1.0
    friction_fall: float = 0.0


@kernel
def _on_rig(kappa: float, alpha: float, fz: float, camber: float, rig: tuple[float, ...]) -> Contact:
    speed, grip, stiffness, friction_fall = rig
    tan_alpha = sin(alpha) / (abs(cos(alpha)) + TINY_COSINE)
    sliding_speed = abs(speed) * hypot(kappa, tan_alpha)
    grip *= sliding_share(friction_fall, sliding_speed)
    return Contact(kappa, tan_alpha, fz, camber, 1.0, sliding_speed, grip, stiffness, math.nan)


def _one_point(
    law: int, tire: int, kappa: float, alpha: float, fz: float, camber: float, rig: tuple[float, ...]
) -> Any:
    return call(NO_RESPONSE, law, tire, _on_rig(kappa, alpha, fz, camber, rig))[:3]


@functools.cache
def point_law() -> Callable[..., tuple[float, float, float]]:
    """Compiled code that gives Fx, Fy and Mz of any law at one point, from the addresses of the law and its record."""
    return compile_function(_one_point, "the call of a tire at one point", 0, 0, 0.0, 0.0, 0.0, 0.0, (0.0,) * 4)


@functools.cache
def _array_law(law: Law, model: str, layout: np.dtype) -> Callable[..., int]:
    def curves(tires: Record, rig: tuple[float, ...], columns: tuple[np.ndarray, ...]) -> int:
        kappa, alpha, fz, camber, fx, fy, mz = columns
        tire, beyond_half_turn = local_copy(tires[0]), 0
        for i in range(len(kappa)):
            contact = _on_rig(kappa[i], alpha[i], fz[i], camber[i], rig)
            beyond_half_turn += abs(alpha[i]) > math.pi
            fx[i], fy[i], mz[i], _ = unless_lifted(law(tire, grounded(contact)), contact.fz)
        return beyond_half_turn

    example = np.zeros(1, layout), (0.0,) * 4, (np.zeros(1),) * 7
    return compile_function(curves, f"the curves of the {model} tire", *example)


def evaluate(law: Law, model: str, packed: np.ndarray, rig: Rig, *inputs: ArrayLike) -> list[Any]:
    """Steady-state Fx, Fy and Mz of a law, at values of kappa, alpha, fz and camber that broadcast."""
    curves = _array_law(law, model, packed.dtype)
    try:
        arrays = [np.asarray(values, float) for values in inputs]
        forces = np.empty((3, *np.broadcast(*arrays).shape))
    except (TypeError, ValueError) as error:
        raise InputError(f"kappa, alpha, fz and camber must be numbers, or arrays that broadcast ({error})") from None
    # NumPy hands over contiguous pieces, and copies only the inputs that are not already laid out so.
    with np.nditer(
        [*arrays, *(forces[row, ...] for row in range(3))],
        ["external_loop", "buffered", "zerosize_ok"],
        [["readonly", "contig", "aligned"]] * 4 + [["writeonly", "contig"]] * 3,  # type: ignore[arg-type]
    ) as pieces:
        if sum(curves(packed, tuple(rig), columns) for columns in pieces):
            raise InputError(NOT_RADIANS)
    return list(forces)
