"""Vehicle files: as people write them, with the slips that they make, and as a fuzzer breaks them."""

import contextlib
import re

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import vehlib as vl
from vehlib.paths import DATA

TEXT = re.sub(r"source: >-\n(  .*\n)+", "", (DATA / "vehicles" / "sedan.yaml").read_text())
SEDAN = vl.load_vehicle("sedan").replace(source="")
IN_PLACE = "tire: {model: dugoff, slip_stiffness: 9e4, cornering_stiffness: 6e4, mu: 1}"


@pytest.fixture
def load(tmp_path):
    def load(content):
        path = tmp_path / "汽车 é.yaml"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return vl.load_vehicle(path)

    return load


@pytest.mark.parametrize("path", sorted((DATA / "vehicles").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_vehicle_names_its_source_and_drives(path):
    car = vl.load_vehicle(path.stem)
    assert car.source
    assert vl.simulate(car, vl.StepSteer(15, 0.01)).metrics["steady_yaw_rate"] > 0


def test_the_sedan_is_the_published_one():
    assert (SEDAN.mass, SEDAN.wheelbase, SEDAN.axles[0].x) == pytest.approx((1573, 2.78, 1.2))
    front, rear = SEDAN.tire_characteristics
    assert 70e3 <= rear.slip_stiffness < front.slip_stiffness <= 120e3
    assert 50e3 <= rear.cornering_stiffness < front.cornering_stiffness <= 65e3
    assert 0.5 < vl.Bicycle(SEDAN).understeer_gradient * vl.G / vl.DEG < 4


@pytest.mark.parametrize(
    "content",
    [
        TEXT.replace("\n", "\r\n"),
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("mass:", "Mass:").replace("cg_height", "CG height"),
        TEXT.replace("56000", "5.6e4").replace("34000", "34E3").replace("1573", '"1573"'),
        "---\n\n" + TEXT.replace("\n", "  \n\n"),
    ],
    ids=range(6),
)
def test_other_spellings_give_the_same_vehicle(load, content):
    assert load(content) == SEDAN


def test_a_tire_path_starts_from_the_vehicle_file(load, tmp_path):
    (tmp_path / "mine.yaml").write_text(IN_PLACE.removeprefix("tire: "))
    assert load(TEXT.replace("tire: sedan", "tire: mine.yaml")) == load(TEXT.replace("tire: sedan", IN_PLACE))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("mass: 1573", "mas: 1573", "'mas'.*Did you mean 'mass'"),
        ("mass: 1573", "mass: 1573\nmass: 1600", "line 3.*duplicate"),
        ("mass: 1573", "mass: 1573\nMass: 1600", "given twice"),
        ("mass: 1573", "", "mass: is missing"),
        ("mass: 1573", "mass: .nan", "mass: nan is not between"),
        ("mass: 1573", "mass: true", "mass: .*number"),
        ("mass: 1573", "mass: 1573 kg", "mass: .*no unit"),
        ("mass: 1573", "mass: 1.573", "sprung_mass.*more than 'mass'"),
        ("cg_height: 0.55", "cg_height: 550", "cg_height: .*metres"),
        ("cg_height: 0.55", "cg_height: 0,55", "cg_height: .*decimal point"),
        ("roll_inertia: 540", "roll_inertia: 0.54", "roll_inertia: .*units"),
        ("track: 1.53", "track: 1530", r"axles\[1\].track: .*metres"),
        ("x: -1.58", "x: 0.58", "CG lies outside the wheelbase"),
        ("x: 1.2", "x: -1.9", "front first"),
        ("000\n    roll_d", "0\n    roll_d", None),
        ("brake_share: 0.72", "brake_share: 72", "70 % is 0.7"),
        ("brake_share: 0.72", "brake_share: 0.5", "brake_share adds up to 0.78"),
        ("tire: sedan", "tire: sedna", r"axles\[0\].tire: .*Did you mean 'sedan'"),
        ("tire: sedan", IN_PLACE.replace("6e4", "1050"), "cornering_stiffness.*per radian"),
        ("tire: sedan", IN_PLACE.replace("6e4", "-6e4"), "cornering_stiffness.*positive"),
        ("    steer: 1.0", "\tsteer: 1.0", "line .*spaces"),
    ],
)
def test_a_slip_is_refused_with_the_file_the_field_and_the_cure(load, old, new, message):
    text = TEXT.replace(old, new)
    if message is None:
        text, message = text.replace("56000", "980"), "too little to hold the body up"
    with pytest.raises(vl.InputError, match=f"é.yaml: .*{message}") as caught:
        load(text)
    assert "\n" not in str(caught.value)


def test_a_car_given_wholly_in_tonnes_is_refused(load):
    with pytest.raises(vl.InputError, match="mass"):
        load(TEXT.replace("1573", "1.573").replace("1400", "1.4"))


def test_an_axle_stiffness_given_for_a_tire_runs_and_shows_both(load):
    run = vl.simulate(load(TEXT.replace("tire: sedan", IN_PLACE.replace("6e4", "1.3e5"))), vl.StepSteer(20, 0.01))
    assert "130000 N/rad for each tire, which is 260000" in run.notes[0]


def test_a_speed_or_steer_shows_in_both_units():
    assert "80 m/s = 288 km/h with steer 0.01 rad = 0.573 deg" in repr(vl.simulate(SEDAN, vl.StepSteer(80, 0.01)))


