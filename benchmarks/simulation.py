"""A warm `simulate` call on one core, with its accuracy, beside CommonRoad's models."""

import functools
import importlib.util
import math
import sys
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from timing import Row, best_time

import vehlib as vl

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from cars import random_car

STEP = vl.StepSteer(60 * vl.KPH, 0.05)


def cost(*arguments: Any, repeats: int = 15, **keywords: Any) -> float:
    """CPU seconds of one call."""
    return best_time(lambda: vl.simulate(*arguments, **keywords), repeats)


def error(*arguments: Any, **keywords: Any) -> float:
    """The largest error in yaw rate and speed against RK4 at 0.25 ms, in % of each signal's peak."""
    run, fine = vl.simulate(*arguments, **keywords), vl.simulate(*arguments, **keywords, dt=0.00025)
    count = min(len(run["time"]), len(fine["time"]))
    names = [name for name in ("yaw_rate", "vx") if fine[name].any()]
    return 100 * max(abs(run[name][:count] - fine[name][:count]).max() / abs(fine[name]).max() for name in names)


def step_steers(sedan: vl.Vehicle, full: vl.Tire) -> Iterator[tuple[vl.Vehicle, vl.StepSteer]]:
    """Seeded cars, speeds from 30 to 180 km/h, and every law, each steered to about 0.4 g."""
    random = np.random.default_rng(2)
    cars = [random_car(seed) for seed in range(100, 116)] + [vl.load_vehicle("van"), vl.load_vehicle("formula_student")]
    cars += [vl.load_vehicle("chrono_sedan")]
    cars += [sedan.with_tire(tire) for tire in ("linear", "dugoff", "blend", full, full, vl.BlendTire(full))]
    for car in cars:
        bicycle = vl.Bicycle(car)
        speed = min(random.uniform(30, 180) * vl.KPH, max(0.6 * bicycle.critical_speed, 30 * vl.KPH))
        yield car, vl.StepSteer(speed, bicycle.steer_for(4, speed))


def hard_case(name: str, car: vl.Vehicle) -> tuple[Any, ...]:
    """The further arguments of `simulate`, sized for this car."""
    locking = 0.4 * car.mass * vl.G * car.axles[0].wheel_radius
    return {
        "lane change": (vl.DoubleLaneChange(65 * vl.KPH),),
        "stop": (vl.OpenLoop(25, 10, brake_torque=locking),),
        "handbrake spin": (vl.OpenLoop(22, 10, steer=0.08, brake_torque=(0, 0, locking, locking)),),
        "split-friction spin": (vl.StraightBraking(75 * vl.KPH), "8dof", None, vl.Road((0.85, 0.25))),
        "parking": (vl.OpenLoop(1.5, 10, lambda t: 0.45 * math.sin(0.9 * t), hold_speed=True),),
    }[name]


def commonroad() -> Iterator[tuple[str, float]]:
    """CPU seconds of the same step steer in two of CommonRoad's models, by odeint as its manual does."""
    from scipy.integrate import odeint
    from vehiclemodels import init_mb, init_std, parameters_vehicle2, vehicle_dynamics_mb, vehicle_dynamics_std

    car, start = parameters_vehicle2.parameters_vehicle2(), [0, 0, 0, STEP.speed, 0, 0, 0]
    car.steering.v_max = 1.0
    models = {
        "single-track drift": (vehicle_dynamics_std.vehicle_dynamics_std, init_std.init_std(start, car)),
        "multibody": (vehicle_dynamics_mb.vehicle_dynamics_mb, init_mb.init_mb(start, car)),
    }
    for name, (rates, state) in models.items():
        steered = functools.partial(lambda x, t, f: f(list(x), [0.5 * (1 <= t < 1.1), 0], car), f=rates)
        yield name, best_time(functools.partial(odeint, steered, state, np.arange(1001) / 100, tcrit=[1, 1.1]), 3)


