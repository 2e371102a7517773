import html
import re
import shutil

import matplotlib.pyplot as plt
import numpy as np
import pytest

import vehlib as vl
from vehlib.paths import DATA
from vehlib.workbook.garage import CONTROLLERS, MANOEUVRES, ROADS, Garage, run_code

pytestmark = pytest.mark.filterwarnings("ignore::vehlib.errors.ValidityWarning")


@pytest.fixture(scope="module")
def defaults():
    return Garage().values


def execute(code):
    exec(code, names := {"vl": vl})
    plt.close("all")
    return names


def test_the_code_on_screen_draws_the_curves_on_screen():
    garage = Garage(mu=0.55, speed_kph=70)
    garage.buttons[0].click()
    garage.set(vehicle="van", tire="dugoff", esc=True, cg_height_percent=110, front_roll_percent=150, road="Split")
    names = execute(html.unescape(re.search("<pre.*?>(.*)</pre>", garage.overlay.value, re.DOTALL)[1]))
    for ours, theirs in zip(garage.figure.axes, [names["path"], *names["axes"]], strict=True):
        assert ours.get_ylabel() == theirs.get_ylabel()
        assert len(theirs.lines) == 2
        for shown, made in zip(ours.lines, theirs.lines, strict=False):
            np.testing.assert_array_equal(shown.get_xydata(), made.get_xydata())
    assert names["run"].metrics == pytest.approx(garage.run.metrics, nan_ok=True)


def test_the_controls_mean_what_they_say():
    settings = {"manoeuvre": "Step steer", "speed_kph": 72, "steer_deg": 1.5, "road": "Split", "mu_right": 0.5}
    garage = Garage("three_axle_truck", "blend", model="7dof", cg_height_percent=80, front_roll_percent=200, **settings)
    truck = vl.load_vehicle("three_axle_truck")
    truck = truck.replace(cg_height=0.8 * truck.cg_height)
    truck = truck.with_axles(roll_stiffness=truck.each("roll_stiffness") * [2, 1, 1])
    run = vl.simulate(truck, vl.StepSteer(20, np.radians(1.5), 6), "7dof", "blend", vl.Road(mu=(0.9, 0.5)))
    np.testing.assert_allclose(garage.run["fz"], run["fz"], rtol=1e-3)
    assert not garage.controls["steer_deg"].disabled
    garage.set(manoeuvre="Launch", road="Wet", tire=None)
    assert all(garage.controls[name].disabled for name in ("steer_deg", "speed_kph", "mu", "mu_right"))
    assert garage.controls["tire"].label == "The vehicle's own"


@pytest.mark.parametrize(
    "change",
    [{"manoeuvre": name} for name in MANOEUVRES]
    + [{"road": name} for name in ROADS]
    + [{n: True} for n in CONTROLLERS],
    ids=str,
)
def test_every_option_runs(defaults, change):
    run = execute(run_code(defaults | change, "run"))["run"]
    assert np.isfinite(run["yaw_rate"]).all()
    assert len(run.controllers) == len(change.keys() & CONTROLLERS)


def test_the_baseline_stays_until_it_is_cleared_and_survives_a_refusal():
    garage = Garage(manoeuvre="Straight braking")
    kept = garage.run
    garage.keep_baseline()
    garage.set(speed_kph=40)
    assert garage.baseline is kept
    now, before = map(float, re.search(r"Stopping distance: (\S+) m \(baseline (\S+) m\)", garage.readout).groups())
    assert now == pytest.approx(before / 4, rel=0.15)
    assert list(garage.top_view().scenes) == ["Now", "Baseline"]
    garage.set(model="bicycle")
    assert garage.error
    assert (garage.run, garage.baseline) == (None, kept)
    with pytest.raises(vl.InputError, match="no run to keep"):
        garage.keep_baseline()
    garage.set(model="8dof")
    garage.buttons[1].click()
    assert garage.baseline is None
    assert "baseline" not in garage.code + garage.readout


def test_a_users_files_are_offered_and_their_names_stay_text(tmp_path):
    vehicle = shutil.copy(DATA / "vehicles" / "sedan.yaml", tmp_path / "Jo's {mu} car & co.yaml")
    tire = shutil.copy(DATA / "tires" / "van.yaml", tmp_path / "tire'); 1#.yaml")
    garage = Garage(vehicle, tires=[tire])
    garage.set(tire=tire)
    assert "car &amp; co" in garage.overlay.value
    assert execute(garage.code)["run"].vehicle.axles[0].tire == vl.load_tire("van")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"vehicle": "sedna"}, "sedan"),
        ({"tire": "no.tir"}, "no such file"),
        ({"speed": 80}, "speed_kph"),
        ({"speed_kph": 900}, "10 to 200"),
        ({"manoeuvre": "Step stear"}, "Step steer"),
    ],
)
def test_bad_settings_are_refused(arguments, message):
    with pytest.raises(vl.InputError, match=message):
        Garage(**arguments)
