"""The cost of each manoeuvre, and the driver's skill. Alone: ``python benchmarks/manoeuvres.py YARDSTICK_SECONDS``."""

import itertools
import math
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from timing import Row, best_time

import vehlib as vl
from vehlib import DEG, KPH, G, manoeuvres

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from cars import random_car

TARGET = 0.45
"""Yardsticks for 10 s of any manoeuvre."""
SEEDS = range(200, 220)
"""Cars that played no part in choosing the driver's constants."""
SERIES = (
    manoeuvres.steady_circle,
    manoeuvres.frequency_response,
    manoeuvres.sized_step_steer,
    manoeuvres.highest_clean_speed,
    manoeuvres.fmvss126,
    manoeuvres.fishhook_series,
    manoeuvres.braking_in_turn,
    manoeuvres.split_braking,
)


def path(length: float) -> vl.FollowPath:
    """A winding path, with a point every 5 m."""
    x = np.arange(0.0, length + 1, 5)
    return vl.FollowPath(20, x, 10 * np.sin(x / 40))


def cost(yardstick: float) -> Iterator[Row]:
    """Each run with its metrics, and each series."""
    car, truck = map(vl.load_vehicle, ("sedan", "three_axle_truck"))
    cases = {
        "double lane change": vl.DoubleLaneChange(80 * KPH),
        "obstacle avoidance": vl.ObstacleAvoidance(60 * KPH),
        "steady circle": vl.SteadyCircle(),
        "sine sweep": vl.SineSweep(),
        "slowly increasing steer": vl.SlowlyIncreasingSteer(),
        "sine with dwell": vl.SineWithDwell(80 * KPH, 6 * DEG),
        "fishhook": vl.Fishhook(steer=8 * DEG),
        "braking in a turn": vl.BrakingInTurn(),
        "step steer": vl.StepSteer(80 * KPH, 2 * DEG),
        "stop": vl.StraightBraking(100 * KPH),
        "launch": vl.Launch(10, 0.5),
        "path of 200 m": path(200),
    }
    for vehicle in (car, truck):
        for name, case in cases.items():
            tens = max(vl.simulate(vehicle, case)["time"][-1] / 10, 1)
            seconds = best_time(lambda vehicle=vehicle, case=case: vl.simulate(vehicle, case).metrics, 3)
            yield f"{vehicle.name}, {name}, yardsticks for each 10 s", seconds / tens / yardstick, f"<= {TARGET}"
    speeds = itertools.count(22.0, 0.01)
    seconds = best_time(lambda: vl.simulate(car, vl.DoubleLaneChange(next(speeds))).metrics)
    yield "double lane change with a new line to draw, yardsticks", seconds / yardstick, "none"
    for test in SERIES:
        times = [best_time(lambda test=test, each=each: test(each), 1) / yardstick for each in (car, truck)]
        yield f"{test.__name__}, the slower of the two vehicles, yardsticks", max(times), "none"


def growth() -> Iterator[Row]:
    """The cost of ten times the length, with the manoeuvre made anew each time."""
    car = vl.load_vehicle("sedan")
    for name, make, size in (
        ("path, 2 to 20 km", path, 2000),
        ("sine sweep, 40 to 400 s", lambda time: vl.SineSweep(sweep_time=time), 40),
        ("function of time, 100 to 1000 s", lambda time: vl.OpenLoop(20, time, lambda t: 0.02 * math.sin(t)), 100),
    ):
        short, long = (
            best_time(lambda n=n, make=make: vl.simulate(car, make(n)).metrics, 2) for n in (size, 10 * size)
        )
        yield f"cost of ten times the {name}", long / short, "<= 11"


def skill() -> Iterator[Row]:
    """ISO 3888-1 in seeded random vehicles, on three roads."""
    used, gaps, spins = [], 0, 0
    for seed, surface in itertools.product(SEEDS, ("dry", "wet", "snow")):
        road = vl.Road.named(surface)
        found = manoeuvres.highest_clean_speed(random_car(seed), road=road)
        used.append(found.metrics["peak_ay"] / (road.mu * G))
        gaps += not found["clean"][found["speed"] <= found.metrics["highest_clean_speed"]].all()
        spins += found["peak_sideslip"].max() > 30 * DEG
    yield "friction used at the highest clean speed, median", float(np.median(used)), "none"
    yield "friction used at the highest clean speed, least", min(used), "none"
    yield f"searches of {len(used)} with a cone hit below that speed", gaps, "0"
    yield f"searches of {len(used)} with a spin at any speed tried", spins, "0"


def rows(yardstick: float) -> Iterator[Row]:
    """What was measured, its value and its target."""
    with warnings.catch_warnings(action="ignore", category=vl.ValidityWarning):
        found = [*cost(yardstick), *growth(), *skill()]
    yield from found


if __name__ == "__main__":
    for what, value, target in rows(float(sys.argv[1])):
        print(f"{what:78}{value:8.2f}  {target}")
