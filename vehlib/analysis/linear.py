"""The equations linearised about a trim: state-space matrices, poles and the frequency response."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from vehlib.analysis import plots
from vehlib.analysis.balance import moving_states
from vehlib.analysis.inputs import Analysis, rising
from vehlib.analysis.result import Result
from vehlib.analysis.steady import Trim, trim
from vehlib.errors import InputError
from vehlib.manoeuvres.sine_sweep import HALF_POWER, first_zero
from vehlib.parameters import suggest
from vehlib.road import Road
from vehlib.tires import Tire
from vehlib.units import KPH, QUANTITIES, in_degrees, in_si
from vehlib.vehicle import Vehicle
from vehlib.vehicle.model import FLAT
from vehlib.vehicle.state import ROLL, VX, VY, YAW_RATE

OUTPUTS = ("yaw_rate", "ay", "sideslip", "roll")
NUDGE = 1e-5
"""The step of a central difference, as a share of the value, or of 1 if that is smaller. Slopes keep seven digits."""
TORQUE_NUDGE = 1e-2
"""The same for a torque, N m."""
NO_EFFECT = 1e-3
"""A slope below this is rounding. A state that acts on the motion at all has slopes above 1."""
USUAL_FREQUENCIES = np.geomspace(0.05, 5, 201)

QUANTITIES.update(
    sideslip_gain=in_si("Sideslip gain"),
    sideslip_phase=in_degrees("Sideslip phase"),
    natural_frequency=in_si("Yaw natural frequency", "Hz"),
    damping_ratio=in_si("Yaw damping ratio"),
    largest_real_part=in_si("Largest real part of a pole", "1/s"),
    ay_phase_at_1_hz=in_degrees("Lateral-acceleration phase at 1 Hz"),
)


class Linear(Result):
    """dx/dt = A x + B u and y = C x + D u, for small departures from a trim.

    Its metrics are the steady gains from the road-wheel angle, and the frequency and damping of the yaw motion.

    Attributes
    ----------
    A, B, C, D
        In SI units and radians.
    state_names, input_names, output_names
        The entries of x, u and y. States that do not act on the motion are left out.
    poles
        The eigenvalues of A in 1/s, least stable first.
    trim
        The steady state that x, u and y are measured from.
    """

    def __init__(self, about: Trim, hold_speed: bool = True) -> None:
        model = about.model
        wheels = [] if model.name == "bicycle" else model.wheel_names
        self.trim, self.output_names = about, list(OUTPUTS)
        self.input_names = ["steer", *(f"drive_torque_{wheel}" for wheel in wheels)]
        names = [name for name in moving_states(model) if not (hold_speed and name == "vx")]
        states = np.array([model.state_names.index(name) for name in names])
        slopes = _slopes(about, [*states, *range(model.size, model.size + len(self.input_names))])

        acts = np.isin(names, ("vx", "vy", "yaw_rate", "roll", "roll_rate"))
        for _ in names:
            acts |= (np.abs(slopes[states[acts], : len(names)]) > NO_EFFECT).any(axis=0)
        self.state_names = [name for name, kept in zip(names, acts, strict=True) if kept]
        by_state, by_input = slopes[:, : len(names)][:, acts], slopes[:, len(names) :]
        self.A, self.B = by_state[states[acts]], by_input[states[acts]]
        self.C, self.D = by_state[model.size :], by_input[model.size :]

        self.poles = np.sort(np.linalg.eigvals(self.A).astype(complex))[::-1]
        gains = self._response(np.zeros(1))[0].real if self.is_stable else np.full(len(OUTPUTS), math.nan)
        metrics = {f"{name}_gain": gain for name, gain in zip(OUTPUTS, gains, strict=True)}
        metrics |= self._yaw_mode() | {"largest_real_part": self.poles[0].real}
        super().__init__(f"Linear model at {about['vx'] / KPH:.4g} km/h and {about.text('ay')}", model, {}, metrics)
        self.warnings = about.warnings
        if not self.is_stable:
            self.notes.append("This trim is unstable, so the vehicle does not settle after a steer input.")

    @property
    def is_stable(self) -> bool:
        """Whether every small disturbance dies away."""
        return bool(self.poles[0].real < 0)

    def _yaw_mode(self) -> dict[str, float]:
        """Frequency and damping of the lateral speed and the yaw rate, with roll, wheels and tires taken as settled.

        Among the full model's poles those motions mix, so that no pair belongs to the yaw motion at every speed.
        """
        main = np.isin(self.state_names, ("vy", "yaw_rate"))
        rest = ~np.isin(self.state_names, ("vx", "vy", "yaw_rate"))
        settled = np.linalg.lstsq(self.A[rest][:, rest], -self.A[rest][:, main])[0]
        two_states = self.A[main][:, main] + self.A[main][:, rest] @ settled
        squared = np.linalg.det(two_states)
        frequency = math.sqrt(squared) if squared > 0 else math.nan
        return {"natural_frequency": frequency / math.tau, "damping_ratio": -np.trace(two_states) / (2 * frequency)}

    def _response(self, frequencies: np.ndarray) -> np.ndarray:
        """C (sI - A)^-1 B + D from the steer to each output, at s = 2 pi i f."""
        s = 1j * math.tau * frequencies[:, None, None]
        states = np.linalg.solve(s * np.eye(len(self.A)) - self.A, self.B[None, :, :1])
        return np.asarray((self.C @ states)[..., 0] + self.D[:, 0])

    def bode(self, frequencies: ArrayLike = USUAL_FREQUENCIES) -> "Bode":
        """Gain and phase from the road-wheel angle to each output, at `frequencies` in Hz."""
        asked = rising("frequencies", frequencies, 0, 1000, "Hz")
        # The phase is unwrapped, and the metrics are read, on a close grid, however few frequencies are asked for.
        close = np.unique(np.concatenate([asked, [1.0], np.geomspace(0.01, max(20, asked[-1]), 200)]))
        response = self._response(close)
        curves = {"frequency": close}
        for name, values in zip(OUTPUTS, response.T, strict=True):
            curves |= {f"{name}_gain": np.abs(values), f"{name}_phase": np.unwrap(np.angle(values))}
        relative = curves["yaw_rate_gain"] / abs(self["yaw_rate_gain"])
        metrics = {
            "yaw_resonance": np.maximum(relative.max(), 1.0),
            "yaw_bandwidth": first_zero(close, relative - HALF_POWER),
            **{f"{name}_phase_at_1_hz": np.interp(1.0, close, curves[f"{name}_phase"]) for name in ("yaw_rate", "ay")},
        }
        signals = {name: values[np.searchsorted(close, asked)] for name, values in curves.items()}
        result = Bode(self.title.replace("Linear model", "Frequency response"), self.model, signals, metrics)
        result.notes, result.warnings = self.notes, self.warnings
        return result

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """The Bode plot of the yaw rate and the lateral acceleration."""
        return self.bode().plot(axes, label)

    def to_pandas(self) -> Any:
        """The matrix [[A, B], [C, D]], with named rows and columns."""
        import pandas as pd  # slow to import

        rows = [*(f"d({name})/dt" for name in self.state_names), *self.output_names]
        return pd.DataFrame(np.block([[self.A, self.B], [self.C, self.D]]), rows, self.state_names + self.input_names)

    def to_scipy(self, inputs: str | Sequence[str] = "steer", outputs: str | Sequence[str] = "yaw_rate") -> Any:
        """A ``scipy.signal.StateSpace`` from some of `input_names` to some of `output_names`."""
        from scipy.signal import StateSpace  # slow to import

        return StateSpace(*self._between(inputs, outputs))

    def to_control(self, inputs: str | Sequence[str] = "steer", outputs: str | Sequence[str] = "yaw_rate") -> Any:
        """The same as a python-control system, with named signals."""
        try:
            import control
        except ImportError as error:
            raise ImportError("to_control needs python-control. Install it with: pip install control") from error
        matrices = self._between(inputs, outputs)
        return control.ss(*matrices, states=self.state_names, inputs=_listed(inputs), outputs=_listed(outputs))

    def _between(self, inputs: str | Sequence[str], outputs: str | Sequence[str]) -> tuple[np.ndarray, ...]:
        columns, rows = _places("inputs", inputs, self.input_names), _places("outputs", outputs, self.output_names)
        return self.A, self.B[:, columns], self.C[rows], self.D[np.ix_(rows, columns)]


class Bode(Result):
    """The response to a sine of the road-wheel angle: ``frequency``, ``yaw_rate_gain``, ``ay_phase`` and so on."""

    def plot(self, axes: Any = None, label: str | None = None) -> Any:
        """Gain and phase of the yaw rate and the lateral acceleration. Pass the returned axes to overlay another."""
        names = ("yaw_rate_gain", "ay_gain", "yaw_rate_phase", "ay_phase")
        return plots.against(self, "frequency", names, axes, label, logarithmic=True)


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _places(what: str, names: str | Sequence[str], known: list[str]) -> list[int]:
    for name in _listed(names):
        if name not in known:
            raise InputError(f"{what}: there is none called {name!r}. {suggest(name, known)}")
    return [known.index(name) for name in _listed(names)]


def _slopes(about: Trim, entries: list[int]) -> np.ndarray:
    """Slopes of the rates and the `OUTPUTS`, against some entries of (state, steer, drive torques)."""
    size = about.model.size

    def evaluate(values: np.ndarray) -> np.ndarray:
        rates = about.model.derivative(values[:size], values[size], values[size + 1 :], about.brake_torque).rates
        ay, sideslip = rates[VY] + values[VX] * values[YAW_RATE], math.atan2(values[VY], abs(values[VX]))
        return np.concatenate([rates, (values[YAW_RATE], ay, sideslip, values[ROLL])])

    centre = np.concatenate([about.state, [about.steer], about.drive_torque])
    nudges = NUDGE * np.maximum(np.abs(centre), 1.0)
    nudges[size + 1 :] = TORQUE_NUDGE
    steps = np.diag(nudges)[entries]
    return np.column_stack([(evaluate(centre + step) - evaluate(centre - step)) / (2 * step.sum()) for step in steps])


def linearise(
    vehicle: Vehicle,
    speed: float,
    ay: float | None = None,
    *,
    steer: float | None = None,
    radius: float | None = None,
    hold_speed: bool = True,
    model: str = "8dof",
    tire: Tire | str | None = None,
    road: Road = FLAT,
) -> Linear:
    """The linear model about a steady turn, by central differences of `Model.derivative`.

    Parameters
    ----------
    vehicle, speed, ay, steer, radius, model, tire, road
        As in `trim`. The speed is at least 1 m/s.
    hold_speed
        True keeps the forward speed constant, as the textbooks do. False makes it a state, under constant torques.
    """
    speed = Analysis(speed).speed
    return Linear(trim(vehicle, speed, ay, steer=steer, radius=radius, model=model, tire=tire, road=road), hold_speed)
