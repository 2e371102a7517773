"""The tires' tangents, for the EKF: by the chain rule, three calls of the tire law serve every direction."""

from vehlib.compiled import Record, kernel
from vehlib.estimation.model import car_of, set_forces

TIRE_NUDGE = 1e-6
"""A tire's slopes are taken over this much slip, and this share of its grip."""
INPUTS, FORCES, BY_SLIP, BY_GRIP = range(4)
"""The rows of a wheel's tangent: its slip, grip and stiffness; its Fx, Fy and Mz; and their slopes."""
SLIP, GRIP, STIFFNESS = FX, FY, MZ = range(3)


@kernel
def set_tangents(f: Record) -> None:
    """Find the tires' forces and slopes at their present contacts, and leave the wheels with those forces."""
    wheels = car_of(f)[1]
    for i, wheel in enumerate(wheels):
        inputs = f.tangents[i, INPUTS]
        inputs[SLIP], inputs[GRIP], inputs[STIFFNESS] = wheel.felt_tan_alpha, wheel.grip, wheel.stiffness
    for row in (BY_GRIP, BY_SLIP, FORCES):
        for i, wheel in enumerate(wheels):
            wheel.felt_tan_alpha = f.tangents[i, INPUTS, SLIP] + TIRE_NUDGE * (row == BY_SLIP)
            wheel.grip = f.tangents[i, INPUTS, GRIP] * (1.0 + TIRE_NUDGE * (row == BY_GRIP))
        set_forces(f)
        for i, wheel in enumerate(wheels):
            f.tangents[i, row, FX], f.tangents[i, row, FY], f.tangents[i, row, MZ] = wheel.fx, wheel.fy, wheel.mz
    for i in range(len(wheels)):
        for row in (BY_SLIP, BY_GRIP):
            for k in (FX, FY, MZ):
                f.tangents[i, row, k] = (f.tangents[i, row, k] - f.tangents[i, FORCES, k]) * (1 / TIRE_NUDGE)


@kernel
def follow_tangents(f: Record) -> None:
    """Like `set_forces`, for contacts close to those of `set_tangents`.

    Scaling grip and stiffness alike scales the force, so the slope by stiffness is the force less the slope by grip.
    """
    for i, wheel in enumerate(car_of(f)[1]):
        t = f.tangents[i]
        slip = wheel.felt_tan_alpha - t[INPUTS, SLIP]
        stiffer = wheel.stiffness / t[INPUTS, STIFFNESS]
        more_grip = wheel.grip / t[INPUTS, GRIP] - stiffer
        wheel.fx = t[FORCES, FX] * stiffer + t[BY_SLIP, FX] * slip + t[BY_GRIP, FX] * more_grip
        f.tire_fy[i] = t[FORCES, FY] * stiffer + t[BY_SLIP, FY] * slip + t[BY_GRIP, FY] * more_grip
        wheel.mz = t[FORCES, MZ] * stiffer + t[BY_SLIP, MZ] * slip + t[BY_GRIP, MZ] * more_grip
