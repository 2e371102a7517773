"""The bundled controllers against their targets, on the default sensors and actuators."""

import pickle

import numpy as np
import pytest
from cars import at, ramp, random_car, travel

import vehlib as vl
from vehlib import DEG, KPH, Road
from vehlib.control import ideal_acceleration, ideal_stopping_distance, road_classes, yaw_rate_error

pytestmark = pytest.mark.filterwarnings("ignore::vehlib.ValidityWarning")

SEDAN, VAN, TRUCK = map(vl.load_vehicle, ("sedan", "van", "three_axle_truck"))
OTHER = random_car(101).with_tire("magic")
each_car = pytest.mark.parametrize("car", [SEDAN, VAN, OTHER], ids=lambda car: car.name)
STOP, ALL = vl.StraightBraking(100 * KPH), [vl.ABS(), vl.TractionControl(), vl.ESC(), vl.TorqueVectoring()]
KART = vl.Vehicle(
    mass=165, yaw_inertia=22, cg_height=0.25, sprung_mass=150, roll_inertia=9, width=1.4, steering_ratio=1.2,
    axles=[
        vl.Axle(x=0.6, track=1.05, steer=1, roll_stiffness=12000, roll_damping=60, wheel_radius=0.127,
                wheel_inertia=0.012, tire=vl.DugoffTire(slip_stiffness=9e3, cornering_stiffness=11e3, mu=1.7)),
        vl.Axle(x=-0.44, track=1.2, drive_share=1, brake_share=1, roll_stiffness=30000, roll_damping=80,
                wheel_radius=0.139, wheel_inertia=0.03,
                tire=vl.DugoffTire(slip_stiffness=16e3, cornering_stiffness=20e3, mu=1.7)),
    ],
)  # fmt: skip


def longest_lock(run):
    locked = (run["wheel_speed"] == 0) & (run.speed > 10 * KPH)[:, None]
    return max(len(stretch) for wheel in locked.T for stretch in bytes(wheel).split(b"\0")) / 100


def test_the_ideals_match_their_closed_forms():
    tire = vl.MagicTire(slip_stiffness=9e4, cornering_stiffness=6e4, mu=1.0)
    car, road = SEDAN.replace(drag_area=0).with_tire(tire), Road(mu=0.4)
    assert ideal_stopping_distance(car, 20, road) == pytest.approx(20**2 / (2 * 0.4 * vl.G), rel=1e-3)
    assert ideal_acceleration(car, road) == pytest.approx(0.4 * vl.G * 1.58 / (2.78 + 0.4 * 0.55), rel=1e-3)
    assert ideal_stopping_distance(car, 20, Road(mu=0.1, grade=-0.2)) == np.inf


@pytest.mark.parametrize(
    ("call", "hint"),
    [
        (lambda: ideal_stopping_distance(SEDAN, np.nan), "speed"),
        (lambda: ideal_stopping_distance(SEDAN, 200), "km/h"),
        (lambda: ideal_stopping_distance(SEDAN.with_tire("linear"), 20), "no peak"),
        (lambda: ideal_acceleration(SEDAN, 20), "road"),
        (lambda: yaw_rate_error(vl.Run({"time": np.zeros(2)})), "no vehicle"),
        (lambda: vl.LaneKeeping().gains(SEDAN, 0), "positive speed"),
    ],
)
def test_a_request_with_no_answer_is_refused(call, hint):
    with pytest.raises(vl.InputError, match=hint):
        call()


@pytest.mark.parametrize("car", [SEDAN, VAN, OTHER, TRUCK], ids=lambda car: car.name)
@pytest.mark.parametrize("mu", [0.2, 0.5, 1.0])
def test_abs_stops_near_the_ideal_and_keeps_the_wheels_turning(car, mu):
    run = vl.simulate(car, STOP, road=Road(mu=mu), controllers=[vl.ABS()])
    assert 0.92 < ideal_stopping_distance(car, STOP.speed, Road(mu=mu)) / run.metrics["stopping_distance"] < 1
    assert longest_lock(run) < 0.2
    assert np.abs(run["abs.speed"] - run["vx"])[run["vx"] > 3].max() < 0.5


