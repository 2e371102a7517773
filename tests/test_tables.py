"""Tables as people save them give the clean file's numbers, or a message that names the cause."""

import contextlib
import csv
import sys
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from vehlib import DEG, KPH, InputError, tables
from vehlib.tables import find_column, numbers, read_table, si_factor, split_name, write_table

CLEAN = "time [s],steer [deg],vx [km/h]\n0.5,-1.25,80\n1.5,2.5,81\n2.5,3.75,82\n"
VALUES = [[0.5, -1.25, 80], [1.5, 2.5, 81], [2.5, 3.75, 82]]
UNITS = {"time": "s", "steer": "deg", "vx": "km/h"}
BODY = CLEAN.partition("\n")[2]
SAVED = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "decimal comma": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal comma": "\n".join(
        '"' + r.replace(",", '"|"').replace(".", ",") + '"' for r in CLEAN.split("\n")[:4]
    ).replace("|", ","),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": "time(s)  steer(deg) vx(km/h)\n" + BODY.replace(",", "   "),
    "spaces before units": "time [s] steer [deg] vx (km/h)\n" + BODY.replace(",", " "),
    "no last line end": CLEAN.rstrip(),
    "padded": CLEAN.replace(",", " , "),
    "comment header": "# " + CLEAN,
    "title": "Prüfung 试验; run 3, dry\n\nRate,100\nDriver,A\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": CLEAN.replace("\n", "\n\n", 2) + ",,\n  \n",
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "units row": "time,steer,vx\ns,deg,km/h\n" + BODY,
    "bracketed units row": "Log\ntime,steer,vx\n[s],[deg],[km/h]\n" + BODY,
    "group row": ",Driver,Body\n" + CLEAN,
    "wide title": "Format,Logger CSV,,Venue,Ring,Driver,A\n" + CLEAN,
    "full-width brackets": "time（s）,steer【deg】,vx （km/h）\n" + BODY,  # noqa: RUF001
    "divided by the unit": "time/(s),steer / [deg],vx/(km/h)\n" + BODY,
    "dashes for units": CLEAN.replace("\n", "\n-,-,-\n", 1),
    "typographic minus": CLEAN.replace("-", "−"),
}


def written(folder, text, name="table.csv"):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder / name


@pytest.mark.parametrize("form", SAVED)
def test_every_way_of_saving_gives_the_same_table(tmp_path, form):
    table = read_table(written(tmp_path, SAVED[form], "表 é.CSV"))
    assert table.to_numpy().tolist() == VALUES
    assert table.attrs["units"] == UNITS


def test_excel_mat_parquet_and_frames(tmp_path):
    frame = pd.DataFrame(VALUES, columns=["time_s", "steer_deg", "vx_kph"])
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame([["Notes"]]).to_excel(book, sheet_name="Cover", header=False, index=False)
        frame.to_excel(book, sheet_name="Data", startrow=3, startcol=1, index=False)
    frame.set_index("time_s").to_parquet(tmp_path / "a.parquet")
    savemat(tmp_path / "a.mat", {**frame.to_dict("list"), "rate": 100, "note": "dry"})
    savemat(tmp_path / "struct.mat", {"log": frame.to_dict("list")})
    for source in (*tmp_path.iterdir(), frame):
        table = read_table(source)
        assert table.to_numpy().tolist() == VALUES
        assert table.attrs["units"] == {"time_s": "s", "steer_deg": "deg", "vx_kph": "kph"}


def test_a_units_row_may_hold_mostly_unknown_units(tmp_path):
    table = read_table(written(tmp_path, "time,vx,oil,battery,gear\ns,km/h,C,V,index\n0,72,90,12,3\n"))
    assert table.attrs["units"] == {"time": "s", "vx": "km/h", "oil": "C", "battery": "V", "gear": "index"}


def test_decimal_commas_after_many_whole_numbers_and_in_a_spreadsheet(tmp_path):
    pd.DataFrame({"time": [0, 1], "vx": [20, "20,5"]}).to_excel(tmp_path / "a.xlsx", index=False)
    for path in (written(tmp_path, "time;vx\n" + "0;20\n" * 300 + "1;20,5\n"), tmp_path / "a.xlsx"):
        assert numbers(read_table(path), "vx")[-2:].tolist() == [20, 20.5]


