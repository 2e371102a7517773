"""Rig data as it is really saved, and the ``vehlib fit`` command."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.io import savemat

import vehlib as vl
from vehlib.cli import main
from vehlib.fitting import read_rig, virtual_rig
from vehlib.paths import DATA

ISO = virtual_rig(vl.load_tire("synthetic_mf61"), [2000, 5000], cambers=[0.03]).astype(float)
POUND, FOOT = 4.4482216, 0.3048
STUDENT = pd.DataFrame(
    {"SR": ISO["kappa"] + 0.03, "SL": ISO["kappa"], "SA": -ISO["alpha"] / vl.DEG, "IA": ISO["camber"] / vl.DEG}
    | {"FX": ISO["fx"], "FY": -ISO["fy"], "FZ": -ISO["fz"], "MZ": -ISO["mz"], "P": 83.0}
)


def assert_is_iso(source, **options):
    table = read_rig(source, **options).table
    np.testing.assert_allclose(table[ISO.columns], ISO, rtol=1e-6, atol=1e-9)
    return table


def tydex_lines():
    def line(name, unit, *numbers):
        return f"{name:10}{'Some free text 1 2':30}{unit:10}" + " ".join(map(str, numbers))

    channels = [("LONGSLIP", "%", 1, 0, 0), ("SLIPANGL", "deg"), ("FZH", "kN", 2, 1, 0.5), ("FXH", "N", 1, 0, 0)]
    channels += [("FYH", "N", 1), ("MZH", "Nm", 1, 0, 0)]
    raw = [100 * ISO["kappa"], ISO["alpha"] / vl.DEG, (ISO["fz"] / 1000 - 0.5) / 2 - 1, ISO["fx"], ISO["fy"], ISO["mz"]]
    samples = [" ".join(map(str, part)) for row in np.transpose(raw) for part in (row[:4], row[4:])]
    constants = [line("MANUFACT", "", "Nobody"), line("INCLANGL", "rad", 0.03), line("FZW", "N", 4000)]
    head = ["**HEADER", "**CONSTANTS", *constants, "**MEASURCHANNELS", "! a remark", *(line(*c) for c in channels)]
    return [*head, "**MEASURDATA 4", *samples, "**END"]


def test_csv_with_a_title_units_and_decimal_commas(tmp_path):
    shown = ISO.assign(kappa=100 * ISO["kappa"], alpha=ISO["alpha"] / vl.DEG, fz=ISO["fz"] / 1000)
    shown = shown.rename(columns={"kappa": "Slip ratio (%)", "alpha": "alpha_deg", "fz": "Fz [kN]"})
    (tmp_path / "rig.csv").write_text("Test 7\n\n" + shown.to_csv(sep=";", decimal=",", index=False))
    assert_is_iso(tmp_path / "rig.csv")


def test_formula_student_text_and_excel(tmp_path):
    units = "-\t-\tdeg\tdeg\tN\tN\tN\tNm\tkPa\n"
    body = STUDENT.to_csv(sep="\t", index=False, header=False)
    (tmp_path / "run.dat").write_text("Synthetic, run 1\n" + "\t".join(STUDENT) + "\n" + units + body)
    assert assert_is_iso(tmp_path / "run.dat")["pressure"].eq(83e3).all()
    STUDENT.to_excel(tmp_path / "run.xlsx", index=False)
    assert_is_iso(tmp_path / "run.xlsx")


def test_formula_student_mat_in_metric_and_in_us_units(tmp_path):
    savemat(tmp_path / "si.mat", {name: STUDENT[name].to_numpy()[:, None] for name in STUDENT} | {"tireid": "None"})
    assert_is_iso(tmp_path / "si.mat")
    sizes = {"FX": POUND, "FY": POUND, "FZ": POUND, "MZ": POUND * FOOT, "P": 6.894757}
    us = {name: STUDENT[name].to_numpy() / sizes.get(name, 1) for name in STUDENT}
    channel = {"name": np.array([*sizes], object), "units": np.array(["lb", "lb", "lb", "ft-lb", "psi"], object)}
    savemat(tmp_path / "us.mat", us | {"channel": channel})
    assert_is_iso(tmp_path / "us.mat")
    savemat(tmp_path / "bare.mat", us)
    with pytest.raises(vl.InputError, match=r"bare.mat: column 'P'.*psi"):
        read_rig(tmp_path / "bare.mat")


def test_tydex_with_scales_constants_and_wrapped_rows(tmp_path):
    (tmp_path / "sweep.txt").write_text("\r\n".join(tydex_lines()), newline="")
    assert_is_iso(tmp_path / "sweep.txt")


@pytest.mark.parametrize(
    ("line", "text", "message"),
    [
        (20, "1,5 2", "line 21"),
        (20, "1 2 3 4 5", "line 2.*rows of 6"),
        (8, "FYH force N 1", "line 9"),
        (5, "", "MEASURC"),
    ],
)
def test_a_damaged_tydex_file_is_refused_with_its_line(tmp_path, line, text, message):
    lines = tydex_lines()
    lines[line] = text
    (tmp_path / "bad.tdx").write_text("\n".join(lines))
    with pytest.raises(vl.InputError, match=f"bad.tdx: .*{message}"):
        read_rig(tmp_path / "bad.tdx")


def test_a_tydex_file_that_breaks_off_in_a_number_is_refused(tmp_path):
    (tmp_path / "cut.tdx").write_text("\n".join(tydex_lines()[:-1])[:-3])
    with pytest.raises(vl.InputError, match="breaks off"):
        read_rig(tmp_path / "cut.tdx")


@pytest.mark.parametrize("signs", vl.tires.CONVENTIONS)
def test_each_convention_is_recognised(signs):
    assert_is_iso(pd.DataFrame(vl.tires.convert_signs(signs, **ISO)))


def test_several_files_and_other_names():
    renamed = ISO.rename(columns={"fy": "Seitenkraft"})
    assert_is_iso([renamed[:50], renamed[50:]], columns={"fy": "seitenkraft"})


def test_empty_cells_and_a_lifted_tire_are_left_out():
    data = ISO.copy()
    data.loc[3, "fz"], data.loc[4, "alpha"], data.loc[5, "fx"] = 0, np.nan, np.nan
    fit = vl.fit_tire(data.drop(columns="mz"))
    assert len(fit.data) == len(ISO) - 2
    assert [note for note in fit.notes if note.startswith("2 rows were left out")]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (ISO.assign(alpha=ISO["alpha"] / vl.DEG * 1.5), {}, "column 'alpha'.*degrees"),
        (ISO.assign(alpha=ISO["alpha"] / vl.DEG).query("-1.6 < alpha < 1.6"), {}, "radians or degrees"),
        (ISO.assign(kappa=ISO["kappa"] * 100), {}, "percent"),
        (ISO.assign(fz=ISO["fz"] / 1000), {}, "kilonewtons"),
        (ISO.assign(fy=ISO["fy"] / 1000), {}, "times the load"),
        (ISO.assign(kappa=-ISO["kappa"]), {}, "ABS"),
        (ISO.assign(fz=-ISO["fz"], fy=-ISO["fy"]), {}, "adapted SAE"),
        (ISO, {"signs": "adapted SAE"}, "Set signs to iso or sae"),
        (ISO, {"signs": "din"}, "no convention"),
        (ISO, {"columns": {"fy": "side"}}, "no column 'side'"),
        (ISO, {"model": "linear"}, "Choose from: tir, magic"),
        (ISO.assign(pressure=np.where(ISO.index % 2, 2e5, 3e5)), {"model": "dugoff"}, "one pressure"),
        (ISO, {"radius": 300}, "radius"),
        (ISO.drop(columns="fz"), {}, "no column for fz"),
        (ISO[["kappa", "alpha", "fz"]], {}, "no column for fx, fy or mz"),
        (ISO[:3], {}, "no force was measured"),
        ([], {}, "at least one"),
    ],
)
def test_bad_data_is_refused_with_its_cause(data, options, message):
    with pytest.raises(vl.InputError, match=message):
        vl.fit_tire(data, **options)


@pytest.mark.parametrize(
    ("name", "true", "force"),
    [("synthetic_formula_student.dat", "formula_student", "fy"), ("synthetic_braking.tdx", "sedan", "fx")],
)
def test_the_bundled_data_gives_back_its_tire(name, true, force):
    fit = vl.fit_tire(DATA / "rig" / name)
    truth = getattr(vl.load_tire(true).forces(*fit.data[["kappa", "alpha", "fz", "camber"]].to_numpy().T), force)
    assert np.sqrt(np.mean((fit.data[f"{force}_fit"] - truth) ** 2)) < 0.01 * np.abs(truth).max()


def test_the_command_writes_the_tire_and_its_report(tmp_path):
    data = tmp_path / "a & $b$.csv"
    STUDENT.to_csv(data, index=False)
    result = CliRunner().invoke(main, ["fit", str(data), "-o", str(tmp_path / "new" / "front.tir")])
    assert result.exit_code == 0, result.output
    written, direct = vl.load_tire(tmp_path / "new" / "front.tir"), vl.fit_tire(data).tire
    assert written.forces(0.1, 0.1, 3000) == pytest.approx(direct.forces(0.1, 0.1, 3000))
    html = (tmp_path / "new" / "front_report" / "report.html").read_text(encoding="utf-8")
    assert html.count("data:image/png") == 4
    assert all(text in html for text in ("a &amp; $b$.csv", "friction ellipse is assumed", "PDY1", "SAE J670"))


def test_the_command_chooses_the_law_except_for_a_tir_file(tmp_path, monkeypatch):
    virtual_rig(vl.DugoffTire.matching(vl.load_tire("sedan"))).to_csv(data := tmp_path / "rig.csv", index=False)
    assert CliRunner().invoke(main, ["fit", str(data), "-o", str(tmp_path / "a.yaml")]).exit_code == 0
    assert vl.load_tire(tmp_path / "a.yaml").model == "dugoff"
    assert "A Dugoff tire, fitted" in (tmp_path / "a_report" / "report.html").read_text(encoding="utf-8")
    monkeypatch.setattr("vehlib.workbook.report.write_report", lambda *_: "")  # a second report would only cost time
    assert CliRunner().invoke(main, ["fit", str(data), "-o", str(tmp_path / "b.tir")]).exit_code == 0
    assert vl.load_tire(tmp_path / "b.tir").model == "tir"
    assert (
        ".yaml"
        in CliRunner().invoke(main, ["fit", str(data), "-o", str(tmp_path / "c.tir"), "--model", "magic"]).output
    )


def test_the_command_refuses_in_one_line_and_writes_nothing(tmp_path):
    ISO.assign(alpha=ISO["alpha"] / vl.DEG).to_csv(data := tmp_path / "rig.csv", index=False)
    for target, message in (tmp_path / "tire.tir", "degrees"), (data, ".tir or .yaml"):
        result = CliRunner().invoke(main, ["fit", str(data), "-o", str(target)])
        assert (result.exit_code, result.output.count("\n")) == (1, 1)
        assert message in result.output
    assert list(tmp_path.iterdir()) == [data]