@pytest.mark.parametrize(("first", "second"), [(1.0, 0.2), (0.2, 1.0)])
def test_abs_recovers_from_a_jump_in_friction(first, second):
    run = vl.simulate(SEDAN, STOP, road=Road(mu=first).then(20, Road(mu=second)), controllers=[vl.ABS()])
    after = (run["time"] > np.interp(22, run["x"], run["time"]) + 0.6) & (run["vx"] > 5)
    assert -run["ax"][after].mean() > 0.95 * second * vl.G
    assert longest_lock(run) < 0.3


@each_car
def test_abs_does_not_spin_on_split_friction(car):
    free, held = (vl.simulate(car, STOP, road=Road(mu=(0.8, 0.2)), controllers=each) for each in ([], [vl.ABS()]))
    assert free.metrics["peak_sideslip"] > 30 * DEG
    assert held.metrics["peak_sideslip"] < 5 * DEG
    assert held.metrics["stopping_distance"] < 0.7 * ideal_stopping_distance(car, STOP.speed, Road(mu=0.2))


def test_abs_keeps_the_car_steerable():
    swerve = vl.OpenLoop(25, 3, steer=ramp(0.5, 0.7, 4 * DEG), brake_torque=4000)
    free, held = (vl.simulate(SEDAN, swerve, road=Road(mu=0.6), controllers=each) for each in ([], [vl.ABS()]))
    assert held["y"][-1] > 3 > 10 * abs(free["y"][-1])
    assert held.metrics["peak_sideslip"] < 10 * DEG


def test_the_speed_estimate_survives_four_locked_wheels():
    stop = vl.OpenLoop(7, 3, brake_torque=20000)
    run = vl.simulate(SEDAN, stop, road=Road(mu=0.2), controllers=[vl.ABS()])
    assert run["abs.all_locked"].any()
    assert np.abs(run["abs.speed"] - run["vx"]).max() < 0.3


@pytest.mark.parametrize("speed", [15, -15])
@pytest.mark.parametrize("grade", [0, 0.15, -0.15])
def test_abs_comes_to_rest_and_stays_there_either_way(speed, grade):
    stop = vl.OpenLoop(speed, 12, brake_torque=3000)
    run = vl.simulate(SEDAN, stop, road=Road(mu=0.6, grade=grade), controllers=ALL[:3])
    assert travel(run, 7) < 0.001
    assert abs(run["x"][-1]) < 15**2 / (2 * vl.G * (0.55 + np.sign(speed) * grade))
    assert longest_lock(run) < 0.25


@each_car
@pytest.mark.parametrize("grade", [0.15, -0.15])
def test_abs_stops_near_the_ideal_on_a_grade_that_it_does_not_know(car, grade):
    road = Road(mu=0.6, grade=grade)
    run = vl.simulate(car, STOP, road=road, controllers=[vl.ABS()])
    assert 0.92 < ideal_stopping_distance(car, STOP.speed, road) / run.metrics["stopping_distance"] < 1


@each_car
def test_abs_beats_locked_wheels_at_town_speed_on_snow(car):
    stop, road = vl.StraightBraking(30 * KPH), Road.named("snow")
    locked, run = (vl.simulate(car, stop, road=road, controllers=each) for each in ([], [vl.ABS()]))
    assert run.metrics["stopping_distance"] < 0.95 * locked.metrics["stopping_distance"]


def test_abs_does_not_take_a_wheel_at_its_peak_on_ice_for_a_free_one():
    car, road = SEDAN.with_tire("dugoff"), Road.named("ice")
    run = vl.simulate(car, STOP, road=road, controllers=[vl.ABS()])
    assert 0.92 < ideal_stopping_distance(car, STOP.speed, road) / run.metrics["stopping_distance"] < 1
    assert longest_lock(run) < 0.2


@pytest.mark.parametrize("name", ["dry", "wet", "snow", "ice"])
def test_the_road_is_named_in_hard_braking(name):
    run = vl.simulate(VAN, STOP, road=Road.named(name), controllers=[vl.ABS()])
    assert (road_classes(run)[20:150, 0] == name).mean() > 0.9
    assert longest_lock(run) < 0.2
    assert (run["abs.speed"] > 0)[run["vx"] > 1].all()


