"""Share out the cases of a study, in chunks, and collect what comes back."""

import logging
import signal
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from typing import TYPE_CHECKING, Any

from vehlib.studies.cases import Outcome, Study, reason

if TYPE_CHECKING:
    from vehlib.studies.design import Design

CHUNK_SECONDS = 0.05
"""Long against the cost of sending a chunk, and short enough for the progress bar and for Ctrl-C."""
REMOTE_CHUNK_SECONDS = 0.25
"""A cluster takes longer to place one."""
MAX_CHUNK = 1000
QUEUED = 3
"""Chunks sent to each worker at a time, so that it never waits for the next."""
UNKNOWN_WORKERS = 32
"""An executor does not tell its size. This many workers are kept busy unless the caller names a number."""
WORTH_STARTING = 1.0
"""A worker takes a second or two to import the library. A study with less than this left, in s, starts none."""
IDLE_SECONDS = 300
"""Workers wait this long for the next study, and then end."""
POLL_SECONDS = 0.1
"""On Windows a wait with no time limit does not hear Ctrl-C."""


class Dispatcher:
    """Runs every case once, and hands each chunk's outcomes to `record`. It holds only the chunks under way."""

    has_pool = False
    """Whether this process has started workers of its own."""

    def __init__(self, study: Study, design: "Design", record: Callable[[range, list[Outcome]], None]) -> None:
        self.study, self.design, self.record = study, design, record
        self.next, self.seconds_a_case = 0, float("inf")
        self.pending: dict[Future[Any], range] = {}

    @property
    def left(self) -> int:
        """How many cases are not yet handed out."""
        return self.design.count - self.next

    def _take(self, seconds: float, shares: int) -> range:
        size = int(max(1, min(seconds / self.seconds_a_case, self.left / shares, MAX_CHUNK)))
        self.next += size
        return range(self.next - size, self.next)

    def _finish(self, cases: range, outcomes: list[Outcome], seconds: float) -> None:
        if not any(outcome.error for outcome in outcomes):  # a refused case takes no time
            self.seconds_a_case = max(seconds / len(cases), 1e-9)
        self.record(cases, outcomes)

    def _submit(self, executor: Executor, seconds: float, most: int) -> None:
        while self.left and len(self.pending) < most:
            cases = self._take(seconds, most + 1)
            try:
                self.pending[executor.submit(self.study.run, self.design.chunk(cases))] = cases
            except RuntimeError:  # it is broken or shut down
                self.next = cases.start
                raise

    def _collect(self, timeout: float) -> None:
        for future in wait(self.pending, timeout, FIRST_COMPLETED).done:
            cases = self.pending.pop(future)
            try:
                self._finish(cases, *future.result())
            except Exception as error:
                self.record(cases, [Outcome({}, error=f"Its worker failed. {reason(error)}")] * len(cases))

    def on_executor(self, executor: Executor, workers: int | None) -> None:
        """Run everything on the caller's executor, and leave it open."""
        try:
            while self.left or self.pending:
                try:
                    self._submit(executor, REMOTE_CHUNK_SECONDS, 2 * (workers or UNKNOWN_WORKERS))
                except RuntimeError as error:
                    rest, self.next = range(self.next, self.design.count), self.design.count
                    self.record(rest, [Outcome({}, error=f"It was not run. {reason(error)}")] * len(rest))
                self._collect(POLL_SECONDS)
        finally:
            for future in self.pending:
                future.cancel()

    def on_this_machine(self, workers: int | None) -> None:
        """Work in this process from the start, and let others join as each becomes ready.

        They are loky's, which never import the caller's script, so that needs no ``__main__`` guard.
        """
        import loky  # only this needs it

        others = (workers or loky.cpu_count()) - 1
        pool, warm_ups = None, list[Future[Any]]()
        try:
            while self.left or self.pending:
                if others and self.left and self.next > 1:  # the first case is slow: it loads the compiled code
                    try:
                        if not pool and self._is_worth_sharing():
                            first = self.design.chunk(range(1))
                            pool = loky.get_reusable_executor(others, timeout=IDLE_SECONDS, initializer=_ignore_ctrl_c)
                            Dispatcher.has_pool = True
                            warm_ups = [pool.submit(self.study.run, first) for _ in range(others)]
                        if pool:
                            ready = sum(bool(future.result()) for future in warm_ups if future.done())
                            self._submit(pool, CHUNK_SECONDS, QUEUED * ready)
                    except Exception as error:
                        logging.getLogger("vehlib").warning("Going on with one core. %s", reason(error))
                        others = 0
                if self.left:
                    cases = self._take(CHUNK_SECONDS, len(self.pending) + 1)
                    self._finish(cases, *self.study.run(self.design.chunk(cases)))
                self._collect(0 if self.left else POLL_SECONDS)
        except BaseException:
            if pool:
                pool.shutdown(wait=False, kill_workers=True)
                Dispatcher.has_pool = False
            raise

    def _is_worth_sharing(self) -> bool:
        return self.left * self.seconds_a_case > (CHUNK_SECONDS if Dispatcher.has_pool else WORTH_STARTING)


def _ignore_ctrl_c() -> None:
    """Ctrl-C reaches every process of a terminal or a kernel. The caller hears it, and ends its workers itself."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
