"""Fits of synthetic rig data, judged against the noiseless tire that made it."""

import runpy

import numpy as np
import pandas as pd
import pytest

import vehlib as vl
from vehlib.fitting import virtual_rig
from vehlib.fitting.plots import plot_sensitivity, plot_setting
from vehlib.paths import ROOT
from vehlib.tires import UniTire, save_tire

pytestmark = pytest.mark.filterwarnings("error")
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(ROOT / "benchmarks")
    BENCH = runpy.run_path(str(ROOT / "benchmarks" / "fitting.py"))
SEDAN, MF61 = vl.load_tire("sedan"), vl.load_tire("synthetic_mf61")
WIDE = np.linspace(-12, 12, 49) * vl.DEG
THERE_AND_BACK = np.concatenate([WIDE, WIDE[::-1]])


def distance(tire, true, data, force):
    inputs = data[["kappa", "alpha", "fz", "camber"]].to_numpy().T
    found, truth = (getattr(each.forces(*inputs), force) for each in (tire, true))
    return np.sqrt(np.mean((found - truth) ** 2)) / np.abs(truth).max()


def cornering(tire=SEDAN, alpha=WIDE, **options):
    return virtual_rig(tire, kappa=[], alpha=alpha, **options).drop(columns=["fx", "mz"], errors="ignore")


@pytest.mark.parametrize("seed", range(5))
def test_unlike_tires_are_fitted_within_one_percent(seed):
    assert BENCH["error"](*BENCH["plan"](seed)) < 0.01


@pytest.mark.parametrize(("seed", "model"), [(2, "dugoff"), (3, "unitire"), (1, "tir")])
def test_the_law_that_made_combined_data_is_found(seed, model):
    true, data = BENCH["plan"](seed, combined=True)
    fit = vl.fit_tire(data.drop(columns="mz", errors="ignore"))
    assert fit.tire.model == model
    assert any("clearly better" in note for note in fit.notes) == (model != "tir")
    assert max(distance(fit.tire, true, data, force) for force in ("fx", "fy")) < 0.005


@pytest.mark.parametrize("law", [vl.MagicTire, UniTire, vl.DugoffTire])
def test_each_law_keeps_the_promises_of_a_fit(law, tmp_path):
    true = law.matching(SEDAN)
    data = virtual_rig(true, alpha=WIDE, cambers=[-0.06, 0.06]).assign(pressure=2e5)
    data.loc[[3, 40, 200], "fx"] += 3000
    fit = vl.fit_tire(data, model=law.model)
    assert type(fit.tire) is law
    assert fit.data.loc[[3, 40, 200], "fx_outlier"].all()
    assert max(distance(fit.tire, true, data, force) for force in ("fx", "fy")) < 0.005
    cx, cy, mu_x, mu = true.characteristics(fit.tire.nominal_load)
    for key, value in {"slip_stiffness": cx, "cornering_stiffness": cy, "mu_x": mu_x, "mu": mu}.items():
        found = fit.parameters.loc[key]
        assert abs(found["value"] - value) < 4 * found["deviation"] < 0.15 * value, key
    nudged = fit.tire.replace(mu=tuple(1.05 * np.array(fit.tire.mu)))
    change = distance(nudged, fit.tire, data[data["kappa"] == 0], "fy")
    assert fit.parameters.loc["mu", "sensitivity"] == pytest.approx(change, rel=0.03)
    assert fit.tire.max_load == pytest.approx(7800)
    assert "1800 to 7800 N" in fit.tire.source
    save_tire(fit.tire, tmp_path / "tire.yaml")
    assert vl.load_tire(tmp_path / "tire.yaml") == fit.tire


def test_the_misfit_of_one_law_is_not_blamed_on_the_rig():
    fit = vl.fit_tire(BENCH["plan"](7177)[1])  # MF 6.1 alone takes this Dugoff tire's asymmetry for a zero offset
    assert fit.tire.model == "dugoff"
    assert not [note for note in fit.notes if "rig's" in note]


