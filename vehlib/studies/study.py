"""`sweep`: run many cases, and keep a row of figures for each."""

import warnings
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from typing import Any

import numpy as np
import pandas as pd
from tqdm.auto import tqdm

from vehlib.errors import InputError, ValidityWarning
from vehlib.simulation import Manoeuvre, simulate
from vehlib.studies.cases import Outcome, Study
from vehlib.studies.design import Design
from vehlib.studies.workers import Dispatcher
from vehlib.units import QUANTITIES
from vehlib.vehicle import Model, Vehicle
from vehlib.vehicle.model import FLAT

QUIET_SECONDS = 2.0
"""A study that ends sooner shows no progress bar."""
MAX_WORKERS = 10_000


class _Table:
    """Columns that are filled as the outcomes arrive, in any order."""

    def __init__(self, design: Design) -> None:
        self.design, self.figures = design, dict[str, np.ndarray]()
        self.order: dict[str, tuple[int, int]] = {}
        self.texts = {"warnings": np.full(design.count, "", object), "error": np.full(design.count, "Not run.", object)}

    def record(self, cases: range, outcomes: list[Outcome]) -> None:
        for case, outcome in zip(cases, outcomes, strict=True):
            self.texts["warnings"][case], self.texts["error"][case] = outcome.warnings, outcome.error
            for place, (name, value) in enumerate(outcome.metrics.items()):
                if name not in self.figures:
                    self.figures[name], self.order[name] = np.full(self.design.count, np.nan), (case, place)
                elif case < self.order[name][0]:
                    self.order[name] = case, place
                if isinstance(value, str):
                    self.figures[name] = self.figures[name].astype(object, copy=False)
                self.figures[name][case] = np.nan if value is None else value

    def to_pandas(self) -> pd.DataFrame:
        varied = {name: values[self.design.rows[name]] for name, values in self.design.values.items()}
        figures = {name: self.figures[name] for name in sorted(self.order, key=self.order.__getitem__)}
        table = pd.DataFrame(varied | figures | varied | self.texts, index=self.design.index, copy=False)
        table.attrs = {
            "over": list(varied),
            "units": {name: QUANTITIES[name].unit for name in figures if name in QUANTITIES},
        }
        return table


def sweep(
    vehicle: Vehicle,
    manoeuvre: Manoeuvre | Callable[..., Any],
    over: Mapping[str, Any] | pd.DataFrame,
    *,
    measure: Callable[[Any], Any] | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool = True,
    **simulate_arguments: Any,
) -> pd.DataFrame:
    """Run a manoeuvre for many values of any parameters.

    Parameters
    ----------
    vehicle
        The vehicle that the cases depart from.
    manoeuvre
        A manoeuvre for `simulate`. Or a function of the vehicle and the other arguments, such as
        `analysis.gradients`, that returns something with ``metrics``, or numbers by name.
    over
        A dict of lists gives every combination, and a DataFrame one case for each row: at most 1,000,000. Names are
        like ``"vehicle.mass"``, ``"vehicle.axles[0].toe"``, ``"vehicle.front_roll_share"``,
        ``"vehicle.front_weight_share"``, ``"tire.mu.scale"``, ``"road.mu"``, ``"manoeuvre.speed"`` or ``"model"``.
    measure
        A function of each run that returns more numbers by name.
    workers
        How many cores to use; by default all. With an `executor`, how many workers it has, if more than 32.
    executor
        Any ``concurrent.futures.Executor`` to run the cases on, such as a Dask client's ``get_executor()``.
    progress
        Whether a study of more than two seconds shows a bar.
    **simulate_arguments
        ``model``, ``tire``, ``road``, ``controllers`` and so on, for every case.

    Returns
    -------
    pandas.DataFrame
        One row for each case: its values, its metrics in SI units, its ``warnings``, and an ``error`` that is empty
        unless the case failed. The metrics of a failed case are NaN.

    Examples
    --------
    >>> sweep(car, StepSteer(20, 0.02), {"road.mu": [0.4, 0.8], "manoeuvre.speed": [15, 20, 25]}, model="7dof")
    """
    if executor is not None and not isinstance(executor, Executor):
        raise InputError("executor: give a concurrent.futures.Executor. For Dask, that is client.get_executor().")
    if workers is not None and not (isinstance(workers, int | np.integer) and 1 <= workers <= MAX_WORKERS):
        raise InputError(f"workers: give a whole number from 1 to {MAX_WORKERS:,}, or None for every core.")
    if measure is not None and not callable(measure):
        raise InputError("measure: give a function of a run, such as lambda run: {'end': run['y'][-1]}.")
    arguments = {"vehicle": vehicle, **simulate_arguments}
    Model(vehicle, arguments.get("model", "8dof"), arguments.get("road", FLAT), arguments.get("tire"))  # checks them
    function: Callable[..., Any]
    if isinstance(manoeuvre, Manoeuvre):
        function, arguments["manoeuvre"] = simulate, manoeuvre
    elif callable(manoeuvre) and not isinstance(manoeuvre, type):
        function = manoeuvre
    else:
        raise InputError("manoeuvre: give one such as StepSteer(20, 0.02), or a function of the vehicle.")

    design = Design(over)
    study, table = Study(function, arguments, design.values, measure), _Table(design)
    bar = tqdm(total=design.count, unit=" cases", delay=QUIET_SECONDS, leave=False) if progress else None

    def record(cases: range, outcomes: list[Outcome]) -> None:
        table.record(cases, outcomes)
        if bar is not None:
            bar.update(len(cases))

    dispatcher = Dispatcher(study, design, record)
    try:
        with warnings.catch_warnings(action="ignore", category=ValidityWarning):
            if executor is None:
                dispatcher.on_this_machine(workers)
            else:
                dispatcher.on_executor(executor, workers)
    except KeyboardInterrupt as interrupt:
        vars(interrupt)["table"] = table.to_pandas()
        interrupt.add_note("The rows so far are this exception's table. In a notebook: sys.last_value.table")
        raise
    finally:
        if bar is not None:
            bar.close()

    for column, what in (("error", "failed"), ("warnings", "have warnings")):
        if len(texts := table.texts[column][table.texts[column] != ""]):
            text = f"{len(texts)} of {design.count} cases {what}; see the {column!r} column. The first: {texts[0]}"
            warnings.warn(text, ValidityWarning, stacklevel=2)
    return table.to_pandas()