def test_text_columns_stay_text(tmp_path):
    table = read_table(written(tmp_path, "vehicle;tire;speed_kph\nsedan;magic;\nvan;none;80,5\n"))
    assert table["tire"].tolist() == ["magic", "none"]
    assert numbers(table, "speed_kph") == pytest.approx([np.nan, 80.5], nan_ok=True)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("time,vx\n", "no rows of data"),
        ("1,2\n3,4\n", "no row of column names"),
        ("time,vx\n0,5,80,1\n1,5,80,2\n", "decimal commas"),
        ("time,vx,vx\n0,1,2\n", "two columns"),
        ("time,vx\n0,1\n\n1,fast\n", "row 4, column 'vx'"),
        ("time\tvx\n1\t1,200\n2\t1,300\n", "thousands"),
        (CLEAN.encode("utf-16"), "UTF-8"),
    ],
)
def test_refusals_name_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        numbers(read_table(written(tmp_path, content)), "vx")


@pytest.mark.parametrize("name", ["a.xlsx", "a.mat", "a.parquet"])
def test_a_damaged_file_is_bad_input(tmp_path, name):
    with pytest.raises(InputError, match=name):
        read_table(written(tmp_path, CLEAN, name))


def test_size_limit_counts_unpacked_data(tmp_path, monkeypatch):
    zeros = np.zeros(100_000)
    pd.DataFrame({"time": zeros}).to_parquet(tmp_path / "a.parquet")
    pd.DataFrame({"time": [zeros]}).to_parquet(tmp_path / "list.parquet")
    pd.DataFrame({"note": ["x" * 30_000] * 30}).to_parquet(tmp_path / "text.parquet")
    pd.DataFrame({"time": ["0" * 30_000 + str(row) for row in range(30)]}).to_excel(tmp_path / "a.xlsx")
    savemat(tmp_path / "a.mat", {"time": zeros}, do_compression=True)
    savemat(tmp_path / "struct.mat", {"rate": 100, "log": {"time": zeros}}, do_compression=True)
    monkeypatch.setattr("vehlib.tables.limits.MAX_BYTES", 500_000)
    for path in tmp_path.iterdir():
        assert path.stat().st_size < 50_000
        with pytest.raises(InputError, match="holds more than"):
            read_table(path)


def test_size_limit_counts_empty_cells(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "time", 1
    book.save(tmp_path / "stray.xlsx")
    for path in (tmp_path / "stray.xlsx", written(tmp_path, "time,vx" + "," * 20_000 + "\n0,1" * 20_000)):
        with pytest.raises(InputError, match="stray cells"):
            read_table(path)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits a process's memory")
def test_a_stray_cell_in_any_spreadsheet_takes_little_memory(tmp_path):
    def row(*cells, repeats=1):
        return f'<table:table-row table:number-rows-repeated="{repeats}">{"".join(cells)}</table:table-row>'

    name = '<table:table-cell office:value-type="string"><text:p>time</text:p></table:table-cell>'
    one = '<table:table-cell office:value-type="float" office:value="1"/>'
    gap = '<table:table-cell table:number-columns-repeated="1000"/>'
    for file, last in (("clean.ods", gap), ("stray.ods", gap + one)):
        with zipfile.ZipFile(tmp_path / file, "w") as archive:
            archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
            archive.writestr("META-INF/manifest.xml", "<manifest/>")
            rows = row(name) + row(one) + row(gap, repeats=90_000) + row(last)
            archive.writestr("content.xml", f'<table:table table:name="Sheet">{rows}</table:table>')
    assert read_table(tmp_path / "clean.ods")["time"].tolist() == [1]
    with pytest.raises(InputError, match="stray cells"):
        read_table(tmp_path / "stray.ods")


def test_an_empty_cell_with_a_format_is_no_stray(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["XFD1048576"].number_format = "time", 1, "0.0"
    book.save(tmp_path / "a.xlsx")
    assert read_table(tmp_path / "a.xlsx")["time"].tolist() == [1]


@pytest.mark.parametrize(
    ("text", "name", "unit", "values"),
    [
        ("Speed [km/h]\n60,5\n80\n", "Speed", "km/h", [60.5, 80]),
        ("Speed in km/h\n60\n", "Speed in km/h", "km/h", [60]),
        ("Some runs\n\nmu\n0,5\n0,8\n", "mu", "", [0.5, 0.8]),
        ("vehicle\nmy car.yaml\nyour car.yaml\n", "vehicle", "", ["my car.yaml", "your car.yaml"]),
        ("tire\nnone\nmagic\n", "tire", "", ["none", "magic"]),
    ],
)
def test_one_column(tmp_path, text, name, unit, values):
    table = read_table(written(tmp_path, text))
    assert (table.attrs["units"], table[name].tolist()) == ({name: unit}, values)


def test_percent_at_the_start_of_a_units_row_is_no_comment_mark(tmp_path):
    assert read_table(written(tmp_path, "kappa,fx\n%,N\n1,800\n")).attrs["units"] == {"kappa": "%", "fx": "N"}


@pytest.mark.filterwarnings("error")
def test_a_gap_late_in_a_long_file_with_decimal_commas(tmp_path):
    table = read_table(written(tmp_path, "time;vx\n" + "0,5;20,5\n" * 270_000 + "1;-\n"))
    assert numbers(table, "vx")[[0, -2, -1]] == pytest.approx([20.5, 20.5, np.nan], nan_ok=True)


@pytest.mark.parametrize("form", ["{:.3f}", "{:.4e}", "{:g}", "{}"])
@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (" ", ".")])
def test_a_last_line_that_breaks_off_is_left_out_or_as_good_as_whole(tmp_path, form, separator, mark):
    rows = [(step / 100, 20 + float(np.sin(step / 50))) for step in range(40)]
    lines = ["time vx", *(" ".join(map(form.format, row)) for row in rows)]
    text = "\n".join(lines).replace(" ", separator).replace(".", mark)
    whole = read_table(written(tmp_path, text))
    assert (len(whole), whole.attrs["notes"]) == (40, ())
    for lost in range(1, len(lines[-1])):
        table = read_table(written(tmp_path, text[:-lost]))
        assert table.attrs["notes"] == ("The file ends in the middle of row 41, which was left out.",) * (
            40 - len(table)
        )
        assert table.to_numpy() == pytest.approx(whole.to_numpy()[: len(table)], abs=0.06)


