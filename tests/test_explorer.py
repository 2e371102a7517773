import base64
import doctest
import io
import re
import threading
import time
import warnings

import ipywidgets
import numba
import numpy as np
import pytest
from PIL import Image, ImageColor

from vehlib.errors import InputError, ValidityWarning
from vehlib.plots import style
from vehlib.plots.style import COLORS
from vehlib.workbook import explorer as explorer_module
from vehlib.workbook.explorer import Choice, Explorer, Panel, Slider, Toggle, circle, guide, hline, points, vline

X = np.linspace(0, 1, 50)


def ramp(gain):
    return {"Ramp": (X, gain * X)}


def explore(function=ramp, ylim=(0, 2), start=1):
    return Explorer(function, Panel("In", "Out", xlim=(0, 1), ylim=ylim), gain=Slider("Gain", -10, 10, start))


def sent(explorer):
    return bytes(explorer.image.value), explorer.overlay.value


def move(explorer, gain):
    explorer.controls["gain"].value = gain
    return sent(explorer)


def axes(explorer):
    return explorer.canvas.figure.axes


def picture(explorer):
    return Image.fromarray(explorer.canvas.pixels()).convert("RGB")


def color_at(explorer, x, y):
    image = picture(explorer)
    column, row = axes(explorer)[0].transData.transform((x, y))
    return min(image.getpixel((int(column), int(image.height - row) + offset)) for offset in (-1, 0, 1))


def test_the_docstring_example_runs():
    failed, attempted = doctest.testmod(explorer_module)
    assert attempted > 0
    assert failed == 0


def test_the_curve_is_painted_where_the_data_is_and_leaves_no_trail():
    explorer = explore(lambda gain: {"Level": (X, np.full_like(X, gain))}, start=0.6)
    assert color_at(explorer, 0.5, 0.6) == pytest.approx(ImageColor.getrgb(COLORS[0]), abs=16)
    move(explorer, 1.4)
    assert color_at(explorer, 0.5, 1.4) == pytest.approx(ImageColor.getrgb(COLORS[0]), abs=16)
    assert color_at(explorer, 0.5, 0.6) == (255, 255, 255)


def test_a_repaint_keeps_the_axes_and_equals_a_fresh_figure():
    explorer = explore()
    before = axes(explorer)
    assert move(explorer, 1.5) == sent(explore(start=1.5))
    assert axes(explorer) == before


def test_a_move_sends_one_small_message(monkeypatch):
    noise = np.random.default_rng(0).uniform(size=(2, 2000))
    explorer = explore(lambda gain: ({**ramp(gain), "Log": (np.sort(noise[0]), noise[1])}, f"At {gain}"))
    messages = []
    monkeypatch.setattr(ipywidgets.Widget, "_send", lambda _, message, buffers=None: messages.append(message))
    explorer.controls["gain"].set_state({"value": 1.5})  # as the browser does
    (message,) = messages
    assert "At 1.5" in message["state"]["value"]
    assert len(message["state"]["value"]) < 2000


@pytest.mark.parametrize("mark", [points, lambda x, y: (x, y)])
def test_dense_marks_go_as_pixels_and_still_follow_the_slider(mark):
    x, y = np.random.default_rng(0).uniform(size=(2, 2000))
    explorer = explore(lambda gain: {"Log": mark(x, gain * y)})
    image, overlay = sent(explorer)
    assert "<path" not in overlay
    assert move(explorer, 2)[0] != image
    jpeg = Image.open(io.BytesIO(base64.b64decode(sent(explorer)[0].partition(b",")[2])))
    assert abs(np.asarray(jpeg, int) - picture(explorer)).mean() < 2


@pytest.mark.filterwarnings("error:Glyph")
def test_names_stay_text():
    name = "$a^^$ <b> & 轿车"
    explorer = Explorer(lambda car: {car: (X, X)}, Panel(r"$\alpha$", "Out", title=name), car=Choice(name, [name]))
    assert explorer.figure.legends[0].texts[0].get_text() == name
    assert explorer.figure.axes[0].xaxis.label.get_parse_math()
    assert explorer._repr_mimebundle_()["text/plain"] == f"{name}: {name}"


