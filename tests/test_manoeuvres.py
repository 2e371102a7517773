"""The open-loop tests, against closed forms, the analyses and their own mirror images."""

import math
import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from cars import at, plain_car

import vehlib as vl
from vehlib import DEG, KPH, G, manoeuvres
from vehlib.manoeuvres.series import run_quietly
from vehlib.manoeuvres.sine_with_dwell import COMPLETION, amplitudes

pytestmark = pytest.mark.filterwarnings("error::vehlib.ValidityWarning")
SEDAN, SPEED = vl.load_vehicle("sedan"), 80 * KPH
TALL = vl.load_vehicle("van").replace(cg_height=1.0)
OVERSTEERING = plain_car(axles={"x": [1.75, -1.12]})
X = np.linspace(0, 150, 31)


@pytest.mark.parametrize(
    "left",
    [
        vl.SteadyCircle(radius=40),
        vl.SteadyCircle(speed=20),
        vl.SteadyCircle(steer=2.5 * DEG),
        vl.SineSweep(sweep_time=8),
        vl.SlowlyIncreasingSteer(),
        vl.SineWithDwell(SPEED, 5 * DEG),
        vl.Fishhook(),
        vl.BrakingInTurn(),
        vl.DoubleLaneChange(SPEED),
        vl.ObstacleAvoidance(16),
        vl.FollowPath(15, X, X**2 / 400, offset=0.3),
    ],
    ids=lambda manoeuvre: type(manoeuvre).__name__,
)
def test_the_two_directions_are_exact_mirrors(left):
    right = pickle.loads(pickle.dumps(left.replace(direction="right")))
    one, other = run_quietly(SEDAN, left), run_quietly(SEDAN, right)
    assert one["yaw_rate"].max() > 0.02
    for name in ("y", "yaw_rate", "ay", "roll", "steer"):
        np.testing.assert_array_equal(one[name], -other[name])
    np.testing.assert_array_equal(one["fz"], other["fz"][:, [1, 0, 3, 2]])
    signed = {name: -value if name == "final_offset" else value for name, value in other.metrics.items()}
    assert signed == pytest.approx(one.metrics, nan_ok=True)
    assert set(one.metrics) <= set(one.units)


@pytest.mark.parametrize("held", [{}, {"speed": 20}, {"steer": 3 * DEG}], ids=str)
@pytest.mark.parametrize("car", [plain_car(), OVERSTEERING], ids=["understeer", "oversteer"])
def test_each_circle_gives_the_closed_form_gradients(car, held):
    found = run_quietly(car, vl.SteadyCircle(**held), tire="linear", road=vl.Road(mu=0.5)).metrics
    toppling = car.sprung_mass * car.roll_arm
    assert found["understeer_gradient"] == pytest.approx(vl.Bicycle(car).understeer_gradient, rel=0.02)
    assert found["roll_gradient"] == pytest.approx(toppling / (110000 - toppling * G), rel=0.005)
    if not held:
        assert found["sideslip_gradient"] == pytest.approx(-car.mass * car.weight_shares[1] / 124000, rel=0.01)
        assert math.isnan(found["limit_ay"])  # a linear tire has none


def test_circle_agrees_with_trim_and_finds_its_limit():
    series = manoeuvres.steady_circle(SEDAN)
    ay = series["ay"][series["direction"] == "left"]
    assert np.diff(ay).max() <= 0.5
    np.testing.assert_allclose(series["radius"], 100, rtol=0.02)
    row = series.rows[10]
    assert vl.analysis.trim(SEDAN, row["speed"], row["ay"]).steer == pytest.approx(row["steer"], rel=0.003)
    limit = series.metrics["limit_ay"]
    vl.analysis.trim(SEDAN, math.sqrt(0.97 * limit * 100), radius=100)
    with pytest.raises(vl.analysis.NoTrimError):
        vl.analysis.trim(SEDAN, math.sqrt(1.03 * limit * 100), radius=100)


