"""The frequency response from a swept sine of steer, modelled on ISO 7401."""

import math
from dataclasses import KW_ONLY
from typing import Annotated, Any

import numpy as np

from vehlib.compiled.maths import smoothstep
from vehlib.errors import InputError
from vehlib.manoeuvres.cruise import cruise, speed_driver
from vehlib.manoeuvres.direction import LEAD_IN, Amplitude, Direction, Turning
from vehlib.manoeuvres.feel import STEERING_LOCK, bicycle_on, most_ay
from vehlib.manoeuvres.ramp_steer import TEST_SPEED
from vehlib.manoeuvres.series import Series, rows_of
from vehlib.parameters import parameters, within
from vehlib.plots.manoeuvres import plot_frequency_response
from vehlib.simulation import Plan, Run, Schedule, simulate
from vehlib.simulation.manoeuvre import ForwardSpeed
from vehlib.units import QUANTITIES, in_si
from vehlib.vehicle import Model, Vehicle

Frequency = Annotated[float, within(0.01, 10, "Hz")]
GRIP_USED = 0.2
"""The steer is sized for a steady turn with this share of the road's friction, where tires are linear."""
RUN_OUT = 5.0
"""Straight running at the end, in which the response dies away, s."""
DIED_AWAY = 0.02
"""By then the yaw rate must be within this share of its swing from where it started."""
POINTS_PER_PERIOD = 100
"""Straight lines between this many points follow a sine within 0.05 %."""
BAND = 5
"""Neighbouring frequencies over which the spectra are summed. With one alone, the coherence is always 1."""
HALF_POWER = math.sqrt(0.5)
"""The share of the gain that is left at the bandwidth: 3 dB less."""

QUANTITIES.update(
    yaw_rate_coherence=in_si("Yaw-rate coherence"),
    ay_coherence=in_si("Lateral-acceleration coherence"),
    roll_coherence=in_si("Roll coherence"),
    low_frequency_gain=in_si("Yaw-rate gain at the lowest frequency", "1/s"),
    yaw_resonance=in_si("Peak over steady yaw-rate gain"),
    peak_frequency=in_si("Frequency of the peak", "Hz"),
    yaw_bandwidth=in_si("Yaw-rate bandwidth, to -3 dB", "Hz"),
    least_coherence=in_si("Least coherence"),
)


def first_zero(x: np.ndarray, y: np.ndarray) -> float:
    """Where the curve y(x) first falls through zero, or NaN if it never does."""
    falls = np.flatnonzero((y[:-1] > 0) & (y[1:] <= 0))
    return float(np.interp(0, -y[falls[0] :][:2], x[falls[0] :][:2])) if len(falls) else math.nan


