"""The equations of motion against closed forms, balances, and each other."""

import numpy as np
import pytest
from cars import TWO_TRACK, plain_car, ramp, random_car
from scipy import integrate, signal

import vehlib as vl

SEDAN = vl.load_vehicle("sedan")
M, IZ, A, B, H, CF = 1810, 3450, 1.31, 1.56, 0.55, 2 * 62000  # of plain_car
L = A + B
SWERVE = vl.OpenLoop(25, 4, steer=lambda t: 0.08 * np.sin(3 * t), brake_torque=ramp(1.5, 2.5, 900))


def body_forces(run):
    force = (run["fx"] + 1j * run["fy"]) * np.exp(1j * run["wheel_steer"])
    return force.real, force.imag


def test_the_bicycle_has_the_textbook_closed_forms():
    bicycle, gradient = vl.Bicycle(plain_car()), M / L * (B - A) / CF
    assert bicycle.wheelbase == pytest.approx(L)
    assert bicycle.understeer_gradient == pytest.approx(gradient)
    assert bicycle.characteristic_speed == pytest.approx(np.sqrt(L / gradient))
    assert bicycle.sideslip_gain(20) == pytest.approx((B - M * A * 20**2 / (L * CF)) / (L + gradient * 20**2))
    a, b = bicycle.matrices(20)
    assert -np.linalg.solve(a, b)[1] == pytest.approx(bicycle.yaw_rate_gain(20))
    assert np.prod(bicycle.poles(20)).real == pytest.approx(CF**2 * L**2 / (M * IZ * 20**2) + CF * (B - A) / IZ)


def test_an_oversteering_bicycle_has_a_pole_at_zero_at_its_critical_speed():
    bicycle = vl.Bicycle(plain_car({"x": [1.7, -1.17]}))
    assert bicycle.characteristic_speed == np.inf
    assert bicycle.poles(bicycle.critical_speed).real.max() == pytest.approx(0, abs=1e-9)


@pytest.mark.parametrize("model", ["bicycle", "7dof"])
def test_a_small_steer_follows_the_linear_equations(model):
    run = vl.simulate(plain_car(), vl.StepSteer(25, 0.002, 3), model, "linear")
    wheels = 1.3 * (1.6**2 + 1.58**2) / 2 / 0.34**2 * (model == "7dof")  # yawing spins the outer wheels up
    a, b = vl.Bicycle(plain_car(yaw_inertia=IZ + wheels)).matrices(25)
    _, _, states = signal.lsim((a, b[:, None], np.eye(2), np.zeros((2, 1))), run["steer"], run["time"])
    assert run["yaw_rate"] == pytest.approx(states[:, 1], abs=2e-3 * states[:, 1].max())
    assert run["vy"] == pytest.approx(states[:, 0], abs=4e-3 * abs(states[:, 0]).max())


def test_a_stiff_8dof_car_is_the_7dof_car():
    stiff = SEDAN.with_axles(
        roll_stiffness=SEDAN.each("roll_stiffness") * 1000, roll_damping=SEDAN.each("roll_damping") * 30
    )
    stiff = stiff.with_axles(roll_center_height=0).replace(sprung_mass=stiff.mass)
    eight, seven = (vl.simulate(stiff, vl.StepSteer(22, 0.06, 4), model) for model in ("8dof", "7dof"))
    assert eight["yaw_rate"] == pytest.approx(seven["yaw_rate"], abs=1e-3 * seven["yaw_rate"].max())
    assert eight["fz"][-1] == pytest.approx(seven["fz"][-1], rel=1e-3)


def test_steady_roll_and_load_transfer():
    car = plain_car()
    run = vl.simulate(car, vl.StepSteer(20, 0.04))
    ay, roll, shares = run["ay"][-1], run["roll"][-1], np.array([B, A]) / L
    arm = (M * H - 190 * 0.34) / 1620 - shares @ [0.06, 0.11]
    assert roll == pytest.approx(1620 * arm * ay / (110000 - 1620 * vl.G * arm), rel=1e-3)
    moments = np.array([68000, 42000]) * roll + shares * ay * (1620 * np.array([0.06, 0.11]) + 190 * 0.34)
    assert np.diff(run["fz"][-1].reshape(2, 2)).ravel() == pytest.approx(2 * moments / [1.6, 1.58], rel=1e-3)


