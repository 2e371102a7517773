"""The controllers' cost, and their targets on seeded random vehicles that they were not tuned on."""

import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from timing import Row, best_time

import vehlib as vl
from vehlib import DEG, KPH, Road, control

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cars import random_car

STOP, SWERVE = vl.StraightBraking(100 * KPH), vl.SineWithDwell(80 * KPH, 8 * DEG)
LANE_CHANGE = vl.DoubleLaneChange(80 * KPH)
ROADS = control.ROAD_CLASSES[1:]
PULLS = {
    "4 s from rest on snow": (0, Road.named("snow")),
    "4 s from rest on mu 0.2": (0, Road(mu=0.2)),
    "4 s from 3 m/s on snow": (3, Road.named("snow")),
    "4 s from 10 m/s on snow": (10, Road.named("snow")),
}
STOPS = {
    "friction 0.2, 0.5 and 1": (Road(mu=0.2), Road(mu=0.5), Road(mu=1)),
    "snow": (Road.named("snow"),),
    "15 % grades": (Road(mu=0.6, grade=0.15), Road(mu=0.6, grade=-0.15)),
}
SEEDS = range(7200, 7220)
"""Vehicles that played no part in choosing the controllers' constants."""


def seconds(*arguments: Any, **options: Any) -> float:
    """The least CPU time of a run."""
    return best_time(lambda: vl.simulate(*arguments, **options))


def confusion(cars: list[vl.Vehicle], wait: float = 0.075) -> np.ndarray:
    """Counts of true road against class, `wait` after a front tire falls 10 % short of its linear force."""
    counts = np.zeros((len(ROADS), len(control.ROAD_CLASSES)), int)
    for row, name in enumerate(ROADS):
        for seed, car in enumerate(cars):
            road = Road.named(name)
            run = vl.simulate(car, STOP, road=road, controllers=[vl.ABS()], hardware=vl.Hardware(seed=seed))
            stiffness = road.pack(car.axles[0].tire, car.static_loads[0])["stretches"]["stiffness"][0, 0, 0]
            linear = stiffness * car.axles[0].tire.characteristics(run["fz"][:50, 0])[0] * run["kappa"][:50, 0]
            left = np.argmax((run["fx"][:50, 0] > 0.9 * linear) & (linear < 0))
            counts[row, int(run["abs.road"][left + int(wait * 100), 0])] += 1
    return counts


def costs() -> Iterator[Row]:
    """CPU time against the same run with no controller, or against real time."""
    car = vl.load_vehicle("sedan")
    for what, manoeuvre, road, controller in (
        ("ABS, dry stop", STOP, Road(), vl.ABS()),
        ("ABS, stop on mu 0.3", STOP, Road(mu=0.3), vl.ABS()),
        ("Traction control, launch on snow", vl.Launch(), Road.named("snow"), vl.TractionControl()),
        ("Lane keeping, lane change", LANE_CHANGE, Road(), vl.LaneKeeping()),
        ("ESC, lane change", LANE_CHANGE, Road(), vl.ESC()),
        ("ESC, sine with dwell", SWERVE, Road(), vl.ESC()),
    ):
        ratio = seconds(car, manoeuvre, road=road, controllers=[controller]) / seconds(car, manoeuvre, road=road)
        yield f"{what}: cost over the run without", ratio, "<= 3" if controller.name in ("abs", "esc") else ""

    def damper(sensors: Any) -> vl.Action:
        return vl.Action(steer=-0.05 * sensors.yaw_rate)

    for vehicle in (car, vl.load_vehicle("three_axle_truck")):
        duration = vl.simulate(vehicle, LANE_CHANGE)["time"][-1]
        for what, each, target in (("Python controller at 100 Hz", damper, 100), ("MPC", vl.TorqueVectoring(), 20)):
            pace = duration / seconds(vehicle, LANE_CHANGE, controllers=[each])
            yield f"{what}, {vehicle.name}: times real time", pace, f">= {target}"

    compiled = [vl.ABS(), vl.TractionControl(), vl.ESC(), vl.LaneKeeping()]
    for what, controllers in (("Four compiled controllers", compiled), ("MPC", [vl.TorqueVectoring()])):
        short, long = (
            seconds(
                car, vl.OpenLoop(22, duration, lambda t: 0.02 * np.sin(t), hold_speed=True), controllers=controllers
            )
            for duration in (4, 40)
        )
        yield f"{what}: cost of ten times the duration", long / short, "<= 11"


