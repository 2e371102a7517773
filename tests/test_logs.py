"""Reading, cross-checking and saving logs. All data are synthetic, but for the real logs at the end."""

import functools
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import vehlib as vl
from vehlib.logs import append_record, check_log, for_vehicle
from vehlib.logs.cleaning import without_spikes
from vehlib.paths import DATA
from vehlib.vehicle.brochure import Brochure
from vehlib.vehicle.saving import save_vehicle

REAL = Path(__file__).parents[2] / "shared" / "logs"
SAVED_RUN = Path(__file__).parent / "data" / "run_version_1.npz"
SEDAN = vl.load_vehicle("sedan")
pytestmark = pytest.mark.filterwarnings("error::vehlib.errors.ValidityWarning")


@functools.cache
def weave():
    torque = vl.OpenLoop(20, 20, lambda t: 0.03 * np.sin(t), lambda t: 100 + 120 * np.sin(0.7 * t))
    return vl.simulate(SEDAN, torque)


def sensors(*names):
    noise = {"yaw_rate": 0.003, "ay": 0.1, "ax": 0.1, "vx": 0.02}
    random = np.random.default_rng(0)
    names = ("time", *(names or ("steer", "vx", "vy", "yaw_rate", "ax", "ay", "roll")))
    return pd.DataFrame({name: random.normal(weave()[name], noise.get(name, 0)) for name in names})


def test_an_exported_run_reads_back(tmp_path):
    weave().to_pandas().to_csv(path := tmp_path / "run.csv", index=False)
    log = vl.read_log(path)
    for name in ("time", "steer", "yaw_rate", "sideslip", "fz", "wheel_speed", "drive_torque"):
        assert log[name] == pytest.approx(weave()[name])


def test_a_mapping_in_code_or_in_a_file(tmp_path):
    run = weave()
    table = pd.DataFrame({"Zeit": run["time"], "LW": run["steer"] * 16 / vl.DEG + 2, "quer": -run["ay"] / vl.G})
    columns = {
        "time": "zeit",
        "steer": {"column": "LW", "unit": "deg", "ratio": 16, "offset": 2},
        "ay": {"column": "quer", "unit": "g", "sign": -1},
    }
    (path := tmp_path / "columns.yaml").write_text(json.dumps(columns))
    for log in (vl.read_log(table, columns), vl.read_log(table, path)):
        assert log["steer"] == pytest.approx(run["steer"])
        assert log["ay"] == pytest.approx(run["ay"])
        assert log.metrics["peak_ay"] == pytest.approx(run.metrics["peak_ay"])


def test_a_carsim_export(tmp_path):
    run = weave()
    degrees = {"AVz": run["yaw_rate"], "Roll": run["roll"], "Steer_SW": 16 * run["steer"]}
    degrees |= {"Steer_L1": run["steer"] + 0.002, "Steer_R1": run["steer"] - 0.002}
    columns = {"Time": run["time"], "Vx": run["vx"] / vl.KPH, "Ay": run["ay"] / vl.G, "Fz_R2": run["fz"][:, 3]}
    table = pd.DataFrame(columns | {name: values / vl.DEG for name, values in degrees.items()})
    table.to_csv(path := tmp_path / "LastRun.csv", index=False, float_format="%16.8f")
    log = vl.read_log(path)
    for name in ("vx", "ay", "yaw_rate", "roll", "steer"):
        assert log[name] == pytest.approx(run[name], abs=1e-6)
    assert log["fz"][:, 3] == pytest.approx(run["fz"][:, 3])


def test_the_vehicle_gives_steer_and_speed_from_the_wheels():
    rims = {f"wheel_{wheel}_kph": 72.0 for wheel in ("fl", "fr", "rl", "rr")}
    log = for_vehicle(vl.read_log(pd.DataFrame({"t": [0, 0.1], "steering_wheel_deg": 32.0, **rims})), SEDAN)
    assert (log["steer"][0], log["vx"][0], log["wheel_speed"][0, 3]) == pytest.approx((2 * vl.DEG, 20, 20 / 0.32))


