"""The blend: cheap Dugoff while a tire has grip to spare, and the Magic Formula near the limit."""

import math
from typing import Annotated, Any, ClassVar, Self

import numpy as np

from vehlib.compiled import Record, address_of, call, kernel, record
from vehlib.compiled.maths import clip, tanh
from vehlib.parameters import parameters, within
from vehlib.tires.contact import NO_RESPONSE, Contact, Response
from vehlib.tires.dugoff import DugoffTire, dugoff_forces
from vehlib.tires.files import MeasuredTireField
from vehlib.tires.linear import LinearTire
from vehlib.tires.magic import MagicTire
from vehlib.tires.tire import MeasuredTire, Tire

NEGLIGIBLE_WEIGHT = 1e-3
"""Below this weight the Magic Formula is skipped. That is the blend's saving."""


@kernel
def target_weight(utilisation: Any, threshold: float = 0.7, width: float = 0.05) -> Any:
    """The Magic Formula's share once the filter has settled."""
    return 0.5 + 0.5 * tanh((utilisation - threshold) * (1.0 / width))


@kernel
def dugoff_half(tire: Record, contact: Contact) -> tuple[Response, float]:
    """Dugoff's forces with the rate of the weight w, and w itself, which is this wheel's memory."""
    # Schedule on Dugoff's force, which never falls. The blended force would hand a locked wheel back to Dugoff.
    fx, fy, utilisation = dugoff_forces(tire, contact)
    target = target_weight(utilisation, tire.threshold, tire.width)
    weight = target if math.isnan(contact.memory) else contact.memory
    weight_rate = clip((target - weight) * (1.0 / tire.time_constant), -tire.rate_limit, tire.rate_limit)
    return Response(fx, fy, 0.0, weight_rate), weight


@kernel
def mix(dugoff: Response, magic: Response, weight: float) -> Response:
    """F = (1 - w) F_dugoff + w F_magic."""
    if weight <= NEGLIGIBLE_WEIGHT:
        return dugoff
    w = min(weight, 2.0 * (weight - NEGLIGIBLE_WEIGHT), 1.0)  # enters from zero, so skipping makes no jump
    fx, fy = (1.0 - w) * dugoff.fx + w * magic.fx, (1.0 - w) * dugoff.fy + w * magic.fy
    return Response(fx, fy, w * magic.mz, dugoff.memory_rate)


@kernel
def blend(tire: Record, contact: Contact) -> Response:
    """The mix of the two laws. The Magic Formula is evaluated only if it counts."""
    dugoff, weight = dugoff_half(tire, contact)
    magic = dugoff if weight <= NEGLIGIBLE_WEIGHT else call(NO_RESPONSE, tire.magic_law, tire.magic_parameters, contact)
    return mix(dugoff, magic, weight)


@parameters
class BlendTire(Tire):
    """A tire blended with the Dugoff tire calibrated from it, for each wheel on its own.

    Parameters
    ----------
    magic
        The tire used near the limit, usually a Magic Formula.
    threshold, width
        The utilisation at which the two weigh the same, and the width of the change.
    time_constant, rate_limit
        The weight's first-order filter in s, and its fastest change in 1/s.
    """

    model = "blend"
    law = blend
    has_memory: ClassVar[bool] = True

    magic: MeasuredTireField
    threshold: Annotated[float, within(0, 1)] = 0.7
    width: Annotated[float, within(0.001, 1)] = 0.05
    time_constant: Annotated[float, within(0.001, 1, "s", "0.02 to 0.05 s is usual.")] = 0.03
    rate_limit: Annotated[float, within(0.1, 1000, "1/s")] = 20.0

    @classmethod
    def matching(cls, tire: Tire) -> Self:
        """The blend of `tire`, or of its Magic Formula if it is only a linear or a Dugoff tire."""
        if isinstance(tire, cls):
            return tire
        return cls(MagicTire.matching(tire) if isinstance(tire, LinearTire | DugoffTire) else tire.measured)

    @property
    def measured(self) -> MeasuredTire:
        """The tire used near the limit."""
        return self.magic

    @property
    def name(self) -> str:
        """The name of the tire that is blended."""
        return self.magic.name

    @property
    def notes(self) -> tuple[str, ...]:
        """What had to be assumed about the tire that is blended."""
        return self.magic.notes

    def characteristics(self, fz: Any) -> Any:
        """Slopes and peaks, which the two halves share."""
        return self.magic.characteristics(fz)

    def pack(self) -> np.ndarray:
        """Dugoff's record, the schedule, and where to find the Magic Formula."""
        dugoff = DugoffTire.matching(self.magic).packed[0]
        schedule = {name: value for name, value in self.as_dict().items() if name != "magic"}
        return record(
            **{name: dugoff[name] for name in dugoff.dtype.names},
            **schedule,
            magic_law=np.int64(self.magic.address),
            magic_parameters=np.int64(address_of(self.magic.packed)),
        )
