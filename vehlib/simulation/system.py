"""The vehicle, its inputs and its drivers as one system of equations for the integrator.

Its unknowns are the vehicle's state, the actuators' if there are controllers, each driver's memory, and then three
more: the two summed tire forces that set the wheel loads, and time. The two forces have no rate. In its place stands
their error, which must be zero.
"""

from typing import NamedTuple

import numpy as np

from vehlib.compiled import Record, call, callback_on_first_call, kernel
from vehlib.simulation.actuators import actuate
from vehlib.simulation.driver import NO_COMMAND, View
from vehlib.simulation.schedule import BRAKE, FIRST_TORQUE, STEER, THROTTLE, Schedule, locate, value_at
from vehlib.vehicle.equations import derivative
from vehlib.vehicle.pedals import add_pedal_torques, grip_share, set_wheelspin
from vehlib.vehicle.state import ROLL_RATE, VX, VY, WHEEL, YAW, YAW_RATE, Car, X, Y, wheel_states

SUM_FX, SUM_FY, TIME = -3, -2, -1
ONE_PASS = np.inf
"""The tolerance that takes the summed forces as they are."""
_VECTOR, _WHEELS = np.zeros(1), np.zeros(1, WHEEL)


class System(NamedTuple):
    """All that the rates depend on."""

    car: Car
    schedule: Schedule
    drivers: np.ndarray
    path: np.ndarray
    actions: np.ndarray
    """What each controller asks for now. With no controller, the inputs reach the wheels directly."""
    actuators: np.ndarray
    schedule_row: np.ndarray
    """Where the last look-up in the schedule ended, which is where the next one starts."""
    address: int = 0
    """Of the compiled equations. `ready` sets it."""

    def ready(self) -> "System":
        """The system with its equations compiled."""
        return self._replace(address=_address_of_equations(self.car.body[0], self, _VECTOR, 0.0, _WHEELS, _VECTOR))


@kernel
def evaluate(
    system: System, unknowns: np.ndarray, tolerance: float, wheels: np.ndarray, rates: np.ndarray
) -> tuple[float, bool]:
    """Run `_evaluate`. Called by its address, it is compiled once and not in each caller, which halves the wait."""
    return call((0.0, False), system.address, 0, system, unknowns, tolerance, wheels, rates)


def _evaluate(
    _: Record, system: System, unknowns: np.ndarray, tolerance: float, wheels: np.ndarray, rates: np.ndarray
) -> tuple[float, bool]:
    """Fill `rates` and `wheels`, after settling the summed forces in `unknowns` within `tolerance`, in N.

    Returns the road-wheel angle, and whether a driver has finished.
    """
    car, schedule, y = system.car, system.schedule, unknowns
    place = locate(schedule, y[TIME], system.schedule_row[0])
    system.schedule_row[0] = place[0]
    steer, throttle = value_at(schedule, place, STEER), value_at(schedule, place, THROTTLE)
    brake, finished = value_at(schedule, place, BRAKE), False
    wheelspin, driver_throttle = set_wheelspin(car, y, wheels), 0.0
    for driver in system.drivers:
        view = View(y[TIME], y[X], y[Y], y[YAW], y[VX], y[VY], y[YAW_RATE], y[ROLL_RATE], wheelspin, y[driver.memory])
        command = call(NO_COMMAND, driver.law, driver.settings, system.path, view)
        steer, driver_throttle, brake = steer + command.steer, driver_throttle + command.throttle, brake + command.brake
        rates[driver.memory] = command.memory_rate
        finished |= command.finished

    for wheel in wheels:
        wheel.drive_torque, wheel.brake_torque = 0.0, 0.0
    add_pedal_torques(car, wheel_states(y, len(wheels))[0], throttle + driver_throttle, brake, wheels)
    for i, wheel in enumerate(wheels):
        if driver_throttle != 0.0 and wheel.drive_torque != 0.0:
            wheel.drive_torque *= grip_share(wheel, y[VX])
        wheel.drive_torque += value_at(schedule, place, FIRST_TORQUE + i)
        wheel.brake_torque += value_at(schedule, place, FIRST_TORQUE + len(wheels) + i)
    if len(system.actions) > 0:
        steer = actuate(system.actuators[0], system.actions, y, steer, wheels, rates)

    settled = derivative(car, y, steer, wheels, y[SUM_FX], y[SUM_FY], tolerance, rates)
    y[SUM_FX], y[SUM_FY], rates[SUM_FX], rates[SUM_FY] = settled
    rates[TIME] = 1.0
    return steer, finished


_address_of_equations = callback_on_first_call(_evaluate, "the equations of motion (about 15 s in all)", (0.0, False))
