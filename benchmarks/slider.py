"""Time a slider's repaint in JupyterLab and Chromium, against ``interact`` with inline matplotlib on the same figure.

The clock is the page's own: from the key press that moves the control one step, to the first animation frame that has
the whole new picture. Model time is left out, since every frame's curves are computed beforehand.

``python benchmarks/slider.py`` times a few kinds of explorer and those of every chapter, or of the chapters given. It
also prints the time until that frame is on screen, which adds the browser's decoding and drawing.
"""

import random
import re
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from vehlib.workbook.chapters import chapters

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parent / "tests"))
from browser import CHROMIUM, NO_CHROMIUM, blank_page, lab, run_cell  # noqa: E402

FRAME = 1 / 60
WATCH = """() => {
    const arrived = () => requestAnimationFrame(() => {
        window.frame = performance.now();
        const probe = document.createElement("div");  // Chromium reports when new text reaches the screen
        probe.setAttribute("elementtiming", "probe");
        Object.assign(probe, {textContent: ".", style: "position: fixed; top: 50%; z-index: 99"});
        document.body.append(probe);
    });
    new PerformanceObserver(list => list.getEntries().forEach(entry => {
        window.shown = entry.renderTime;
        entry.element?.remove();
        window.onShown?.();
    })).observe({type: "element"});
    new MutationObserver(changes => {
        if (changes.some(change => change.target.matches(".widget-html-content:has(> svg)"))) arrived();
    }).observe(document.querySelector(".jp-Notebook"), {childList: true, subtree: true});
    document.addEventListener("load", arrived, true);
    for (const type of ["keydown", "change"]) {
        document.addEventListener(type, event => { window.pressed = event.timeStamp; }, true);
    }
}"""
# It waits on after the first picture, since new axes and their curves arrive apart. The later one counts.
EXPECT = """() => { window.times = new Promise((resolve, reject) => {
    window.onShown = () => setTimeout(() => resolve([frame - pressed, shown - pressed]), 150);
    setTimeout(reject, 60000, new Error("The step brought no new picture."));
}); }"""
# JupyterLab keeps the arrow keys from a dropdown.
CHOOSE = "(it, step) => { it.selectedIndex += step; it.dispatchEvent(new Event('change', {bubbles: true})); }"


def _times(page: Any, side: str, steps: Sequence[int]) -> list[list[float]]:
    """For each step, up or down, the milliseconds to the frame and to the screen."""
    control = page.locator(f".{side} :is(.noUi-handle, select)")
    is_dropdown = control.evaluate("it => { it.focus(); it.scrollIntoView(); return it.matches('select'); }")
    page.wait_for_timeout(300)
    times = []
    for step in steps:
        page.evaluate(EXPECT)
        time.sleep(random.uniform(0, FRAME))  # or each step would meet the screen's beat at the same phase
        if is_dropdown:
            control.evaluate(CHOOSE, step)
        else:
            page.keyboard.press("ArrowRight" if step > 0 else "ArrowLeft")
        time.sleep(0.1)  # asking the page at once would take processor time from the repaint
        times.append(page.evaluate("window.times"))
    return times


def repaint_times(given: Sequence[str] = ()) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each explorer's name, its median times, and those of ``interact``. The two take turns."""
    paths = [str(Path(chapter).resolve()) for chapter in given or chapters()]
    setup = f"import sys; sys.path.append({str(HERE)!r}); import slider_cases"
    cells = f"{setup}; _cases = slider_cases.explorers({not given}, {paths!r})", "slider_cases.show_next(_cases)"
    with tempfile.TemporaryDirectory() as folder, blank_page() as page, lab(page, Path(folder), *cells):
        page.evaluate(WATCH)
        run_cell(page, 0)
        while case := re.search(r"(\d) steps: (.+)", run_cell(page, 1).inner_text()):
            page.locator(".widget-output img").wait_for()
            away, back = int(case[1]) * [1], int(case[1]) * [-1]
            ours, theirs = [], []
            for steps in (away, back):
                ours += _times(page, "ours", away + back)
                theirs += _times(page, "theirs", steps)
            yield case[2], np.median(ours, axis=0), np.median(theirs, axis=0)


def rows(yardstick: float) -> Iterator[tuple[str, float, str]]:
    """The repaint time of each explorer, as a share of that of ``interact``."""
    if CHROMIUM is None:
        print(f"The sliders are not timed: that {NO_CHROMIUM}.", file=sys.stderr)
        return
    for name, ours, theirs in repaint_times():
        yield f"Slider to repaint in Chromium, {name}, over interact", ours[0] / theirs[0], "at most 0.125"


if __name__ == "__main__":
    for name, ours, theirs in repaint_times(sys.argv[1:]):
        frame, screen = (f"{a:3.0f} of {b:4.0f} ms, {a / b:.3f}" for a, b in zip(ours, theirs, strict=True))
        print(f"{name:<36} {frame}; on screen {screen}", flush=True)