def test_a_circle_that_runs_out_of_power_gives_no_limit():
    with pytest.warns(vl.ValidityWarning, match="grip to spare"):
        found = vl.simulate(SEDAN.replace(max_power=40e3, drag_area=5), vl.SteadyCircle()).metrics
    assert math.isnan(found["limit_ay"])
    assert found["understeer_gradient"] > 0
    with pytest.warns(vl.ValidityWarning, match="Too few turns"):
        found = vl.simulate(SEDAN.replace(max_power=8e3), vl.SteadyCircle()).metrics
    assert math.isnan(found["understeer_gradient"])


@pytest.mark.parametrize("speed", [8, 40])
def test_sweep_matches_the_bicycle_transfer_function(speed):
    car = plain_car()
    series = manoeuvres.frequency_response(car, speed, model="bicycle", tire="linear")
    a, b = vl.Bicycle(car).matrices(speed)
    s = 2j * np.pi * series["frequency"]
    vy, yaw_rate = np.linalg.solve(s[:, None, None] * np.eye(2) - a, b[:, None])[..., 0].T
    for name, exact in (("yaw_rate", yaw_rate), ("ay", s * vy + speed * yaw_rate)):
        np.testing.assert_allclose(series[f"{name}_gain"] * np.exp(1j * series[f"{name}_phase"]), exact, rtol=0.015)
    assert series["frequency"][0] <= 0.1 < 2 <= series["frequency"][-1]
    assert series.metrics["least_coherence"] > 0.99


def test_sweep_matches_the_linearised_8dof_model():
    found, bode = vl.simulate(SEDAN, vl.SineSweep(40)).metrics, vl.analysis.linearise(SEDAN, 40).bode().metrics
    for name in ("yaw_resonance", "yaw_bandwidth", "yaw_rate_phase_at_1_hz"):
        assert found[name] == pytest.approx(bode[name], rel=0.03)


def test_saturating_tires_lower_the_coherence():
    gentle, hard = (manoeuvres.frequency_response(SEDAN, 15, steer * DEG) for steer in (0.5, 12))
    assert hard["ay_coherence"].min() < 0.97 < gentle["ay_coherence"].min()


def test_a_spin_has_no_frequency_response():
    with pytest.warns(vl.ValidityWarning, match="no frequency response"):
        series = manoeuvres.frequency_response(OVERSTEERING, 50, 2 * DEG)
    assert np.isnan(list(series.metrics.values())).all()
    assert np.isnan(series["yaw_rate_gain"]).all()


def test_step_is_sized_for_its_lateral_acceleration():
    series = manoeuvres.sized_step_steer(SEDAN, ay=7)
    assert series["steady_ay"] == pytest.approx([7, -7], rel=0.002)
    assert series.metrics["ay_response_time"] > series.metrics["response_time"]
    with pytest.raises(vl.InputError, match="Give a lower ay"):
        manoeuvres.sized_step_steer(SEDAN, road=vl.Road.named("snow"))


def test_reference_angle_is_the_steady_one_plus_the_lag_of_the_ramp():
    car = plain_car()
    a, b = vl.Bicycle(car).matrices(SPEED)
    steady = -np.linalg.solve(a, b)
    lag = -(steady[0] + SPEED * np.linalg.solve(a, steady)[1]) / (SPEED * steady[1])
    expected = vl.Bicycle(car).steer_for(0.3 * G, SPEED) + lag * 13.5 * DEG / car.steering_ratio
    assert manoeuvres.reference_steer(car, model="bicycle", tire="linear") == pytest.approx(expected, rel=0.003)


@pytest.mark.parametrize("mu", [0.19, 0.33, 0.38])
def test_too_little_grip_gives_no_reference_angle(mu):
    with pytest.raises(vl.InputError, match="more grip"):
        manoeuvres.fmvss126(SEDAN, road=vl.Road(mu=mu))


