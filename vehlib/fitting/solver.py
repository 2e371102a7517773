"""Least squares with prior beliefs, which sets outliers aside and keeps only the terms that the data speaks for.

Each round minimises

    sum(((model - data)/noise)^2) + sum(((value - usual)/spread)^2),

then estimates the noise again from the residuals, and weighs the evidence for each optional group of terms.
"""

import copy
import operator
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import least_squares

from vehlib.fitting.channel import STEP, Channel
from vehlib.fitting.laws import ELLIPSE, Law
from vehlib.fitting.sweeps import Rows, take
from vehlib.fitting.terms import Term

SPREADS = {0.0: 0.0, 0.3: 0.5, 1.0: 0.5, 3.0: 1.5}
"""The factors that a group may put on its spreads, each with the evidence (a natural logarithm) that it must earn."""
RIG_DOUBT = 4.0
"""The further evidence that an error of the rig must earn, since removing a false one would harm the tire."""
HOPELESS = 10.0
"""A guess that trails the best by this much evidence is dropped early."""
AT_BOUND = 1e-3
"""A term within this share of its spread from a bound is held there."""
_EVIDENCE = operator.attrgetter("evidence")
SEARCH_ROWS, FINAL_ROWS = 2500, 25_000
"""The rows drawn for the search and for the last round. With that many, 2 % of noise leaves under 0.1 % of error."""


class Guess(NamedTuple):
    """One way to explain the data."""

    terms: list[Term]
    start: Mapping[str, float]
    law: Law = ELLIPSE
    doubt: float = 0.0
    """The evidence by which it must beat the others."""


class Solution(NamedTuple):
    """The outcome of one stage of a fit."""

    values: dict[str, float]
    guess: Guess
    factors: dict[str, float]
    """On the spreads of each group. The terms of one whose factor is 0 stayed at their usual values."""
    covariance: np.ndarray
    """Of all the offered terms, so that leaving one out makes no other look more certain."""
    rig_errors: dict[str, dict[str, np.ndarray]]
    """For each force, what each error of the rig added to its rows."""
    evidence: float
    channels: list[Channel]
    """The rows, noise and outliers by which that evidence was weighed."""


def _posterior(normal: np.ndarray, pull: np.ndarray, factors: np.ndarray) -> tuple[float, np.ndarray]:
    """The log evidence and the best values of a linear model whose unknowns have these prior deviations."""
    precision = normal * np.outer(factors, factors) + np.eye(len(factors))
    best = factors * np.linalg.solve(precision, factors * pull)
    return 0.5 * (pull @ best - np.linalg.slogdet(precision)[1]), best


def _choose(normal: np.ndarray, pull: np.ndarray, groups: list[str], doubtful: set[str]) -> dict[str, float]:
    """The factor on each group's spreads that the evidence favours, found one group at a time."""

    def score(factors: dict[str, float]) -> float:
        cost = sum(SPREADS[factor] + RIG_DOUBT * (factor > 0 and name in doubtful) for name, factor in factors.items())
        return _posterior(normal, pull, np.array([factors.get(name, 1.0) for name in groups]))[0] - cost

    chosen = {name: float(name not in doubtful) for name in groups if name}
    for name in [*reversed(chosen)] * 2:
        force = name.split()[0]
        # An offset is the tire's or the rig's. With both free they would grow apart to mend any misfit.
        rivals = {f"{force} offset": f"{force} zero offset", f"{force} zero offset": f"{force} offset"}
        rival = {rivals[name]: 0.0} if rivals.get(name) in chosen else {}
        chosen = max((chosen | {name: factor} | (rival if factor else {}) for factor in SPREADS), key=score)
    return chosen


