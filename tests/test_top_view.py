from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import vehlib as vl
from vehlib.workbook.scene import Scene
from vehlib.workbook.top_view import TopView

pytestmark = pytest.mark.filterwarnings("ignore::vehlib.errors.ValidityWarning")
SEDAN = vl.load_vehicle("sedan")


@pytest.fixture(scope="module")
def turn():
    return vl.simulate(SEDAN.replace(drag_area=0), vl.StepSteer(20, 4 * vl.DEG, duration=4), road=vl.Road(mu=0.5))


def log_of(run, *names):
    return vl.Run({name: run[name].copy() for name in ("time", *names)})


def drawn(view, start, panel=0):
    """The places that a close-up draws for the label that starts so."""
    marks = view.frame(view.function(**view.values))[0][1 + panel]
    return next((mark.x + 1j * mark.y for label, mark in marks.items() if label.startswith(start)), None)


@pytest.mark.parametrize("name", ["sedan", "three_axle_truck"])
def test_the_arrows_add_up_to_mass_times_acceleration_in_the_grounds_axes(name):
    car = vl.load_vehicle(name).replace(drag_area=0)
    run = vl.simulate(car, vl.StepSteer(12, 5 * vl.DEG, duration=5))
    view = TopView(run, time=4)
    tails, tips = drawn(view, "Tire force").reshape(2 * len(car.axles), -1)[:, :2].T
    place = run["x"] + 1j * run["y"]
    acceleration = (place[410] - 2 * place[400] + place[390]) / 0.1**2
    assert (tips - tails).sum() / view.metres_per_newton == pytest.approx(car.mass * acceleration, rel=0.02)
    front_left = np.exp(1j * run["yaw"][400]) * (car.axles[0].x + 0.5j * car.axles[0].track)
    assert tails[0] == pytest.approx(front_left)
    per_square = f"Tire force, {view.square / view.metres_per_newton / 1000:g} kN a square"
    assert per_square in [text.get_text() for text in view.figure.legends[0].texts]


def test_a_saturated_tire_reaches_its_circle_and_none_passes_it(turn):
    scene, rows = Scene(turn), np.arange(len(turn["time"]))
    force, limit = scene.forces(rows), scene.limits(rows)
    assert np.hypot(force.real / limit.real, force.imag / limit.imag).max() == pytest.approx(1, abs=0.03)
    view = TopView(turn, time=3)
    rings = drawn(view, "Friction circle").reshape(4, -1)[:, :-2]
    radii = abs(rings - rings.mean(axis=1, keepdims=True)).min(axis=1) / view.metres_per_newton
    assert radii == pytest.approx(limit[300].imag)


def test_split_friction_shows_in_the_circles_and_on_the_ground():
    run = vl.simulate(SEDAN, vl.OpenLoop(10, 0.5), road=vl.Road(mu=(0.8, 0.2)))
    limits = Scene(run).limits(10).imag
    assert limits[::2] / limits[1::2] == pytest.approx(4, rel=0.02)
    assert drawn(TopView(run), "Change of surface")[:2].imag == pytest.approx(0)


def test_a_linear_tire_has_no_circle_and_a_bicycle_no_track():
    view = TopView(vl.simulate(SEDAN, vl.OpenLoop(10, 0.5, steer=0.02), model="bicycle", tire="linear"))
    assert drawn(view, "Friction circle") is None
    assert drawn(view, "Tire force")[::6].imag == pytest.approx(0)


def test_cones_stand_on_the_ground_and_those_hit_are_marked():
    run = vl.simulate(SEDAN, vl.DoubleLaneChange(30), road=vl.Road(mu=0.4))
    view = TopView(run, time=2)
    assert drawn(view, "Cone") + run["x"][200] + 1j * run["y"][200] == pytest.approx(
        run.manoeuvre.cones(SEDAN) @ [1, 1j]
    )
    assert len(drawn(view, "Counts as hit")) == run.metrics["cones_hit"] > 0


