"""Traction control at low speed, where too few teeth pass to hold a slip. It holds a force instead.

The force rises until the tire breaks away. The torque is then cut until the wheel grips again, with a little less.
"""

from typing import Any

from vehlib.compiled import Record, kernel
from vehlib.compiled.maths import clip
from vehlib.control import slip
from vehlib.control.wheels import follow, memory

PEAK_SLIP, BREAKAWAY = 0.05, 2.2
"""The force rises until this slip, just short of snow's peak. At this many times as much, the tire has broken away."""
SPINNING = 1.0
"""A tread this much faster than the ground spins, m/s."""
SHORTEST_SPIN = 0.015
"""Readings of a spin that span less than this, in s, do not give its force."""
BACK_OFF = 0.97
"""The share of its force that a tire is given after it has broken away."""
LEAST_HELD = 0.01
"""A force of zero could never rise."""
FIRST_CLIMB, CLIMB, FASTEST_CLIMB = 0.12, 0.025, 0.8
"""The force's relative rise in a second: after the first try, once the peak has been passed, and at most."""
IMPATIENCE = 1.3
"""That rise grows e-fold in this time, in s, so that a better road is found."""
STALLED = 0.1
"""The force rises at its fastest while the vehicle gains less than this, m/s^2."""
RELAPSE = 0.15
"""A tire that breaks away again within this time, in s, had not quite gripped."""
LEFT_OVER = 0.05
"""For this long after a spin, in s, a high reading that does not rise is left over from it."""
EASED, WILD, EASE_TIME = 0.4, 2.5, 0.25
"""A tire that breaks away keeps this share of its force, unless it gains this much (m/s) or slips this long (s)."""


def breakaway_fields() -> dict[str, Any]:
    """Each wheel's memory. Forces are shares of the load."""
    line = "pull_at_cut", "given", "readings", "mean_time", "mean_momentum", "time_spread", "spin_spread"
    return memory("held", "ceiling", "sure", "climb", "eased", "excess", "cut_for", "gripped_for", *line)


@kernel
def forget(own: Record, i: int) -> None:
    """Start afresh from the tire's best friction."""
    own.held[i], own.sure[i], own.cut_for[i], own.gripped_for[i] = own.mu_x[i], 0.0, 0.0, RELAPSE


@kernel
def weigh_spin(own: Record, i: int, sense: float) -> None:
    """With the torque cut, a spinning wheel's slowing measures its tire's force, and so points to its peak.

    The force is the slope of a straight line through the tread's momentum, less the motor's impulse, against time.
    """
    own.given[i] += own.step * own.last_push[i]
    is_after_cut = own.waited[i] == 0.0 and own.cut_for[i] > own.delay + own.step + own.window[i]
    # An encoder is slow to show that the tire grips again, but the vehicle loses that wheel's pull at once.
    has_gripped = own.mass * (own.pull_at_cut[i] - abs(own.ax)) > slip.MOST_FALL * own.ceiling[i] * own.load[i]
    if has_gripped or not (is_after_cut and sense * own.sliding[i] > SPINNING and own.eased[i] == 0.0):
        return
    given = own.given[i] - 0.5 * own.step * own.last_push[i] - own.age[i] * own.mean_push[i]  # as it was read
    later = own.cut_for[i] - own.age[i] - own.mean_time[i]
    more = own.tread_mass[i] * own.tread[i] - given - own.mean_momentum[i]
    own.readings[i] += 1.0
    share = 1.0 / own.readings[i]  # Welford's running means and spreads
    own.mean_time[i] += share * later
    own.mean_momentum[i] += share * more
    own.time_spread[i] += (1.0 - share) * later**2
    own.spin_spread[i] += (1.0 - share) * later * more
    if own.time_spread[i] > SHORTEST_SPIN**2 / 2:
        used = -sense * (own.spin_spread[i] / own.time_spread[i] / own.load[i] + own.resistance[i])
        own.held[i] = max(min(own.ceiling[i], used / (1.0 - own.fall[i])), used, LEAST_HELD)
        own.sure[i] = used  # this much is always safe, whatever slip it takes