def test_a_letter_that_the_font_lacks_comes_from_another(monkeypatch):
    def drawn():
        return explore(lambda gain: {"\N{CIRCLED LATIN CAPITAL LETTER A}": (X, X)}).canvas.pixels()

    monkeypatch.setattr(style, "CJK_FONTS", ())
    box = drawn()
    monkeypatch.setattr(style, "CJK_FONTS", ("Not installed", "STIXGeneral"))  # matplotlib brings the second
    assert (drawn() != box).any()


def test_an_option_may_be_a_pair_and_must_be_an_option():
    def explore_roads(start):
        return Explorer(lambda mu: ramp(mu[0]), Panel("In", "Out"), mu=Choice("Road", [(0.8, 0.2), (0.5, 0.5)], start))

    assert explore_roads(None).values == {"mu": (0.8, 0.2)}
    with pytest.raises(InputError, match="no option"):
        explore_roads(0.2)


@pytest.mark.parametrize("gain", [-10, 10])
@pytest.mark.parametrize("ylim", [(0, 2), (2, 0), None])
def test_axes_widen_for_data_outside_them_and_come_back(gain, ylim):
    explorer = explore(ylim=ylim)
    first = sent(explorer)
    move(explorer, gain)
    low, high = sorted(axes(explorer)[0].get_ylim())
    assert low < gain < high
    assert axes(explorer)[0].yaxis_inverted() == (ylim == (2, 0))
    assert "widened" in explorer.overlay.value
    assert move(explorer, 1) == first
    assert explorer.overlay.value.endswith("</svg>")


@pytest.mark.parametrize(
    ("mark", "widens"),
    [
        (hline, True),
        (vline, True),
        (circle, True),
        (lambda gain: points([0], [gain]), True),
        (lambda gain: guide(X, gain * X), True),
        (lambda gain: guide(X, gain * X, clip=True), False),
        (lambda gain: ([0, 1], [np.nan, gain * np.inf]), False),
        (lambda gain: points([0, 1], [np.nan, gain * np.inf]), False),
        (lambda gain: points([], []), False),
    ],
)
def test_only_clipped_guides_and_gaps_may_leave_a_panel(mark, widens):
    explorer = explore(lambda gain: {"Mark": mark(gain)})
    move(explorer, 9)
    assert explorer.canvas.is_widened == widens
    assert not re.search("nan|inf", explorer.overlay.value)


def test_named_signals_are_picked_from_a_run_and_shown_in_degrees():
    run = {"time": X, "yaw_rate": np.pi * X, "ay": X}
    explorer = Explorer(lambda: {"Run": run}, Panel("time", "yaw_rate"), Panel("time", "ay"))
    assert axes(explorer)[0].get_ylabel() == "Yaw rate [deg/s]"
    assert [ax.lines[0].get_ydata()[-1] for ax in axes(explorer)] == pytest.approx([180, 1])


def test_a_choice_can_change_the_curves_and_the_legend_follows():
    panel = Panel("In", "Out", background={"Limit": circle(1), "_hidden": hline(0)})
    explorer = Explorer(lambda law: {law: (X, X)}, panel, law=Choice("Law", ["one", "two"]))
    explorer.controls["law"].value = "two"
    assert [text.get_text() for text in explorer.canvas.figure.legends[0].texts] == ["two", "Limit"]


def fussy(gain):
    if gain < 0:
        raise InputError("gain <b> must be positive")
    if gain > 1.5:
        warnings.warn("out of range", ValidityWarning, stacklevel=1)
    return ramp(gain), f"inverse {1 / gain:.1f}"


def test_bad_input_and_warnings_are_shown_as_text_until_the_slider_moves_on():
    explorer = explore(fussy)
    first = sent(explorer)
    assert move(explorer, -1) != first
    assert "gain &lt;b&gt; must be positive" in explorer.overlay.value
    for gain in (1.8, 2):
        move(explorer, gain)
        assert explorer.notes == ["out of range"]
        assert "out of range" in explorer.overlay.value
    assert move(explorer, 1) == first
    assert (explorer.readout, explorer.notes, explorer.error) == ("inverse 1.0", [], "")


