"""Logs that break estimators."""

import numpy as np
import pytest
from test_estimation import CAR, both, error, lane_change, only, rms

import vehlib as vl
from vehlib.estimation import sensor_log

pytestmark = pytest.mark.filterwarnings("ignore::vehlib.errors.ValidityWarning")


@both
@pytest.mark.parametrize("mu", [None, 0.4])
def test_ten_minutes_straight_and_then_a_lane_change(method, mu):
    change, wait = lane_change(mu), 60_000
    true = vl.Run({name: np.concatenate([change[name][:1].repeat(wait, 0), change[name]]) for name in change})
    true.signals["time"] = np.arange(len(true["time"])) / 100
    true["ax"][:wait] = true["ay"][:wait] = true["steer"][:wait] = 0
    found = vl.estimate(CAR, sensor_log(true), method)
    assert abs(error(found, true)[:wait]).max() < 0.1
    assert rms(error(found, true)[wait:]) < 0.2
    assert found["friction"][:wait] == pytest.approx(found["friction"][0], rel=0.1)
    for name in (name for name in found if name.endswith("_std")):
        assert found[name][wait - 6000 : wait].mean() < 1.5 * found[name][:6000].mean(), name


def there_and_back():
    """Stop from 5 m/s, back round a corner, pull away again, and weave."""
    times, torques = [0, 1, 1.2, 5, 5.2, 9, 9.2, 19, 19.2], [0, 0, -250, -250, 0, 0, 300, 300, 20]

    def steer(t):
        return np.interp(t, [4, 5, 9, 10], [0, 0.2, 0.2, 0]) + 0.035 * np.sin(np.pi * (t - 20)) * (t > 20)

    return vl.simulate(CAR, vl.OpenLoop(4, 26, steer=steer, drive_torque=lambda t: np.interp(t, times, torques)))


@both
@pytest.mark.parametrize("inertial", [("yaw_rate", "ax", "ay"), ("yaw_rate", "ay")])
def test_reversing_with_unsigned_wheel_speeds(method, inertial):
    true = there_and_back()
    assert true["vx"].min() < -3
    found = vl.estimate(CAR, only(sensor_log(true), "steer", "wheel_speed", *inertial), method)
    afterwards = true["time"] > 15
    assert abs(error(found, true)[afterwards]).max() < 0.2
    assert abs(found["vx"] - true["vx"])[afterwards].max() < 0.5
    assert found["vx"][800] == pytest.approx(true["vx"][800], abs=0.3)
    assert found["friction"][-1] == pytest.approx(found["friction"][0], abs=0.2)


@both
def test_steering_spikes_of_thirty_degrees(method):
    log = sensor_log(lane_change(0.4))
    spiked = log["steer"].copy()
    spiked[50::83] += 30 * vl.DEG
    spiked[70::83] -= 30 * vl.DEG
    found = vl.estimate(CAR, vl.Run(log.signals | {"steer": spiked}), method)
    assert abs(error(found, vl.estimate(CAR, log, method))).max() < 0.05


@both
def test_minutes_at_the_limit_do_not_run_away(method):
    """The same steering spins the believed car, whose rear tires have too little grip, but not its filter."""
    true = vl.simulate(CAR, vl.OpenLoop(25, 120, steer=lambda t: 0.065 * np.sin(0.8 * t), hold_speed=True))
    front, rear = (axle.tire for axle in CAR.axles)
    believed = CAR.with_axles(tire=[front, rear.replace(mu=np.multiply(rear.mu, 0.8))])
    assert vl.replay(believed, true).anchors
    assert rms(error(vl.estimate(believed, sensor_log(true), method), true)) < 1


@both
def test_missing_samples_and_gaps(method):
    true = lane_change()
    log, random = sensor_log(true), np.random.default_rng(0)
    for name in set(log) - {"time"}:
        log.signals[name] = np.where(random.random(log[name].shape) < 0.2, np.nan, log[name])
    log["ay"][:100] = log["yaw_rate"][400:450] = log["wheel_speed"][:3] = log["wheel_speed"][:, 2] = np.nan
    found = vl.estimate(CAR, log, method)
    assert all(np.isfinite(found[name]).all() for name in found)
    assert abs(error(found, true)).max() < 0.2

    kept = np.r_[:200, 350 : len(true["time"])]
    for smooth in (False, True):
        found = vl.estimate(CAR, vl.Run({name: log[name][kept] for name in log}), method, smooth=smooth)
        assert abs(found["sideslip"] - true["sideslip"][kept])[230:].max() < 0.2 * vl.DEG


@pytest.mark.parametrize("rate", [10, 25, 1000])
def test_other_sample_rates(rate):
    true = vl.simulate(CAR, vl.DoubleLaneChange(80 * vl.KPH), road=vl.Road(mu=0.4), sample_rate=rate)
    assert rms(error(vl.estimate(CAR, sensor_log(true)), true)) < 0.3


@both
@pytest.mark.parametrize("mu", [1.0, 0.2])
def test_speed_survives_four_locked_wheels(method, mu):
    true = vl.simulate(CAR, vl.OpenLoop(15, 10, brake_torque=lambda t: 3000 * (t > 2)), road=vl.Road(mu=mu))
    assert abs(vl.estimate(CAR, sensor_log(true), method)["vx"] - true["vx"]).max() < 1


@both
def test_a_spin(method):
    true = vl.simulate(
        CAR, vl.OpenLoop(25, 8, steer=0.06, brake_torque=lambda t: np.array([0, 0, 1, 1]) * 2000 * (t > 2))
    )
    assert true.metrics["peak_sideslip"] > 60 * vl.DEG
    found = vl.estimate(CAR, true, method)
    assert abs(found["vy"] - true["vy"]).max() < 0.1 * abs(true["vy"]).max()


@pytest.mark.parametrize("name", ["steer", "yaw_rate"])
def test_degrees_given_as_radians_are_refused(name):
    car = vl.load_vehicle("sedan")
    log = vl.estimation.sensor_log(vl.simulate(car, vl.StepSteer(20, 0.04, 3)))
    with pytest.raises(vl.InputError, match=f"{name} seems to have a unit slip.*deg"):
        vl.estimate(car, vl.Run(log.signals | {name: log[name] / vl.DEG}))
