"""What ``vehlib report`` promises of any template, shown on a tiny one."""

import errno
import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pandas as pd
import psutil
import pypdf
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from vehlib import __version__
from vehlib.cli import main
from vehlib.errors import InputError
from vehlib.workbook import ReportError, templates
from vehlib.workbook.markup import number
from vehlib.workbook.publish import publishing

PARAMETERS = 'text: str = "plain"\nspeed_kph: float = 80\naction = None'
BODY = """
import os, sys, time
from pathlib import Path
import pandas as pd
from vehlib.errors import InputError
from vehlib.workbook import blocks

frame = pd.DataFrame({"text": [text], "speed": [speed_kph], "python": [sys.executable]})
blocks.save_csv("data", frame)
blocks.title(text)
blocks.paragraph(text)
blocks.bullets([text])
blocks.table(frame)
if action == "refuse":
    raise InputError("mass: is negative.\\nMake it positive.")
if action == "fail":
    1 / 0
if action == "die":
    os._exit(1)
if action == "wait":
    Path("pid.part").write_text(str(os.getpid()))
    Path("pid.part").rename("pid")
    time.sleep(600)
"""
EARLIER = {"report.html": "earlier", "report.ipynb": "earlier", "report_data.csv": "earlier", "notes.txt": "mine"}


def contents(folder="out"):
    return {path.name: path.read_text(encoding="utf-8") for path in Path(folder).iterdir()}


def report(*arguments):
    return CliRunner().invoke(main, ["report", *arguments])


def publish(folder):
    with publishing(Path(folder), []) as draft:
        for name in ("report.html", "report_data.csv"):
            (draft / name).write_text("new")