@kernel
def recover(own: Record, i: int, sense: float) -> None:
    """Reckon the tread's `excess` speed between readings, and keep the torque cut until that is gone."""
    weigh_spin(own, i, sense)
    sliding, gaining, late = sense * own.sliding[i], sense * own.tread_rate[i], own.delay + own.age[i]
    if sliding > WILD or own.cut_for[i] > EASE_TIME:
        own.eased[i] = 0.0
    slowing = own.held[i] * (1.0 - own.fall[i] - own.eased[i]) * own.load[i] / own.tread_mass[i]
    if own.cut_for[i] == 0.0 or (own.waited[i] == 0.0 and own.cut_for[i] > late):
        own.excess[i] = sliding + (-slowing * (late + own.step) if gaining < 0.0 else gaining * late)
    else:
        own.excess[i] -= slowing * own.step
    own.excess[i] = max(own.excess[i], sliding - 3.0 * SPINNING)  # whatever was reckoned, such a wheel still spins
    own.cut_for[i] = own.cut_for[i] + own.step if own.excess[i] > 0.0 else 0.0
    own.gripped_for[i] = 0.0


@kernel
def crawl_torque(own: Record, i: int, sense: float) -> float:
    """The torque for the force that is held, or for what is left of it while the wheel recovers."""
    grippy = (1.0 - slip.STABLE_SIDE) * slip.PEAK * min(own.held[i], own.mu_x[i]) / own.slope[i]
    aim, sliding = max(PEAK_SLIP, grippy) * slip.slip_base(own, i), sense * own.sliding[i]
    is_rising = sense * own.tread_rate[i] > 0.0
    own.gripped_for[i] += own.step
    is_breaking = sliding > BREAKAWAY * aim and is_rising and own.held[i] > own.sure[i]
    is_spinning = sliding > SPINNING + 2.0 * BREAKAWAY * aim and own.gripped_for[i] > LEFT_OVER
    if own.cut_for[i] > 0.0:
        recover(own, i, sense)
    elif is_breaking or is_spinning:
        if own.sure[i] == 0.0:  # the road is unknown, so the wheel must coast to measure it
            own.climb[i], own.eased[i] = FIRST_CLIMB, 0.0
        else:
            own.climb[i], own.eased[i] = CLIMB if own.gripped_for[i] > RELAPSE else own.climb[i], EASED
        own.held[i] = own.ceiling[i] = max(BACK_OFF * own.held[i], LEAST_HELD)
        own.sure[i], own.pull_at_cut[i] = min(own.sure[i], own.held[i]), abs(own.ax)
        own.given[i] = own.readings[i] = own.time_spread[i] = own.spin_spread[i] = 0.0
        recover(own, i, sense)
    elif own.engaged[i] == slip.HOLD and i != own.probe:
        own.climb[i] = clip(own.climb[i] * (1.0 + own.step / IMPATIENCE), CLIMB, FASTEST_CLIMB)
        climb = FASTEST_CLIMB if own.gaining < STALLED else own.climb[i]
        short = max(1.0 - sliding / aim, -1.0 if is_rising else 0.0)  # a falling reading is old
        own.held[i] = clip(own.held[i] * (1.0 + own.step * climb * short), own.sure[i], 2.0 * own.mu_x[i])

    # Leave slip control an aim to take over from.
    own.mean_slip[i] = follow(own.mean_slip[i], clip(own.slip[i], 0.0, PEAK_SLIP), own.step, slip.HOLD)
    own.grip[i], own.softness[i] = own.held[i], max(own.mean_slip[i] * own.slope[i] / (slip.PEAK * own.held[i]), 1.0)
    share = 1.0 if own.cut_for[i] == 0.0 else own.eased[i]
    return slip.holding_torque(own, i, sense, share * own.held[i] * own.load[i]) if share > 0.0 else 0.0
