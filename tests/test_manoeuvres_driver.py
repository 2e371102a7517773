"""The courses, the judging of cones, and a driver who must cope with any vehicle, speed and road."""

import math

import numpy as np
import pytest
from cars import plain_car, random_car

import vehlib as vl
from vehlib import DEG, KPH, G, manoeuvres
from vehlib.manoeuvres.lanes import cones_hit
from vehlib.manoeuvres.preview import path_through
from vehlib.simulation.path import CURVATURE, PATH_X, PATH_Y, STATION

pytestmark = pytest.mark.filterwarnings("ignore::vehlib.ValidityWarning")
SEDAN = vl.load_vehicle("sedan")
VEHICLES = {
    **{name: vl.load_vehicle(name) for name in ("sedan", "van", "formula_student", "light_truck", "three_axle_truck")},
    "oversteering": SEDAN.with_axles(x=[1.7, -1.08], drive_share=[0, 1], roll_stiffness=[34000, 56000]),
    "four-wheel steering": SEDAN.with_axles(steer=[1, -0.4]),
    "rear steering": SEDAN.with_axles(steer=[0, -1]),
    **{f"random {seed}": random_car(seed) for seed in range(100, 106)},
}
SLIDE = 20 * DEG


def gliding(x, y, yaw=0.0):
    return vl.Run({"x": x, "y": y + 0 * x, "yaw": yaw + 0 * x}, SEDAN, vl.DoubleLaneChange(20), vl.Road(), "8dof")


def test_lanes_have_the_standards_dimensions():
    first = [(0, 15, 0, 2.23), (45, 70, 3.5, 5.91), (95, 125, 0, 2.59)]
    second = [(0, 12, 0, 2.23), (25.5, 36.5, 3.23, 6.03), (49, 61, 0, 3)]
    np.testing.assert_allclose(vl.DoubleLaneChange(20).lanes(SEDAN), first)
    np.testing.assert_allclose(vl.ObstacleAvoidance(20).lanes(SEDAN), second)
    np.testing.assert_allclose(vl.ObstacleAvoidance(20, direction="right").lanes(SEDAN)[1], (25.5, 36.5, -6.03, -3.23))


def test_cones_are_judged_by_the_body_and_a_missed_lane_counts_whole():
    lanes, x = vl.DoubleLaneChange(20).lanes(SEDAN), np.arange(-20, 150, 0.2)

    def hit(run):
        return cones_hit(run, lanes).reshape(3, 2, 5).sum(axis=2).tolist()

    assert hit(gliding(x, 1.115)) == [[0, 0], [5, 5], [0, 0]]  # never steers
    assert hit(gliding(x, 0.89))[0] == [5, 0]  # the CG is inside, the body 1 cm out
    assert hit(gliding(x, 1.115, 8 * DEG))[0] == [5, 5]  # crabbing
    assert hit(gliding(x[x < 120], 1.115))[2] == [5, 5]  # stops short


def test_a_cone_at_the_end_of_a_lane_can_touch_the_door():
    lanes = vl.DoubleLaneChange(20).lanes(SEDAN)
    x = np.append(np.arange(-20, 150, 0.2), 15)
    run = gliding(x, np.where(x == 15, 1.35, 1.115), np.where(x == 15, 0.1, 0))
    assert np.flatnonzero(cones_hit(run, lanes[:1])).tolist() == [9]


@pytest.mark.parametrize("surface", ["dry", "wet", "snow"])
@pytest.mark.parametrize("name", VEHICLES)
def test_driver_is_clean_from_walking_pace_and_does_not_spin_when_too_fast(name, surface):
    vehicle, road = VEHICLES[name], vl.Road.named(surface)
    scale = math.sqrt(road.mu * G)  # at 6 times this, the line needs about a quarter of the friction
    for speed in (5 * KPH, 3 * scale, 6 * scale):
        assert vl.simulate(vehicle, vl.DoubleLaneChange(speed), road=road).metrics["cones_hit"] == 0
    if vehicle.axles[0].steer:  # with the rear alone steered, nothing can catch a rear that slides
        assert vl.simulate(vehicle, vl.DoubleLaneChange(11 * scale), road=road).metrics["peak_sideslip"] < SLIDE


@pytest.mark.parametrize("model", ["bicycle", "7dof", "8dof"])
@pytest.mark.parametrize("tire", ["linear", "dugoff", "magic", "blend"])
def test_sedan_clears_part_1_at_80(model, tire):
    run = vl.simulate(SEDAN, vl.DoubleLaneChange(80 * KPH), model, tire)
    assert run.metrics["cones_hit"] == 0
    assert abs(run.metrics["final_offset"]) < 0.02
    assert not run.warnings


@pytest.mark.parametrize("course", [vl.DoubleLaneChange, vl.ObstacleAvoidance])
@pytest.mark.parametrize("mu", [1.0, 0.2])
def test_highest_clean_speed_uses_most_of_the_friction(course, mu):
    found = manoeuvres.highest_clean_speed(SEDAN, course, road=vl.Road(mu=mu))
    speed = found.metrics["highest_clean_speed"]
    assert 0.7 < found.metrics["peak_ay"] / (mu * G) < 1.05
    assert speed == found["speed"][found["clean"]].max()
    assert found["speed"][found["speed"] > speed].min() <= speed + 0.5 * KPH