class _Problem:
    """Unknowns are in spreads from their usual values, and residuals in units of the noise."""

    def __init__(self, data: Mapping[str, Rows], guess: Guess) -> None:
        self.data, self.guess, self.evidence = data, guess, -np.inf
        self.terms, self.values, self.law = guess.terms, dict(guess.start), guess.law
        self.factors = {term.group: 1.0 for term in self.terms if term.group}
        self.amounts: dict[str, np.ndarray] = {}
        self.rig_cost = 0.0
        """The evidence that the unknowns of the rig's errors use up."""
        self.draw(SEARCH_ROWS)

    def draw(self, count: int) -> None:
        generator = np.random.default_rng(0)
        self.channels = [
            Channel(force, take(rows, np.sort(generator.permutation(len(rows[force]))[:count])))
            for force, rows in self.data.items()
        ]

    def residuals(self, values: Mapping[str, float]) -> np.ndarray:
        return np.concatenate([c.residual(values, self.law) * c.kept / c.noise for c in self.channels])

    def slopes(self, values: Mapping[str, float], terms: Sequence[Term]) -> np.ndarray:
        """How the model moves for one spread of each term."""
        blocks = []
        for channel in self.channels:
            base, block = channel.model(values, self.law), np.zeros((len(terms), len(channel.peak)))
            for row, term in zip(block, terms, strict=True):
                row += channel.model({**values, term.key: values[term.key] + STEP * term.spread}, self.law) - base
            blocks.append(block * (channel.kept / (STEP * channel.noise)))
        return np.hstack(blocks).T

    def descend(self, loss: str = "linear", steps: int = 40) -> float:
        """Move the terms that are switched on to their best values, and return the cost."""
        free = [term for term in self.terms if self.factors.get(term.group, 1.0)]
        self.values |= {term.key: term.usual for term in self.terms if term not in free}
        usual, spread, low, high = np.array([(term.usual, term.spread, term.low, term.high) for term in free]).T
        prior = np.diag([1 / self.factors.get(term.group, 1.0) for term in free])

        def values(x: np.ndarray) -> dict[str, float]:
            return self.values | dict(zip((term.key for term in free), (usual + spread * x).tolist(), strict=True))

        found = least_squares(
            lambda x: np.concatenate([-self.residuals(values(x)), prior @ x]),
            (np.clip([self.values[term.key] for term in free], low, high) - usual) / spread,
            lambda x: np.vstack([self.slopes(values(x), free), prior]),
            ((low - usual) / spread, (high - usual) / spread),
            x_scale="jac",
            loss=loss,
            ftol=3e-4,
            max_nfev=steps,
        )
        self.values = values(found.x)
        # Laplace's approximation: the cost, and how much narrower than its prior each unknown had to become.
        narrowing = 0.5 * np.linalg.slogdet(found.jac.T @ found.jac)[1] - np.log(np.diag(prior)).sum()
        doubt = self.guess.doubt + self.rig_cost + sum(SPREADS[factor] for factor in self.factors.values())
        self.evidence = -found.cost - narrowing - doubt
        return float(found.cost)

    def revised(self) -> "_Problem":
        """The problem with its groups chosen anew, unless the linearised model has promised more than it can keep."""
        other = copy.copy(self)
        other.values, other.channels = dict(self.values), [copy.copy(channel) for channel in self.channels]
        other.weigh()
        other.descend()
        return max(other, self, key=_EVIDENCE)

    def judge(self) -> None:
        for channel in self.channels:
            channel.judge(channel.residual(self.values, self.law), len(self.terms) / len(self.channels) / 2)

    def rig_errors(self, channel: Channel) -> dict[str, np.ndarray]:
        shapes = channel.error_shapes(self.values, self.law)
        return {
            name: shape @ amounts
            for name, shape in shapes.items()
            if (amounts := self.amounts.get(f"{channel.force} {name}")) is not None and len(amounts) == shape.shape[1]
        }

    def weigh(self, choose: bool = True) -> np.ndarray:
        """On the linearised model, choose the groups and size the rig's errors. Returns the covariance."""
        groups, blocks = [term.group for term in self.terms], []
        for channel in self.channels:
            channel.removed, shapes = {}, channel.error_shapes(self.values, self.law)
            groups += [f"{channel.force} {name}" for name, shape in shapes.items() for _ in shape.T]
            columns = np.hstack([np.empty((len(channel.peak), 0)), *shapes.values()])
            blocks.append(columns * (channel.kept / channel.noise)[:, None])
        room = [min(self.values[t.key] - t.low, t.high - self.values[t.key]) / t.spread for t in self.terms]
        slopes = self.slopes(self.values, self.terms) * (np.array(room) > AT_BOUND * choose)
        moved = [(self.values[term.key] - term.usual) / term.spread for term in self.terms]
        design, doubtful = np.hstack([slopes, block_diag(*blocks)]), set(groups[len(self.terms) :])
        target = self.residuals(self.values) + slopes @ moved
        normal, pull = design.T @ design, design.T @ target
        if choose:
            self.factors = _choose(normal, pull, groups, doubtful)
        factors = np.array([self.factors.get(name, float(name not in doubtful)) for name in groups])
        best = _posterior(normal, pull, factors)[1]
        self.amounts = {name: best[np.array(groups) == name] for name in doubtful if self.factors.get(name)}
        self.rig_cost = sum(
            RIG_DOUBT
            + 0.5 * np.sum((amounts / self.factors[name]) ** 2)
            + 0.5 * np.log1p(np.diag(normal)[np.array(groups) == name] * self.factors[name] ** 2).sum()
            for name, amounts in self.amounts.items()
        )
        for channel in self.channels:
            channel.removed = self.rig_errors(channel)
        wide = np.where([name in doubtful for name in groups], factors, np.maximum(factors, 1.0))
        covariance = np.linalg.inv(normal * np.outer(wide, wide) + np.eye(len(wide))) * np.outer(wide, wide)
        return np.asarray(covariance[: len(self.terms), : len(self.terms)])