def rows(yardstick: float) -> Iterator[Row]:
    """Times in yardsticks, and errors."""
    warnings.simplefilter("ignore", vl.ValidityWarning)
    sedan, full = vl.load_vehicle("sedan"), vl.load_tire("synthetic_mf61")
    base = cost(sedan, STEP, repeats=100)
    yield "10 s step steer: sedan, 8-DOF, Magic Formula, all signals [yardsticks]", base / yardstick, "at most 0.11"
    yield "  its error [%]", error(sedan, STEP), "at most 0.1"
    cars = iter([sedan.replace(mass=1500 + extra) for extra in range(101)])
    unseen = best_time(lambda: vl.simulate(next(cars), STEP), 100)
    yield "  with a vehicle that has not run before [yardsticks]", unseen / yardstick, ""
    by_function = vl.OpenLoop(STEP.speed, 10, lambda t: 0.05 * min(max(10 * (t - 1), 0), 1), hold_speed=True)
    yield "  with the steer as a Python function [yardsticks]", cost(sedan, by_function) / yardstick, ""

    cases = list(step_steers(sedan, full))
    times = [cost(*case) / yardstick for case in cases]
    yield f"The same for {len(cases)} cars, speeds and laws: median [yardsticks]", float(np.median(times)), ""
    yield "  slowest [yardsticks]", max(times), "at most 0.225"
    yield "  largest error [%]", max(error(*case) for case in cases), "at most 0.1"

    hard = {
        "Lane change with driver": (sedan, vl.DoubleLaneChange(80 * vl.KPH)),
        "Stop to rest, held for 10 s": (sedan, vl.OpenLoop(80 * vl.KPH, 10, brake_torque=3000)),
        "Handbrake spin": (sedan, vl.OpenLoop(25, 10, steer=0.1, brake_torque=(0, 0, 2000, 2000))),
        "Split-friction spin of two turns": (sedan, vl.StraightBraking(80 * vl.KPH), "8dof", None, vl.Road((0.8, 0.2))),
        "Parking speed, lock to lock": (sedan, vl.OpenLoop(1, 10, lambda t: 0.5 * math.sin(t), hold_speed=True)),
        "Three-axle truck, step steer": (vl.load_vehicle("three_axle_truck"), STEP),
    }
    for name, case in hard.items():
        yield f"{name} [yardsticks]", cost(*case) / yardstick, "at most 0.45"
        yield "  its error [%]", error(*case), "at most 1" if "spin" in name else "at most 0.1"

    fleet = [random_car(seed) for seed in range(700, 712)] + [vl.load_vehicle("van"), vl.load_vehicle("chrono_sedan")]
    for name in ("lane change", "stop", "handbrake spin", "split-friction spin", "parking"):
        cases = [(car, *hard_case(name, car)) for car in (*fleet, sedan.with_tire(full))]
        times = [cost(*case, repeats=5) / yardstick for case in cases]
        yield f"A {name} in {len(cases)} other cars: median [yardsticks]", float(np.median(times)), ""
        yield "  slowest [yardsticks]", max(times), "at most 0.45"
        yield "  largest error [%]", max(error(*case) for case in cases), f"at most {1 if 'spin' in name else 0.1}"

    cruise = STEP.replace(steer=0.01)
    for name, car in (("MF 6.1", sedan.with_tire(full)), ("the sedan's own Magic Formula", sedan)):
        saving = cost(car, cruise, tire="blend", repeats=50) / cost(car, cruise, repeats=50)
        yield f"Blend while cruising, over {name}, in simulate", saving, "under 1"

    slaloms = [vl.OpenLoop(20, time, lambda t: 0.03 * math.sin(t), hold_speed=True) for time in (60, 600)]
    yield "Ten times the duration: time", cost(sedan, slaloms[1], repeats=3) / cost(sedan, slaloms[0]), "about 10"
    peaks = []
    for slalom in slaloms:
        tracemalloc.start()
        vl.simulate(sedan, slalom)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    yield "Ten times the duration: memory", peaks[1] / peaks[0], "about 10"

    if importlib.util.find_spec("vehiclemodels"):
        for name, seconds in commonroad():
            yield f"CommonRoad's {name} model, same step steer [yardsticks]", seconds / yardstick, "a peer"
