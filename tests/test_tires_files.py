"""Tires in YAML, and saving them."""

import os

import numpy as np
import pytest
from tire_samples import SEDAN, TIR, TIRES, peaks

import vehlib as vl
from vehlib.paths import DATA
from vehlib.tires import match_tire, to_tir
from vehlib.tires.to_tir import LOAD_SHARES

DUGOFF = "model: dugoff\nslip_stiffness: 1.0e5\ncornering_stiffness: 60000\nmu: 1\n"
OTHERS = {"blended tir": vl.BlendTire(TIR, threshold=0.6), "matched": match_tire("dugoff", TIR)}


@pytest.mark.parametrize("path", sorted((DATA / "tires").iterdir()), ids=lambda path: path.name)
def test_bundled_tires_load_by_name_and_assume_nothing(path):
    assert vl.load_tire(path.stem) == vl.load_tire(path)
    assert vl.load_tire(path).notes == ()


@pytest.mark.parametrize("tire", (TIRES | OTHERS).values(), ids=TIRES | OTHERS)
def test_any_tire_reads_back_from_yaml(tire, tmp_path):
    assert vl.save_tire(tire, tmp_path / "t.yaml") == tire == vl.load_tire(tmp_path / "t.yaml")


def test_a_tir_tire_reads_back_with_what_the_format_has_no_key_for(tmp_path):
    tire = TIR.replace(name="Ü 'x' $1", source='two\n"lines"', side="right", longitudinal_relaxation_length=0.1)
    assert vl.save_tire(tire, tmp_path / "t.tir") == tire == vl.load_tire(tmp_path / "t.tir")


def test_pressure_and_signs_go_into_the_coefficients_of_a_tir_file(tmp_path):
    tire = TIR.replace(pressure=260000, signs="sae")
    vl.save_tire(tire, tmp_path / "t.tir")
    copy = vl.load_tire(tmp_path / "t.tir")
    assert (copy.pressure, copy.signs) == (None, "iso")
    assert copy.forces(0.1, 0.1, 5000, 0.05) == tire.forces(0.1, 0.1, 5000, 0.05)


@pytest.mark.parametrize("tire", [SEDAN, TIRES["pacejka89"], TIRES["bcde"]], ids=lambda tire: tire.model)
def test_a_converted_tire_is_as_close_as_it_says(tire, tmp_path):
    conversion = to_tir(tire)
    pure, combined = (error[LOAD_SHARES.index(1)] for error in conversion[1:3])
    assert vl.save_tire(conversion.tire, tmp_path / "t.tir") == vl.load_tire(tmp_path / "t.tir")
    assert f"pure slip {pure:.1%}" in conversion.tire.source
    assert pure < 0.02
    assert combined < 0.07
    kappa, alpha = np.random.default_rng(0).uniform(-0.5, 0.5, (2, 500))
    for slips, claimed in ((kappa, 0), pure), ((0, alpha), pure), ((kappa, alpha), combined):
        error = np.subtract(conversion.tire.forces(*slips, 4000), tire.forces(*slips, 4000))[:2]
        assert np.abs(error.T / peaks(tire)).max() < 1.3 * claimed + 0.002
    assert conversion.tire.characteristics(4000) == pytest.approx(tire.characteristics(4000), rel=0.01)
    assert conversion.tire.relaxation_lengths(4000) == tire.relaxation_lengths(4000)