@parameters
class SineSweep(Turning):
    """At a held speed, a sine of steer whose frequency rises steadily. `response` gives the curves.

    Its metrics are for the yaw rate: `low_frequency_gain`; `yaw_resonance`, the peak gain over that, and its
    `peak_frequency`; `yaw_bandwidth`, where the gain has fallen by 3 dB; `yaw_rate_phase_at_1_hz`; and
    `least_coherence`. One that lies outside the sweep is NaN.

    Parameters
    ----------
    speed
        In m/s.
    steer
        Amplitude at the road wheels, rad. None uses a fifth of the road's friction.
    lowest, highest
        The range of frequency, Hz.
    sweep_time
        From one to the other, s.
    direction
        Of the first half wave: ``"left"`` or ``"right"``.
    """

    speed: ForwardSpeed = TEST_SPEED
    steer: Amplitude | None = None
    _: KW_ONLY
    lowest: Frequency = 0.1
    highest: Frequency = 2.0
    sweep_time: Annotated[float, within(5, 1000, "s")] = 40.0

    def __post_init__(self) -> None:
        """Check that the sweep can resolve its range."""
        if (self.highest - self.lowest) * self.sweep_time < 2 * BAND:
            raise InputError(
                "highest: it must lie above lowest by 10/sweep_time or more. Widen the range, or sweep longer."
            )

    def plan(self, model: Model) -> Plan:
        """Tabulate the sweep, which runs on for a period past `highest` and fades out there."""
        steer = self.steer or self._sized(model)
        end = self.sweep_time + 1 / self.highest
        time = np.linspace(0, end, math.ceil(POINTS_PER_PERIOD * self.highest * end))
        turns = time * (self.lowest + (self.highest - self.lowest) * time / (2 * self.sweep_time))
        wave = self.sign * steer * np.sin(2 * np.pi * turns) * smoothstep((end - time) * self.highest)
        start, throttle = cruise(model, self.speed)
        schedule = Schedule.of(model.wheel_count, LEAD_IN + time, wave)
        return Plan(start, LEAD_IN + end + RUN_OUT, schedule, (speed_driver(model, self.speed, throttle),))

    def _sized(self, model: Model) -> float:
        steer = abs(bicycle_on(model).steer_for(GRIP_USED * most_ay(model, self.speed), self.speed))
        return float(min(steer, GRIP_USED * STEERING_LOCK))

    def response(self, run: Run) -> dict[str, np.ndarray]:
        """`frequency`, and the gain, phase and coherence from steer to `yaw_rate`, `ay` and `roll`.

        The keys are such as ``"ay_phase"``. The curves are NaN if the vehicle did not come back to straight running.
        """
        size = max(len(run["time"]), 2 * BAND)
        spacing = np.diff(run["time"][:2]).sum() or 1.0
        frequency = np.fft.rfftfreq(size, spacing)
        swept = (frequency > self.lowest - frequency[1]) & (frequency < self.highest + frequency[1]) & (frequency > 0)

        def spectrum(name: str) -> np.ndarray:
            return np.fft.rfft(run[name] - np.interp(LEAD_IN, run["time"], run[name]), size)

        def summed(product: np.ndarray) -> np.ndarray:
            return np.convolve(product, np.ones(BAND), "same")[swept]

        steer = spectrum("steer") * (math.nan if self.faults(run) else 1.0)
        curves, power = {"frequency": frequency[swept]}, summed(abs(steer) ** 2)
        with np.errstate(invalid="ignore"):  # a model with no roll has no coherence in it
            for name in ("yaw_rate", "ay", "roll"):
                output = spectrum(name)
                # The record starts and ends at rest, so the plain ratio is exact for a linear vehicle.
                ratio = output[swept] / steer[swept]
                curves[f"{name}_gain"], curves[f"{name}_phase"] = abs(ratio), np.unwrap(np.angle(ratio))
                curves[f"{name}_coherence"] = abs(summed(steer.conj() * output)) ** 2 / (
                    power * summed(abs(output) ** 2)
                )
        return curves

    def metrics(self, run: Run) -> dict[str, float]:
        """The usual figures of the yaw-rate curves."""
        names = "low_frequency_gain", "yaw_resonance", "peak_frequency", "yaw_bandwidth", "yaw_rate_phase_at_1_hz"
        if self.faults(run):
            return dict.fromkeys((*names, "least_coherence"), math.nan)
        curves = self.response(run)
        frequency, gain = curves["frequency"], curves["yaw_rate_gain"]
        low, peak = np.interp(self.lowest, frequency, gain), gain.argmax()
        values = (
            low,
            gain[peak] / low,
            frequency[peak] if gain[peak] > low * (1 + DIED_AWAY) and peak < len(gain) - 1 else math.nan,
            first_zero(frequency, gain - HALF_POWER * low),
            np.interp(1.0, frequency, curves["yaw_rate_phase"], math.nan, math.nan),
            curves["yaw_rate_coherence"].min(),
        )
        return dict(zip((*names, "least_coherence"), map(float, values), strict=True))

    def faults(self, run: Run) -> list[str]:
        """Say so if the response cannot be measured."""
        left = run["yaw_rate"][-1] - np.interp(LEAD_IN, run["time"], run["yaw_rate"])
        if run["time"][-1] < LEAD_IN + self.sweep_time + RUN_OUT or abs(left) > DIED_AWAY * np.ptp(run["yaw_rate"]) / 2:
            return ["The vehicle did not settle back, so it has no frequency response. Steer less, or go slower."]
        if len(run["time"]) < 4 * self.highest * run["time"][-1]:
            return [f"The samples are too far apart to measure {self.highest:g} Hz. Raise the sample_rate."]
        return []


def frequency_response(
    vehicle: Vehicle,
    speed: float = TEST_SPEED,
    steer: float | None = None,
    *,
    direction: Direction = "left",
    **simulate_arguments: Any,
) -> Series:
    """One `SineSweep` from 0.1 to 2 Hz, with a row of gain, phase and coherence for each frequency.

    `simulate_arguments` are passed to `simulate`.
    """
    sweep = SineSweep(speed, steer, direction=direction)
    run = simulate(vehicle, sweep, **simulate_arguments)
    title, rows = f"Frequency response, {vehicle.name}", rows_of(sweep.response(run))
    return Series(title, sweep.metrics(run), [run], rows, plot_frequency_response, run.warnings)