def test_a_course_that_cannot_be_driven_has_no_clean_speed():
    bus = vl.load_vehicle("three_axle_truck").replace(length=18)
    found = manoeuvres.highest_clean_speed(bus, vl.ObstacleAvoidance)
    assert math.isnan(found.metrics["highest_clean_speed"])
    assert found.notes == ("No speed was clean.",)


def test_part_2_releases_the_throttle_2_m_into_the_course():
    run = vl.simulate(SEDAN, vl.ObstacleAvoidance(15))
    driven = run["drive_torque"].any(axis=1)
    assert driven[run["x"] < 2].all()
    assert not driven[run["x"] > 3.6].any()
    assert "did not finish" in vl.simulate(SEDAN, vl.ObstacleAvoidance(6), road=vl.Road(grade=0.1)).warnings[0]


@pytest.mark.parametrize("course", [vl.DoubleLaneChange, vl.ObstacleAvoidance])
@pytest.mark.parametrize("name", ["sedan", "three_axle_truck"])
@pytest.mark.parametrize("speed", [1 * KPH, 8 * KPH, 19 * KPH])
def test_a_slow_run_does_not_roll_to_a_stop(course, name, speed):
    run = vl.simulate(VEHICLES[name], course(speed))
    assert run.metrics["cones_hit"] == 0
    assert run.metrics["exit_speed"] == pytest.approx(speed, rel=0.01)


def test_a_turn_beyond_full_lock_is_named():
    angle = np.linspace(0, 4, 40)
    hairpin = vl.FollowPath(1, 2.5 * np.sin(angle), 2.5 - 2.5 * np.cos(angle))
    radius = math.hypot(SEDAN.wheelbase / math.tan(35 * DEG), SEDAN.axles[1].x)
    assert f"radius of {radius:.1f} m on which it turns at full lock" in vl.simulate(SEDAN, hairpin).warnings[-1]
    for circle, cure in ((vl.SteadyCircle(radius=3), "larger radius"), (vl.SteadyCircle(speed=2), "faster")):
        assert cure in vl.simulate(SEDAN, circle).warnings[-1]


@pytest.mark.parametrize("controllers", [[], [vl.LaneKeeping()]])
@pytest.mark.parametrize("spacing", [1, 5])
def test_the_steer_holds_to_the_end_of_a_path_that_ends_in_a_bend(controllers, spacing):
    angle = np.arange(0, 201, spacing) / 125
    bend = vl.FollowPath(22, 125 * np.sin(angle), 125 - 125 * np.cos(angle), hands_off=bool(controllers))
    steer = vl.simulate(SEDAN, bend, controllers=controllers)["steer"]
    np.testing.assert_allclose(steer[-100:], steer[-300:-100].mean(), rtol=0.1)


def test_path_rows_are_evenly_spaced_and_have_the_circles_curvature():
    angle = np.repeat(np.linspace(0, 5, 15), 2)  # far apart, and each given twice
    path = path_through(30 * np.sin(angle), 30 - 30 * np.cos(angle))
    np.testing.assert_allclose(np.hypot(*np.diff(path[:, [PATH_X, PATH_Y]].T)), path[1, STATION], rtol=1e-3)
    np.testing.assert_allclose(path[400:-400, CURVATURE], 1 / 30, rtol=0.02)


def test_following_a_figure_of_eight():
    angle = np.linspace(0, 2 * np.pi, 120)
    run = vl.simulate(SEDAN, vl.FollowPath(10, 80 * np.sin(angle), 40 * np.sin(2 * angle)))
    assert run.metrics["peak_lateral_error"] < 0.1
    assert run.metrics["peak_ay"] > 4
    assert math.hypot(run["x"][-1], run["y"][-1]) < 0.3
    assert not run.warnings


def test_noisy_points_far_from_the_origin_give_calm_steering():
    x = np.arange(300.0)
    y = 10 * np.sin(x / 40) + np.random.default_rng(0).normal(0, 0.05, len(x))
    run = vl.simulate(SEDAN, vl.FollowPath(20, x + 5e5, y + 5e6))
    assert run.metrics["rms_lateral_error"] < 0.06
    assert run.metrics["peak_ay"] < 4  # the sine alone needs 2.5


def test_with_hands_off_the_offset_stays_and_a_bend_is_missed():
    car, straight = plain_car(), vl.FollowPath(20, [0, 200], [0, 0], offset=0.5)
    assert vl.simulate(car, straight).metrics["final_offset"] == pytest.approx(0, abs=1e-3)
    run = vl.simulate(car, straight.replace(hands_off=True))
    assert not run["steer"].any()
    np.testing.assert_allclose(run.manoeuvre.lateral_error(run), 0.5)
    assert "strayed" in vl.simulate(car, vl.FollowPath(20, [0, 100, 200], [0, 0, 30], hands_off=True)).warnings[0]


@pytest.mark.parametrize(
    ("x", "y", "message"),
    [
        ([0, 1, 2], [0, 1], "as many"),
        ([0], [0], "1 m to 100 km"),
        ([0, 1e9], [0, 0], "1 m to 100 km"),
        ([0, math.nan], [0, 1], "finite"),
        ("path.csv", [0, 1], "finite"),
    ],
)
def test_bad_paths_are_refused(x, y, message):
    with pytest.raises(vl.InputError, match=message):
        vl.FollowPath(10, x, y)
