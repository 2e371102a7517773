"""Situations that break other simulators, on default settings, for both two-track models and every saturating tire."""

import functools
import re

import numpy as np
import pytest
from cars import SATURATING, TWO_TRACK, at, plain_car, ramp, travel

import vehlib as vl
from vehlib.paths import DATA
from vehlib.vehicle.pedals import set_wheelspin
from vehlib.vehicle.state import WHEEL

pytestmark = pytest.mark.filterwarnings("error::vehlib.ValidityWarning")
SEDAN = vl.load_vehicle("sedan")
TIR = vl.load_tire(min((DATA / "tires").glob("*.tir")))
CARS = {"sedan": SEDAN, "no relaxation": plain_car(), "tir": SEDAN.with_tire(TIR)}


@pytest.fixture(params=[(model, tire) for model in TWO_TRACK for tire in SATURATING], ids="-".join)
def simulate(request):
    model, tire = request.param
    return functools.partial(vl.simulate, model=model, tire=tire)


@pytest.fixture(params=CARS)
def car(request):
    return CARS[request.param]


def energy(run):
    """Of the body, the wheels and the roll springs, less what gravity gives back as the body leans."""
    car = run.vehicle
    arm = car.sprung_mass * car.roll_arm
    roll_inertia = car.roll_inertia + arm * car.roll_arm - arm**2 / car.mass
    twice = car.mass * run.speed**2 + car.yaw_inertia * run["yaw_rate"] ** 2 + roll_inertia * run["roll_rate"] ** 2
    twice += run["wheel_speed"] ** 2 @ car.each("wheel_inertia").repeat(2)
    return (twice + (car.each("roll_stiffness").sum() - arm * vl.G) * run["roll"] ** 2) / 2


def test_a_held_brake_stops_the_car_and_keeps_it_there(simulate, car):
    run = simulate(car, vl.OpenLoop(80 * vl.KPH, 14, brake_torque=3000))
    furthest = np.argmax(run["x"])
    assert run["time"][furthest] < 4
    assert run["x"][furthest] - run["x"][furthest:].min() < 0.03
    assert travel(run, run["time"][furthest] + 1) < 0.001
    assert run["wheel_speed"].min() >= 0


def test_a_huge_brake_locks_the_wheels_without_chatter(simulate, car):
    run = simulate(car, vl.OpenLoop(50 * vl.KPH, 12, brake_torque=5000), road=vl.Road(mu=0.2))
    assert not run["wheel_speed"][run["time"] > 0.05].any()
    sliding = (run["time"] > 0.1) & (run["vx"] > 3)
    assert np.ptp(run["fx"][sliding], axis=0).max() < 0.03 * abs(run["fx"][sliding]).min()


def test_a_parked_car_stays_put(simulate, car):
    assert travel(simulate(car, vl.OpenLoop(0, 60)), 0) < 0.001


def test_the_tir_tire_here_has_shifts_and_rolling_resistance():
    rolling_straight = TIR.forces(0, 0, 4000)
    assert min(abs(rolling_straight.fx), abs(rolling_straight.fy)) > 10
    assert TIR.rolling_resistance > 0


def test_steering_a_parked_car_does_not_move_it(simulate, car):
    run = simulate(car, vl.OpenLoop(0, 10, steer=lambda t: 30 * vl.DEG * np.sin(t), brake_torque=1000))
    assert travel(run, 0) < 0.005
    assert np.isfinite([run["kappa"], run["alpha"]]).all()


@pytest.mark.parametrize("grade", [0.15, -0.15])
def test_the_brake_holds_on_a_slope(simulate, car, grade):
    run = simulate(car, vl.OpenLoop(0, 30, brake_torque=1500), road=vl.Road(mu=0.8, grade=grade))
    assert travel(run, 2) < 0.001
    assert run["fx"][-1].sum() == pytest.approx(car.mass * vl.G * np.sin(np.arctan(grade)), rel=1e-3)


@pytest.mark.parametrize("grade", [0.3, -0.3])
def test_a_parked_car_holds_wherever_a_sliding_one_would_stop(simulate, grade):
    """Sliding tires give at least 70 % of their peak, and Dugoff's all of it."""
    share = 0.97 if simulate.keywords["tire"] == "dugoff" else 0.7
    run = simulate(plain_car(), vl.OpenLoop(0, 20, brake_torque=3000), road=vl.Road(abs(grade) / share, grade))
    assert travel(run, 10) < 0.001


def test_a_wheel_that_spins_against_the_travel_is_not_taken_for_gripping():
    model = vl.Model(plain_car())
    car, state = model.car._replace(axles=model.car.axles.view(np.recarray)), model.rolling_state(-10)
    state[model.state_names.index("wheel_speed_1L")] *= -1
    set_wheelspin(car, state, wheels := np.zeros(4, WHEEL).view(np.recarray))
    assert wheels.wheelspin == pytest.approx([20, 0, 0, 0])


