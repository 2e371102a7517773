"""The estimator's speed, against real time and against filterpy on the same compiled model, and its accuracy."""

import importlib.util
import tracemalloc
import warnings
from collections.abc import Callable, Iterator

import numpy as np
from timing import Row, best_time

import vehlib as vl
from vehlib.compiled import compiled_on_first_call
from vehlib.estimation import Estimator, sensor_log
from vehlib.estimation import state as at
from vehlib.estimation.estimating import readings_of
from vehlib.estimation.kalman import try_model
from vehlib.estimation.model import carry
from vehlib.paths import DATA

DT = 0.01
READ = (at.VX, at.GYRO_READING, at.AX_READING, at.AY_READING)
CHRONO_RUNS = ("lane_change", "ramp_steer", "sine_sweep", "step_020g", "step_045g")


def _seconds(function: Callable[..., object], *arguments: object, **options: object) -> float:
    return best_time(lambda: function(*arguments, **options), 2)


def _weave(car: vl.Vehicle, duration: float) -> vl.Run:
    return vl.simulate(car, vl.OpenLoop(22, duration, steer=lambda t: 0.025 * np.sin(2 * t), hold_speed=True))


def _model(filters: np.ndarray, x: np.ndarray, out: np.ndarray) -> None:
    """For each row of states: the next state, and then the four readings."""
    f = filters[0]
    for row in range(len(x)):
        for i in range(at.SIZE):
            f.ahead[i] = x[row, i]
            out[row, i] = f.usual[i] + (x[row, i] - f.usual[i]) / (1 + DT / f.memory[i])
        try_model(f, f.ahead[:], True)
        for i in range(at.MOTIONS):
            out[row, i] += DT * f.ahead[at.RATES + i]
        for i, index in enumerate(READ):
            out[row, at.SIZE + i] = f.ahead[index]


def _carry(filters: np.ndarray, x: np.ndarray, steer: float) -> None:
    f = filters[0]
    for i in range(at.SIZE):
        f.state[i] = f.joint[i] = x[i]
    try_model(f, f.joint[:], True)
    carry(f, DT, steer)


_compiled_model, _compiled_carry = (compiled_on_first_call(each, "filterpy's model") for each in (_model, _carry))


def with_filterpy(car: vl.Vehicle, log: vl.Run, method: str) -> np.ndarray:
    """The sideslip from filterpy's filter. It gets our compiled model, and the EKF its Jacobians in one call."""
    from filterpy import kalman

    f, n = at.start_filter(vl.Model(car), "ukf", vl.Hardware()), at.SIZE
    nudges = np.vstack([np.zeros(n), 1e-6 * np.eye(n)])

    def model(x: np.ndarray) -> np.ndarray:
        _compiled_model(f, x, out := np.empty((len(x), n + len(READ))))
        return out

    if method == "ekf":
        peer = kalman.ExtendedKalmanFilter(n, len(READ))
    else:
        points = kalman.JulierSigmaPoints(n, 3 - n)
        moved, read = lambda x, _: model(x[None])[0, :n], lambda x: model(x[None])[0, n:]
        peer = kalman.UnscentedKalmanFilter(n, len(READ), DT, read, moved, points)
    peer.x, peer.P = f["usual"][0].copy(), np.diag(f["spread"][0] ** 2 + 1e-4)
    peer.x[at.VX] = log["vx"][0]
    peer.Q = np.diag(2 * DT * f["spread"][0] ** 2 / f["memory"][0] + 1e-5 * (np.arange(n) < at.MOTIONS))
    peer.R = np.diag([0.03, 0.2 * vl.DEG, 0.1, 0.1]) ** 2
    found = []
    for steer, *z in readings_of(log, car)[0][:, : at.WHEELS_IN]:
        _compiled_carry(f, peer.x, float(steer))
        if method == "ekf":
            out = model(peer.x + nudges)
            before, slopes = peer.x, (out[1:] - out[0]).T / 1e-6
            peer.update(np.array(z), lambda _, h=slopes[n:]: h, lambda _, z=out[0, n:]: z)
            peer.F, after = slopes[:n], peer.x
            peer.predict()
            peer.x = out[0, :n] + peer.F @ (after - before)
        else:
            peer.predict()
            peer.update(np.array(z))
        found.append(np.arctan(peer.x[at.VY] / peer.x[at.VX]))
    return np.array(found)


