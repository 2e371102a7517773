"""Seeded vehicles, tires, roads and inputs: every run is sound, or says that it left the model's range.

The suite runs a slice. ``VEHLIB_RANDOM_RUNS=3000 pytest tests/test_random_runs.py`` runs thousands.
"""

import os

import numpy as np
import pytest
from cars import random_car

import vehlib as vl
from vehlib.paths import DATA

DURATION = 3.0
DELICATE = (96, 975, 1099, 1708, 1977, 2179, 2752, 3071, 3328, 3337)
"""Brakes that let go for a moment, and spins on spinning wheels."""
TIR = vl.load_tire(min((DATA / "tires").glob("*.tir")))


def random_case(seed):
    random = np.random.default_rng([seed, 1])
    between, car = random.uniform, random_car(seed)
    if random.random() < 0.4 and 1500 < car.static_loads.min() < car.static_loads.max() < 6000:
        car = car.with_tire(TIR)
    mu = np.exp(between(np.log(0.05), np.log(1.3), 2))
    roads = vl.Road(), vl.Road(mu[0]), vl.Road(tuple(mu)), vl.Road.named(random.choice(["dry", "wet", "snow", "ice"]))
    road = roads[random.integers(4)].replace(grade=random.choice([0, between(-0.2, 0.2)]))
    speed = random.choice([0, between(-8, 5), between(5, 45), between(5, 45)])

    def signal(size):
        """Nothing, a jump, a ramp or a wave."""
        start, frequency = between(0, 2), between(1, 10)
        shapes = (
            0,
            lambda t: size * (t > start),
            lambda t: size * t / DURATION,
            lambda t: size * np.sin(frequency * t) ** 2,
        )
        return shapes[random.integers(4)]

    torque = car.mass * vl.G * car.axles[0].wheel_radius / 4
    steer = signal(between(-1, 1) * min(0.6, 15 * car.wheelbase / max(speed**2, 1)))
    drive = signal(between(-0.2, 0.8) * torque * 2 * car.each("drive_share").repeat(2)) if random.random() < 0.4 else 0
    brake = signal(between(0, 2, 4) * torque) if random.random() < 0.6 else 0
    manoeuvre = vl.OpenLoop(speed, DURATION, steer, drive, brake, hold_speed=random.random() < 0.2)
    return vl.Model(car, str(random.choice(["7dof", "8dof"])), road), manoeuvre


def run_of(model, manoeuvre, dt=None):
    simulation = vl.Simulation(model, manoeuvre, dt)
    simulation.advance()
    return simulation.result()


@pytest.mark.parametrize("seed", sorted({*range(int(os.environ.get("VEHLIB_RANDOM_RUNS", "40"))), *DELICATE}))
def test_a_random_run_is_sound(seed):
    model, manoeuvre = random_case(seed)
    run, car = run_of(model, manoeuvre), model.vehicle
    assert all(np.isfinite(run[name]).all() for name in run)
    assert not [text for text in run.warnings if "diverged" in text or "solved" in text]
    assert run["time"][-1] == DURATION or "tipping" in run.warnings[0]

    assert run["fz"].min() >= 0
    assert run["fz"].sum(axis=1) == pytest.approx(car.mass * model.normal_gravity, rel=1e-9)
    load = np.maximum(run["fz"], 1e-6)
    tire = car.axles[0].tire
    if tire.measured is not TIR:  # a file's own combined slip may leave the ellipse
        peaks = tire.characteristics(load)
        assert (np.hypot(run["fx"] / peaks.mu_x, run["fy"] / peaks.mu_y) <= load * run["grip"] * (1 + 1e-9)).all()

    finer = run_of(model, manoeuvre, dt=1e-4)
    count = min(len(run["time"]), len(finer["time"]))
    for name, smallest in (("vx", 0.1), ("yaw_rate", 0.01)):
        assert abs(run[name][:count] - finer[name][:count]).max() < 0.01 * max(abs(finer[name]).max(), smallest), name