@pytest.mark.parametrize("relaxation_length", [0, 0.4])
def test_constant_torque_gives_constant_acceleration(simulate, relaxation_length):
    run = simulate(plain_car(tire={"relaxation_length": relaxation_length}), vl.OpenLoop(0, 20, drive_torque=200))
    expected = 4 * 200 / 0.34 / (1810 + 4 * 1.3 / 0.34**2)
    assert run["ax"][run["time"] >= 0.5] == pytest.approx(expected, rel=0.01)


def test_a_launch_with_steer_follows_the_geometry(simulate, car):
    run = simulate(car, vl.OpenLoop(0, 8, steer=0.2, drive_torque=120))
    slow = (run["vx"] > 1) & (run["vx"] < 5)
    assert run["vx"].max() > 5
    assert run["yaw_rate"][slow] == pytest.approx(run["vx"][slow] * np.tan(0.2) / car.wheelbase, rel=0.1)


def test_reversing_follows_the_geometry(simulate, car):
    run = simulate(car, vl.OpenLoop(-3, 6, steer=0.1, hold_speed=True))
    assert run["vx"][-1] == pytest.approx(-3, rel=1e-3)
    assert run["yaw_rate"][-1] == pytest.approx(-3 * np.tan(0.1) / car.wheelbase, rel=0.03)


@pytest.mark.parametrize("speed_kph", [50, 100])
def test_a_spin_only_loses_energy_and_ends_at_rest(simulate, car, speed_kph):
    def handbrake_then_all(time):
        return (0, 0, 2500, 2500) if time < 4 else 2500

    spin = vl.OpenLoop(speed_kph * vl.KPH, 14, steer=ramp(0, 0.3, 0.3), brake_torque=handbrake_then_all)
    run = simulate(car, spin, road=vl.Road(mu=0.5 * (speed_kph / 100) ** 1.5))
    assert abs(run["yaw"]).max() > np.pi
    assert all(np.isfinite(run[name]).all() for name in run)
    stored = energy(run)
    assert (stored - np.minimum.accumulate(stored)).max() < 0.001 * stored[0]
    assert run.speed[-1] < 1e-3
    assert abs(run["yaw_rate"][-1]) < 1e-3


def test_split_friction_yaws_toward_the_grip_and_ends_at_rest(simulate, car):
    run = simulate(car, vl.StraightBraking(80 * vl.KPH), road=vl.Road(mu=(0.8, 0.2)))
    assert at(run, "yaw", 0.5) > 2 * vl.DEG
    assert run.speed[-1] < 0.01
    assert abs(run["yaw_rate"][-1]) < 0.01


def test_a_tall_van_lifts_a_wheel_and_then_tips(simulate):
    van = vl.load_vehicle("van").replace(cg_height=1.1)
    with pytest.warns(vl.ValidityWarning, match="tipping"):
        run = simulate(van, vl.OpenLoop(70 * vl.KPH, 20, steer=ramp(0, 20, 0.25), hold_speed=True))
    lifted = run["fz"] == 0
    assert lifted.sum(axis=1)[:-1].max() == 1
    assert lifted[-1].sum() == 2
    assert not run["fx"][lifted].any()
    assert not run["fy"][lifted].any()
    assert run["fz"].min() == 0
    assert run["fz"].sum(axis=1) == pytest.approx(van.mass * vl.G, rel=1e-9)
    assert run.metrics["wheel_lift_time"] > 0.1
    assert run["time"][-1] < 20
    assert "tipping" in run.warnings[0]


@pytest.mark.parametrize("law", ["linear", *SATURATING])
def test_a_tire_with_no_load_gives_no_force(car, law):
    tire = car.with_tire(law).axles[0].tire
    assert not np.any(tire.forces([0.1, -1], [0.1, 0], [[0], [-500]]))


def test_a_mirrored_run_is_an_exact_mirror(simulate, car):
    def run(sign):
        steer, brake = lambda t: sign * 0.08 * np.sin(2 * t), ramp(1, 2, 1500)
        return simulate(car, vl.OpenLoop(22, 8, steer, brake_torque=brake), road=vl.Road(mu=(0.9, 0.4)[::sign]))

    left, right = run(1), run(-1)
    assert abs(left["yaw"]).max() > 0.3
    for name in ("y", "yaw", "vy", "yaw_rate", "roll", "roll_rate", "ay", "sideslip", "steer"):
        assert np.array_equal(left[name], -right[name]), name
    for name, sign in {"wheel_speed": 1, "kappa": 1, "fx": 1, "fz": 1, "alpha": -1, "fy": -1}.items():
        assert np.array_equal(left[name], sign * right[name][:, [1, 0, 3, 2]]), name


def test_static_axle_loads(simulate):
    run = simulate(plain_car({"x": [1.0, -1.5]}, mass=1000, sprung_mass=900, yaw_inertia=1500), vl.OpenLoop(0, 1))
    assert run["fz"][-1].reshape(2, 2).sum(axis=1) == pytest.approx([5886, 3924])