def pulls(car: vl.Vehicle, hardware: vl.Hardware) -> Iterator[float]:
    """The speed gained with traction control, over the ideal, in a launch on snow and in each of `PULLS`."""
    snow = Road.named("snow")
    options: dict[str, Any] = {"controllers": [vl.TractionControl()], "hardware": hardware}
    run = vl.simulate(car, vl.Launch(), road=snow, **options)
    yield run.metrics["mean_acceleration"] / control.ideal_acceleration(car, snow, run["vx"].mean())
    torque = np.repeat((car.each("drive_share") > 0) * car.each("wheel_radius"), 2) * 0.3 * car.mass * vl.G
    for speed, road in PULLS.values():
        run = vl.simulate(car, vl.OpenLoop(speed, 4, drive_torque=torque), road=road, **options)
        yield (run["vx"][-1] - speed) / 4 / control.ideal_acceleration(car, road, run["vx"].mean())


def stop(car: vl.Vehicle, road: Road, hardware: vl.Hardware) -> float:
    """The ideal stopping distance, over that with ABS."""
    run = vl.simulate(car, STOP, road=road, controllers=[vl.ABS()], hardware=hardware)
    return control.ideal_stopping_distance(car, STOP.speed, road) / run.metrics["stopping_distance"]


def added_sideslips(car: vl.Vehicle, hardware: vl.Hardware) -> Iterator[float]:
    """The peak sideslip with torque vectoring, less that without, in steers past the limit of grip."""
    for manoeuvre, mu in ((vl.SineWithDwell(80 * KPH, 3 * DEG), 0.3), (vl.StepSteer(80 * KPH, 10 * DEG, 4), 0.9)):
        free = vl.simulate(car, manoeuvre, road=Road(mu=mu))
        run = vl.simulate(car, manoeuvre, road=Road(mu=mu), controllers=[vl.TorqueVectoring()], hardware=hardware)
        yield np.abs(run["sideslip"]).max() - np.abs(free["sideslip"]).max()


def qualities(cars: list[vl.Vehicle]) -> Iterator[Row]:
    """Each controller's target, over the `cars`."""
    for what, roads in STOPS.items():
        stops = [stop(car, road, vl.Hardware(seed=seed)) for seed, car in enumerate(cars) for road in roads]
        yield f"ABS on {what}: ideal stop over achieved, median", float(np.median(stops)), ">= 0.92"
        yield f"ABS on {what}: ideal stop over achieved, worst", min(stops), ">= 0.92"
    launches, errors, passes = [], [], []
    slides: list[float] = []
    for seed, car in enumerate(cars):
        hardware = vl.Hardware(seed=seed)
        launches.append(list(pulls(car, hardware)))
        slides.extend(added_sideslips(car, hardware))
        run = vl.simulate(car, LANE_CHANGE, controllers=[vl.TorqueVectoring()], hardware=hardware)
        errors.append(control.yaw_rate_error(run) / control.yaw_rate_error(vl.simulate(car, LANE_CHANGE)))
        passes.append(vl.manoeuvres.fmvss126(car, controllers=[vl.ESC()], hardware=hardware).passed)
    for what, shares in zip(("launch on snow", *PULLS), np.transpose(launches), strict=True):
        yield f"Traction control, {what}: share of the ideal, median", float(np.median(shares)), ">= 0.9"
        yield f"Traction control, {what}: share of the ideal, worst", shares.min(), ">= 0.9"
        yield f"Traction control, {what}: vehicles that meet the target", np.sum(shares >= 0.9), str(len(cars))
    yield "ESC: share of vehicles that pass FMVSS 126", float(np.mean(passes)), ">= 1"
    yield "MPC: yaw-rate error over that without, median", float(np.median(errors)), "<= 0.5"
    yield "MPC: yaw-rate error over that without, worst", max(errors), "<= 0.5"
    yield "MPC: peak sideslip added at the limit, worst, deg", max(slides) / DEG, "<= 0"
    counts = confusion(cars)
    yield "Road class: share right after 75 ms", np.trace(counts, 1) / counts.sum(), ">= 0.95"


def unseen() -> list[vl.Vehicle]:
    """Random vehicles on Magic Formula tires."""
    return [random_car(seed).with_tire("magic") for seed in SEEDS]


def rows(yardstick: float) -> Iterator[Row]:
    """What, the measured value, and the target."""
    with warnings.catch_warnings(action="ignore", category=vl.ValidityWarning):
        yield from costs()
        yield from qualities(unseen())


if __name__ == "__main__":
    warnings.simplefilter("ignore", vl.ValidityWarning)
    for what, value, target in rows(0.0):
        print(f"{what:72} {value:8.3f}  {target}")
    print(control.ROAD_CLASSES, *zip(ROADS, confusion(unseen()).tolist(), strict=True), sep="\n")