def test_a_brush_tire_is_fitted_though_the_library_has_none():
    data = virtual_rig(SEDAN, noise=0)
    peak, truth = data["fz"] * (1.1 - 2e-5 * data["fz"]), {}
    for force, slip in {"fx": 22 * data["kappa"] / (1 + data["kappa"]), "fy": -16 * np.tan(data["alpha"])}.items():
        truth[force] = np.sign(slip) * peak * (1 - (1 - np.minimum(slip.abs() * data["fz"] / (3 * peak), 1)) ** 3)
    noise = np.random.default_rng(0).normal(0, 0.02 * peak.max(), (len(data), 2))
    fit = vl.fit_tire(data.assign(**(pd.DataFrame(truth) + noise)))
    for force, true in truth.items():
        assert np.sqrt(np.mean((fit.data[f"{force}_fit"] - true)[true != 0] ** 2)) < 0.01 * peak.max()


def test_a_measured_moment_is_never_dropped_silently():
    data = virtual_rig(vl.DugoffTire.matching(SEDAN), alpha=WIDE)
    assert vl.fit_tire(data).tire.model == "dugoff"
    data["mz"] = MF61.forces(0, data["alpha"], data["fz"]).mz
    assert "mz" in vl.fit_tire(data).residuals.index
    with pytest.warns(vl.ValidityWarning, match="Mz is not in this tire"):
        vl.fit_tire(data, model="dugoff")


def test_exact_data_gives_back_the_coefficients():
    data = virtual_rig(MF61, loads=[2000, 4000, 6000], alpha=WIDE, noise=0)
    found = vl.fit_tire(data).tire.coefficients
    for key in ("PCX1", "PDX1", "PDX2", "PKX1", "PCY1", "PDY1", "PDY2", "PKY1", "PKY2", "PVY1"):
        assert found[key] == pytest.approx(MF61.coefficients[key], rel=0.03), key


@pytest.mark.parametrize(("true", "on_ellipse"), [(MF61, False), (SEDAN, True)], ids=["weights", "ellipse"])
def test_combined_slip_and_camber(true, on_ellipse, tmp_path):
    data = virtual_rig(true, [2000, 4000, 6500], combined=[-0.1, 0.04], cambers=[-0.06, 0.05])
    fit = vl.fit_tire(data, model="tir")
    assert fit.tire.assumes_ellipse == on_ellipse
    assert not {"combined slip", "camber"} & fit.not_identified.keys()
    unseen = virtual_rig(true, [3000, 5000], combined=[-0.05, 0.07], cambers=[0.02])
    assert max(distance(fit.tire, true, unseen, force) for force in fit.residuals.index) < 0.01
    assert fit.residuals["rms_over_peak"].to_numpy() == pytest.approx(0.02, abs=0.003)
    for suffix in (".tir", ".yaml"):
        save_tire(fit.tire, tmp_path / f"tire{suffix}")
        assert distance(vl.load_tire(tmp_path / f"tire{suffix}"), fit.tire, data, "fy") < 1e-12


def test_scattered_points_with_no_pure_sweep():
    inputs = np.random.default_rng(0).uniform([-0.25, -0.2, 2000, 0], [0.25, 0.2, 7000, 0], (600, 4))
    data = pd.DataFrame(inputs, columns=["kappa", "alpha", "fz", "camber"])
    data["fx"], data["fy"], _ = MF61.forces(*inputs.T) + np.random.default_rng(1).normal(0, 120, (3, 600))
    tire = vl.fit_tire(data).tire
    assert max(distance(tire, MF61, data, force) for force in ("fx", "fy")) < 0.01