def test_a_roll_axis_through_the_sprung_cg_gives_no_roll_but_the_same_transfer(simulate):
    car = plain_car({"roll_center_height": plain_car().sprung_cg_height})
    run = simulate(car, vl.StepSteer(20, 0.04))
    moment = np.diff(run["fz"][-1].reshape(2, 2)).ravel() @ car.each("track") / 2
    assert abs(run["roll"]).max() < 1e-12
    assert moment == pytest.approx(car.mass * run["ay"][-1] * car.cg_height, rel=1e-3)


def test_ay_on_a_circle_is_centripetal(simulate, car):
    steer = vl.Bicycle(car).steer_for(4, 20)
    for _ in range(4):
        run = simulate(car, vl.StepSteer(20, steer))
        steer *= 0.2 / run["yaw_rate"][-1]
    assert run["ay"][-1] == pytest.approx(4.0, rel=2e-3)
    assert abs(run["vy"][-1] - run["vy"][-2]) < 1e-5


@pytest.mark.parametrize("mu", [1, 0.5, 0.1])
def test_peak_acceleration_follows_friction(simulate, car, mu):
    car, road = car.replace(drag_area=0), vl.Road(mu=mu)
    tire = car.axles[0].tire
    peaks = tire.characteristics(tire.nominal_load or car.static_loads[0])
    torque = mu * car.mass * vl.G * 0.32 * np.array([0.7, 0.7, 0.35, 0.35])
    braking = simulate(car, vl.OpenLoop(45, 6, brake_torque=lambda t: torque * t / 6), road=road)
    turning = simulate(car, vl.OpenLoop(20, 20, steer=ramp(0, 20, 0.25 * mu), hold_speed=True), road=road)
    assert 0.7 < -braking["ax"].min() / (vl.G * mu * peaks.mu_x / peaks.mu_y) < 1.1
    assert 0.7 < turning["ay"].max() / (vl.G * mu) < 1.1


@pytest.mark.parametrize("model", ["bicycle", *TWO_TRACK])
def test_a_linear_tire_warns_when_it_exceeds_the_road(model):
    vl.simulate(SEDAN, vl.StepSteer(20, 0.02), model, "linear", vl.Road(mu=0.5))
    with pytest.warns(vl.ValidityWarning, match="linear tire"):
        run = vl.simulate(SEDAN, vl.StepSteer(20, 0.02), model, "linear", vl.Road(mu=0.1))
    assert run.warnings


@pytest.mark.parametrize("speed", [0, 20])
def test_a_fixed_step_is_right_or_refused(simulate, speed):
    manoeuvre = vl.OpenLoop(speed, 1.5, steer=ramp(0.2, 0.4, 0.04), drive_torque=150)
    finest, refused = simulate(SEDAN, manoeuvre, dt=1e-4), []
    for dt in (0.001, 0.01, 0.05):
        try:
            run = simulate(SEDAN, manoeuvre, dt=dt)
        except vl.InputError as error:
            refused.append(dt)
            run = simulate(SEDAN, manoeuvre, dt=float(re.search(r"dt=([\d.]+\d)", str(error))[1]))
        for name in ("vx", "yaw_rate", "ax", "ay", "wheel_speed"):
            assert abs(run[name] - finest[name]).max() < 0.01 * abs(finest[name]).max(), (dt, name)
    assert 0.05 in refused
    assert speed == 0 or 0.001 not in refused


def local_gradient(simulate, car, ay):
    """d(steer)/d(ay) - L/v^2, from a slow ramp steer at 20 m/s."""
    run = simulate(
        car, vl.OpenLoop(20, 40, steer=ramp(0, 40, 1.6 * vl.Bicycle(car).steer_for(ay, 20)), hold_speed=True)
    )
    near = abs(run["ay"] - ay) < 0.2
    return np.polyfit(run["ay"][near], run["steer"][near], 1)[0] - car.wheelbase / 20**2


def test_understeer_follows_weight_and_roll_stiffness(simulate):
    by_weight = [SEDAN.with_axles(x=[2.78 * (1 - share), -2.78 * share]) for share in (0.4, 0.55, 0.7)]
    by_roll = [SEDAN.with_axles(roll_stiffness=[9e4 * share, 9e4 * (1 - share)]) for share in (0.4, 0.6, 0.8)]
    assert (np.diff([local_gradient(simulate, car, 1) for car in by_weight]) > 1e-3).all()
    assert (np.diff([local_gradient(simulate, car, 5) for car in by_roll]) > 1e-4).all()


@pytest.mark.parametrize(
    "build",
    [
        lambda: vl.StepSteer(20, steer=30),
        lambda: vl.OpenLoop(20, 5, steer=30),
        lambda: vl.simulate(SEDAN, vl.OpenLoop(20, 5, steer=lambda t: 30 * np.sin(t))),
    ],
)
def test_steer_in_degrees_is_refused_with_a_hint(build):
    with pytest.raises(vl.InputError, match=r"steer.*degrees"):
        build()
