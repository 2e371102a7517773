"""A sweep gives what `simulate` gives, wherever it runs, and loses no case."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import psutil
import pytest

import vehlib as vl
from vehlib.studies import plot_sweep

CAR, STEP = vl.load_vehicle("sedan"), vl.StepSteer(20, 0.02, duration=4)
SPEEDS = {"manoeuvre.speed": np.linspace(10, 30, 12)}


def metrics_of(row):
    return row.drop([*row.attrs["over"], "warnings", "error"]).to_dict()


def test_each_row_is_one_run_of_the_grid_in_order():
    over = {"vehicle.mass": [1500, 1800], "road.mu": [0.6, None, (0.9, 0.8)], "manoeuvre.speed": [15, 25]}
    table = vl.sweep(CAR, STEP, over, model="7dof", tire="dugoff")
    assert list(table.columns[:3]) == list(over)
    assert table["vehicle.mass"].tolist() == [1500] * 6 + [1800] * 6
    assert table["manoeuvre.speed"].tolist() == [15, 25] * 6
    assert table.attrs["units"]["peak_yaw_rate"] == "rad/s"
    for _, row in table.iterrows():
        mass, mu, speed = row.iloc[:3]
        run = vl.simulate(CAR.replace(mass=mass), STEP.replace(speed=speed), "7dof", "dugoff", vl.Road(mu=mu))
        assert metrics_of(row) == pytest.approx(run.metrics, nan_ok=True, rel=1e-12)


def test_a_table_of_samples_keeps_its_index_and_changes_a_vehicle_as_a_whole():
    samples = pd.DataFrame({"vehicle.mass": [1200, 2000], "vehicle.sprung_mass": [1050, 1800]}, ["light", "laden"])
    table = vl.sweep(CAR, STEP, samples, measure=lambda run: {"weight": run["fz"][0].sum(), "kind": run.model})
    assert table["weight"].to_dict() == pytest.approx({"light": 1200 * vl.G, "laden": 2000 * vl.G})
    assert table["kind"].tolist() == ["8dof"] * 2


@pytest.mark.parametrize(
    ("name", "value", "read", "expected"),
    [
        ("vehicle.axles[1].toe", 0.01, lambda car: car.each("toe"), [0, 0.01]),
        ("vehicle.axles[-1].toe", 0.01, lambda car: car.each("toe"), [0, 0.01]),
        ("vehicle.axles.track", 1.4, lambda car: car.each("track"), [1.4, 1.4]),
        ("tire.mu.scale", 0.5, lambda car: car.axles[1].tire.mu, np.multiply(CAR.axles[1].tire.mu, 0.5)),
        ("vehicle.axles[0].tire", "van", lambda car: car.axles[0].tire.mu, vl.load_tire("van").mu),
        ("vehicle.front_weight_share", 0.45, lambda car: [car.weight_shares[0], car.wheelbase], [0.45, 2.78]),
        ("vehicle.front_roll_share", 0.4, lambda car: car.each("roll_stiffness"), [36_000, 54_000]),
        ("vehicle.axles[0].tire.relaxation_length.scale", 2, lambda car: [car.axles[0].tire.relaxation_length], [0.7]),
        ("vehicle", "van", lambda car: [car.mass], [vl.load_vehicle("van").mass]),
    ],
)
def test_names_reach_their_parameter(name, value, read, expected):
    table = vl.sweep(CAR, lambda car: {f"p{i}": x for i, x in enumerate(read(car))}, {name: [value]})
    assert list(metrics_of(table.iloc[0]).values()) == pytest.approx(list(expected))


def test_a_tire_argument_does_not_undo_a_change_to_the_tire():
    van = vl.load_tire("van")
    table = vl.sweep(CAR, STEP, {"tire.relaxation_length": [0.9]}, tire=van)
    expected = vl.simulate(CAR, STEP, tire=van.replace(relaxation_length=0.9)).metrics
    assert metrics_of(table.iloc[0]) == pytest.approx(expected, nan_ok=True)


def test_a_coefficient_of_a_tir_file_can_be_scaled():
    def stiffness(car, tire):
        return car.tire_characteristics[0].cornering_stiffness

    table = vl.sweep(CAR, stiffness, {"tire.coefficients.PKY1.scale": [1, 1.2]}, tire=vl.load_tire("synthetic_mf61"))
    assert table["value"][1] / table["value"][0] == pytest.approx(1.2, rel=1e-3)


def test_controllers_pass_through_and_can_be_varied():
    braking, road = vl.StraightBraking(15), vl.Road(mu=0.5)
    expected = [
        vl.simulate(CAR, braking, road=road, controllers=c).metrics["stopping_distance"] for c in ([], [vl.ABS()])
    ]
    assert (
        vl.sweep(CAR, braking, {"controllers": [[], [vl.ABS()]]}, road=road)["stopping_distance"].tolist() == expected
    )
    assert vl.sweep(CAR, braking, {"road.mu": [0.5]}, controllers=[vl.ABS()])["stopping_distance"][0] == expected[1]


def test_a_failed_case_is_a_row_with_its_reason():
    over = {"vehicle.mass": [-5, 1600], "manoeuvre.steer": [lambda t: 1 / 0, 0.01]}
    with pytest.warns(vl.ValidityWarning, match="3 of 4 cases failed"):
        table = vl.sweep(CAR, vl.OpenLoop(20, 1), over)
    assert [text.split(":")[0] for text in table["error"]] == ["Vehicle", "Vehicle", "ZeroDivisionError", ""]
    assert table["peak_ay"].isna().tolist() == [True, True, True, False]


def test_a_runs_warnings_stay_in_its_row_and_are_announced_once():
    with pytest.warns(vl.ValidityWarning, match="2 of 3 cases have warnings") as caught:
        table = vl.sweep(CAR, STEP, {"road.mu": [0.1, 0.15, 1]}, tire="linear")
    assert len(caught) == 1
    assert ["linear tire" in text for text in table["warnings"]] == [True, True, False]


@pytest.mark.parametrize(
    ("over", "arguments", "cure"),
    [
        ({"vehicle.mas": [1]}, {}, "Did you mean 'mass'"),
        ({"maneuver.speed": [1]}, {}, "Did you mean 'manoeuvre'"),
        ({"vehicle.axles[2].toe": [0]}, {}, "there are 2"),
        ({"vehicle.length.scale": [2]}, {}, "no number to scale"),
        ({"road.mu": 0.5}, {}, "a list"),
        ({"road.mu": []}, {}, "a list"),
        ({"model": "7dof"}, {}, "a list"),
        ({}, {}, "give a grid"),
        ({"tire.mu": [1], "vehicle.axles.tire.mu": [1]}, {}, "same parameter"),
        ({"road.mu": range(10**12)}, {}, "more than 1,000,000"),
        ({"road.mu": [1]}, {"modle": "7dof"}, "Did you mean 'model'"),
        ({"road.mu": [1]}, {"model": "9dof"}, "model"),
        ({"road.mu": [1]}, {"workers": 0}, "workers"),
        ({"road.mu": [1]}, {"executor": "dask"}, "get_executor"),
    ],
)
def test_a_study_that_cannot_work_is_refused_before_it_starts(over, arguments, cure):
    with pytest.raises(vl.InputError, match=cure):
        vl.sweep(CAR, STEP, over, **arguments)


def same_on(executor):
    study = CAR, vl.OpenLoop(20, 2, steer=lambda t: 0.02 * min(t, 1)), SPEEDS
    measure = lambda run: {"end": run["y"][-1]}  # noqa: E731
    expected = vl.sweep(*study, measure=measure, workers=1)
    assert expected["end"].notna().all()
    pd.testing.assert_frame_equal(vl.sweep(*study, measure=measure, executor=executor), expected)


def test_threads_give_the_same_table():
    with ThreadPoolExecutor(3) as executor:
        same_on(executor)


def test_spawned_processes_take_lambdas_and_a_dead_one_loses_no_row():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        same_on(executor)
        with pytest.warns(vl.ValidityWarning, match="200 of 200 cases failed"):
            table = vl.sweep(CAR, lambda car, case: os._exit(1), {"case": range(200)}, executor=executor)
    assert table["error"].str.contains("BrokenProcessPool").all()


def test_a_local_dask_cluster_gives_the_same_table():
    distributed = pytest.importorskip("distributed")
    cluster = distributed.LocalCluster(n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address=None)
    with cluster, distributed.Client(cluster) as client:
        same_on(client.get_executor())


def test_a_study_that_cannot_be_pickled_runs_here(caplog):
    lock = threading.Lock()

    def case(car, number):
        with lock:
            threading.Event().wait(0.01)
        return number

    assert vl.sweep(CAR, case, {"number": range(150)}, workers=2)["value"].tolist() == list(range(150))
    assert "Going on with one core" in caplog.text


SCRIPT = """
import os, pathlib, sys, time
import vehlib as vl