def test_free_roll_has_the_coupled_frequency():
    """On ice the tires hold nothing, so the body rolls about the whole vehicle's CG."""
    car = plain_car({"roll_damping": 0})
    simulation = vl.Simulation(vl.Model(car, road=vl.Road(mu=0.01)), vl.OpenLoop(20, 2), sample_rate=1000)
    simulation.state = simulation.state + 0.05 * (np.array(simulation.model.state_names) == "roll")
    simulation.advance()
    run, moment = simulation.result(), 1620 * car.roll_arm
    frequency = np.sqrt((110000 - moment * vl.G) / (690 + moment * car.roll_arm - moment**2 / M))
    crossings = run["time"][1:][np.diff(np.sign(run["roll"])) != 0]
    assert np.pi / np.diff(crossings).mean() == pytest.approx(frequency, rel=5e-3)


@pytest.mark.parametrize("model", TWO_TRACK)
@pytest.mark.parametrize("dt", [None, 0.001])
def test_signals_obey_newton_and_loads_agree_with_forces(model, dt):
    run = vl.simulate(plain_car(tire={"relaxation_length": 0.3}), SWERVE, model, "magic", dt=dt, sample_rate=500)
    (fx, fy), time = body_forces(run), run["time"]
    x, y = np.repeat([A, -B], 2), np.array([0.8, -0.8, 0.79, -0.79])
    for signal_name, rate in {
        "vx": fx.sum(axis=1) / M + run["vy"] * run["yaw_rate"],
        "vy": fy.sum(axis=1) / M - run["vx"] * run["yaw_rate"],
        "yaw_rate": (fy @ x - fx @ y) / IZ,
        "y": run["vx"] * np.sin(run["yaw"]) + run["vy"] * np.cos(run["yaw"]),
    }.items():
        change = run[signal_name] - run[signal_name][0]
        assert integrate.cumulative_trapezoid(rate, time, initial=0) == pytest.approx(
            change, abs=3e-3 * abs(change).max()
        )
    assert run["ay"] == pytest.approx(fy.sum(axis=1) / M, abs=1e-9)
    rear = M * vl.G * A / L + fx.sum(axis=1) * H / L
    assert run["fz"][:, 2:].sum(axis=1) == pytest.approx(rear, abs=1e-3 * M * vl.G)
    if model == "7dof":
        assert -run["fz"] @ y == pytest.approx(fy.sum(axis=1) * H, abs=1e-3 * M * vl.G)


@pytest.mark.parametrize("laws", [("magic", "magic"), ("dugoff", "magic"), ("blend", "blend"), ("magic", "blend")])
@pytest.mark.parametrize("rear_mu", [1.0, 1.2])
def test_with_no_relaxation_the_forces_are_each_axles_tire_curves(laws, rear_mu):
    cars = plain_car(), plain_car(tire={"mu": rear_mu})
    tires = [car.with_tire(law).axles[0].tire for car, law in zip(cars, laws, strict=True)]
    run = vl.simulate(plain_car().with_axles(tire=tires), SWERVE)
    rolling = abs(run["wheel_vx"]) > 2.5
    assert rolling.mean() > 0.9
    rolling &= run["wheel_speed"] != 0  # the last 0.01 rad/s of a held wheel is logged as zero
    for wheel, tire in enumerate([tires[0], tires[0], tires[1], tires[1]]):
        kappa, alpha, fz, w = (run[name][:, wheel] for name in ("kappa", "alpha", "fz", "blend_weight"))
        halves = vl.DugoffTire.matching(tire), tire.measured
        dugoff, own = (np.array(half.forces(kappa, alpha, fz)[:2]) for half in halves)
        expected = (1 - w) * dugoff + w * own if tire.has_memory else own
        rows = rolling[:, wheel] & ((w > 0.002) | (not tire.has_memory))
        assert rows.sum() > 100
        found = np.array([run["fx"][rows, wheel], run["fy"][rows, wheel]])
        assert found == pytest.approx(expected[:, rows], abs=0.5 if tire.has_memory else 1e-3)


