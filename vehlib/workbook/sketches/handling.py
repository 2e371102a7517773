"""The sketches of the chapters on steady-state handling, the limit and set-up studies."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from vehlib.analysis import PhasePlane
from vehlib.plots.style import GUIDE
from vehlib.workbook.panels import Mark
from vehlib.workbook.sketches import pen
from vehlib.workbook.sketches.pen import FORCE, INK, VELOCITY

FRONT, REAR = np.array([1.7, 0.0]), np.array([-2.2, 0.0])


def steady_turn() -> None:
    """The bicycle in a left turn, with its slip angles and side forces."""
    (ax,) = pen.sheet((-3.4, 5.0, -1.0, 2.1), width=7.5)
    pen.line(ax, REAR, FRONT, color=INK, style="-", width=2)
    pen.centre_of_gravity(ax, (0, 0), 0.11)
    for at, heading, travel, name in ((FRONT, 36, 16, "1"), (REAR, 0, -20, "2")):
        pen.wheel(ax, at, heading, 0.9)
        pen.line(ax, at, pen.polar(1.7, heading, at))
        pen.arrow(ax, at, pen.polar(1.7, travel, at), color=VELOCITY)
        pen.angle_arc(ax, at, 1.2, travel, heading, rf"$\alpha_{name}$")
        pen.arrow(ax, at, pen.polar(1.3, heading + 90, at), f"$F_{{y{name}}}$", FORCE)
    pen.line(ax, pen.polar(2.6, 0, FRONT), FRONT, pen.polar(2.6, 36, FRONT))
    pen.angle_arc(ax, FRONT, 2.3, 0, 36, r"$\delta$")
    pen.arrow(ax, (0, 0), (0, 1.5), "$a_y = v^2/R$")
    pen.dimension(ax, (REAR[0], -0.8), (0, -0.8), "$b$")
    pen.dimension(ax, (0, -0.8), (FRONT[0], -0.8), "$a$")
    pen.label(ax, (4.0, -0.6), "blue: where each axle goes", color=VELOCITY)


def two_limits() -> None:
    """A car that runs wide, and one that spins."""
    titles = ("The front lets go: the car runs wide", "The rear lets go: the car spins")
    wide, spin = pen.sheet(*[(-3, 21, -2.5, 12)] * 2, titles=titles)
    angles = np.linspace(-90, -22, 40)
    for ax in (wide, spin):
        pen.line(ax, *(pen.polar(18, angle, (0, 18)) for angle in angles))
        pen.label(ax, (11, 10.3), "intended path", color=GUIDE)
    for centre, yaw, steer in (((0, 0), 2, 10), ((8, 1.2), 17, 22), ((16.5, 4.6), 28, 32)):
        pen.car_from_above(wide, centre, yaw, steer)
    for centre, yaw in (((0, 0), 5), ((7.6, 1.7), 48), ((14, 6), 112)):
        pen.car_from_above(spin, centre, yaw, 10)


def phase_curves(plane: PhasePlane) -> dict[str, Mark]:
    """A phase plane as the curves of an explorer. They may run off its panel."""
    curves = {
        "Paths": Mark("guide", *plane.paths, clip=True, look={"color": GUIDE, "linestyle": "-", "linewidth": 0.7}),
        "Edge of the stable region": Mark("line", *plane.outline, clip=True),
    }
    for kind in ("stable", "saddle"):
        sideslip, yaw_rate = np.reshape([each[:2] for each in plane.equilibria if each.kind == kind], (-1, 2)).T
        curves[kind.capitalize()] = Mark("points", sideslip, yaw_rate, clip=True)
    return curves


def three_studies() -> None:
    """Three ways to spread the cases of a study over two parameters."""
    steps = np.linspace(0.3, 2.3, 5)
    middle = np.full(5, steps[2])
    cases: dict[str, Sequence[ArrayLike]] = {
        "One change at a time": (np.r_[steps, middle], np.r_[middle, steps]),
        "A grid": np.meshgrid(steps, steps),
        "Random samples": tuple(np.random.default_rng(4).uniform(steps[0], steps[-1], (2, 16))),
    }
    panels = pen.sheet(*[(-0.5, 3.2, -0.5, 2.8)] * 3, titles=list(cases))
    for ax, (x, y) in zip(panels, cases.values(), strict=True):
        pen.arrow(ax, (0, 0), (2.8, 0))
        pen.arrow(ax, (0, 0), (0, 2.7))
        pen.label(ax, (1.3, 0), "front roll share", (0, -11))
        pen.label(ax, (0, 1.3), "front weight share", (-11, 0), rotation=90)
        ax.plot(np.ravel(x), np.ravel(y), "o", color=VELOCITY, linestyle="none")