@pytest.fixture(autouse=True)
def _earlier_report(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = [
        new_code_cell(PARAMETERS, metadata={"tags": ["parameters"]}),
        new_markdown_cell("m<sup>2</sup>, inline $a_y$ and\n\n$$r = \\frac{v}{R}$$"),
        new_code_cell(BODY),
    ]
    nbformat.write(new_notebook(cells=cells), "tiny.ipynb")
    Path("out").mkdir()
    for name, text in EARLIER.items():
        Path("out", name).write_text(text)


def test_it_runs_on_this_interpreter_and_replaces_only_its_own_files(tmp_path, monkeypatch):
    rival = tmp_path / "jupyter" / "kernels" / "python3"
    rival.mkdir(parents=True)
    (rival / "kernel.json").write_text(json.dumps({"argv": ["false"], "display_name": "Other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    assert report("tiny.ipynb", "-p", "speed_kph", "-12.5", "-p", "text", "007", "-o", "out").exit_code == 0
    after = contents()
    assert after.pop("report_edited_1.ipynb") == "earlier"  # it was not ours to replace
    assert after.keys() == EARLIER.keys()
    assert [name for name in after if after[name] == EARLIER[name]] == ["notes.txt"]
    assert after["report_data.csv"].splitlines()[1] == f"007,-12.5,{sys.executable}"
    nbformat.validate(nbformat.reads(after["report.ipynb"], as_version=4))
    page = BeautifulSoup(after["report.html"], "html.parser")
    assert len(page.select(".math svg path")) > 2
    assert "$" not in page.body.text
    assert page.sup.text == "2"
    assert "import" not in page.body.text
    assert f"vehlib {__version__}" in page.text

    assert report("out/report.ipynb", "-p", "speed_kph", "3", "-o", "next").exit_code == 0
    assert contents("next")["report_data.csv"].splitlines()[1].startswith("007,3,")
    assert contents("next")["report.html"].count("To run this again") == 1


def test_the_users_text_stays_text():
    text = '=1+1 <script>alert(1)</script> $x$ {y} #read("x") *b* \\n "\'é轮'
    assert report("tiny.ipynb", "-p", "text", text, "--pdf", "-o", "new/{a} b").exit_code == 0
    page = BeautifulSoup(Path("new/{a} b/report.html").read_text(encoding="utf-8"), "html.parser")
    assert page.script is None
    assert [page.select_one(f".mathjax_ignore {tag}").text for tag in ("h1", "p", "li", "td")] == [text] * 4
    assert pd.read_csv("new/{a} b/report_data.csv")["text"][0] == f"'{text}"
    document = pypdf.PdfReader("new/{a} b/report.pdf")
    assert document.metadata.title == text
    assert text[:-1] in " ".join(document.pages[0].extract_text().split())  # the last letter needs a font of its own

    # The stated command gives the same again, and leaves no PDF of other inputs beside the page.
    if sys.platform != "win32":
        Path("new/{a} b").rename("again")
        Path("again/report.pdf").write_text("stale")
        names, data = set(Path("again").iterdir()), Path("again/report_data.csv").read_bytes()
        assert report(*shlex.split(page.code.text)[2:]).exit_code == 0
        assert (set(Path("again").iterdir()), Path("again/report_data.csv").read_bytes()) == (names, data)
        assert pypdf.PdfReader("again/report.pdf").metadata.title == text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("tiny.ipynb -p sped_kph 80 -o out", "Did you mean 'speed_kph'?"),
        ("tiny.ipynb -p speed_kph fast -o out", "speed_kph must be a number, not 'fast'"),
        ("tiny.ipynb -p speed_kph nan -o out", "speed_kph must be a number"),
        ("missing.ipynb -o out", "No report template or notebook 'missing.ipynb'"),
        ("out/notes.txt -o out", "is not a Jupyter notebook"),
        ("tiny.ipynb -o out/notes.txt/below", "notes.txt is a file"),
        ("tiny.ipynb -p action refuse -o out", "Error: mass: is negative. Make it positive."),
        ("tiny.ipynb -p text a -p text b -o out", "given twice"),
        ("tiny.ipynb -p text out/report_data.csv -o out", "overwrite its own input"),
        ("tiny.ipynb -p action fail -o new", "raised ZeroDivisionError"),
        ("tiny.ipynb -p action die -o out", "stopped before its end"),
    ],
)
def test_a_failure_is_one_line_and_changes_nothing(arguments, message):
    result = report(*arguments.split())
    assert result.exit_code == 1
    (line,) = result.output.splitlines()
    assert message in line
    assert contents() == EARLIER
    assert sorted(path.name for path in Path().iterdir()) == ["out", "tiny.ipynb"]


def test_a_template_is_not_overwritten_by_its_own_report():
    Path("tiny.ipynb").rename("report.ipynb")
    assert "its own template" in report("report.ipynb", "-o", ".").output


def test_a_folder_in_the_way_stops_every_file():
    Path("new/report_data.csv").mkdir(parents=True)
    with pytest.raises(InputError, match="a folder has that name"):
        publish("new")
    assert [path.name for path in Path("new").iterdir()] == ["report_data.csv"]


@pytest.mark.parametrize(("step", "code"), [("write_text", errno.ENOSPC), ("replace", errno.EACCES)])
def test_a_full_disk_or_a_locked_file_changes_nothing(monkeypatch, step, code):
    works = getattr(Path, step)

    def fails_on_the_last_file(path, *arguments):
        if path.name == "report_data.csv":
            raise OSError(code, "refused")
        return works(path, *arguments)

    monkeypatch.setattr(Path, step, fails_on_the_last_file)
    with pytest.raises(ReportError, match="Cannot write to out: refused"):
        publish("out")
    assert contents() == EARLIER


def test_the_list_has_every_template_and_parameter():
    listed = report("--list").output
    for name in templates.bundled():
        assert f"{name}\n" in listed
        assert all(f"    {key} = " in listed for key in templates.load_template(name).parameters)
    assert report("--list", "tiny.ipynb").output.split()[:4] == ["tiny.ipynb", "text", "=", "'plain'"]


@pytest.mark.parametrize(
    ("line", "text", "value"),
    [
        ("x = 80  # km/h, if a == b", "72.5", 72.5),
        ("x = 80", "72", 72),
        ("x: float | None = None", "1e3", 1000.0),
        ("x = 'a=b # c'", "007", "007"),
        ("x = True", "No", False),
        ("x = [\n  60,\n  80,\n]", "1, 2.5", [1, 2.5]),
        ("x = None", "0.5", 0.5),
        ("x: float = None", "None", None),
        ("x = 2 * 3.14", "0.5", 0.5),
        ("x: int = 1", "2.5", InputError),
        ("x = 80", "fast", InputError),
        ("x = [1]", "__import__('os')", InputError),
    ],
)
def test_a_value_takes_the_type_of_its_parameter(line, text, value):
    nbformat.write(new_notebook(cells=[new_code_cell(line, metadata={"tags": ["parameters"]})]), "own.ipynb")
    template = templates.load_template("own.ipynb")
    if value is InputError:
        with pytest.raises(InputError, match="Parameter x must be"):
            template.values({"x": text})
    else:
        assert repr(template.values({"x": text})) == repr({"x": value})


def test_a_huge_template_is_refused(monkeypatch):
    monkeypatch.setattr(templates, "MAX_BYTES", 100)
    assert "Clear its outputs" in report("tiny.ipynb", "-o", "out").output


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
@pytest.mark.parametrize("options", [[], ["--batch", "rows.csv", "--jobs", "1"]])
def test_ctrl_c_ends_the_kernel_and_changes_nothing(options):
    Path("rows.csv").write_text("speed_kph\n60\n70\n")
    hear = "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)"  # a background job starts deaf
    command = [sys.executable, "-c", f"{hear}; from vehlib.cli import main; main()", "report", "tiny.ipynb", *options]
    with subprocess.Popen(
        [*command, "-p", "action", "wait", "-o", "out"], stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None and not Path("pid").exists():
            time.sleep(0.05)
        kernel = psutil.Process(int(Path("pid").read_text()))
        process.send_signal(signal.SIGINT)
        (line,) = process.stderr.read().strip().splitlines()
    assert line == "Aborted!"
    assert process.returncode == 1
    assert not kernel.is_running()
    assert contents() == EARLIER


@pytest.mark.parametrize(
    ("value", "shown"),
    [(12345.6, "12346"), (3.14159, "3.14"), (0.012345, "0.0123"), (-1e-12, "0"), (3, "3"), (float("nan"), "–")],
)
def test_numbers_are_rounded_for_reading(value, shown):
    assert number(value) == shown


def test_a_record_gets_its_line_only_with_the_report(tmp_path):
    source = """import pandas as pd
from vehlib.workbook import blocks
blocks.add_to_record(pd.DataFrame([{"version": "1", "test": "007", "conclusion": "Agrees"}]), record)"""
    cells = [new_code_cell("record = ''", metadata={"tags": ["parameters"]}), new_code_cell(source)]
    nbformat.write(new_notebook(cells=cells), template := tmp_path / "adds.ipynb")
    record, out = tmp_path / "record.csv", tmp_path / "report"
    arguments = ["report", str(template), "-p", "record", str(record), "-o", str(out)]
    (out / "report.html").mkdir(parents=True)
    assert (CliRunner().invoke(main, arguments).exit_code, record.exists()) == (1, False)
    (out / "report.html").rmdir()
    assert CliRunner().invoke(main, arguments).exit_code == 0
    assert record.read_text() == "version,test,conclusion\n1,007,Agrees\n"
    assert sorted(path.name for path in out.iterdir()) == ["report.html", "report.ipynb"]
