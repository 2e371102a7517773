"""The engine: its accuracy, its inputs, stopping and resuming, and its compiled code."""

import _thread
import logging
import os
import pickle
import shutil
import subprocess
import sys
import threading

import numpy as np
import pytest
from cars import at, plain_car, random_car

import vehlib as vl
from vehlib.compiled import compile_function, kernel, maths, record
from vehlib.compiled.linear import invert
from vehlib.parameters import parameters
from vehlib.paths import DATA, PACKAGE
from vehlib.simulation import Command, Driver, Manoeuvre, Plan, Schedule, rosenbrock
from vehlib.tires import MeasuredTire, Response

SEDAN = vl.load_vehicle("sedan")
STEP = vl.StepSteer(60 * vl.KPH, 0.05)


def error(run, reference, name):
    return abs(run[name] - reference[name]).max() / abs(reference[name]).max()


@pytest.mark.parametrize(
    ("car", "steer"), [(SEDAN, 0.05), (SEDAN, 0.001), (random_car(1), 0.03), (random_car(2), 0.03)]
)
def test_chosen_steps_agree_with_a_fine_fixed_step(car, steer):
    manoeuvre = STEP.replace(steer=steer, duration=5)
    run, fine = vl.simulate(car, manoeuvre), vl.simulate(car, manoeuvre, dt=0.0005)
    assert max(error(run, fine, "yaw_rate"), error(run, fine, "vx")) < 1e-3
    assert np.array_equal(run["time"], np.arange(501) / 100)


def test_rk4_is_of_fourth_order():
    coarse, fine, finest = (
        vl.simulate(SEDAN, vl.OpenLoop(40, 1, steer=0.02), "bicycle", dt=dt) for dt in (0.005, 0.0025, 0.0002)
    )
    assert 12 < error(coarse, finest, "yaw_rate") / error(fine, finest, "yaw_rate") < 24


def test_the_rosenbrock_coefficients_are_of_third_order_for_any_jacobian():
    """The order conditions of a W-method: Hairer and Wanner, section IV.7."""
    alpha, gamma, weights, one = rosenbrock._ALPHA, rosenbrock._GAMMA, rosenbrock._THIRD_ORDER, np.ones(4)
    c, g = alpha @ one, gamma @ one
    found = [weights @ term for term in (one, c, c**2, alpha @ c, g, alpha @ g, gamma @ c, gamma @ g)]
    assert found == pytest.approx([1, 1 / 2, 1 / 3, 1 / 6, 0, 0, 0, 0], abs=1e-14)
    assert [rosenbrock._SECOND_ORDER @ term for term in (one, c, g)] == pytest.approx([1, 1 / 2, 0], abs=1e-11)


def test_the_polynomials_and_the_inverse_agree_with_numpy():
    def everything(x, out, matrix, pivots):
        for i in range(len(x)):
            out[0, i], out[1, i], out[2, i] = maths.atan(x[i]), maths.sin(x[i]), maths.cos(x[i])
            out[3, i], out[4, i] = maths.tanh(x[i]), maths.exp(x[i]) / np.exp(x[i])
        invert(matrix, pivots)

    random = np.random.default_rng(0)
    x, matrix = random.uniform(-1, 1, 5000) ** 3 * 39, random.normal(size=(9, 9)) * (1 - np.eye(9))
    arguments = x, np.empty((5, len(x))), matrix.copy(), np.zeros(9, np.int64)
    compile_function(everything, "a test", *arguments)(*arguments)
    assert arguments[1] == pytest.approx(np.array([np.arctan(x), np.sin(x), np.cos(x), np.tanh(x), x**0]), abs=1e-13)
    assert arguments[2] == pytest.approx(np.linalg.inv(matrix))


def test_a_function_gives_the_same_run_as_its_table():
    by_function = vl.OpenLoop(STEP.speed, 10, lambda t: float(np.interp(t, [1, 1.1], [0, 0.05])), hold_speed=True)
    assert error(vl.simulate(SEDAN, by_function), vl.simulate(SEDAN, STEP), "yaw_rate") < 3e-4


@pytest.mark.parametrize("start", [3.0, 7.01234])
def test_a_short_pulse_in_a_quiet_run_is_not_stepped_over(start):
    def pulse(time):
        return [400, 400, 0, 0] if start <= time < start + 0.008 else 0

    run = vl.simulate(plain_car(), vl.OpenLoop(20, 10, brake_torque=pulse))
    assert 20 - run["vx"][-1] == pytest.approx(800 / 0.34 * 0.008 / (1810 + 4 * 1.3 / 0.34**2), rel=0.01)