@pytest.mark.parametrize(
    "time",
    [
        1.7e9 + np.array([0, 0.01, 0.03, 0.06]),
        [f"2024-05-31 14:03:07.{part}" for part in ("00", "01", "03", "06")],
        [f"14:03:07.{part}" for part in ("00", "01", "03", "06")],
        pd.to_datetime([0, 10, 30, 60], unit="ms"),
    ],
)
def test_clock_time_counts_from_the_first_sample(time):
    assert vl.read_log(pd.DataFrame({"time": time, "vx": 1.0}))["time"] == pytest.approx([0, 0.01, 0.03, 0.06])


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("时间（秒）,车速（公里/小时）\n0,72\n0.1,90\n", {"time": "时间", "vx": "车速"}),  # noqa: RUF001
        ("t/s,v/km/h\n0,72\n0.1,90\n", {"vx": "v/km/h"}),
        ("time,v\n0,72\n0.1,90\n", {"vx": "v [km/h]"}),
        ("time,speed_ms\n0,20\n0.1,25\n", None),
        ("time,vx [km/h],vx [mph]\n0,72,0\n0.1,90,0\n", {"vx": "vx [km/h]"}),
        ("time,vx,steer\n0,20,NaN\n0.1,25,NaN\n", None),
        ("time,vx\n23:59:59.95,20\n00:00:00.05,25\n", None),
    ],
)
def test_other_ways_to_write_one_log(tmp_path, text, columns):
    (path := tmp_path / "试验 é.csv").write_text(text, "utf-8")
    log = vl.read_log(path, columns)
    assert log.to_pandas().to_numpy() == pytest.approx(np.array([[0, 20], [0.1, 25]]))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"vx": ["a", "b"]}, "give one column"),
        ({"wheel_steer": "a"}, "one for each wheel"),
        ({"vx": "车速"}, "read as UTF-8"),
        ("map.yaml", "one line for each signal"),
    ],
)
def test_a_mapping_that_cannot_work(tmp_path, monkeypatch, columns, message):
    monkeypatch.chdir(tmp_path)
    Path("map.yaml").write_text("map.yaml")
    Path("log.csv").write_text("time,a,b,车速\n0,1,2,3\n0.1,1,2,3\n", "gbk")
    with pytest.raises(vl.InputError, match=message):
        vl.read_log("log.csv", columns)


def test_disorder_repeats_and_gaps():
    time, speed = [0, 0.2, 0.1, 0.2, np.nan, 0.3, 0.4, 2, 4], [1, 2, np.nan, 4, 9, 3, 3, np.nan, 3]
    log = vl.read_log(pd.DataFrame({"time": time, "vx": speed}))
    assert log["vx"] == pytest.approx([1, 2, 3, 3, 3, np.nan, 3], nan_ok=True)
    assert all(word in " ".join(log.notes) for word in ("sorted", "no time", "averaged", "gap"))


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        ({"Zeit": [0, 0.1], "vx": 1}, None, "found are: Zeit, vx"),
        ({"time": [0, 0.1], "vx": 1}, {"steer": "delta"}, "found are: time, vx"),
        ({"time": [0, 0.1], "vx": 1}, {"stear": "vx"}, "Did you mean 'steer'"),
        ({"time": [0, 0.1], "speed": 80}, None, "'speed' states no unit"),
        ({"time": [0, 0.1], "steer": 30}, None, r"steer \[deg\]"),
        ({"time": [0, 10], "vx": 1}, None, r"time \[ms\]"),
        ({"Time": [0, 0.1], "Vx": 80}, None, "states no unit"),
        ({"time": [0, 0.1], "vx [deg]": 1}, None, "cannot be turned into m/s"),
        ({"time": [0, 0.9, 0, 0.1], "vx": 1}, None, "row 3: time jumps back"),
    ],
)
def test_what_is_unclear_is_asked_for(table, columns, message):
    with pytest.raises(vl.InputError, match=message):
        vl.read_log(pd.DataFrame(table), columns)