def test_the_road_is_unknown_while_the_data_cannot_tell():
    run = vl.simulate(SEDAN, vl.OpenLoop(25, 3, brake_torque=ramp(1, 1.5, 400)), controllers=[vl.ABS()])
    assert set(road_classes(run).flat) == {"unknown"}
    assert not run["abs.active"].any()


@pytest.mark.parametrize(("road", "peak"), [(Road.named("snow"), 0.06), (Road(mu=0.19), 0.026)])
def test_the_observer_finds_each_peak_of_one_friction(road, peak):
    run = vl.simulate(SEDAN, STOP, road=road, controllers=[vl.ABS()])
    assert run["abs.target_slip"][200:500, :2].mean() == pytest.approx(peak, rel=0.3)


@each_car
def test_traction_control_on_snow(car):
    road = Road.named("snow")
    run = vl.simulate(car, vl.Launch(duration=11), road=road, controllers=[vl.TractionControl()])
    assert 0.9 < run.metrics["mean_acceleration"] / ideal_acceleration(car, road, run["vx"].mean()) < 1


@each_car
@pytest.mark.parametrize("speed", [0, 3])
@pytest.mark.parametrize("law", ["magic", "dugoff"])
def test_traction_control_in_a_short_pull(car, speed, law):
    car, road = car.with_tire(law), Road.named("snow")
    torque = np.repeat((car.each("drive_share") > 0) * car.each("wheel_radius"), 2) * car.mass * 3
    run = vl.simulate(car, vl.OpenLoop(speed, 4, drive_torque=torque), road=road, controllers=[vl.TractionControl()])
    assert 0.9 < (run["vx"][-1] - speed) / 4 / ideal_acceleration(car, road, run["vx"].mean()) < 1


@pytest.mark.parametrize("seed", [301, 304, 309, 313])
def test_traction_control_keeps_its_aim_on_a_soft_road_at_speed(seed):
    car, road = random_car(seed).with_tire("magic"), Road.named("snow")
    torque = np.repeat((car.each("drive_share") > 0) * car.each("wheel_radius"), 2) * car.mass * 3
    run = vl.simulate(car, vl.OpenLoop(10, 4, drive_torque=torque), road=road, controllers=[vl.TractionControl()])
    assert 0.9 < (run["vx"][-1] - 10) / 4 / ideal_acceleration(car, road, run["vx"].mean()) < 1


@pytest.mark.parametrize("road", [Road.named("snow"), Road(mu=0.5)], ids=["snow", "0.5"])
def test_traction_control_holds_the_tail_of_a_kart(road):
    car, pull = KART.with_tire("magic"), vl.OpenLoop(10, 4, drive_torque=[0, 0, 90, 90])
    free, run = (vl.simulate(car, pull, road=road, controllers=each) for each in ([], [vl.TractionControl()]))
    assert run.metrics["peak_sideslip"] < 2 * DEG
    assert run["vx"][-1] - 10 > 1.2 * (free["vx"][-1] - 10)


def test_traction_control_does_not_weigh_a_spin_that_has_ended():
    car = random_car(9001)
    run = vl.simulate(car, vl.Launch(3), controllers=[vl.TractionControl()])
    assert run["ax"][150:].mean() > 0.8 * ideal_acceleration(car)


def test_abs_finds_the_speed_again_after_a_spin():
    options = {"road": Road(mu=(0.8, 0.2)), "controllers": [vl.ABS()], "hardware": vl.Hardware(seed=1)}
    for car, speed in ((KART, 150 * KPH), (KART.with_tire("magic"), 100 * KPH)):
        run = vl.simulate(car, vl.StraightBraking(speed), **options)
        assert run.metrics["stopping_time"] < speed / (0.1 * vl.G)
        assert abs(run["abs.speed"][-1]) < 1