@pytest.mark.parametrize("names", [("vx", "vy", "yaw_rate"), ("x", "y", "vx", "vy"), ("x", "y", "yaw")])
def test_a_log_without_wheels_is_placed_from_what_it_has_across_gaps(turn, names):
    log = log_of(turn, *names)
    log.signals["time"] += 1.7e9
    log[names[0]][50:60] = np.nan
    view = TopView(log, time=3)
    (scene,) = view.scenes.values()
    assert scene.place == pytest.approx(turn["x"] + 1j * turn["y"], abs=0.03)
    assert scene.yaw == pytest.approx(turn["yaw"], abs=0.005)
    assert drawn(view, "Tire force") is None
    assert "sedan's" in view.readout
    assert "sedan's" not in TopView(log, SEDAN).readout


def test_a_log_of_speed_and_steering_wheel_alone_follows_the_turning_circle():
    time, radius = np.linspace(0, 20, 201), 10
    wheel = SEDAN.steering_ratio * np.arctan(SEDAN.wheelbase / radius)
    scene = Scene(vl.Run({"time": time, "vx": np.full(201, 3.0), "steering_wheel": np.full(201, wheel)}), SEDAN)
    assert abs(scene.place - 1j * radius) == pytest.approx(radius, rel=1e-3)
    assert "no tire slipped" in scene.notes[0]


@pytest.mark.parametrize("name", ["revs_250lm_a", "comma_rav4_a"])
def test_real_logs_play(name):
    path = Path(__file__).parents[2] / "shared" / "logs" / f"{name}.csv"
    if not path.exists():
        pytest.skip("The real logs are not here.")
    view = TopView(vl.read_log(path), SEDAN)
    first = view.canvas.layers()
    view.set(time=view.duration)
    assert view.canvas.layers() != first


def test_runs_of_different_lengths_play_together_and_names_stay_text(turn):
    view = TopView({"_$a^^$ <b>": turn, "Short": turn.between(0, 1)})
    axes = view.figure.axes
    view.play.value = 2000
    assert view.values == {"time": 2}
    assert "Short (ended)" in view.readout
    assert "&lt;b&gt;" in view.overlay.value
    assert view.figure.axes == axes
    assert axes[1].get_title() == "_$a^^$ <b>"
    view.set(time=1)
    assert view.play.value == 1000


def test_a_gif_plays_in_real_time_and_leaves_the_view_alone(turn, tmp_path):
    view = TopView(turn, time=3)
    before = view.canvas.still([])
    view.save_gif(tmp_path / "turn.gif", start=1, end=1.2, speed=0.5)
    assert view.canvas.still([]) == before
    view.set(time=1.2)
    with Image.open(tmp_path / "turn.gif") as gif:
        assert (gif.n_frames, gif.info["duration"], gif.info["loop"]) == (11, 40, 0)
        gif.seek(10)
        difference = np.asarray(gif.convert("RGB"), int) - view.canvas.pixels()[..., :3]
    assert abs(difference[30:]).max() < 60  # below the clock


def test_bad_requests_are_refused(turn, tmp_path):
    view = TopView(turn)
    for call, message in [
        (lambda: TopView([]), "up to 6"),
        (lambda: TopView(7 * [turn]), "up to 6"),
        (lambda: TopView("run.csv"), "give a run"),
        (lambda: TopView(turn, time=9), "0 to 4 s"),
        (lambda: TopView({"Mine": log_of(turn, "ay")}), "Mine.*needs x and y"),
        (lambda: view.save_gif(tmp_path / "a.mp4"), r"\.gif"),
        (lambda: view.save_gif(tmp_path / "a.gif", start=5), "before the end"),
        (lambda: view.save_gif(tmp_path / "a.gif", speed=0.001), "most is 1000"),
    ]:
        with pytest.raises(vl.InputError, match=message):
            call()
    assert not list(tmp_path.iterdir())