@pytest.mark.parametrize(
    ("tire", "name", "message"),
    [(TIRES["dugoff"], "t.tir", "Save it as YAML"), (SEDAN, "t.txt", ".yaml or .tir")],
)
def test_what_cannot_be_saved_is_refused(tire, name, message, tmp_path):
    with pytest.raises(vl.InputError, match=message):
        vl.save_tire(tire, tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_tire_as_people_type_and_name_it(tmp_path):
    keys = "model: dugoff\nslip_stiffness: 1e5\ncornering_stiffness: 6e4\nmu: 1\n"
    (path := tmp_path / "t.yaml").write_text(keys + "name: 205\nsource:\nSide: Right\n")
    tire = vl.save_tire(vl.load_tire(path), saved := tmp_path / "new" / "轮胎 é.yaml")
    assert (tire.name, tire.source, tire.side, vl.load_tire(saved)) == ("205", "", "right", tire)


@pytest.mark.parametrize("slip", [{"loads": (2, 4, 6, 8)}, {"nominal_load": 4}])
def test_loads_in_kilonewtons_are_refused(slip):
    with pytest.raises(vl.InputError, match="4 kN is 4000"):
        SEDAN.replace(**slip)


def test_a_failed_save_leaves_the_earlier_file(tmp_path, monkeypatch):
    def full_disk(path, text, *_):
        path.write_bytes(text[:10].encode())
        raise OSError(28, os.strerror(28))

    vl.save_tire(SEDAN, tmp_path / "t.yaml")
    monkeypatch.setattr(type(tmp_path), "write_text", full_disk)
    with pytest.raises(vl.InputError, match="cannot be written"):
        vl.save_tire(TIR, tmp_path / "t.yaml")
    assert [vl.load_tire(path) for path in tmp_path.iterdir()] == [SEDAN]


def test_yaml_adjusts_a_tir_file_beside_it_also_in_a_vehicle(tmp_path):
    vl.save_tire(TIR, tmp_path / "base.tir")
    (tmp_path / "t.yaml").write_text("model: tir\nfile: base.tir\npressure: 250000\ncoefficients: {lmuy: 0.9}\n")
    adjusted = TIR.replace(pressure=250000).with_coefficients(LMUY=0.9)
    assert vl.load_tire(tmp_path / "t.yaml") == adjusted
    text = (DATA / "vehicles" / "sedan.yaml").read_text()
    (tmp_path / "car.yaml").write_text(
        text.replace("tire: sedan", "tire: base.tir", 1).replace("tire: sedan", "tire: t.yaml")
    )
    assert [axle.tire for axle in vl.load_vehicle(tmp_path / "car.yaml").axles] == [TIR, adjusted]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "model: "),
        ("- 1\n", "model: "),
        ("model: dugof\n", "Did you mean 'dugoff'"),
        (DUGOFF + "mue: 1\n", "unknown key 'mue'"),
        (DUGOFF + "mu: 2\n", "line 5"),
        (DUGOFF.replace("mu: 1", ""), "mu: is missing"),
        (DUGOFF.replace("mu: 1", "mu: .nan"), "mu: nan"),
        (DUGOFF.replace("mu: 1", "mu: 0,9"), "mu: .*decimal point"),
        (DUGOFF.replace("60000", "-60000"), "cornering_stiffness: .*positive"),
        (DUGOFF.replace("mu: 1", "mu: [1, 0.9]"), "mu: has 2 values"),
        (DUGOFF + "loads: [4000, 2000]\n", "rising order"),
        ("model: blend\nmagic: t.yaml\n", "not a law that can stand here"),
        ("model: tir\nfile: nowhere.tir\n", "no such file"),
        ("model: tir\nfile: t.yaml\n", "SECTION"),
        ("model: tir\nfile: synthetic_mf61\ncoefficients: {LMUZ: 1}\n", "LMUZ is not a key"),
        ("model: tir\nfile: synthetic_mf61\ncoefficients: 1\n", "by name"),
        ("model: bcde\nfy: {B: 10, C: 1.3}\n", "fy.d: is missing"),
        ("model: pacejka89\na: [1.3, x]\n", r"a\[1\]"),
    ],
)
def test_bad_yaml_names_the_file_and_the_field(text, message, tmp_path):
    (tmp_path / "t.yaml").write_text(text)
    with pytest.raises(vl.InputError, match=rf"t\.yaml: .*{message}"):
        vl.load_tire(tmp_path / "t.yaml")


@pytest.mark.parametrize("camber", [1, -2.0, [0, 3], np.array([[0.0], [-1.5]])])
def test_a_camber_in_degrees_is_refused(camber):
    tire = vl.load_tire("synthetic_mf61")
    assert np.isfinite(tire.forces(0, 0.05, 4000, np.multiply(camber, vl.DEG))).all()
    with pytest.raises(vl.InputError, match=r"camber.*degrees"):
        tire.forces(0, 0.05, 4000, camber)
