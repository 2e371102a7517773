"""The speed of `sweep` and of the analyses."""

import time
import tracemalloc
from collections.abc import Iterator

import numpy as np
import psutil
from timing import Row, best_time

import vehlib as vl

CAR, STEP = vl.load_vehicle("sedan"), vl.StepSteer(80 * vl.KPH, 1 * vl.DEG)


def grid(cases: int) -> dict[str, np.ndarray]:
    """Masses, speeds and frictions."""
    return {
        "vehicle.mass": np.linspace(1500, 1900, 10),
        "manoeuvre.speed": np.linspace(15, 30, 10),
        "road.mu": np.linspace(0.6, 1.1, cases // 100),
    }


def timed(over: dict[str, np.ndarray], workers: int) -> tuple[float, list[float]]:
    """A sweep's seconds by the clock, and the CPU seconds of each process."""

    def used() -> dict[int, float]:
        return {each.pid: sum(each.cpu_times()[:2]) for each in (psutil.Process(), *psutil.Process().children())}

    before, start = used(), time.perf_counter()
    table = vl.sweep(CAR, STEP, over, workers=workers, progress=False)
    clock = time.perf_counter() - start
    assert table["peak_ay"].notna().all()
    return clock, [seconds - before.get(pid, 0.0) for pid, seconds in used().items()]


def one_by_one() -> list[dict[str, float]]:
    """The same 1,000 cases, in a loop round `simulate`."""
    masses, speeds, frictions = grid(1000).values()
    cars, steps = [CAR.replace(mass=mass) for mass in masses], [STEP.replace(speed=speed) for speed in speeds]
    return [vl.simulate(car, step, road=vl.Road(mu)).metrics for car in cars for step in steps for mu in frictions]


def peak_bytes(cases: int) -> int:
    """The most that a sweep allocates at one time."""
    tracemalloc.start()
    vl.sweep(CAR, STEP, grid(cases), workers=1, progress=False, model="bicycle")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def rows(yardstick: float) -> Iterator[Row]:
    """Cost for each case, the gain from a second core, memory, and the analyses behind sliders."""
    for name, call, target in (
        ("A trim", lambda: vl.analysis.trim(CAR, 22, 4), "at most 100"),
        ("A linear model", lambda: vl.analysis.linearise(CAR, 22, 4), "at most 100"),
        ("A handling diagram", lambda: vl.analysis.handling_diagram(CAR), "at most 100, for a slider"),
        ("A phase plane, 8-DOF", lambda: vl.analysis.phase_plane(CAR, 22, 0.02), "at most 100, for a slider"),
        ("A phase plane, bicycle", lambda: vl.analysis.phase_plane(CAR, 22, model="bicycle"), "at most 100"),
        ("A yaw-moment diagram", lambda: vl.analysis.yaw_moment_diagram(CAR, 22), "none"),
        ("A g-g diagram", lambda: vl.analysis.gg_diagram(CAR, 22), "none"),
    ):
        yield f"{name} [ms]", 1e3 * best_time(call, 3), target

    loop = best_time(one_by_one, 1)
    timed(grid(100), 1)  # imports pandas
    clock, (alone, *_) = timed(grid(1000), 1)
    yield "A case of a 1,000-case sweep on one core, over a simulate call with its metrics", alone / loop, "at most 1"
    clock_of_many, many = timed(grid(10_000), 2)
    memory = sum(each.memory_info().rss for each in (psutil.Process(), *psutil.Process().children()))
    yield (
        "A case of 10,000 on two cores, with their start, by the clock [yardsticks]",
        clock_of_many / 1e4 / yardstick,
        "at most 0.06",
    )
    yield "The same by the CPU time of the busier process [yardsticks]", max(many) / 1e4 / yardstick, "at most 0.06"
    yield "Memory of all its processes [GB]", memory / 1e9, "under 1"
    clock_of_two, two = timed(grid(1000), 2)
    yield "Ten times the cases: CPU time", sum(many) / sum(two), "about 10"
    each_its_own = timed({"vehicle.mass": np.linspace(1500, 1900, 10_000)}, 2)[0]
    yield (
        "A case of 10,000 different vehicles on two cores [yardsticks]",
        each_its_own / 1e4 / yardstick,
        "at most 0.06",
    )
    yield "Two cores over one, on 1,000 cases, by the clock", clock / clock_of_two, "at least 1.7, on an idle machine"
    yield "The same by the CPU time of the busier process", alone / max(two), "at least 1.7"
    yield "Load of the machine meanwhile [cores]", psutil.getloadavg()[0], "2 if idle"
    small = peak_bytes(300)
    yield "Memory for each further case [bytes]", (peak_bytes(1000) - small) / 700, "about its row of the table"
