"""What every tire law must do."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.interpolate import PchipInterpolator
from tire_samples import SATURATING, SEDAN, TIRES, peaks, respond

import vehlib as vl
from vehlib.tires import match_tire
from vehlib.tires.pchip import pchip

every_tire = pytest.mark.parametrize("tire", TIRES.values(), ids=TIRES)
saturating = pytest.mark.parametrize("name", SATURATING)
ROADS = [vl.Road(), vl.Road(0.5), vl.Road(0.1), vl.Road.named("dry"), vl.Road.named("ice")]


def test_the_load_tables_cubics_are_scipys():
    random = np.random.default_rng(0)
    for count in random.integers(2, 9, 300):
        x, y = np.cumsum(random.uniform(0.1, 2, count)), random.integers(-3, 4, count) * random.uniform(1, 2)
        (cubics, last_slope), reference = pchip(x, y), PchipInterpolator(x, y)
        assert cubics == pytest.approx(reference.c, abs=1e-9)
        assert last_slope == pytest.approx(reference(x[-1], nu=1), abs=1e-9)


@every_tire
def test_iso_signs(tire):
    assert tire.forces(0.05, 0, 4000).fx > 0 > tire.forces(-0.05, 0, 4000).fx
    assert tire.forces(0, 0.05, 4000).fy < 0 < tire.forces(0, -0.05, 4000).fy
    assert tire.forces(0, 0.02, 4000).mz >= 0  # it turns the wheel toward its velocity
    assert tire.forces(0, 0, 4000, 0.05).fy <= tire.forces(0, 0, 4000).fy  # it pushes the way it leans


@every_tire
def test_no_load_gives_no_force_and_force_fades_on_the_way(tire):
    assert not np.any(tire.forces(0.1, 0.1, [0, -500], 0.05))
    assert tire.forces(0.1, 0.1, -500.0) == (0, 0, 0)
    loads = np.geomspace(1e-9, 100, 30)
    assert np.all(np.abs(tire.forces(0.1, 0.1, loads, 0.05)) <= 25 * np.maximum(loads, 1e-6))


@every_tire
@pytest.mark.parametrize("grip", [1, 0.1])
def test_a_parked_tire_gives_exactly_nothing(tire, grip):
    assert respond(tire, camber=0.05, direction=0, grip=grip)[:3] == (0, 0, 0)


@saturating
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    slips=st.tuples(*[st.floats(-100, 100) | st.floats(-1.5, 1.5)] * 2),
    fz=st.floats(0, 1e5),
    camber=st.floats(-1, 1),
    direction=st.floats(-1, 1),
    road=st.tuples(st.floats(0.02, 2), st.floats(0.1, 1.5)),
)
def test_any_contact_gives_a_force_bounded_by_friction(name, slips, fz, camber, direction, road):
    fx, fy, mz, _ = respond(TIRES[name], *slips, fz, camber, direction, *road)
    assert np.hypot(fx, fy) <= 1.8 * road[0] * max(fz, 1e-6)
    assert abs(mz) <= 0.2 * road[0] * max(fz, 1e-6)


@saturating
def test_forces_are_continuous_along_any_line_through_the_inputs(name):
    random = np.random.default_rng(1)
    for _ in range(20):
        start, end = random.uniform([-2, -1.5, -2000, -0.3], [2, 1.5, 30000, 0.3], (2, 4))
        end[:2] = -start[:2]  # through zero slip, where the laws switch sides
        jumps = [np.abs(np.diff(TIRES[name].forces(*np.linspace(start, end, n).T))).max() for n in (2001, 20001)]
        assert jumps[1] < 0.3 * jumps[0]  # a step would not shrink with the spacing


@saturating
@pytest.mark.parametrize("direction", [1, -1])
def test_a_sliding_tire_never_gives_energy(name, direction):
    for angle in np.linspace(0, 2 * np.pi, 37):
        for size in (0.2, 1, 100):
            kappa, tan_alpha = size * np.cos(angle), size * np.sin(angle)
            fx, fy, _, _ = respond(TIRES[name], kappa, tan_alpha, direction=direction)
            assert (fx * kappa - fy * tan_alpha) / size > 0.4 * 4000


@pytest.mark.parametrize("name", [name for name in SATURATING if name != "tir"])
@pytest.mark.parametrize("road", ROADS)
def test_force_stays_inside_the_friction_ellipse(name, road):
    tire, slips = TIRES[name], np.geomspace(1e-3, 1.5, 80) * np.array([[-1], [1]])
    for fz in (1500, 4000, 7000):
        peak_x, peak_y = peaks(tire, fz, road=road, speed=0)
        if not tire.measured.is_magic_formula or name == "blend":  # these near their peak, and need not reach it
            grip = (road.mu or 1) / tire.peak_friction()
            peak_x, peak_y = grip * fz * np.array(tire.characteristics(fz)[2:])
        fx, fy, _ = tire.forces(slips.reshape(-1, 1), slips.ravel(), fz, road=road, speed=0)
        assert np.hypot(fx / peak_x, fy / peak_y).max() < 1.005


@saturating
@pytest.mark.parametrize("road", ROADS)
def test_a_locked_wheel_opposes_its_sliding_with_most_of_its_peak(name, road):
    tire, alpha = TIRES[name], np.radians(np.arange(-89, 90, 2))
    fx, fy, _ = tire.forces(-1, alpha, 4000, road=road)
    # Dugoff's force follows the linear one, and a .tir tire follows its own weights.
    tolerance = {"dugoff": 10, "tir": 4}.get(name, 3)
    assert np.degrees(np.arctan2(-fy, -fx) - alpha) == pytest.approx(0, abs=tolerance)
    assert -tire.forces(-1, 0, 4000, road=road).fx > 0.55 * peaks(tire, road=road)[0]


@every_tire
def test_one_point_and_arrays_agree_and_arguments_broadcast(tire):
    kappa, alpha = np.linspace(-0.4, 0.4, 21)[:, None], np.linspace(-0.6, 0.6, 46, dtype=np.float32)[::-2]
    table = np.array(tire.forces(kappa, alpha, 4500, [[[0.03]]]))
    assert table.shape == (3, 1, 21, 23)
    one_by_one = [[tire.forces(k.item(), a.item(), 4500, 0.03) for a in alpha] for k in kappa]
    assert table[:, 0] == pytest.approx(np.moveaxis(one_by_one, 2, 0), rel=1e-9, abs=1e-7)
    assert tire.forces(np.float32(0.25), 0, np.int64(4000)) == pytest.approx(tire.forces(0.25, 0, 4000))
    assert tire.forces([], 0, 4000).fx.shape == (0,)


def test_long_strided_arrays_are_computed_piece_by_piece():
    points = np.random.default_rng(2).uniform([-1, -1, 1000], [1, 1, 8000], (20_000, 3))
    assert SEDAN.forces(*points.T).fy[-1] == pytest.approx(SEDAN.forces(*points[-1]).fy)


@every_tire
def test_a_missing_value_is_not_hidden(tire):
    assert np.isnan(tire.forces([np.nan, 0.1], 0.1, [4000, np.nan]).fx).all()


@pytest.mark.parametrize(
    ("arguments", "hint"),
    [
        ((0, 12, 4000), "degrees"),
        ((0, [-12, 0], 4000), "degrees"),
        (([0, 1], [0, 1, 1], 1), "broadcast"),
        (("a", 0, 1), "numbers"),
    ],
)
def test_bad_arguments_are_refused(arguments, hint):
    with pytest.raises(vl.InputError, match=hint):
        SEDAN.forces(*arguments)


@every_tire
def test_a_used_tire_pickles_without_its_addresses(tire):
    before = tire.forces(0.1, 0.1, 4000)
    copy = pickle.loads(pickle.dumps(tire))
    assert not {"packed", "address", "_at_point"} & vars(copy).keys()
    assert (copy, hash(copy), copy.forces(0.1, 0.1, 4000)) == (tire, hash(tire), before)


@every_tire
@pytest.mark.parametrize("law", ["linear", "dugoff", "magic", "unitire", "blend"])
def test_a_matched_law_has_the_slopes_and_peaks_of_the_original(tire, law):
    matched, loads = match_tire(law, tire), np.array([1300, 3500, 4000, 7000])
    assert np.array(matched.characteristics(loads)) == pytest.approx(np.array(tire.characteristics(loads)), rel=0.01)
    assert matched.measured.relaxation_lengths(3500) == pytest.approx(tire.measured.relaxation_lengths(3500), rel=0.01)
    for road in ROADS:
        slopes = [np.diff(one.forces(*[[-1e-5, 1e-5]] * 2, 4000, road=road, speed=0)[:2]) for one in (matched, tire)]
        assert slopes[0] == pytest.approx(slopes[1], rel=0.02)


@saturating
@pytest.mark.parametrize("blended", [False, True])
def test_each_law_corners_and_stops_a_car(name, blended):
    car = vl.load_vehicle("sedan").with_tire(TIRES[name])
    braking = vl.OpenLoop(15, 8, steer=0.02, brake_torque=lambda time: 4000 * (time > 2))
    run = vl.simulate(car, braking, tire="blend" if blended else None, road=vl.Road.named("wet"))
    assert 0.6 < run["yaw_rate"][199] / (15 * 0.02 / 2.78) < 1.1
    assert np.hypot(run["vx"][-1], run["vy"][-1]) < 1e-3


def test_loaded_and_rolling_radius():
    tire = SEDAN.replace(unloaded_radius=0.33, vertical_stiffness=250e3)
    assert tire.loaded_radius([-10, 0, 5000]) == pytest.approx([0.33, 0.33, 0.31])
    assert tire.rolling_radius(7500) == pytest.approx(0.32)
    with pytest.raises(vl.InputError, match="unloaded_radius"):
        SEDAN.rolling_radius(4000)
