import io
import itertools
import re
from xml.etree import ElementTree

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.colors import to_rgb
from nbformat.v4 import new_code_cell, new_notebook
from PIL import Image

import vehlib as vl
from vehlib.plots import plot_tire, save_figure
from vehlib.plots.style import COLORS, LINESTYLES, STYLE, styled
from vehlib.workbook.execute import execute
from vehlib.workbook.explorer import Explorer, Panel, Slider

TIME = np.linspace(0, 5, 51)
LOG = vl.Run({"time": TIME, "yaw_rate": np.sin(TIME), "ay": np.cos(TIME)})
POINTS_PER_CM = 72 / 2.54
# Full protanopia and deuteranopia in linear RGB, from Machado, Oliveira and Fernandes (2009).
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
}


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def test_every_figure_of_a_notebook_shows_when_a_plot_of_ours_is_its_first():
    first = "import vehlib as vl, numpy as np\nlog = vl.Run({'time': np.arange(3.), 'ay': np.ones(3)})\nlog.plot();"
    cells = [first, "log.plot();", "import matplotlib.pyplot as plt\nplt.plot([0, 1]);"]
    notebook = execute(new_notebook(cells=list(map(new_code_cell, cells))))
    assert [sum("image/png" in out.get("data", {}) for out in cell.outputs) for cell in notebook.cells] == [1, 1, 1]


def test_the_style_is_lent_for_a_block_only():
    with mpl.rc_context({"lines.linewidth": 5, "interactive": False}):
        with styled():
            assert mpl.rcParams["lines.linewidth"] == STYLE["lines.linewidth"]
            mpl.rcParams["interactive"] = True
        assert (mpl.rcParams["lines.linewidth"], mpl.rcParams["interactive"]) == (5, True)


@pytest.mark.parametrize("vision", VISIONS)
def test_the_colours_stay_apart_and_stand_out_from_white(vision):
    seen = np.clip(
        np.array([to_rgb(color) for color in (*COLORS, "white")]) ** 2.2 @ np.transpose(VISIONS[vision]), 0, 1
    )
    assert min(np.linalg.norm(a - b) for a, b in itertools.combinations(seen ** (1 / 2.2), 2)) > 0.15


def test_curves_differ_without_their_colours():
    assert len(set(LINESTYLES)) == len(COLORS)
    looks = [tuple(look.values()) for look in STYLE["axes.prop_cycle"]]
    assert len(set(looks)) == 12


@pytest.mark.parametrize("width_cm", [7.5, 15])
def test_svg_and_pdf_have_the_width_asked_for_and_the_same_bytes_each_time(tmp_path, width_cm):
    axes = LOG.plot("ay")
    for name in ("a.svg", "b.SVG", "a.pdf", "b.pdf"):
        save_figure(axes, tmp_path / "new folder" / name, width_cm)
    svg, again, pdf, pdf_again = (
        (tmp_path / "new folder" / n).read_bytes() for n in ("a.svg", "b.SVG", "a.pdf", "b.pdf")
    )
    assert (svg, pdf) == (again, pdf_again)
    assert float(ElementTree.fromstring(svg).get("width")[:-2]) == pytest.approx(width_cm * POINTS_PER_CM)
    assert float(re.search(rb"/MediaBox \[ 0 0 ([\d.]+)", pdf)[1]) == pytest.approx(width_cm * POINTS_PER_CM)
    assert b"/Type3" not in pdf
    assert b"<image" not in svg


def test_saving_leaves_the_figure_alone_and_cuts_off_no_legend(tmp_path):
    axes = None
    for number in range(4):
        axes = LOG.plot(axes=axes, label=f"Costs $5^_ or ${number} more")
    before, after = io.BytesIO(), io.BytesIO()
    axes[0].figure.savefig(before, format="raw")
    save_figure(axes, tmp_path / "narrow.png", width_cm=10)
    axes[0].figure.savefig(after, format="raw")
    assert (
        abs(np.frombuffer(before.getvalue(), np.uint8) - np.frombuffer(after.getvalue(), np.uint8).astype(int)).mean()
        < 0.1
    )
    assert plt.get_fignums() == [axes[0].figure.number]
    grey = np.asarray(Image.open(tmp_path / "narrow.png").convert("L"))
    assert grey[:, [0, -1]].min() == 255
    assert grey.min() == 0


def test_an_explorer_is_saved_as_it_stands_and_goes_on_working(tmp_path):
    def level(height):
        if height > 8:
            raise vl.InputError("too high")
        return {"_Level": ([0, 1], [height, height])}

    explorer = Explorer(level, Panel("In", "Out", ylim=(0, 10)), height=Slider("Height", 0, 9, 2))
    first, rows = explorer.canvas.layers(), []
    for height in (7, 2):
        explorer.set(height=height)
        save_figure(explorer, tmp_path / "level.png")
        pixels = np.asarray(Image.open(tmp_path / "level.png").convert("RGB"), int)
        rows.append((pixels[..., 2] - pixels[..., 0]).sum(axis=1).argmax() / len(pixels))
    assert rows[1] - rows[0] == pytest.approx(0.42, abs=0.06)
    assert explorer.canvas.layers() == first
    explorer.set(height=9)
    with pytest.raises(vl.InputError, match="too high"):
        save_figure(explorer, tmp_path / "stale.pdf")


def test_bad_requests_are_refused_and_write_nothing(tmp_path):
    axes = LOG.plot()
    for thing, name, width, message in [
        (axes, "a.docx", 15, r"\.pdf"),
        (axes, "a.pdf", 150, "centimetres"),
        (LOG, "a.pdf", 15, "got a Run"),
    ]:
        with pytest.raises(vl.InputError, match=message):
            save_figure(thing, tmp_path / name, width)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("signs", "name", "slope"), [("iso", "ISO", -1), ("sae", "SAE", -1), ("adapted_sae", "adapted", 1)]
)
def test_a_tire_plot_names_its_convention_and_follows_it(signs, name, slope):
    tire = vl.PastedTire(fy={"B": 10, "C": 1.3, "D": 1.0, "E": 0}, signs="sae")
    axes = plot_tire(tire, [4000], signs=signs)
    alpha, fy = axes[1].lines[0].get_data()
    assert axes[1].get_title().startswith(f"Signs: {name}")
    assert np.sign(fy[alpha.argmax()]) == slope
    assert ("entered in SAE J670" in axes[0].figure.legends[0].texts[0].get_text()) == (signs != "sae")
    with pytest.raises(vl.InputError, match="another convention"):
        plot_tire(tire, [4000], axes, signs="sae" if signs == "iso" else "iso")


def test_a_scaled_parameter_is_labelled_as_a_factor():
    table = vl.sweep(vl.load_vehicle("sedan"), vl.StepSteer(20, 0.02, 3), {"tire.mu.scale": [0.9, 1.1]})
    assert vl.studies.plot_sweep(table, "overshoot")[0].get_xlabel() == "Factor on tire.mu"


def test_too_few_axes_are_refused():
    with pytest.raises(vl.InputError, match="needs 2 axes"):
        plot_tire(vl.load_tire("sedan"), [4000], plt.subplots()[1])