def test_pressure_is_fitted_where_it_was_varied():
    tests = [cornering(MF61.replace(pressure=p), seed=int(p)).assign(pressure=p) for p in (170e3, 230e3, 300e3)]
    tire = vl.fit_tire(tests).tire
    for pressure in (180e3, 290e3):
        assert distance(tire.replace(pressure=pressure), MF61.replace(pressure=pressure), tests[0], "fy") < 0.007


@pytest.mark.parametrize("size", [2500, -1e7])
def test_a_few_outliers_do_not_move_the_fit(size):
    data = cornering()
    spoilt, rows = data.copy(), [3, 40, 41, 77, 120, 150, 190]
    spoilt.loc[rows, "fy"] += size
    spoilt.loc[100, "fz"] *= 8
    fit = vl.fit_tire(spoilt)
    assert distance(fit.tire, vl.fit_tire(data).tire, data, "fy") < 0.003
    assert fit.data.loc[rows, "fy_outlier"].all()
    assert fit.holds["fz"] == (1800, 7800)


@pytest.mark.parametrize("trap", ["zero offset", "hysteresis", "drift of the zero", "drift of the grip"])
def test_an_error_of_the_rig_is_removed_and_named(trap):
    data = cornering(alpha=THERE_AND_BACK, noise=0.01)
    progress = np.tile(np.linspace(0, 1, len(THERE_AND_BACK)), 4)
    lagged = SEDAN.forces(0, data["alpha"] - np.where(progress < 0.5, 0.006, -0.006), data["fz"]).fy
    data["fy"] += {
        "zero offset": 250,
        "hysteresis": lagged - SEDAN.forces(0, data["alpha"], data["fz"]).fy,
        "drift of the zero": 400 * progress,
        "drift of the grip": -0.1 * progress * data["fy"],
    }[trap]
    fit = vl.fit_tire(data)
    assert distance(fit.tire, SEDAN, data, "fy") < 0.005
    assert [note for note in fit.notes if trap in note]


def test_the_tires_own_offset_is_kept_unless_symmetry_is_asked_for():
    pulling = MF61.with_coefficients(PVY1=0.04)
    data = cornering(pulling, THERE_AND_BACK, noise=0.01)
    fit = vl.fit_tire(data)
    assert distance(fit.tire, pulling, data, "fy") < 0.004
    assert not [note for note in fit.notes if "rig's" in note]
    assert vl.fit_tire(data, symmetric=True).tire.forces(0, 0, 4000).fy == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize("seed", range(8))
def test_data_within_three_degrees_gives_the_slope_and_no_peak(seed):
    loads = [[4000], [1800, 3800, 5800, 7800]][seed % 2]
    fit = vl.fit_tire(cornering(alpha=WIDE / 4, loads=loads, seed=seed))
    found, true = fit.tire.characteristics(4000), SEDAN.characteristics(4000)
    assert found.cornering_stiffness == pytest.approx(true.cornering_stiffness, rel=0.05)
    assert "not identified" in fit.not_identified["fy peak"]
    assert fit.parameters.loc[["PDY1", "PCY1"], "status"].tolist() == ["not identified", "assumed"]
    assert 0.7 < found.mu_y < 1.4


def test_deviations_match_the_scatter_between_repeats():
    fits = [vl.fit_tire(cornering(MF61, seed=seed)).parameters.loc["PDY1"] for seed in range(12)]
    scatter = np.std([each["value"] for each in fits], ddof=1)
    assert 0.3 < scatter / np.mean([each["deviation"] for each in fits]) < 1.8


def test_sensitivity_is_the_change_of_force_for_five_percent():
    fit = vl.fit_tire(data := cornering(), model="tir")
    nudged = fit.tire.with_coefficients(PKY1=1.05 * fit.tire.coefficients["PKY1"])
    assert fit.parameters.loc["PKY1", "sensitivity"] == pytest.approx(distance(nudged, fit.tire, data, "fy"), rel=0.02)
    assert fit.parameters.index[0] == "PDY1"


