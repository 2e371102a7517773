"""Run a report template, and record in the report how to run it again."""

import hashlib
import os
import platform
import shlex
import subprocess
import sys
from collections.abc import Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import nbformat
import papermill
from markupsafe import Markup
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_output

from vehlib import __version__
from vehlib.errors import InputError
from vehlib.paths import is_file, user_path
from vehlib.workbook import FOLDER_VARIABLE, ReportError, markup
from vehlib.workbook.execute import CELL_TIMEOUT, execute
from vehlib.workbook.export import to_html, write_page
from vehlib.workbook.publish import NOTEBOOK, digest, publishing
from vehlib.workbook.templates import RECORD_TAG, TEMPLATES, Template, load_template

__all__ = ["ReportError", "draft_report", "run_again", "write_report"]

FINGERPRINT_DIGITS = 12


def write_report(template: str, parameters: Mapping[str, str], folder: Path, pdf: bool = False) -> Path:
    """Execute a template and write ``report.html``, ``report.ipynb`` and its data.

    Parameters
    ----------
    template
        The name of a bundled template, or the path of a notebook.
    parameters
        Values for the template's parameters, as typed on a command line.
    folder
        Where the files go. Nothing in it changes unless the whole report is ready.
    pdf
        Also write ``report.pdf``. One that is already there is always renewed, so that it agrees with the page.

    Returns
    -------
    Path
        The HTML file.
    """
    source, folder = load_template(template), user_path(folder)
    values = source.values(parameters)
    if (folder / NOTEBOOK).resolve() == source.path.resolve():
        raise InputError(f"The report would overwrite its own template {source.path}. Name another folder after -o.")
    with publishing(folder, input_files(values.values())) as draft:
        draft_report(source, parameters, draft, pdf or (folder / "report.pdf").exists())
    return folder / "report.html"


def draft_report(template: Template, parameters: Mapping[str, str], folder: Path, pdf: bool) -> NotebookNode:
    """Write the files of one report straight into `folder`, and return the executed notebook."""
    values, name = template.values(parameters), template.path.name
    record = _record(template, parameters, values)
    try:
        notebook = execute(template.notebook, values, {FOLDER_VARIABLE: str(folder)})
    except papermill.PapermillExecutionError as error:
        if error.ename == InputError.__name__:
            raise InputError(error.evalue.replace(f"{folder}{os.sep}", "")) from error
        raise ReportError(f"Cell {error.exec_count} of {name} raised {error.ename}: {error.evalue}") from error
    except DeadKernelError as error:
        raise ReportError(f"{name} was stopped before its end, so nothing was written.") from error
    except CellTimeoutError as error:
        raise ReportError(f"A cell of {name} ran for over {CELL_TIMEOUT // 60} minutes, and was stopped.") from error
    notebook.cells.append(record)
    notebook.metadata.vehlib = {"version": __version__, "digest": digest(notebook)}
    nbformat.write(notebook, folder / NOTEBOOK)
    write_page(to_html(notebook, template.path), folder / "report.html", pdf)
    return notebook


def input_files(values: Iterable[Any]) -> list[Path]:
    """The files that parameters name, one to a line."""
    lines = (line for value in values if isinstance(value, str) for line in value.splitlines())
    return list(filter(is_file, map(user_path, lines)))


def run_again(template: Template, parameters: Mapping[str, str], files: Iterable[Path], *options: str) -> Markup:
    """The versions, the command, and a fingerprint of each file that was read."""
    words = ["vehlib", "report", template.name, *options]
    words += [word for name, text in parameters.items() for word in ("-p", name, text)]
    command = (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)([*words, "-o", "again"])
    libraries = ", ".join(f"{name} {version(name)}" for name in ("numpy", "scipy", "numba"))
    html = Markup("<h2>To run this again</h2><p>Written by vehlib {} on Python {}, with {}.</p><p><code>{}</code></p>")
    html = html.format(__version__, platform.python_version(), libraries, command)
    own = [] if template.path.parent == TEMPLATES else [template.path]
    rows = [(str(path), _fingerprint(path)) for path in dict.fromkeys([*own, *files])]
    return html + (markup.table(("File", "Start of its SHA-256"), rows) if rows else "")


def _fingerprint(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:FINGERPRINT_DIGITS]


def _record(template: Template, parameters: Mapping[str, str], values: Mapping[str, Any]) -> NotebookNode:
    """The report's last cell. The user's text is in its output, where nothing takes it for code or Markdown."""
    used = {name: values.get(name, parameter.default_value) for name, parameter in template.parameters.items()}
    rows = [(name, str(value), template.parameters[name].help) for name, value in used.items()]
    html = run_again(template, parameters, input_files(used.values()))
    html += markup.table(("Parameter", "Value", "Meaning"), rows) if rows else ""
    plain = "\n".join([f"vehlib {__version__}", *(f"{name} = {value!r}" for name, value in used.items())])
    output = new_output("display_data", markup.bundle(html, plain))
    return new_code_cell("# Added by vehlib report", outputs=[output], metadata={"tags": [RECORD_TAG]})