print("top", flush=True)
parent, joined = os.getpid(), pathlib.Path(sys.argv[1])

def measure(run):
    if os.getpid() != parent:
        joined.touch()
    if not joined.exists():
        time.sleep(0.2)
    return {"pid": os.getpid()}

study = vl.load_vehicle("sedan"), vl.OpenLoop(20, 1, steer=lambda t: 0.01 * t)
table = vl.sweep(*study, {"road.mu": [0.5] * 600}, measure=measure, workers=2, progress=False)
print(table["pid"].nunique(), table["peak_ay"].nunique(), table["peak_ay"].count(), flush=True)
try:
    vl.sweep(*study, {"road.mu": [0.5] * 1000, "manoeuvre.speed": range(10, 110)}, workers=2, progress=False,
             measure=lambda run: print("under way", flush=True) if run["vx"][0] == 109 else 0)
except KeyboardInterrupt as interrupt:
    print("stopped", len(interrupt.table), (interrupt.table["error"] == "Not run.").mean() > 0.9, flush=True)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="sends Ctrl-C to a process group")
def test_a_script_with_no_main_guard_uses_two_processes_and_stops_on_ctrl_c(tmp_path):
    script = tmp_path / "study.py"
    script.write_text(SCRIPT)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    heed_ctrl_c = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.default_int_handler)}
    with subprocess.Popen([sys.executable, script, tmp_path / "joined"], **pipes, **heed_ctrl_c) as process:
        lines = [process.stdout.readline().strip() for _ in range(3)]
        children = psutil.Process(process.pid).children()
        os.killpg(process.pid, signal.SIGINT)
        output, errors = process.communicate(timeout=60)
    assert lines == ["top", "2 1 600", "under way"]
    assert output.endswith("stopped 100000 True\n")
    assert "Traceback" not in errors
    assert all(child.status() == psutil.STATUS_ZOMBIE for child in psutil.wait_procs(children, timeout=2)[1])