@pytest.mark.parametrize(
    ("mass", "x", "track", "height", "radius", "stiffness"),
    [(160, [0.6, -0.44], 1.1, 0.25, 0.135, 30), (40000, [3.9, 2.1, -2.3, -3.7], 2.0, 1.8, 0.52, 5)],
    ids=["kart", "40 t truck"],
)
def test_a_kart_and_a_heavy_truck_are_accepted(mass, x, track, height, radius, stiffness):
    count = len(x)
    slope, roll = stiffness * mass * vl.G / (2 * count), 150 * mass * height / count
    axle = {"track": track, "roll_stiffness": roll, "roll_damping": roll / 20, "wheel_radius": radius}
    axle |= {"wheel_inertia": 0.004 * mass * radius**2, "drive_share": 1 / count, "brake_share": 1 / count}
    axle |= {"tire": vl.MagicTire(1.5 * slope, slope, 0.8)}
    car = vl.Vehicle(
        mass=mass,
        sprung_mass=0.9 * mass,
        yaw_inertia=mass * x[0] * -x[-1] * 0.7,
        roll_inertia=0.15 * mass * track**2,
        cg_height=height,
        width=1.25 * track,
        axles=[vl.Axle(x=place, steer=float(place == x[0]), **axle) for place in x],
    )
    run = vl.simulate(car, vl.StepSteer(10, 0.01))
    assert run["yaw_rate"][-1] == pytest.approx(0.01 * vl.Bicycle(car).yaw_rate_gain(10), rel=0.02)
    assert run["fz"][0] @ np.repeat(x, 2) == pytest.approx(0, abs=1e-6 * mass)


LAUGHS = "a: &a [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"{name}: &{name} [{', '.join([f'*{last}'] * 9)}]\n" for last, name in zip("abcdefghij", "bcdefghijk", strict=True)
)
MERGES = "a: &a {x: 1}\n" + "".join(
    f"{name}: &{name} {{<<: [{', '.join([f'*{last}'] * 9)}]}}\n"
    for last, name in zip("abcdefghij", "bcdefghijk", strict=True)
)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TEXT + "#" * 2_000_000, "larger than"),
        ("mass: " + "[" * 5000, "nest|depth"),
        (LAUGHS, "aliases"),
        (MERGES, "aliases"),
        ("axles: &self [*self]", "aliases"),
        ("mass: !!python/object/apply:os.getcwd []", "line 1"),
        (b"\xff\x00\x81\x07", "not YAML text"),
        ("", "key: value"),
    ],
    ids=range(8),
)
def test_a_file_past_the_limits_is_refused(load, content, message):
    with pytest.raises(vl.InputError, match=message):
        load(content)


def test_an_alias_can_share_a_tire(load):
    first, second, third = TEXT.split("tire: sedan")
    shared = first + IN_PLACE.replace("tire:", "tire: &rubber") + second + "tire: *rubber" + third
    assert load(shared) == load(TEXT.replace("tire: sedan", IN_PLACE))


JUNK = st.sampled_from(
    [
        "",
        "[]",
        "{}",
        "null",
        "-1",
        "0",
        "1e999",
        ".inf",
        "9" * 400,
        "2020-13-45",
        "*x",
        "[[1]]",
        "{[1]: 2}",
        "\0",
        "? a",
    ]
)


@settings(
    max_examples=150, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.lists(st.tuples(st.integers(0, TEXT.count("\n") - 1), JUNK | st.text(max_size=6)), min_size=1, max_size=2))
def test_a_broken_file_loads_or_raises_an_input_error(load, edits):
    lines = TEXT.splitlines()
    for line, junk in edits:
        lines[line] = lines[line].partition(":")[0] + ": " + junk
    with contextlib.suppress(vl.InputError):
        assert isinstance(load("\n".join(lines)), vl.Vehicle)


@pytest.mark.parametrize(
    ("body", "axles", "note"),
    [
        ({}, {"toe": 0.05}, "0.05 rad, which is 2.86 deg"),
        ({}, {"camber": -0.2}, "-0.2 rad, which is -11.5 deg"),
        ({}, {"wheel_radius": 0.64}, "a diameter of 1.28 m"),
        ({}, {"roll_stiffness": [56000, 600]}, "600 N m/rad, which is 10.5 N m/deg"),
        ({}, {"roll_damping": 50}, "100 N m s/rad, which is 1.75 N m s/deg"),
        ({"max_drive_torque": 200}, {}, "200 N m gives only 0.04"),
    ],
)
def test_a_value_that_may_be_a_slip_is_shown_both_ways(body, axles, note):
    sedan = vl.load_vehicle("sedan")
    assert sedan.notes == ()
    assert note in sedan.replace(**body).with_axles(**axles).notes[0]


def test_a_weight_in_newtons_is_shown_as_a_mass():
    tire = vl.DugoffTire(slip_stiffness=1e5, cornering_stiffness=6e4, mu=1)
    assert "it is 1500 kg" in vl.load_vehicle("sedan").with_tire(tire).replace(mass=1500 * vl.G).notes[0]


@pytest.mark.parametrize(("changes", "cure"), [({"max_power": 110}, "in W"), ({"sprung_mass": 1.4}, "in kg")])
def test_kilowatts_and_tonnes_are_refused(changes, cure):
    with pytest.raises(vl.InputError, match=cure):
        vl.load_vehicle("sedan").replace(**changes)


def test_a_name_may_be_a_number():
    assert vl.load_vehicle("sedan").replace(name=911).name == "911"