@settings(max_examples=100, deadline=None, derandomize=True, database=None)
@given(st.text('ab1.,;\t "#[]()-\n\r\0é', max_size=60))
def test_any_text_gives_a_table_or_an_input_error(tmp_path_factory, text):
    with contextlib.suppress(InputError):
        table = read_table(written(tmp_path_factory.getbasetemp(), text))
        assert list(table.attrs["units"]) == list(table.columns)


def test_names_and_units():
    assert split_name("Yaw Rate (deg/s)") == ("yaw_rate", "deg/s")
    assert split_name("speed_km_h") == ("speed", "km/h")
    assert split_name("Speed in km/h") == split_name("speed/km/h") == split_name("Speed / km/h") == ("speed", "km/h")
    assert split_name("Fy/Fz") == ("fy/fz", "")
    assert find_column(pd.DataFrame(columns=["Acce\u0301le\u0301ration"]), "Accélération")
    assert find_column(pd.DataFrame(columns=["YawRate_degps"]), "yaw_rate") == "YawRate_degps"
    factors = [si_factor(*pair) for pair in (("°/s", "rad/s"), ("KM/H", "m/s"), ("m/s²", "m/s²"), ("kN·m", "N m"))]
    assert factors == pytest.approx([DEG, KPH, 1, 1000])
    with pytest.raises(InputError, match="km/h"):
        si_factor("deg", "m/s")


def test_written_text_is_never_a_formula_and_a_failure_keeps_the_old_file(tmp_path):
    write_table(pd.DataFrame({"=name": ["=1+1"], "value": [-1.5]}), path := tmp_path / "out.csv")
    with contextlib.suppress(KeyboardInterrupt), tables.replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert path.read_text() == "'=name,value\n'=1+1,-1.5\n"
    assert list(tmp_path.iterdir()) == [path]


def test_a_line_break_in_text_starts_no_new_cell(tmp_path):
    write_table(pd.DataFrame({"name": ["a\r=1+1", "b\n=1+1"], "value": 1}), path := tmp_path / "out.csv")
    with path.open(newline="") as file:
        assert [row[0][0] for row in csv.reader(file)] == ["n", "a", "b"]


@pytest.mark.skipif(sys.platform == "win32", reason="links need a privilege on Windows")
def test_writing_keeps_a_link_and_permissions(tmp_path):
    (real := written(tmp_path, "old")).chmod(0o600)
    (link := tmp_path / "link.csv").symlink_to(real)
    write_table(pd.DataFrame({"a": [1]}), link)
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "a\n1\n", 0o600)