def test_plots_are_curves_a_map_or_dots():
    def figure(over):
        table = vl.sweep(CAR, lambda car, **_: car.mass, over)
        (ax,) = plot_sweep(table, "value")
        ax.figure.canvas.draw()
        plt.close(ax.figure)
        return ax

    masses = np.linspace(1500, 1900, 7)
    curves = figure({"vehicle.mass": masses[::-1], "name": ["a", r"$\b$"]})
    assert [line.get_ydata().tolist() for line in curves.lines] == [masses.tolist()] * 2
    assert curves.get_xlabel() == "vehicle.mass [kg]"
    assert len(figure({"vehicle.front_roll_share": [0.4, 0.6], "vehicle.mass": masses}).figure.axes) == 2
    dots = figure(pd.DataFrame({"speed": masses / 100, "vehicle.mass": masses})).collections[0].get_offsets()
    assert dots[:, 0].tolist() == pytest.approx(masses / 100 / vl.KPH)


OWN_LAW = """
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import vehlib as vl
from vehlib.compiled import kernel
from vehlib.parameters import parameters
from vehlib.tires import Response
from vehlib.tires.table import TableTire, slopes_and_peaks

# As in a notebook's cell: no other process can import this.
CELL = '''
@kernel
def half(value):
    return value / 2

@kernel
def soft(tire, contact):
    cx, cy, _, _ = slopes_and_peaks(tire, contact)
    return Response(cx * contact.kappa, -half(cy) * contact.tan_alpha, 0, 0)

@parameters
class SoftTire(TableTire):
    model = "soft"
    law = soft
'''
if __name__ == "__main__":
    exec(CELL)
    car, step = vl.load_vehicle("sedan"), vl.StepSteer(15, 0.01)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        table = vl.sweep(car, step, {"tire": ["soft", "linear"]}, executor=executor)
    here = [vl.simulate(car, step, tire=law).metrics["steady_ay"] for law in ("soft", "linear")]
    print(table["error"].tolist(), table["steady_ay"].tolist() == here, here[0] < here[1])
    print(car.with_tire("soft").axles[0].tire.forces(0.0, 0.0, 4000.0).mz)
"""


def test_a_law_from_a_notebook_reaches_the_workers_by_its_name(tmp_path):
    (script := tmp_path / "study.py").write_text(OWN_LAW)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True)
    assert done.stdout.splitlines() == ["['', ''] True True", "0.0"], done.stderr
