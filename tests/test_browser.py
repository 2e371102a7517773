"""The workbook and a report in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from browser import CHROMIUM, NO_CHROMIUM, blank_page, lab
from lab_server import PATIENCE
from playwright.sync_api import expect

from vehlib.workbook.report import write_report

pytestmark = pytest.mark.skipif(not CHROMIUM, reason=NO_CHROMIUM)


@pytest.fixture
def page():
    expect.set_options(timeout=1000 * PATIENCE)
    with blank_page() as page:
        yield page


def test_dragging_a_slider_in_jupyterlab_changes_the_figure(page, tmp_path):
    page.route(lambda url: not url.startswith(("http://127.0.0.1:", "blob:")), lambda route: route.abort())
    with lab(page, tmp_path):
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu-item[data-command='runmenu:run-all']").click()
        explorer = page.locator(".widget-vbox:has(.noUi-handle):has(img.widget-image)").first
        handle, picture = explorer.locator(".noUi-handle").first, explorer.locator(".widget-gridbox")
        expect(handle).to_be_attached()  # a saved chapter has only stills, so this one is live
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        handle.hover()
        curve = picture.locator("path").first
        outline, pixels = curve.get_attribute("d"), picture.screenshot()
        setting = explorer.locator(".widget-readout").first.inner_text()

        handle.hover()
        box = handle.bounding_box()
        page.mouse.down()
        page.mouse.move(box["x"] + 60, box["y"] + 5, steps=3)
        page.mouse.up()
        expect(explorer.locator(".widget-readout").first).not_to_have_text(setting)
        expect(curve).not_to_have_attribute("d", outline)
        assert picture.screenshot() != pixels
        assert page.locator("[data-mime-type='application/vnd.jupyter.stderr']", has_text="Traceback").count() == 0


def test_a_report_opens_offline_with_its_figures_and_maths(page, tmp_path):
    alone = Path(shutil.copy(write_report("overview", {}, tmp_path / "out"), tmp_path))
    requests = []
    page.context.set_offline(True)
    page.on("request", lambda request: requests.append(request.url))
    page.goto(alone.as_uri())
    assert [url for url in requests if not url.startswith("data:")] == [alone.as_uri()]
    widths = page.locator("img").evaluate_all("images => images.map(image => image.naturalWidth)")
    assert len(widths) >= 6
    assert min(widths) > 500
    formula = page.locator(".math.block svg").first.evaluate("svg => [svg.getBBox().width, svg.getBBox().height]")
    assert min(formula) > 20
    assert not re.search(r"\$|\\frac", page.inner_text("body"))
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 400