def tall_truck(cg_height):
    """40 t on four axles. Every number is chosen."""
    front = {"track": 2.05, "roll_stiffness": 5e5, "roll_damping": 2e4, "roll_center_height": 0.55, "wheel_inertia": 14}
    rear = {"track": 1.8, "roll_stiffness": 14e5, "roll_damping": 4e4, "roll_center_height": 0.75, "wheel_inertia": 25}
    front["tire"] = vl.MagicTire(slip_stiffness=4e5, cornering_stiffness=2.4e5, mu=0.75)
    rear |= {"tire": vl.MagicTire(slip_stiffness=8e5, cornering_stiffness=5e5, mu=0.75), "drive_share": 0.5}
    places = (front, 3.6, 1), (front, 1.8, 0.7), (rear, -1.2, 0), (rear, -2.55, 0)
    axles = [vl.Axle(x=x, steer=steer, wheel_radius=0.52, brake_share=0.25, **kind) for kind, x, steer in places]
    body = {"mass": 4e4, "yaw_inertia": 2.6e5, "sprung_mass": 35500, "roll_inertia": 42000, "width": 2.55}
    return vl.Vehicle(**body, cg_height=cg_height, steering_ratio=20, axles=axles)


@pytest.mark.parametrize("test", [manoeuvres.fmvss126, manoeuvres.fishhook_series])
def test_a_vehicle_that_tips_before_the_reference_angle_is_told_so(test):
    with pytest.raises(vl.InputError, match=r"^vehicle: .*tipped over.*cg_height"):
        test(tall_truck(2.7))


def test_a_truck_whose_ay_lags_its_yaw_rate_gets_a_verdict():
    with pytest.warns(vl.ValidityWarning, match="tipping over"):
        assert "tipped over" in manoeuvres.fmvss126(tall_truck(1.8)).notes[0]


def test_sine_with_dwell_has_the_standards_shape_and_metrics():
    run = vl.simulate(SEDAN, vl.SineWithDwell(SPEED, 3 * DEG))
    t = run["time"] - 1
    phase = 0.7 * (t - np.clip(t - 0.75 / 0.7, 0, 0.5))
    np.testing.assert_allclose(run["steer"] / DEG, 3 * np.sin(2 * np.pi * np.clip(phase, 0, 1)), atol=0.002)
    assert not run["drive_torque"][t > 0.02].any()
    assert run.metrics["reversal_yaw_rate"] == -run["yaw_rate"].min()
    begun = run["time"][np.argmax(run["steer"] * 16 >= 5 * DEG)]
    assert run.metrics["lateral_displacement"] == pytest.approx(at(run, "y", begun + 1.07), rel=0.02)


def test_reference_is_the_first_peak_and_not_the_largest():
    manoeuvre, time = vl.SineWithDwell(SPEED, 3 * DEG), np.arange(500) / 100
    yaw_rate = np.interp(time, [1, 1.5, 2.3, 2.6, 3.5, 5], [0, 0.9, -0.5, -0.4, -0.8, -0.8])
    assert time[-1] > COMPLETION + 1.75
    run = vl.Run({"time": time, "yaw_rate": yaw_rate, "ay": np.full(500, 2.0)}, SEDAN, manoeuvre, vl.Road(), "8dof")
    expected = {"yaw_rate_ratio_1000ms": 1.6, "yaw_rate_ratio_1750ms": 1.6, "lateral_displacement": 1.07**2}
    assert manoeuvre.metrics(run) == pytest.approx({"reversal_yaw_rate": 0.5, **expected})


@pytest.mark.parametrize(("a", "last_two"), [(20, [260, 270]), (44, [264, 286]), (50, [275, 300]), (70, [280, 300])])
def test_amplitudes_end_as_the_standard_says(a, last_two):
    angles = amplitudes(a * DEG) / DEG
    assert angles[:2] == pytest.approx([1.5 * a, 2 * a])
    assert angles[-2:] == pytest.approx(last_two)


def test_verdicts():
    stable = SEDAN.with_axles(tire=[SEDAN.axles[0].tire.replace(mu=mu) for mu in (0.8, 1.2)])
    good, spins = manoeuvres.fmvss126(stable, road=vl.Road()), manoeuvres.fmvss126(SEDAN)
    assert good.passed
    assert good["passed"].all()
    assert not spins.passed
    assert spins["passed"][0]
    assert "of the yaw rate was left" in repr(spins)
    assert spins.runs[0].road.mu == 0.9
    assert np.isnan(spins["required_displacement"][spins["amplitude"] < 4.99]).all()

    sluggish = stable.with_axles(tire=[stable.axles[0].tire.replace(mu=0.45), stable.axles[1].tire])
    assert "against 1.83 m" in repr(manoeuvres.fmvss126(sluggish, road=vl.Road()))
    with pytest.warns(vl.ValidityWarning, match="tipping"):
        assert "tipped over" in repr(manoeuvres.fmvss126(TALL))