def test_a_fast_sine_is_followed():
    run = vl.simulate(SEDAN, vl.OpenLoop(20, 2, steer=lambda t: 0.02 * np.sin(60 * t)), sample_rate=777)
    assert run["steer"] == pytest.approx(0.02 * np.sin(60 * run["time"]), abs=0.02 * 1e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: vl.simulate("sedan", STEP), "vehicle: .*load_vehicle"),
        (lambda: vl.simulate(SEDAN, vl.StepSteer), "manoeuvre"),
        (lambda: vl.simulate(SEDAN, STEP, model="8-dof"), "Did you mean '8dof'"),
        (lambda: vl.simulate(SEDAN, STEP, tire="dugof"), "Did you mean 'dugoff'"),
        (lambda: vl.simulate(SEDAN, STEP, tire=[1]), "tire: "),
        (lambda: vl.simulate(SEDAN, STEP, road=0.5), "Road"),
        (lambda: vl.simulate(SEDAN, STEP, dt=0), "dt: "),
        (lambda: vl.simulate(SEDAN, STEP, dt="fine"), "dt: "),
        (lambda: vl.simulate(SEDAN, vl.OpenLoop(10, 14000), dt=1e-6), "dt: .*steps"),
        (lambda: vl.simulate(SEDAN, STEP, sample_rate=1e9), "at most 2,000,000 samples"),
        (lambda: vl.simulate(SEDAN, vl.StraightBraking(20), "bicycle"), "cannot brake"),
        (lambda: vl.simulate(SEDAN, vl.OpenLoop(20, 1, drive_torque=[1, 2])), "one for each wheel"),
        (lambda: vl.simulate(SEDAN, vl.OpenLoop(20, 1, steer=lambda t: np.nan)), "steer: nan"),
        (lambda: vl.OpenLoop(20, 1, brake_torque=-500), "no sign"),
        (lambda: vl.OpenLoop(200, 1), "km/h"),
        (lambda: vl.OpenLoop(20, 1e9), "duration"),
        (lambda: vl.simulate(SEDAN, STEP)["yawrate"], "Did you mean 'yaw_rate'"),
    ],
)
def test_bad_arguments_are_explained(call, message):
    with pytest.raises(vl.InputError, match=message):
        call()


def test_a_run_has_named_signals_with_units():
    run = vl.simulate(SEDAN, STEP, tire="blend")
    table = run.to_pandas()
    assert run["yaw_rate"].shape == (1001,)
    assert run["blend_weight"].shape == (1001, 4)
    assert set(run.units) == {*run, *run.metrics}
    assert np.array_equal(table["fz_2R"], run["fz"][:, 3])
    assert table.attrs["units"]["fz_2R"] == "N"


def test_the_blend_weight_keeps_its_rate_limit_and_stays_on_a_locked_wheel():
    run = vl.simulate(SEDAN, vl.StraightBraking(25), tire="blend", sample_rate=1000)
    assert np.diff(run["blend_weight"], axis=0).max() * 1000 == pytest.approx(20, rel=0.1)
    assert at(run, "blend_weight", 1.5) == pytest.approx(1, abs=2e-3)


def test_a_run_stops_and_resumes_from_any_state():
    whole, model = vl.simulate(SEDAN, vl.OpenLoop(20, 4, steer=0.05)), vl.Model(SEDAN)
    first = vl.Simulation(model, vl.OpenLoop(20, 4, steer=0.05))
    first.advance(0.3)
    assert (len(first.result()["time"]), first.is_over) == (31, False)
    second = vl.Simulation(model, vl.OpenLoop(0, 3.7))
    second.state = first.state
    second.set_inputs(steer=0.05)
    for simulation in (first, second):
        simulation.advance()
        assert simulation.result()["yaw_rate"][-371:] == pytest.approx(whole["yaw_rate"][30:], abs=2e-4)


