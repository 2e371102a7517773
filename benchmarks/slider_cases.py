"""The kernel's half of slider.py: each explorer in turn, above ``interact`` on the same figure."""

import contextlib
import gc
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import ipywidgets as widgets
import matplotlib.pyplot as plt
import nbformat
import numpy as np
from IPython import get_ipython
from IPython.display import display
from IPython.utils.capture import capture_output

from vehlib.plots.style import styled
from vehlib.workbook.explorer import Explorer, Panel, Slider
from vehlib.workbook.garage import Garage

STEPS = 3
"""Each control goes this many steps away, if it has them, and back."""


class _Bare(Explorer):
    """Answers a move with its number and draws nothing, so its time is that of JupyterLab and ipywidgets alone."""

    def _on_change(self, _change: object = None) -> None:
        self.overlay.value = f'<svg height="0"></svg>{self.values}'


def _waves(count: int, samples: int = 1001, noise: float = 0.0, kind: type[Explorer] = Explorer) -> Explorer:
    t = np.linspace(0, 10, samples)
    scatter = noise * np.random.default_rng(0).uniform(-1, 1, samples)

    def waves(pace: float) -> list[dict[str, Any]]:
        sines = [np.sin((n + 1 + 0.1 * pace) * t) + scatter for n in range(count)]
        return [{f"Run {k}": (t, np.exp(-0.1 * k * t) * sine) for k in (1, 2, 3)} for sine in sines]

    panels = [Panel("time", f"Signal {n + 1}", xlim=(0, 10), ylim=(-1.1, 1.1)) for n in range(count)]
    return kind(waves, *panels, pace=Slider("Pace", 0, 12, 0, 1))


def _kinds() -> Iterator[tuple[str, Explorer]]:
    yield "one panel left undrawn (the floor)", _waves(1, kind=_Bare)
    yield "one panel", _waves(1)
    yield "four panels", _waves(4)
    yield "three noisy logs of 60,000 samples", _waves(1, 60_000, noise=0.1)
    garage = Garage(mu=0.5)
    garage.keep_baseline()
    garage.set(speed_kph=70)
    yield "the garage", garage
    yield "the top view of two runs", garage.top_view(time=3)


def _existing() -> list[Explorer]:
    return [thing for thing in gc.get_objects() if issubclass(type(thing), Explorer)]


def _in_chapter(path: Path) -> Iterator[tuple[str, Explorer]]:
    before = _existing()
    with contextlib.chdir(path.parent), capture_output():
        for cell in nbformat.read(path, as_version=4).cells:
            if cell.cell_type == "code":
                get_ipython().run_cell(cell.source).raise_error()
    for explorer in _existing():
        if explorer not in before:
            name = explorer.function.__name__ if type(explorer) is Explorer else type(explorer).__name__
            yield f"chapter {path.stem[:2]}, {name}", explorer


def explorers(has_kinds: bool, chapters: Sequence[str]) -> Iterator[tuple[str, Explorer]]:
    """One explorer of each kind, if asked for, and then those of these chapters."""
    if has_kinds:
        yield from _kinds()
    for chapter in chapters:
        yield from _in_chapter(Path(chapter))


def _way(explorer: Explorer) -> tuple[str, list[Any]]:
    """The first slider that has room, or else the first dropdown, and its values step by step."""
    for key, control in explorer.controls.items():
        if isinstance(control, widgets.FloatSlider) and control.value + STEPS * control.step <= control.max:
            return key, [round(control.value + step * control.step, 9) for step in range(STEPS + 1)]
    key, control = next(item for item in explorer.controls.items() if isinstance(item[1], widgets.Dropdown))
    return key, [option for _, option in control.options[control.index :][: STEPS + 1]]


def _plot_afresh(explorer: Explorer, curves: list[list[Any]]) -> None:
    """The explorer's figure with these curves, as a notebook's author would draw it for ``interact``."""
    with styled():
        figure = plt.figure(figsize=explorer.figure.get_size_inches())
        old_grid = explorer.figure.axes[0].get_gridspec()
        grid = figure.add_gridspec(*old_grid.get_geometry(), height_ratios=old_grid.get_height_ratios())
        for old, panel, data in zip(explorer.figure.axes, explorer.canvas.panels, curves, strict=True):
            place = old.get_subplotspec()
            ax = figure.add_subplot(grid[place.num1 : place.num2 + 1])
            for line, xy in zip(old.lines, data, strict=False):
                look = {name: plt.getp(line, name) for name in ("color", "linestyle", "linewidth", "marker")}
                ax.plot(*xy, **look)
            ax.set(**{name: plt.getp(old, name) for name in ("xlim", "ylim", "xlabel", "ylabel", "title", "aspect")})
            if panel.bare:
                ax.set(xticks=[], yticks=[])
        for legend in explorer.figure.legends:
            labels = [text.get_text() for text in legend.texts]
            figure.legend(legend.legend_handles, labels, loc="outside upper center", ncols=4)
        plt.show()


def show_next(cases: Iterator[tuple[str, Explorer]]) -> None:
    """Show the next explorer with its model's results at hand, and ``interact`` on the same figure."""
    name, explorer = next(cases, ("", None))
    if explorer is None:
        return
    key, way = _way(explorer)
    results = [explorer.function(**explorer.values | {key: value}) for value in way]
    explorer.function = lambda **now: results[way.index(round(v, 9) if isinstance(v := now[key], float) else v)]
    curves = []
    for value in reversed(way):
        explorer.set(**{key: value})
        curves.insert(0, [[line.get_data() for line in ax.lines] for ax in explorer.figure.axes])
    twin = widgets.interactive(lambda step: _plot_afresh(explorer, curves[step]), step=widgets.IntSlider(max=STEPS))
    explorer.controls[key].add_class("ours")
    twin.children[0].add_class("theirs")
    print(f"{len(way) - 1} steps: {name}")
    display(explorer, twin)
