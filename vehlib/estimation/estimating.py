"""`estimate`: from a log's sensor signals to a `Run` of estimates and their uncertainty."""

from typing import Any

import numpy as np

from vehlib.errors import InputError, naming
from vehlib.estimation import state as at
from vehlib.estimation.offline import Track, run_filter
from vehlib.logs.checks import impossible
from vehlib.road import Road
from vehlib.simulation import Run
from vehlib.simulation.hardware import TYPICAL, Hardware
from vehlib.simulation.run import SLOWEST_SIDESLIP_SPEED
from vehlib.units import QUANTITIES, in_degrees, in_si
from vehlib.vehicle import Model, Vehicle

MAX_DURATION = 4 * 3600.0
"""A longer log is refused, s."""
FX_SHARE_ERROR = 0.02
"""How the wheels share the forward force is not measured. Each may be off by this share of its load..."""
FX_ERROR = 0.15
"""...and this share of its force."""

QUANTITIES.update(
    friction=in_si("Road friction"),
    gyro_bias=in_degrees("Gyro bias", "/s"),
    ax_bias=in_si("Bias of ax", "m/s²"),
    ay_bias=in_si("Bias of ay", "m/s²"),
)
_PLAIN = {name: at.STATES.index(name) for name in ("vx", "vy", "yaw_rate", "ax", "gyro_bias", "ax_bias", "ay_bias")}
QUANTITIES.update(
    {
        f"{name}_std": QUANTITIES[name]._replace(label=f"{QUANTITIES[name].label}, std")
        for name in (*_PLAIN, "ay", "sideslip", "friction", "fx", "fy")
    }
)


def estimate(
    vehicle: Vehicle,
    log: Run,
    method: str = "ekf",
    *,
    smooth: bool = False,
    mu: float | None = None,
    hardware: Hardware = TYPICAL,
) -> Run:
    """Estimate sideslip, velocities, tire forces and road friction from ordinary sensors.

    Parameters
    ----------
    vehicle
        Its equations and tires are the filter's model.
    log
        From `read_log`, `sensor_log` or `simulate`. It needs `steer` or `steering_wheel`; `vx` or wheel speeds; and
        `yaw_rate` or `ay`, best both. `ax` is used too. Nothing else is read, and missing samples are skipped.
    method
        ``"ekf"`` or ``"ukf"``: the extended or the unscented Kalman filter.
    smooth
        Let each estimate use the later samples too. Without it, cutting the log short changes no earlier estimate.
    mu
        The first guess of the road's friction. None takes the tires as measured.
    hardware
        The least noise that the gyro and the accelerometer are credited with. More is found from the log.

    Returns
    -------
    Run
        On the log's time base: `sideslip`, `vx`, `vy`, `yaw_rate`, `ax`, `ay`, `friction`, `gyro_bias`, `ax_bias`,
        `ay_bias` and each wheel's `fx` and `fy`, each with a standard deviation such as `sideslip_std`. Also `steer`
        without its spikes, `roll`, `fz` and `alpha`.
    """
    if not isinstance(log, Run):
        raise InputError(f"log: got a {type(log).__name__}. Give a Run, such as read_log(path).")
    if not isinstance(hardware, Hardware):
        raise InputError("hardware: give one such as Hardware(gyro_noise=0.005).")
    if mu is not None and not isinstance(mu := Road(mu=mu).mu, float):  # type: ignore[assignment]
        raise InputError("mu: give one number, for both sides.")
    f = at.start_filter(Model(vehicle), method, hardware, mu)
    with naming(log.source or "log"):
        rows, used = readings_of(log, vehicle)
        time = np.array(log["time"], float)
        track = run_filter(f, time, rows, smooth)
        if not (is_finite := np.isfinite(track.mean[:, at.VY])).all():
            raise InputError(f"the readings at {time[is_finite.argmin()]:g} s fit no vehicle. Check their units.")
    run = Run({"time": time, **_signals(track, f[0]["own_friction"])}, vehicle, model=method)
    run.source, run.warnings = log.source, log.warnings
    run.notes = (f"Estimated by the {method.upper()}{' and smoothed' * bool(smooth)}, from {', '.join(used)}.",)
    return run


def readings_of(log: Run, vehicle: Vehicle) -> tuple[np.ndarray, list[str]]:
    """The log's sensors as rows for the filter, and the names of those that it has."""
    time, radii = np.asarray(log["time"], float), vehicle.each("wheel_radius").repeat(2)
    if not len(time) or not np.isfinite(time).all() or not (np.diff(time) > 0).all():
        raise InputError("time must rise from each sample to the next. read_log puts a file in order.")
    if time[-1] - time[0] > MAX_DURATION:
        raise InputError(f"is over {MAX_DURATION / 3600:g} hours long. Take a part, with log.between(start, end).")

    rows, used = np.full((len(time), at.WHEELS_IN + len(radii)), np.nan), []
    sources: list[tuple[Any, dict[str, Any]]] = [
        (at.STEER_IN, {"steer": 1.0, "steering_wheel": vehicle.steering_ratio}),
        *((index, {name: 1.0}) for index, name in enumerate(at.CHANNELS) if name != "steer"),
        (slice(at.WHEELS_IN, None), {"wheel_speed": 1.0, "rim_speed": radii}),
    ]
    for column, divisors in sources:
        if name := next((name for name in divisors if name in log and np.isfinite(log[name]).any()), None):
            if finding := impossible(name, log[name]):
                raise InputError(str(finding))
            if np.shape(log[name]) == rows[:, column].shape:
                rows[:, column] = log[name] / divisors[name]
                used.append(name)
            elif isinstance(column, int) or "vx" not in used:
                raise InputError(f"{name} has the shape {np.shape(log[name])}, but needs {rows[:, column].shape}.")
    rows[np.isinf(rows)] = np.nan

    needs = (("steer", "steering_wheel"), ("vx", "wheel_speed", "rim_speed"), ("yaw_rate", "ay"))
    if missing := [" or ".join(names[:2]) for names in needs if not set(names) & set(used)]:
        raise InputError(
            f"an estimate needs {', and '.join(missing)}. It has: {', '.join(used) or 'no sensor'}. "
            "Name the column in read_log(path, columns=...)."
        )
    return rows, used


def _signals(track: Track, own_friction: float) -> dict[str, np.ndarray]:
    mean, std = track.mean, np.sqrt(np.maximum(track.variance, 0.0, out=track.variance), out=track.variance)
    columns: dict[str, int | slice] = {**_PLAIN, "ay": at.AY, "fy": slice(at.FY, None)}
    found = {name: (mean[:, column], std[:, column]) for name, column in columns.items()}

    speed = np.maximum(np.abs(mean[:, at.VX]), SLOWEST_SIDESLIP_SPEED)
    vy, friction = mean[:, at.VY], own_friction * np.exp(mean[:, at.GRIP])
    found["sideslip"] = np.arctan(vy / speed), np.hypot(speed * std[:, at.VY], vy * std[:, at.VX]) / (speed**2 + vy**2)
    # Friction that the tires have not used is a guess: the truth may lie anywhere down to what they did use.
    unused = np.maximum(friction - track.used_friction, 0)
    found["friction"] = friction, np.hypot(friction * std[:, at.GRIP], unused / 2)
    found["fx"] = track.fx, FX_SHARE_ERROR * track.fz + FX_ERROR * np.abs(track.fx)
    signals = {name: values for name, (values, _) in found.items()}
    signals |= {"steer": track.steer, "roll": track.roll, "fz": track.fz, "alpha": np.arctan(track.tan_alpha)}
    return signals | {f"{name}_std": spread for name, (_, spread) in found.items()}