@pytest.mark.parametrize("model", ["tir", "magic", "unitire"])
def test_cornering_data_alone_gives_a_tire_that_drives_and_stops(model):
    fit = vl.fit_tire(virtual_rig(SEDAN, kappa=[], alpha=WIDE), model=model)
    assert list(fit.residuals.index) == ["fy"]
    assert "kappa" in fit.not_identified["fx"]
    assert "Fx was not measured" in fit.tire.source
    car, step = vl.load_vehicle("sedan"), vl.StepSteer(80 * vl.KPH, 1.5 * vl.DEG, duration=4)
    found, true = (vl.simulate(car, step, tire=tire).metrics["steady_yaw_rate"] for tire in (fit.tire, SEDAN))
    assert found == pytest.approx(true, rel=0.03)
    assert 22 < vl.simulate(car, vl.StraightBraking(80 * vl.KPH), tire=fit.tire).metrics["stopping_distance"] < 40


@pytest.mark.parametrize("model", ["tir", "magic", "unitire", "dugoff"])
def test_pure_slip_data_gives_an_ellipse_and_says_so(model):
    fit = vl.fit_tire(virtual_rig(SEDAN, alpha=WIDE), model=model)
    kappa, alpha = np.meshgrid(np.linspace(-1, 1, 201), np.linspace(-1, 1, 201))
    for load in (200, 4000, 15000):
        fx, fy, _ = fit.tire.forces(kappa, alpha, load)
        peak_x, peak_y = np.abs(fx[100]).max(), np.abs(fy[:, 100]).max()
        if model == "unitire" and load > fit.holds["fz"][1]:  # its friction falls with speed, so each peak is below mu
            peak_x, peak_y = load * np.array(fit.tire.characteristics(load)[2:])
        assert np.hypot(fx / peak_x, fy / peak_y).max() < 1.03
        assert (fx * kappa - fy * np.tan(alpha))[np.hypot(kappa, alpha) > 0.03].min() > 0
    assert "ellipse is assumed" in fit.not_identified["combined slip"]


def test_two_tires_in_one_file_warn():
    data = pd.concat([cornering(), cornering(SEDAN.replace(mu=0.4, cornering_stiffness=20000))])
    with pytest.warns(vl.ValidityWarning, match="is poor"):
        vl.fit_tire(data)


def test_a_long_test_is_closer_than_a_short_one():
    data = cornering(MF61, np.linspace(-0.2, 0.2, 8000))
    assert distance(vl.fit_tire(data).tire, MF61, data, "fy") < 0.001


def test_plots_show_the_data_and_the_tire():
    import matplotlib.pyplot as plt

    fit = vl.fit_tire(cornering(cambers=[0, 0.06]))
    curves, _ = fit.plot()
    dots, line = curves.lines[:2]
    assert len(dots.get_xdata()) == len(WIDE)
    assert line.get_ydata() == pytest.approx(fit.tire.forces(0, line.get_xdata() * vl.DEG, 1800).fy)
    assert "ISO" in curves.get_ylabel()
    assert plot_setting(fit, "camber")[0].get_legend_handles_labels()[1] == ["Camber 0 deg", "Camber 3.4 deg"]
    assert plot_sensitivity(fit).patches[-1].get_width() == pytest.approx(100 * fit.parameters["sensitivity"].max())
    plt.close("all")


def test_the_moment_of_a_pure_braking_sweep_is_fitted():
    data = virtual_rig(MF61)
    assert distance(vl.fit_tire(data).tire, MF61, data[data["kappa"] != 0], "mz") < 0.05


@pytest.mark.parametrize(
    ("slip", "hint"), [({"kappa": [-20, 20]}, "0.1"), ({"noise": 2}, "0.02"), ({"loads": [-4e3]}, "N")]
)
def test_the_virtual_rig_refuses_percent_and_negative_loads(slip, hint):
    with pytest.raises(vl.InputError, match=hint):
        vl.fitting.virtual_rig(vl.load_tire("sedan"), **slip)