def solve(data: Mapping[str, Rows], guesses: Sequence[Guess]) -> Solution:
    """Fit the rows of each force in `data` from each guess, and keep the one with the most evidence."""
    problems = [_Problem(data, guess) for guess in guesses]
    closest = min(problems, key=lambda each: each.descend("soft_l1", 12))  # a loss that outliers cannot pull far
    problems = [each for each in problems if each.evidence > closest.evidence - HOPELESS or each.law != closest.law]
    closest.judge()
    for problem in problems:  # rivals are judged by the same noise and outliers
        problem.channels = [copy.copy(channel) for channel in closest.channels]
        problem.descend()
    best = max(each.evidence for each in problems)
    problem = max((each.revised() for each in problems if each.evidence > best - HOPELESS), key=_EVIDENCE)
    return _finish(problem)


def challenge(data: Mapping[str, Rows], holders: Sequence[Solution], guesses: Sequence[Guess]) -> Solution | None:
    """The guess with the most evidence, if it has more than the `holders` together, by their noise and outliers."""
    bar, winner = sum(holder.evidence for holder in holders), None
    for guess in guesses:
        problem = _Problem(data, guess)
        problem.channels = [copy.copy(channel) for holder in holders for channel in holder.channels]
        problem.descend(steps=15)
        # What a holder took for an error of the rig may be its own misfit, so each guess finds these for itself.
        if problem.evidence > bar - HOPELESS or any(channel.removed for channel in problem.channels):
            problem.weigh()
            problem.descend()
        if problem.evidence > bar:
            bar, winner = problem.evidence, problem
    return _finish(winner) if winner else None


def _finish(problem: _Problem) -> Solution:
    """Settle the noise and the groups, take in more rows of a long test, and find the covariance."""
    data = problem.data
    problem.judge()
    problem.descend()
    problem = problem.revised()
    weighed = problem.evidence, [copy.copy(channel) for channel in problem.channels]
    if any(len(rows[force]) > SEARCH_ROWS for force, rows in data.items()):
        problem.draw(FINAL_ROWS)
        for channel in problem.channels:
            channel.removed = problem.rig_errors(channel)
        problem.judge()
        problem.weigh(choose=False)
        problem.descend(steps=3)
    problem.judge()
    spreads = [term.spread for term in problem.terms]
    covariance = problem.weigh(choose=False) * np.outer(spreads, spreads)
    removed = {force: problem.rig_errors(Channel(force, rows)) for force, rows in data.items()}
    return Solution(problem.values, problem.guess, problem.factors, covariance, removed, *weighed)