def speed_rows() -> Iterator[Row]:
    """Times faster than real time and than filterpy, and how time and memory grow."""
    sedan = vl.load_vehicle("sedan")
    for car in (sedan, vl.load_vehicle("chrono_sedan"), vl.load_vehicle("three_axle_truck")):
        log = sensor_log(_weave(car, 60))
        for method, target in (("ekf", ">= 1000"), ("ukf", ">= 300")):
            yield f"{method.upper()}, {car.name}, times real time", 60 / _seconds(vl.estimate, car, log, method), target
    short, usual, long = (sensor_log(_weave(sedan, duration)) for duration in (6, 60, 600))
    yield "EKF, 6 s log, times real time", 6 / _seconds(vl.estimate, sedan, short), ">= 1000"
    yield "EKF and smoother, times real time", 60 / _seconds(vl.estimate, sedan, usual, smooth=True), ""
    for what, options in (("EKF", {}), ("UKF", {"method": "ukf"}), ("EKF and smoother", {"smooth": True})):
        ratio = _seconds(vl.estimate, sedan, long, **options) / _seconds(vl.estimate, sedan, usual, **options)
        yield f"{what}, cost of ten times the log, 60 to 600 s", ratio, "<= 11"
    in_loop = _seconds(vl.simulate, sedan, vl.StepSteer(22, 0.02), controllers=[Estimator()])
    yield "EKF in the control loop, with the run, times real time", 10 / in_loop, ""
    tracemalloc.start()
    vl.estimate(sedan, long)
    yield "EKF, 600 s log, peak bytes a sample", tracemalloc.get_traced_memory()[1] / len(long["time"]), ""
    tracemalloc.stop()

    if importlib.util.find_spec("filterpy") is None:
        yield "EKF and UKF against filterpy (not installed)", np.nan, ">= 10"
        return
    true = _weave(sedan, 10)
    log = vl.Run(sensor_log(true).signals | {"vx": true["vx"]})
    for method in at.METHODS:
        if not np.abs(with_filterpy(sedan, log, method) - true["sideslip"]).max() < 0.5 * vl.DEG:
            raise RuntimeError("filterpy lost the sideslip, so it is not doing the same work.")
        ratio = _seconds(with_filterpy, sedan, log, method) / _seconds(vl.estimate, sedan, log, method)
        yield f"{method.upper()}, times as fast as filterpy", ratio, ">= 10"


def accuracy_rows() -> Iterator[Row]:
    """The worst case, and the share of errors inside the stated band, over seeds of the synthetic sensors."""
    chrono, sedan = vl.load_vehicle("chrono_sedan"), vl.load_vehicle("sedan")
    runs = [vl.read_log(DATA / "reference" / "chrono_sedan" / f"{name}.csv") for name in CHRONO_RUNS]
    slides = [
        vl.simulate(sedan, vl.DoubleLaneChange(kph * vl.KPH), tire=tire, road=vl.Road(mu=0.4))
        for kph in (65, 80, 95)
        for tire in ("magic", "dugoff", "blend")
    ]
    for method in at.METHODS:
        largest, worst, inside = 0.0, 0.0, []
        for seed in range(200, 208):
            hardware, scale = vl.Hardware(seed=seed), (0.9, 1.1)[seed // 2 % 2]
            for true in (*runs, *slides):
                car = (
                    true.vehicle.replace(mass=scale * sedan.mass, sprung_mass=scale * sedan.sprung_mass)
                    if true.vehicle
                    else chrono
                )
                found = vl.estimate(car, sensor_log(true, hardware, gravity=bool(seed % 2)), method)
                errors = np.abs(found["sideslip"] - true["sideslip"])
                inside.append(np.mean(errors < 2 * found["sideslip_std"]))
                if car is chrono:
                    largest = max(largest, errors.max())
                else:
                    worst = max(worst, np.sqrt(np.mean(errors[(true["x"] > 0) & (true["x"] < 125)] ** 2)))
        yield f"{method.upper()}, largest sideslip error in the Chrono runs, deg", largest / vl.DEG, "<= 0.25"
        yield f"{method.upper()}, worst sideslip RMSE on an unknown mu 0.4, deg", worst / vl.DEG, "<= 0.5"
        yield f"{method.upper()}, errors within two standard deviations, %", 100 * np.mean(inside), "about 95"


def rows(yardstick: float) -> Iterator[Row]:
    """Each figure, with its target."""
    with warnings.catch_warnings(action="ignore", category=vl.ValidityWarning):
        found = [*speed_rows(), *accuracy_rows()]
    yield from found


if __name__ == "__main__":
    for what, value, target in rows(np.nan):
        print(f"{what:62}{value:10.4g}  {target}")