def test_ctrl_c_stops_a_long_run_which_can_then_go_on():
    simulation = vl.Simulation(vl.Model(SEDAN), vl.OpenLoop(20, 5000, steer=0.01), dt=1e-4)
    simulation.advance(0.01)
    threading.Timer(0.05, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        simulation.advance()
    stopped = simulation.time
    simulation.advance(stopped + 0.5)
    run = simulation.result()
    assert run["time"][-1] == pytest.approx(stopped + 0.5, abs=0.011)
    assert abs(np.diff(run["vx"])).max() < 0.01


def test_inputs_and_runs_pickle():
    inputs = (
        SEDAN.with_tire("blend"),
        vl.OpenLoop(20, 1, steer=np.sin).replace(steer=0.02),
        "8dof",
        None,
        vl.Road((1, 0.5)),
    )
    run = vl.simulate(*inputs)
    assert b"_packed" not in pickle.dumps(inputs)
    assert np.array_equal(vl.simulate(*pickle.loads(pickle.dumps(inputs)))["fy"], pickle.loads(pickle.dumps(run))["fy"])


def test_another_vehicle_or_value_compiles_nothing(caplog):
    vl.simulate(SEDAN, STEP)
    with caplog.at_level(logging.WARNING, "vehlib"):
        for name in ("van", "three_axle_truck"):
            vl.simulate(
                vl.load_vehicle(name),
                vl.OpenLoop(15, 1, lambda t: t / 50, hold_speed=True),
                "7dof",
                "magic",
                vl.Road(0.7),
            )
    assert not caplog.records


@kernel
def pushing(tire, contact):
    """A linear law that also twists the car with its camber."""
    return Response(
        tire.slope * contact.kappa, -tire.slope * contact.tan_alpha, tire.twist * contact.camber * contact.grip, 0.0
    )


@parameters
class TwistingTire(MeasuredTire):
    law = pushing

    def pack(self):
        return record(slope=6e4, twist=1e3)


TwistingTire.model = "twisting"


@kernel
def weave(driver, path, view):
    return Command(driver.size * maths.sin(view.memory), 0, 0, 2, view.x > 50)


@parameters
class Weave(Manoeuvre):
    def plan(self, model):
        return Plan(model.rolling_state(20), 60, Schedule.of(model.wheel_count), (Driver(weave, record(size=0.02)),))


def test_a_law_and_a_driver_from_a_new_file_run_on_the_same_engine():
    run = vl.simulate(SEDAN.with_axles(roll_camber=0.8), Weave(), tire=TwistingTire())
    assert run["steer"] == pytest.approx(0.02 * np.sin(2 * run["time"]), abs=1e-9)
    assert run["x"][-2] <= 50 < run["x"][-1]
    assert run["mz"] == pytest.approx(np.outer(800 * run["roll"], np.ones(4)))


@pytest.mark.skipif(sys.platform != "linux", reason="The user's cache folder is found differently.")
def test_a_read_only_installation_caches_in_the_home_folder_and_runs_without_one(tmp_path):
    """A file where a folder belongs stops even the superuser from writing there."""
    shutil.copytree(PACKAGE, tmp_path / "vehlib", ignore=shutil.ignore_patterns("__pycache__"))
    for folder in (tmp_path / "vehlib").glob("**/"):
        (folder / "__pycache__").touch()
    (tmp_path / "no_home").touch()
    script = "import vehlib as vl; print(round(vl.DugoffTire(1e5, 6e4, 1).forces(0, -0.01, [4000]).fy[0]))"

    def start(home):
        environment = {"PYTHONPATH": str(tmp_path), "HOME": str(tmp_path / home)}
        command = [sys.executable, "-c", script]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)

    homeless, cold, warm = start("no_home"), start("home"), start("home")
    assert [each.stdout for each in (homeless, cold, warm)] == ["600\n"] * 3, homeless.stderr
    assert "NUMBA_CACHE_DIR" in homeless.stderr
    assert cold.stderr.endswith("This happens once.\n")
    assert warm.stderr == ""


def test_an_edit_to_an_equation_in_another_file_is_used_at_the_next_start(tmp_path):
    vl.simulate(SEDAN, vl.OpenLoop(20, 0.1), tire="linear")
    shutil.copytree(PACKAGE, tmp_path / "vehlib", ignore=shutil.ignore_patterns("*.tmp*", "*.pyc"))
    shutil.copytree(DATA, tmp_path / "data")
    script = (
        "import vehlib as vl; car = vl.load_vehicle('sedan');"
        "print(vl.simulate(car, vl.OpenLoop(20, 0.01, steer=1e-3), tire='linear')['fy'][-1, 0])"
    )

    def start():
        environment = os.environ | {"PYTHONPATH": str(tmp_path)}
        return subprocess.run(
            [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True, check=True
        )

    before, table = start(), tmp_path / "vehlib" / "tires" / "table.py"
    table.write_text(table.read_text().replace("return contact.tan_alpha +", "return 2 * contact.tan_alpha +"))
    after, again = start(), start()
    assert float(after.stdout) == pytest.approx(2 * float(before.stdout), rel=0.02)
    assert after.stderr.splitlines() == ["Compiling the linear tire. This happens once."]
    assert (again.stdout, again.stderr) == (after.stdout, "")