def test_abs_does_not_settle_for_less_than_a_sliding_tire_gave():
    car, stop, road = random_car(9003), vl.StraightBraking(30 * KPH), Road.named("ice")
    locked, run = (vl.simulate(car, stop, road=road, controllers=each) for each in ([], [vl.ABS()]))
    assert run.metrics["stopping_distance"] < 0.9 * locked.metrics["stopping_distance"]


@pytest.mark.parametrize("car", [KART, SEDAN.with_axles(brake_share=[0, 1])], ids=["kart", "sedan"])
@pytest.mark.parametrize(("steer", "mu"), [(8, 0.9), (3, 0.3)])
def test_esc_makes_do_with_rear_brakes(car, steer, mu):
    swerve = vl.SineWithDwell(80 * KPH, steer * DEG)
    free, run = (vl.simulate(car, swerve, road=Road(mu=mu), controllers=each) for each in ([], [vl.ESC()]))
    assert run.metrics["peak_sideslip"] < 0.7 * free.metrics["peak_sideslip"]


def test_traction_control_finds_a_better_road_at_a_crawl():
    run = vl.simulate(SEDAN, vl.Launch(9), road=Road.named("snow").then(2, Road()), controllers=[vl.TractionControl()])
    assert run["ax"][-50:].mean() > 0.8 * ideal_acceleration(SEDAN, speed=run["vx"][-1])


@each_car
def test_a_hill_start_on_split_friction(car):
    run = vl.simulate(car, vl.Launch(), road=Road(mu=(0.8, 0.1), grade=0.1), controllers=[vl.TractionControl()])
    assert run.metrics["final_speed"] > 2.5
    assert run.metrics["roll_back"] < 0.05
    assert abs(run.metrics["final_yaw"]) < 15 * DEG


@each_car
def test_esc_passes_fmvss126(car):
    assert not vl.manoeuvres.fmvss126(car).passed
    assert vl.manoeuvres.fmvss126(car, controllers=[vl.ESC()]).passed


@pytest.mark.parametrize("car", [SEDAN, VAN, OTHER, TRUCK], ids=lambda car: car.name)
def test_nothing_acts_in_ordinary_driving(car):
    steps = [vl.StepSteer(speed, vl.Bicycle(car).steer_for(3.5, speed), 4) for speed in (12, 30)]
    for manoeuvre in (*steps, vl.DoubleLaneChange(70 * KPH), vl.OpenLoop(-8, 4, ramp(0.5, 1.5, 5 * DEG))):
        run = vl.simulate(car, manoeuvre, controllers=ALL[:3])
        assert [run[f"{name}.active"].sum() for name in ("abs", "traction", "esc")] == [0, 0, 0], manoeuvre


def test_nothing_acts_while_parked_and_steering():
    parked = vl.OpenLoop(0, 8, steer=lambda t: 30 * DEG * np.sin(t), brake_torque=1500)
    run = vl.simulate(SEDAN, parked, controllers=[*ALL, vl.LaneKeeping()])
    assert np.allclose(run["brake_torque"], 1500)
    assert not run["drive_torque"].any()
    assert np.allclose(run["steer"], 30 * DEG * np.sin(run["time"]), atol=1e-3)
    assert travel(run, 0) < 0.005


def test_esc_reads_an_estimator():
    stepper = vl.Stepper(SEDAN, vl.OpenLoop(20, 1), controllers=[vl.ESC()])
    stepper._simulation.loop.clockwork.sensors[["estimated_sideslip", "estimated_friction"]] = -0.1, 0.3
    while not stepper.done:
        stepper.step()
    run = stepper.result()
    assert at(run, "esc.sideslip", 0.1) == pytest.approx(-0.1)
    assert at(run, "esc.friction", 0.05) <= 0.3
    assert at(run, "esc.yaw_moment", 0.1) < 0


@each_car
@pytest.mark.parametrize("model", ["bicycle", "8dof"])
def test_lane_keeping_in_a_steady_bend(car, model):
    heading = np.cumsum(np.clip(np.arange(-20, 230) / 40, 0, 1)) * 0.4 * vl.G / 22**2
    bend = vl.FollowPath(22, np.cumsum(np.cos(heading)), np.cumsum(np.sin(heading)), hands_off=True, offset=0.5)
    run = vl.simulate(car, bend, model, controllers=[vl.LaneKeeping()])
    assert run["ay"][700:1000].mean() == pytest.approx(0.4 * vl.G, rel=0.03)
    assert np.abs(bend.lateral_error(run)[700:1000]).max() < 0.05


