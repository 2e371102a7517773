"""Chromium, and a notebook open in it on ``vehlib lab``: for the tests and the slider benchmark."""

import shutil
from contextlib import contextmanager

import nbformat
from lab_server import PATIENCE, VEHLIB, serving
from nbformat.v4 import new_code_cell, new_notebook
from playwright.sync_api import sync_playwright

from vehlib.workbook.execute import KERNEL

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
NO_CHROMIUM = "needs Chromium on PATH, such as Debian's package chromium"


@contextmanager
def blank_page():
    with sync_playwright() as playwright:
        # An emulated graphics card would redraw the whole window for each change.
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu", "--disable-quic"])
        page = browser.new_page(viewport={"width": 1400, "height": 1100})
        page.set_default_timeout(1000 * PATIENCE)
        yield page
        browser.close()


@contextmanager
def lab(page, folder, *cells):
    """Open a notebook of these cells, or else the first chapter, and wait for its kernel."""
    settings = folder / "jupyter/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
    settings.parent.mkdir(parents=True)
    settings.write_text('{"fetchNews": "false"}')  # or else a question about news covers part of the page
    with serving([*VEHLIB, "lab", "work", "--expose-app-in-browser"], folder) as server:
        if cells:
            notebook = new_notebook(cells=list(map(new_code_cell, cells)), metadata={"kernelspec": KERNEL})
            nbformat.write(notebook, folder / "work" / "cells.ipynb")
        page.goto(f"{server.address}/lab/tree/{'cells.ipynb' if cells else server.first}?token={server.token}")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'")
        yield


def run_cell(page, index):
    """Run one cell to its end, and return it."""
    page.evaluate(f"jupyterapp.shell.currentWidget.content.activeCellIndex = {index}")
    page.evaluate("jupyterapp.commands.execute('notebook:run-cell').then(() => null)")
    cell = page.locator(".jp-Notebook .jp-Cell").nth(index)
    if "Traceback" in (text := cell.inner_text()):
        raise RuntimeError(text)
    return cell