@pytest.mark.parametrize(
    ("signal", "fault", "kind"),
    [
        *((name, np.negative, "sign") for name in ("steer", "yaw_rate", "ay", "roll", "ax")),
        ("ay", lambda values: values / vl.G, "unit"),
        ("ax", lambda values: values / vl.G, "unit"),
        ("vx", lambda values: values / vl.KPH, "unit"),
        ("steer", lambda values: values * 16, "unit"),
        ("yaw_rate", lambda values: values / vl.DEG, "unit"),
        ("yaw_rate", lambda values: values.shift(30).bfill(), "lag"),
        ("ay", lambda values: values.shift(15).bfill(), "lag"),
    ],
)
def test_a_fault_is_named_and_its_cure_works(signal, fault, kind):
    table = sensors()
    truth, table[signal] = table[signal], fault(table[signal])
    (finding,) = check_log(vl.Run({name: table[name].to_numpy() for name in table}))
    assert (finding.signal, finding.kind) == (signal, kind)
    cured = vl.read_log(table, {signal: finding.cure})[signal]
    assert np.median(np.abs(cured - truth)) < 0.1 * truth.std()


@pytest.mark.parametrize("signal", ["vy", "sideslip"])
def test_a_flipped_vy_is_not_taken_for_a_lag(signal):
    table = sensors("steer", "vx", "yaw_rate", "ay", signal)
    table[signal] *= -1
    with pytest.warns(vl.ValidityWarning):
        log = vl.read_log(table)
    assert [(each.signal, each.kind) for each in check_log(log)] == [(signal, "sign")]
    assert vl.read_log(table, {signal: {"sign": -1}})["vy"] == pytest.approx(weave()["vy"], abs=0.01)
    assert "vy" not in vl.identify(SEDAN, log.between(0, 10), ["yaw_inertia"]).errors.index


@pytest.mark.filterwarnings("ignore::vehlib.errors.ValidityWarning")
@pytest.mark.parametrize("name", ["sedan", "van", "formula_student"])
def test_sound_runs_raise_no_alarm(name):
    manoeuvres = vl.DoubleLaneChange(22), vl.DoubleLaneChange(33), vl.StepSteer(30, 0.02), vl.StraightBraking(25)
    for manoeuvre in (*manoeuvres, vl.OpenLoop(30, 10, lambda t: 0.01 * np.sin(5 * t), hold_speed=True)):
        run = vl.simulate(vl.load_vehicle(name), manoeuvre)
        few = vl.Run({signal: run[signal] for signal in ("time", "steer", "vx", "yaw_rate", "ay")})
        assert check_log(run) == check_log(few) == [], manoeuvre


def test_the_reference_runs_raise_no_alarm():
    assert [vl.read_log(path).warnings for path in (DATA / "reference").glob("*/*.csv")] == [()] * 5


def test_spikes_go_and_steps_and_waves_stay():
    samples = np.arange(300)
    for clean in (1.0 * (samples > 100), np.sin(0.05 * samples), np.sin(0.9 * samples), sensors()["ay"].to_numpy()):
        assert (without_spikes(clean) == clean).all()
    spiky = np.sin(0.05 * samples) + 3 * np.isin(samples, [0, 50, 200, 201])
    assert without_spikes(spiky) == pytest.approx(np.sin(0.05 * samples), abs=0.16)


def test_a_run_saves_whole_and_can_be_run_again(tmp_path):
    car, road = SEDAN.with_tire(vl.load_tire("synthetic_mf61")), vl.Road.named("wet").then(30, vl.Road(mu=(0.5, 0.6)))
    manoeuvre = vl.OpenLoop(20, 2, lambda t: 0.02 * t, brake_torque=lambda t: (0, 50, 0, 0) if t > 1 else 0)
    run = vl.simulate(car, manoeuvre, road=road)
    run.controllers, run.warnings = (vl.ABS(), weave), ("careful",)
    run.save(path := tmp_path / "run.npz")
    loaded = vl.load_run(path)
    assert (loaded.vehicle, loaded.road, loaded.model, loaded.warnings) == (car, road, "8dof", ("careful",))
    assert (loaded.controllers[0], loaded.controllers[1].name, loaded.metrics) == (vl.ABS(), "weave", run.metrics)
    assert all(np.array_equal(loaded[name], run[name]) for name in run)
    again = vl.simulate(loaded.vehicle, loaded.manoeuvre, road=loaded.road)
    assert again["yaw_rate"] == pytest.approx(run["yaw_rate"], abs=1e-4)