def test_fishhook_reverses_when_the_roll_rate_falls():
    run = vl.simulate(SEDAN, vl.Fishhook(steer=8 * DEG))
    time, steer, ramp = run["time"], run["steer"] / DEG, 8 * 16 / 720
    fallen = time[(time > 1 + ramp) & (run["roll_rate"] < 1.5 * DEG)][0]
    assert 1 + run.metrics["reversal_time"] == pytest.approx(fallen, abs=0.015)
    corners = np.cumsum([fallen, 2 * ramp, 3, 2])
    np.testing.assert_allclose(steer, np.interp(time, [1, 1 + ramp, *corners], [0, 8, 8, -8, -8, 0]), atol=0.5)
    assert time[-1] == pytest.approx(corners[-1], abs=0.03)
    assert not run.metrics["tipped"]


def test_fishhook_tips_a_tall_van_and_not_the_sedan():
    assert manoeuvres.fishhook_series(SEDAN).passed
    with pytest.warns(vl.ValidityWarning, match="tipping"):
        series = manoeuvres.fishhook_series(TALL)
    assert not series.passed
    assert series.metrics["peak_load_transfer_ratio"] == 1
    assert series.metrics["wheel_lift_time"] > 0
    assert series.metrics["lowest_tipping_speed"] == series["speed"][series["tipped"] == 1].min()


def test_braking_in_a_turn_holds_the_wheel_and_the_demand():
    run = vl.simulate(plain_car(), vl.BrakingInTurn(3))
    assert at(run, "ay", 11.9) == pytest.approx(5, rel=0.003)
    assert np.ptp(run["steer"][run["time"] >= 12]) < 1e-6
    assert not run["drive_torque"][run["time"] > 12.11].any()
    assert run.metrics["reached_deceleration"] == pytest.approx(3, rel=0.05)


def test_a_neutral_car_with_no_load_transfer_stays_on_the_circle_as_it_brakes():
    car = plain_car(axles={"x": [1.4, -1.4], "brake_share": 0.5}, cg_height=0.0, sprung_mass=1810)
    found = vl.simulate(car, vl.BrakingInTurn(1, ay=2), model="7dof").metrics
    assert [found["yaw_rate_ratio"], found["ay_ratio"]] == pytest.approx([1, 1], abs=0.03)
    assert abs(found["sideslip_deviation"]) < 0.03 * DEG
    assert vl.simulate(SEDAN, vl.BrakingInTurn(5)).metrics["yaw_rate_ratio"] > 1.2  # load leaves the rear


def test_a_turn_that_cannot_be_held_has_no_braking_figures():
    with pytest.warns(vl.ValidityWarning, match="could not hold"):
        series = manoeuvres.braking_in_turn(SEDAN, [2], road=vl.Road(mu=0.4))
    assert np.isnan(series["yaw_rate_ratio"]).all()
    assert "not defined" in repr(series)


def test_split_friction_yaws_toward_the_grip_once_a_wheel_locks():
    gentle, _, left, right = manoeuvres.split_braking(SEDAN, [0.5, 5])["braking_yaw_rate"]
    assert abs(gentle) < 0.1 * DEG
    assert left == -right > 10 * DEG


