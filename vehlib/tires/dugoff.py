"""Dugoff's tire: linear until the contact patch starts to slide, then rising toward the friction limit."""

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import hypot, smoothstep
from vehlib.parameters import parameters
from vehlib.tires.contact import Contact, Response, rolling_share
from vehlib.tires.table import TableTire, lateral_slip, slopes_and_peaks


@kernel
def dugoff_forces(tire: Record, contact: Contact) -> tuple[float, float, float]:
    """Fx, Fy, and the utilisation eta: the share of the friction ellipse that they use."""
    cx, cy, dx, dy = slopes_and_peaks(tire, contact)
    linear_fx, linear_fy = cx * contact.kappa, -cy * lateral_slip(tire, contact)
    demand = hypot(linear_fx / dx, linear_fy / dy)
    # A parked tire that is pushed to its limit counts as locked, so that it holds all that a sliding one does.
    rolling = rolling_share(contact) * (1.0 - (1.0 - contact.direction**2) * smoothstep(demand - 0.5))

    # lambda = (1 + kappa)/(2 demand), and the force is the linear one times f(lambda)/(1 + kappa).
    if rolling >= 2.0 * demand:  # lambda >= 1, so f = 1
        gain = 1.0 / rolling
    else:  # f = (2 - lambda) lambda. 1 + kappa cancels, so a locked wheel needs no clamp
        lam = rolling / (2.0 * demand)
        gain = (2.0 - lam) / (2.0 * demand)
    return gain * linear_fx, gain * linear_fy, gain * demand


@kernel
def dugoff(tire: Record, contact: Contact) -> Response:
    """Dugoff's law. It has no aligning moment."""
    fx, fy, _ = dugoff_forces(tire, contact)
    return Response(fx, fy, 0.0, 0.0)


@parameters
class DugoffTire(TableTire):
    """Dugoff's tire. `DugoffTire.matching(tire)` calibrates one from any other tire."""

    model = "dugoff"
    law = dugoff