def test_faults_are_raised_and_shown():
    explorer = explore(fussy)
    with pytest.raises(ZeroDivisionError):
        move(explorer, 0)
    assert "ZeroDivisionError" in explorer.overlay.value
    with pytest.raises(InputError, match="positive"):
        explore(fussy, start=-1)
    with pytest.raises(InputError, match="starting value"):
        explore(start=11)
    with pytest.raises(InputError, match="one length"):
        explore(lambda gain: {"Short": (X, X[1:])})
    with pytest.raises(TypeError, match="2 dicts of curves for 1 panels"):
        explore(lambda gain: (ramp(gain), ramp(gain)))


def test_the_display_bundle_holds_the_widget_a_still_and_the_numbers():
    explorer = explore(fussy)
    bundle = explorer._repr_mimebundle_()
    assert bundle["application/vnd.jupyter.widget-view+json"]["model_id"] == explorer.widget.model_id
    assert bundle["text/plain"] == "Gain: 1\ninverse 1.0"
    still, live = Image.open(io.BytesIO(base64.b64decode(bundle["image/png"]))), picture(explorer)
    assert still.height > live.height
    assert abs(np.asarray(still.crop((0, 0, *live.size)), int) - np.asarray(live)).mean() < 0.5


def test_set_moves_several_controls_with_one_call_or_none_of_them():
    calls = []

    def function(gain, flip):
        calls.append((gain, flip))
        return ramp(-gain if flip else gain)

    explorer = Explorer(function, Panel("In", "Out"), gain=Slider("Gain", 0, 2, 1), flip=Toggle("Flip"))
    explorer.set(gain=2, flip=True)
    for values, message in [({"gain": 1, "flip": "no"}, "True or"), ({"gain": 3}, "0 to 2"), ({"gian": 1}, "'gain'")]:
        with pytest.raises(InputError, match=message):
            explorer.set(**values)
    assert calls == [(1, False), (2, True)]
    assert repr(explorer).startswith("Gain: 2; Flip: on")


def test_a_slow_function_runs_on_release_and_says_so_until_it_is_quick_again(monkeypatch):
    clock, seen = [0.0], []
    monkeypatch.setattr(explorer_module, "SLOW", 100)
    monkeypatch.setattr(explorer_module, "time", type("Clock", (), {"perf_counter": lambda: clock[0]}))

    def costly(gain):
        clock[0] += 1000 * (gain > 1)
        seen.append(bool(made and made[0].busy.value))
        return ramp(gain)

    made = []
    made.append(explore(costly))
    follows = [made[0].controls["gain"].continuous_update]
    for gain in (2, 1.5, 0.5, 0.6):
        move(made[0], gain)
        follows.append(made[0].controls["gain"].continuous_update)
        assert made[0].busy.value == ""
    assert follows == [True, False, False, True, True]
    assert seen == [False, False, True, True, False]
    assert not explore(costly, start=2).controls["gain"].continuous_update


def test_work_that_turns_out_slow_shows_that_it_is_busy_while_it_runs(monkeypatch):
    shown = threading.Event()
    explorer = explore(lambda gain: ramp(gain == 1 or shown.wait(30)))
    monkeypatch.setattr(explorer_module, "SLOW", 0.01)
    explorer.busy.observe(lambda _: shown.set(), "value")
    explorer.is_slow = False
    move(explorer, 2)
    assert axes(explorer)[0].lines[0].get_ydata()[-1] == 1
    assert explorer.busy.value == ""


def test_compiling_does_not_count_as_slow(monkeypatch):
    monkeypatch.setattr(explorer_module, "SLOW", 0.5)

    def compiles(gain):
        with numba.core.compiler_lock.global_compiler_lock:
            time.sleep(0.6)
        return ramp(gain)

    assert not explore(compiles).is_slow