def test_launch_on_a_grade_follows_newton():
    car, grade = plain_car(max_drive_torque=3000), 0.15
    run = vl.simulate(car, vl.Launch(throttle=0.6), road=vl.Road(grade=grade))
    pull, inertia = 1800 / 0.34 - car.mass * G * math.sin(math.atan(grade)), car.mass + 4 * 1.3 / 0.34**2
    assert run["ax"][-1] == pytest.approx(pull / inertia, rel=0.005)
    assert run.metrics["mean_acceleration"] == pytest.approx(pull / inertia, rel=0.03)
    assert run.metrics["roll_back"] < 0.002
    late = vl.simulate(car, vl.Launch(throttle=0.6, pedal_gap=1), road=vl.Road(grade=grade))
    falling = G * math.sin(math.atan(grade)) * car.mass / inertia
    assert late.metrics["roll_back"] == pytest.approx(falling / 2 * (1 + falling * inertia / pull), rel=0.1)
    with pytest.warns(vl.ValidityWarning, match="not moving forward"):
        assert vl.simulate(SEDAN, vl.Launch(), road=vl.Road(mu=0.15, grade=grade)).metrics["distance"] < 0


@pytest.mark.parametrize(
    "test",
    [
        manoeuvres.steady_circle,
        manoeuvres.sized_step_steer,
        manoeuvres.frequency_response,
        manoeuvres.highest_clean_speed,
        manoeuvres.fmvss126,
        manoeuvres.fishhook_series,
        manoeuvres.braking_in_turn,
        manoeuvres.split_braking,
    ],
    ids=lambda test: test.__name__,
)
def test_each_series_passes_arguments_on_and_has_units_a_table_and_a_plot(test):
    series = test(SEDAN.replace(name="$5 car_^$"), tire="dugoff", sample_rate=50)
    assert {(run.vehicle.axles[0].tire.model, run["time"][1]) for run in series.runs} == {("dugoff", 0.02)}
    assert {*series.metrics, *series.rows[0]} - set(series.units) <= {"passed", "direction", "clean"}
    assert series.table().shape == series.to_pandas().shape == (len(series.rows), len(series.rows[0]))
    assert "$5 car_^$" in repr(series)
    axes = series.plot(series.plot(), label="$5 car_^$")
    axes[0].figure.canvas.draw()
    assert all(ax.lines and ax.get_xlabel() and ax.get_ylabel() for ax in axes)
    plt.close(axes[0].figure)
    with pytest.raises(vl.InputError, match="no column"):
        series["nonsense"]


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: vl.SineWithDwell(SPEED, 90), "vl.DEG"),
        (lambda: vl.SineWithDwell(SPEED, -0.1), "direction='right'"),
        (lambda: vl.Fishhook(direction="up"), "'left' or 'right'"),
        (lambda: vl.SlowlyIncreasingSteer(steering_wheel_rate=13.5), "vl.DEG"),
        (lambda: vl.SteadyCircle(radius=50, speed=20), "one of radius, steer and speed"),
        (lambda: vl.SineSweep(lowest=2, highest=1), "above lowest"),
        (lambda: vl.Launch(throttle=50), "Half throttle is 0.5"),
        (lambda: vl.simulate(OVERSTEERING, vl.SteadyCircle(speed=60)), "critical speed"),
        (lambda: vl.simulate(SEDAN, vl.Fishhook(), model="7dof"), "Use '8dof'"),
        (lambda: vl.simulate(SEDAN, vl.BrakingInTurn(), model="bicycle"), "cannot brake"),
        (lambda: vl.simulate(SEDAN, manoeuvres.SplitBraking()), "same under both sides"),
        (lambda: vl.simulate(SEDAN.with_axles(steer=1), vl.DoubleLaneChange(20)), "cannot turn"),
        (lambda: manoeuvres.braking_in_turn(SEDAN, 4), "give a list"),
        (lambda: manoeuvres.highest_clean_speed(SEDAN, vl.DoubleLaneChange(20)), "the class"),
    ],
)
def test_bad_input_is_refused_with_the_cure(attempt, message):
    with pytest.raises(vl.InputError, match=message):
        attempt()


def test_a_ramp_is_slowed_for_steering_as_quick_as_a_karts():
    car = vl.load_vehicle("sedan")
    steady = vl.analysis.trim(car, 80 * KPH, 0.3 * vl.G).steer
    assert vl.manoeuvres.reference_steer(car.replace(steering_ratio=1)) == pytest.approx(steady, rel=0.5)


def test_a_launch_that_ends_before_its_throttle_is_refused():
    with pytest.raises(vl.InputError, match="longer duration"):
        vl.Launch(pedal_gap=8)
