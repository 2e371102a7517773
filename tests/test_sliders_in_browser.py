"""Explorers in JupyterLab and Chromium, under a real pointer."""

import io

import numpy as np
import pytest
from browser import CHROMIUM, NO_CHROMIUM, blank_page, lab, run_cell
from PIL import Image, ImageFilter

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)

EXPLORER = """
import time
import vehlib.workbook.explorer as module
from vehlib.workbook.explorer import Explorer, Panel, Slider

module.SLOW, calls = {slow}, []
def line(gain):
    calls.append(gain)
    time.sleep({cost})
    return {{"Line": ([0, 1], [0, gain])}}, f"At {{gain:g}}, call {{len(calls)}}."

Explorer(line, Panel("In", "Out", ylim=(0, 100)), gain=Slider("Gain", 0, 100, 0, 1))
"""
TOP_VIEW = """
import numpy as np, vehlib as vl
from vehlib.workbook.top_view import TopView
t = np.linspace(0, 2, 21)
TopView([vl.Run({"time": t, "vx": 1 + t, "yaw_rate": t}), vl.Run({"time": t[:9], "vx": t[:9], "yaw": t[:9]})])
"""
NAME = "$a^2$ <b>&amp;"
EVERY_MARK = f"""
import numpy as np
from vehlib.workbook.explorer import Explorer, Panel, Toggle, circle, guide, hline, points, vline

x = np.linspace(-2, 2, 200)
curves = {{f"Wave {{k}}": (x, np.where(abs(x) < 0.2, np.nan, np.sin(x + k))) for k in range(4)}}
marks = {{"Dots": points(x[::20], x[::20] / 2), "Now": (1, 0), "Steep": guide(x, 1e3 * x, clip=True)}}
guides = {{"Ring": circle(1), "Level": hline([0.5, -0.5]), "Post": vline(1.5)}}
every = Explorer(lambda on: (curves, marks | guides, {NAME!r}), Panel("a", "b"), Panel("c", "d"), on=Toggle({NAME!r}))
every
"""
# All in one task of the page's, so that no answer from the kernel can come between two moves.
FLICK = """handle => {
    const box = handle.getBoundingClientRect();
    const fire = (type, dx) => handle.dispatchEvent(
        new MouseEvent(type, {bubbles: true, buttons: 1, clientX: box.x + dx, clientY: box.y})
    );
    fire("mousedown", 0);
    for (let dx = 4; dx <= 400; dx += 4) fire("mousemove", dx);
}"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lab")


@pytest.fixture(scope="module")
def cell(folder):
    quick, slow = EXPLORER.format(slow=60, cost=0), EXPLORER.format(slow=0.25, cost="1.5 * bool(gain)")
    save = "np.save('pixels.npy', every.canvas.pixels())"
    with blank_page() as page, lab(page, folder, quick, slow, TOP_VIEW, EVERY_MARK, save):
        yield lambda index: run_cell(page, index)


def test_the_screen_shows_what_matplotlib_draws_and_names_stay_text(cell, folder):
    every = cell(3)
    on_screen = Image.open(io.BytesIO(every.locator("img.widget-image").screenshot()))
    assert every.locator(".widget-checkbox").inner_text().strip() == NAME
    assert every.locator(".widget-gridbox").inner_text().strip() == NAME
    cell(4)
    drawn = Image.fromarray(np.load(folder / "work" / "pixels.npy"))
    # The two smooth an edge in their own ways, and may place it half a pixel apart.
    a, b = (
        np.asarray(image.crop((0, 0, *drawn.size)).convert("RGB").filter(ImageFilter.GaussianBlur(2)), int)
        for image in (on_screen, drawn)
    )
    assert abs(a - b).max() < 35  # of 255


def test_a_fast_drag_paints_its_last_place_and_skips_those_between(cell):
    quick = cell(0)
    before = quick.locator(".widget-html path").get_attribute("d")
    quick.locator(".noUi-handle").evaluate(FLICK)
    assert quick.get_by_text("At 100,").inner_text() in ("At 100, call 2.", "At 100, call 3.")
    assert quick.locator(".widget-html path").get_attribute("d") != before
    quick.page.mouse.up()


def test_slow_work_waits_for_the_release_and_shows_that_it_is_busy(cell):
    slow = cell(1)
    slow.locator(".noUi-handle").press("ArrowRight")  # the first call was quick, so this one comes as a surprise
    slow.get_by_text("Working…").wait_for()
    slow.get_by_text("At 1,").wait_for()
    slow.get_by_text("Working…").wait_for(state="detached")
    slow.locator(".noUi-handle").hover()
    mouse = slow.page.mouse
    mouse.down()
    mouse.move(1200, 500, steps=8)
    slow.page.wait_for_timeout(300)
    assert slow.get_by_text("Working…").count() == 0
    mouse.up()
    slow.get_by_text("Working…").wait_for()
    assert slow.get_by_text("At 100,").inner_text() == "At 100, call 3."
    slow.get_by_text("Working…").wait_for(state="detached")


def test_the_play_button_runs_the_top_view_to_its_end(cell):
    view = cell(2)
    view.locator(".widget-play button").first.click()
    view.get_by_text("forward speed 10.8 km/h").wait_for()
    assert view.locator(".widget-readout").inner_text() == "2.00"