def test_a_run_of_format_version_1_still_opens():
    """Every later release must open this file. Never write it again: add one for each new version."""
    run = vl.load_run(SAVED_RUN)
    assert (run["yaw_rate"][-1], run["fz"].shape, run.model) == (0.05415389442188754, (21, 4), "8dof")
    assert (run.metrics["peak_ay"], run.vehicle.mass, run.road.mu) == (
        1.008088017996096,
        1573,
        pytest.approx(0.8, 0.01),
    )
    kinds = type(run.vehicle), type(run.manoeuvre), type(run.controllers[0]), run.vehicle.axles[0].tire.model
    assert kinds == (vl.Vehicle, vl.OpenLoop, vl.ABS, "blend")
    assert run.manoeuvre.steer(0.1) == pytest.approx(0.01)


@pytest.mark.parametrize("limit", ["MAX_RUN_BYTES", "MAX_HEADER_BYTES"])
def test_a_run_that_unpacks_to_too_much_is_refused(monkeypatch, limit):
    monkeypatch.setattr(f"vehlib.simulation.archive.{limit}", 2000)
    with pytest.raises(vl.InputError, match="unpacks to"):
        vl.load_run(SAVED_RUN)


def test_a_full_disk_leaves_earlier_files(tmp_path):
    resource = pytest.importorskip("resource")
    run, record = vl.load_run(SAVED_RUN), tmp_path / "record.csv"
    writers = [
        lambda: run.save(tmp_path / "run.npz"),
        lambda: save_vehicle(SEDAN, tmp_path / "car.yaml"),
        lambda: append_record(record, vl.compare(run, run)),
    ]
    for write in writers:
        write()
    brochure = Brochure(mass=1350, wheelbase=2.64, width=1.79, height=1.46)
    before, limits = (
        {path: path.read_bytes() for path in tmp_path.glob("[!.]*")},
        resource.getrlimit(resource.RLIMIT_FSIZE),
    )
    resource.setrlimit(resource.RLIMIT_FSIZE, (500, limits[1]))
    try:
        for write in (*writers, lambda: brochure.save(tmp_path / "new.yaml")):
            with pytest.raises(vl.InputError, match="cannot be written"):
                write()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path: path.read_bytes() for path in tmp_path.glob("[!.]*")} == before


def test_a_record_leaves_no_other_file(tmp_path):
    run = vl.load_run(SAVED_RUN)
    append_record(tmp_path / "record.csv", vl.compare(run, run))
    assert [path.name for path in tmp_path.iterdir()] == ["record.csv"]


def test_a_log_says_where_it_breaks_off_and_where_a_formula_failed(tmp_path):
    (tmp_path / "cut.csv").write_text("time,vx\n" + "".join(f"{step / 10},20.25\n" for step in range(20))[:-5])
    log = vl.read_log(tmp_path / "cut.csv")
    assert log["vx"].tolist() == [20.25] * 19
    assert "ends in the middle of row 21" in " ".join(log.notes)
    pd.DataFrame({"time": [0, 0.1, 0.2], "vx": [20, "#DIV/0!", 22]}).to_excel(tmp_path / "a.xlsx", index=False)
    log = vl.read_log(tmp_path / "a.xlsx")
    assert log["vx"].tolist() == [20, 21, 22]
    assert "row 3, column 'vx': the cell reads #DIV/0!" in " ".join(log.notes)


def test_dates_in_a_spreadsheet_may_start_at_midnight(tmp_path):
    time = pd.date_range("2024-05-31", periods=3, freq="100ms")
    pd.DataFrame({"time": time, "vx": 20}).to_excel(tmp_path / "a.xlsx", index=False)
    assert vl.read_log(tmp_path / "a.xlsx")["time"] == pytest.approx([0, 0.1, 0.2])


