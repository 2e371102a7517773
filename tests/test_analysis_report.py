"""The handling report sets two vehicles side by side, and says what one of them cannot do."""

import pandas as pd
import pytest

import vehlib as vl
from vehlib.paths import DATA
from vehlib.workbook.report import write_report


def test_two_vehicles_side_by_side(tmp_path):
    weak = tmp_path / "weak.yaml"
    text = (DATA / "vehicles" / "sedan.yaml").read_text(encoding="utf-8")
    weak.write_text(text.replace("name: Sedan", r"name: <b>$\weak$ 车") + "max_power: 2000\n", encoding="utf-8")
    page = write_report("handling", {"other": str(weak)}, tmp_path).read_text(encoding="utf-8")
    assert "<b>$" not in page
    assert "UserWarning" not in page
    assert "cannot hold 80 km/h" in page
    metrics = pd.read_csv(tmp_path / "report_metrics.csv").set_index(["vehicle", "test", "metric"])["value"]
    limit = vl.analysis.handling_diagram(vl.load_vehicle("sedan"))["limit_ay"]
    assert metrics["A: Sedan", "Handling diagram", "limit_ay"] == pytest.approx(limit)
    assert metrics[r"B: <b>$\weak$ 车", "Handling diagram", "limit_ay"] < limit / 2
