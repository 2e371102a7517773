"""``vehlib report --batch``: tables as people save them, and an index that compares the rows."""

from pathlib import Path

import nbformat
import pandas as pd
import pypdf
import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner
from nbformat.v4 import new_code_cell, new_notebook

from vehlib.cli import main
from vehlib.errors import InputError
from vehlib.workbook.batch import MAX_ROWS, read_batch
from vehlib.workbook.templates import load_template

CLEAN = [{"vehicle": "van", "speed_kph": "72", "mu": "0.5"}, {"vehicle": "sedan", "speed_kph": "90"}]
# Rows 1 and 2 each wait for the other to start, so they end only if they run side by side.
BODY = """
import time
from pathlib import Path
import pandas as pd
Path(f"started {speed_kph}").touch()
while len(list(Path().glob("started *"))) < 2:
    time.sleep(0.05)
pd.DataFrame({"Value": [scale / speed_kph]}, index=["Pace [h/km]"])
"""


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="rows.csv"):
    Path(name).write_bytes(text.encode())
    return [row.parameters for row in read_batch(Path(name), load_template("overview"), {})]


@pytest.mark.parametrize(
    "text",
    [
        "vehicle,speed_kph,mu\nvan,72,0.5\nsedan,90,\n",
        "\ufeffVehicle;Speed_KPH;MU\r\nvan;72;0,5\r\n;;\r\nsedan;90,0;\r\n",
        "Runs for 第三章\n\n vehicle \t Speed (km/h) \tmu\nvan\t72\t0.5\nsedan\t90\t\n",
        "vehicle,speed_kph,mu,Remarks\nvan,72,0.5,wet\nsedan,90,-,\n",
        "vehicle,speed,mu\n-,m/s,-\nvan,20,5e-1\nsedan,25,\n",
    ],
)
def test_a_table_as_people_save_it(text):
    assert read(text) == CLEAN


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("vehicle,tire\nsedan,-\nvan,magic\n", [{"vehicle": "sedan"}, {"vehicle": "van", "tire": "magic"}]),
        ("vehicle,mu\nsedan,-\nvan,0.5\n", [{"vehicle": "sedan"}, {"vehicle": "van", "mu": "0.5"}]),
        ("vehicle,mu\nsedan,None\nvan,1\n", [{"vehicle": "sedan", "mu": "None"}, {"vehicle": "van", "mu": "1"}]),
        ("mu\nNaN\n0,5\n", [{"mu": "NaN"}, {"mu": "0.5"}]),
        ("vehicle,mu\nvan,1\nsedan", [{"vehicle": "van", "mu": "1"}, {"vehicle": "sedan"}]),
    ],
)
def test_no_row_and_no_value_is_passed_over(text, rows):
    assert read(text) == rows


def test_names_stay_as_typed():
    names = ["007", "1.10", "1e5", "NA"]
    frame = pd.DataFrame({"Name": names, "mu": 0.5})
    frame.to_csv("rows.csv", index=False)
    frame.to_excel("rows.xlsx", index=False)
    for path in Path().iterdir():
        assert [row.name for row in read_batch(path, load_template("overview"), {})] == names


def test_a_failed_formula_in_a_spreadsheet_is_refused():
    pd.DataFrame({"notes": ["#REF!", ""], "mu": [0.5, "#N/A"]}).to_excel("rows.xlsx", index=False)
    with pytest.raises(InputError, match="row 3, column 'mu': the cell reads #N/A"):
        read_batch(Path("rows.xlsx"), load_template("overview"), {})


def test_a_spreadsheet_and_a_file_beside_it():
    Path("runs").mkdir()
    Path("runs/é车.yaml").touch()
    pd.DataFrame({"vehicle": ["é车.yaml", "van"], "mu": [None, 0.5]}).to_excel("runs/rows.xlsx", index=False)
    rows = read_batch(Path("runs/rows.xlsx"), load_template("overview"), {"mu": "1"})
    assert [row.parameters for row in rows] == [
        {"vehicle": str(Path("runs/é车.yaml")), "mu": "1"},
        {"vehicle": "van", "mu": "0.5"},
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("vehicel,mu\nvan,1\n", "Did you mean 'vehicle'"),
        ("speed,mu\n20,1\n", "has no unit. Call it 'speed_kph'"),
        ("speed [deg],mu\n20,1\n", "cannot be turned into m/s"),
        ("speed_kph,Speed [m/s]\n20,1\n", "speed_kph"),
        ("vehicle,mu\n", "no rows"),
        ("vehicle,mu\nvan,1\nvan,#DIV/0!\n", "Repair its formula"),
        ("mu\n" + "1\n" * (MAX_ROWS + 1), "Split it"),
        ("mu\n" + "1\n" * 3_000_000, "larger than 5 MB"),
    ],
    ids=range(8),
)
def test_an_unclear_table_is_refused_with_its_cause(text, message):
    with pytest.raises(InputError, match=rf"rows\.csv: .*{message}"):
        read(text)


def test_rows_run_side_by_side_and_a_failed_one_stops_no_other():
    cells = [new_code_cell("speed_kph = 80\nscale = 1", metadata={"tags": ["parameters"]}), new_code_cell(BODY)]
    nbformat.write(new_notebook(cells=cells), "own.ipynb")
    name = "=../<b>$x$"
    Path("rows.csv").write_text(f"name,speed_kph\n{name},50\nstill,0\ntypo,fast\nback,-100\n")
    Path("out/002_still").mkdir(parents=True)
    Path("out/002_still/report.html").write_text("earlier")
    arguments = "report own.ipynb --batch rows.csv -p scale 2 --jobs 2 --pdf -o out"
    result = CliRunner().invoke(main, arguments.split())
    assert result.exit_code == 1
    assert "2 of 4 reports failed" in result.output
    assert Path("out/002_still/report.html").read_text() == "earlier"

    index = pd.read_csv("out/index.csv")
    assert index["name"][0] == f"'{name}"
    assert index["Pace [h/km]"].dropna().to_dict() == {0: 0.04, 3: -0.02}
    assert "ZeroDivisionError" in index["error"][1]
    assert "must be a number, not 'fast'" in index["error"][2]
    page = BeautifulSoup(Path("out/index.html").read_text(encoding="utf-8"), "html.parser")
    assert page.a.text == f"1: {name}"
    assert {link["href"] for link in page("a")} == {"001_b_x/report.html", "004_back/report.html"}
    assert all(Path("out", link["href"]).with_suffix(".pdf").is_file() for link in page("a"))
    assert len(page("img")) == 1
    assert name in pypdf.PdfReader("out/index.pdf").pages[0].extract_text()