def test_a_new_process_knows_an_estimate_and_its_estimator(tmp_path):
    run = vl.Run({"time": np.arange(2.0), "gyro_bias": np.zeros(2)})
    run.controllers = (vl.estimation.Estimator(),)
    run.save(tmp_path / "run.npz")
    script = "import sys, vehlib; r = vehlib.load_run(sys.argv[1]); print(r.units, type(r.controllers[0]).__name__)"
    done = subprocess.run([sys.executable, "-c", script, tmp_path / "run.npz"], capture_output=True, text=True)
    assert done.stdout.strip() == "{'time': 's', 'gyro_bias': 'rad/s'} Estimator"


def test_two_processes_with_their_own_temporary_folders_share_a_record(tmp_path):
    script = """import sys, vehlib as vl
run = vl.load_run(sys.argv[1])
comparison = vl.compare(run, run)
print(flush=True)
sys.stdin.read()
for line in range(15):
    vl.logs.append_record(sys.argv[2], comparison)"""
    command, writers = [sys.executable, "-c", script, SAVED_RUN, tmp_path / "record.csv"], []
    for name in "ab":
        (tmp_path / name).mkdir()
        environment = os.environ | {"TMPDIR": str(tmp_path / name)}
        writers.append(subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
    for writer in writers:
        writer.stdout.readline()
    for writer in writers:  # they start together
        writer.stdin.close()
        writer.stdout.close()
    assert [writer.wait() for writer in writers] == [0, 0]
    assert len(pd.read_csv(tmp_path / "record.csv")) == 30


def test_a_model_that_stops_early_never_agrees():
    run, reference = vl.load_run(SAVED_RUN), vl.load_run(SAVED_RUN)
    assert vl.compare(run, reference).conclusion.startswith("Agrees")
    for name in run.signals.keys() - {"time"}:
        run[name][15:] = np.nan
    assert vl.compare(run, reference).conclusion.startswith("Differs: the model tips over")


def test_logs_and_replays_save_too(tmp_path):
    log = vl.read_log(sensors())
    for run in (log, vl.replay(SEDAN, log)):
        run.save(tmp_path / "run.npz")
        loaded = vl.load_run(tmp_path / "run.npz")
        assert (repr(loaded), loaded.notes) == (repr(run), run.notes)
    assert np.array_equal(loaded.manoeuvre.inputs["steer"], log["steer"])


def test_other_files_are_refused(tmp_path):
    header = np.frombuffer(json.dumps({"version": 99, "vehlib": "9.0"}).encode(), np.uint8)
    np.savez(tmp_path / "newer.npz", header=header)
    np.savez(tmp_path / "pickled.npz", header=np.array([{"version": 1}], object))
    (tmp_path / "table.npz").write_text("time,vx")
    for name, message in (("newer", "Update"), ("pickled", "damaged"), ("table", "read_log"), ("none", "be read")):
        with pytest.raises(vl.InputError, match=message):
            vl.load_run(tmp_path / f"{name}.npz")


@pytest.mark.skipif(not REAL.is_dir(), reason="the real logs are not distributed with vehlib")
def test_the_real_logs():
    for piece in "ab":
        assert len(vl.read_log(REAL / f"revs_250lm_{piece}.csv")["sideslip"]) == 15000
    with pytest.warns(vl.ValidityWarning):
        roll, lag = check_log(vl.read_log(REAL / "iac_putnam_a.csv"))
    assert (roll.signal, roll.cure, lag.signal) == ("roll", {"unit": "deg"}, "yaw_rate")
    assert lag.cure["delay"] == pytest.approx(0.32, abs=0.05)
    with pytest.warns(vl.ValidityWarning, match="ay seems to have a flipped sign"):
        vl.read_log(REAL / "comma_rav4_a.csv", {"yaw_rate": "can_yaw_rate_degps", "ay": "can_ay_mps2"})