@pytest.mark.parametrize("speed", [5, 30])
def test_side_force_builds_up_over_the_relaxation_length(speed):
    tire = {"relaxation_length": 0.4, "slip_stiffness": 3e5, "cornering_stiffness": 3e5}
    heavy = plain_car(tire=tire, mass=1e5, sprung_mass=9e4, yaw_inertia=2e5, roll_inertia=3e4, cg_height=0.1)
    run = vl.simulate(heavy, vl.OpenLoop(speed, 0.4 / speed, steer=0.01), "bicycle", "linear", sample_rate=speed * 25)
    assert run["fy"][-1, 0] == pytest.approx(3e5 * 0.01 * (1 - np.exp(-1)), rel=0.04)


def test_coasting_is_slowed_by_drag_rolling_resistance_and_grade():
    car, grade = plain_car(drag_area=0.7, tire={"rolling_resistance": 0.008}), 0.05
    run = vl.simulate(car, vl.OpenLoop(35, 2), road=vl.Road(grade=grade))
    speed, angle = run["vx"][-1], np.arctan(grade)
    rolling = M * vl.G * np.cos(angle) * (0.008 + 0.0005 * (speed / 16.7) ** 2)
    force = 0.5 * 1.225 * 0.7 * speed**2 + rolling + M * vl.G * np.sin(angle)
    assert run["ax"][-1] == pytest.approx(-force / (M + 4 * 1.3 / 0.34**2), rel=2e-3)
    assert run["fz"][-1].sum() == pytest.approx(M * vl.G * np.cos(angle))


@pytest.mark.parametrize("grade", [0, -0.1])
def test_locked_wheels_stop_in_the_textbook_distance(grade):
    run = vl.simulate(plain_car(), vl.StraightBraking(25), road=vl.Road(0.6, grade))
    assert run.metrics["stopping_distance"] == pytest.approx(
        25**2 * np.hypot(1, grade) / (2 * vl.G * (0.6 + grade)), rel=0.01
    )
    assert not run["y"].any()


@pytest.mark.parametrize("seed", range(6))
def test_a_full_pedal_locks_every_wheel_on_a_dry_road(seed):
    run = vl.simulate(random_car(seed), vl.StraightBraking(30), road=vl.Road.named("dry"))
    assert not run["wheel_speed"][100].any()


def test_each_wheel_has_its_own_torque():
    run = vl.simulate(plain_car(), vl.OpenLoop(15, 1, drive_torque=[0, 0, 0, 300], brake_torque=[200, 0, 0, 0]))
    assert run["fx"][-1] == pytest.approx(np.array([-200, 0, 0, 300]) / 0.34, abs=8)
    assert run["yaw_rate"][-1] > 0


def test_the_derivative_is_pure_and_smooth_and_is_what_simulate_integrates():
    model = vl.Model(SEDAN, tire="blend")
    start = model.rolling_state(20)
    solution = integrate.solve_ivp(
        lambda _, y: model.derivative(y, 0.06).rates, (0, 1), start, "LSODA", rtol=1e-8, atol=1e-9
    )
    state = solution.y[:, -1]
    run = vl.simulate(SEDAN, vl.OpenLoop(20, 1, steer=0.06), tire="blend")
    for name in ("x", "vx", "yaw_rate", "roll"):
        assert run[name][-1] == pytest.approx(state[model.state_names.index(name)], rel=1e-3)

    before = state.copy()
    slopes = [
        (model.derivative(state, 0.06 + h).rates - model.derivative(state, 0.06 - h).rates) / (2 * h)
        for h in (1e-5, 1e-7)
    ]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-4, abs=1e-3)
    assert np.array_equal(state, before)


def test_an_unstable_linear_car_ends_with_a_warning():
    with pytest.warns(vl.ValidityWarning) as caught:
        run = vl.simulate(plain_car({"x": [2.0, -0.87]}), vl.OpenLoop(50, 60, steer=0.001), "bicycle", "linear")
    assert "diverged" in str(caught[0].message)
    assert np.isfinite(run["yaw_rate"]).all()