@each_car
def test_torque_vectoring_halves_the_error_within_its_limits(car):
    free, run = (vl.simulate(car, vl.DoubleLaneChange(80 * KPH), controllers=each) for each in ([], ALL[3:]))
    assert yaw_rate_error(run) < 0.5 * yaw_rate_error(free)
    assert not run["vectoring.failed"].any()
    assert (run["vectoring.torque"] < run["vectoring.highest"] + 1).all()
    assert (run["vectoring.torque"] > run["vectoring.lowest"] - 1).all()
    assert np.abs(run["kappa"]).max() < 0.06


def test_torque_vectoring_keeps_to_weak_motors():
    run = vl.simulate(SEDAN.replace(max_drive_torque=400), vl.SineWithDwell(22, 3 * DEG), controllers=ALL[3:])
    assert np.abs(run["vectoring.torque"]).max() == pytest.approx(100, rel=1e-3)


@each_car
@pytest.mark.parametrize(("steer", "mu"), [(10, 0.9), (3, 0.3)])
def test_torque_vectoring_is_no_less_stable_at_the_limit(car, steer, mu):
    swerve = vl.SineWithDwell(80 * KPH, steer * DEG)
    free, run = (vl.simulate(car, swerve, road=Road(mu=mu), controllers=each) for each in ([], ALL[3:]))
    assert run.metrics["peak_sideslip"] < free.metrics["peak_sideslip"]


@pytest.mark.parametrize("seed", [7100, 7112, 7193])
def test_torque_vectoring_puts_a_slide_before_the_throttle(seed):
    car, step = random_car(seed).with_tire("magic"), vl.StepSteer(80 * KPH, 10 * DEG, 4)
    free, run = (vl.simulate(car, step, road=Road(mu=0.9), controllers=each) for each in ([], ALL[3:]))
    assert run.metrics["peak_sideslip"] < free.metrics["peak_sideslip"]


@pytest.mark.parametrize("name", ["sedan", "light_truck"])
def test_torque_vectoring_does_not_turn_a_ploughing_vehicle_further_in(name):
    step = vl.StepSteer(80 * KPH, 10 * DEG, 4)
    run = vl.simulate(vl.load_vehicle(name), step, road=Road(mu=0.9), controllers=ALL[3:])
    assert run["vectoring.yaw_moment"][run["yaw_rate"] > 15 * DEG].max() < 1


def test_esc_holds_an_oversteerer_whose_axles_fade_together():
    assert vl.manoeuvres.fmvss126(random_car(1006).with_tire("magic"), controllers=[vl.ESC()]).passed


def test_a_failed_solve_passes_the_drivers_torque_and_is_recorded():
    drive = vl.OpenLoop(22, 3, ramp(0.5, 0.6, 6 * DEG), drive_torque=50)
    run = vl.simulate(SEDAN, drive, controllers=[vl.TorqueVectoring(max_iterations=1)])
    failed = run["vectoring.failed"] == 1
    assert failed.any()
    assert np.allclose(run["vectoring.torque"][failed], 50)


@pytest.mark.parametrize("seed", range(200, 206))
def test_all_together_hold_an_unseen_car_that_swerves_and_brakes(seed):
    car = random_car(seed)
    torque = car.mass * vl.G * car.axles[0].wheel_radius
    panic = vl.OpenLoop(25, 10, lambda t: 6 * DEG * np.sin(4 * min(t, np.pi / 2)), brake_torque=ramp(1, 1.1, torque))
    run = vl.simulate(car, panic, "7dof", road=Road(mu=0.5), controllers=pickle.loads(pickle.dumps(ALL)))
    assert np.abs(run["sideslip"][run.speed > 4]).max() < 12 * DEG
    assert run.speed[-1] < 0.01
