"""Axles whose tires follow one law, compiled as one loop over their wheels. The processor then does four at once."""

import functools
import itertools
from typing import Any, NamedTuple

import numpy as np

from vehlib.compiled import Record, address_of, call, compile_callback, kernel, record
from vehlib.compiled.calls import local_copy
from vehlib.tires import BlendTire, Tire
from vehlib.tires.blend import NEGLIGIBLE_WEIGHT, dugoff_half, mix
from vehlib.tires.contact import Law, Response, grounded, unless_lifted
from vehlib.vehicle.forces import contact_of
from vehlib.vehicle.parameters import Vehicle
from vehlib.vehicle.state import WHEEL, side_of


class TireSet(NamedTuple):
    """What `set_tire_forces` calls for an axle and those behind it."""

    wheels: int = 0
    """How many it serves. 0 marks an axle that belongs to the set ahead of it."""
    law: int = 0
    parameters: int = 0
    """The addresses of the compiled loop and of its record."""
    kept: tuple[Any, ...] = ()
    """What those addresses point to."""


def tire_sets(vehicle: Vehicle) -> list[TireSet]:
    """One for each axle. They live as long as the vehicle."""
    sets: list[TireSet] = vars(vehicle).setdefault("_tire_sets", _sets_of(tuple(axle.tire for axle in vehicle.axles)))
    return sets


@functools.lru_cache(maxsize=32)
def _sets_of(tires: tuple[Tire, ...]) -> list[TireSet]:
    def kind(tire: Tire) -> list[Any]:
        return [(each.equations, each.packed.dtype) for each in (tire, tire.measured)]

    alike = [list(group) for _, group in itertools.groupby(tires, kind)]
    return [each for group in alike for each in (_set_of(group), *[TireSet()] * (len(group) - 1))]


def _set_of(tires: list[Tire]) -> TireSet:
    first, distinct = tires[0], tires[:1] if len(set(tires)) == 1 else tires
    magic = _set_of([tire.measured for tire in tires]) if isinstance(first, BlendTire) else TireSet()
    packed = record(
        tires=np.array([tire.packed[0] for tire in distinct], first.packed.dtype),
        sides=[1.0 if tire.measured.side == "left" else -1.0 for tire in distinct],
        magic_law=np.int64(magic.law),
        magic_parameters=np.int64(magic.parameters),
    )
    law = _compiled(first.equations, first.model, packed.dtype)
    return TireSet(2 * len(tires), law, address_of(packed), (packed, magic, tires))


@functools.cache
def _compiled(law: Law, model: str, layout: np.dtype) -> int:
    is_blend, is_shared = law is BlendTire.law, layout["tires"].shape == (1,)
    # Reading all of a tire's numbers first lets the loop work on different tires at once. A table must stay in place.
    one = layout["tires"].base
    reads_ahead = not is_shared and not any(one[name].shape for name in one.names or ())

    def set_forces(packed: Record, wheels: np.ndarray) -> int:
        if is_blend and _needs_magic(wheels):
            call(0, packed.magic_law, packed.magic_parameters, wheels)
        local = local_copy(packed)
        for i in range(len(wheels)):
            wheel, axle = wheels[i], 0 if is_shared else i >> 1
            tire, mirror = local.tires[axle], side_of(i) * local.sides[axle]
            if reads_ahead:
                tire = local_copy(tire)
            contact = grounded(contact_of(wheel, mirror))
            if is_blend:
                dugoff, weight = dugoff_half(tire, contact)
                response = mix(dugoff, Response(wheel.fx, mirror * wheel.fy, mirror * wheel.mz, 0.0), weight)
            else:
                response = law(tire, contact)
            fx, fy, mz, rate = unless_lifted(response, wheel.fz)
            wheel.fx, wheel.fy, wheel.mz, wheel.memory_rate = fx, mirror * fy, mirror * mz, rate
        return 0

    return compile_callback(set_forces, f"the {model} tire", 0, np.zeros(1, layout)[0], np.zeros(1, WHEEL))


@kernel
def _needs_magic(wheels: np.ndarray) -> bool:
    needed = False
    for wheel in wheels:
        needed |= not wheel.blend_weight <= NEGLIGIBLE_WEIGHT  # also for NaN, which asks for the steady weight
    return needed
