import numpy as np
import pytest
import torch
from scipy import stats
from scipy.spatial.distance import cdist

from cropviewer.ears.comparing.entrants import ENTRANTS, SIZE, Posed
from cropviewer.ears.comparing.estimate import Estimate, errors_of
from cropviewer.ears.comparing.table import figures
from cropviewer.ears.comparing.unlearned import UNLEARNED, fitted_capsule, fragment_box
from cropviewer.ears.encoding import encode
from cropviewer.ears.examples import examples_of, simulated_views
from cropviewer.ears.fragment import lift_fragment
from cropviewer.ears.recipes import METHODS
from cropviewer.learning.nets.pose import Clouds
from cropviewer.learning.nets.sampling import farthest, nearest, take
from tests.conftest import read_csv
from tests.foreign import ForeignEar, see


@pytest.fixture(scope="module")
def view():
    return next(simulated_views("maize", "train", range(3, 4)))


def test_sampling_matches_a_direct_search():
    clouds = torch.randn(2, 30, 3, generator=torch.Generator().manual_seed(0))
    found = take(clouds, nearest(clouds[:, :4] + 0.1, clouds, 1))[1, :, 0]
    assert torch.equal(found, clouds[1, cdist(clouds[1, :4] + 0.1, clouds[1]).argmin(axis=1)])
    line = torch.arange(9.0)[None, :, None] * torch.ones(3)
    assert farthest(line, 3)[0, :, 0].tolist() == [0, 8, 4]


def test_the_chamfer_figures_are_squared_and_each_runs_one_way(view):
    true = view.body
    surface = true.rings.reshape(-1, 3)
    half = surface[: len(surface) // 2]
    guess = Estimate(
        true.length_m * 0.9, true.width_m, true.center + (0, 0.003, 0), -true.axis, half
    )
    errors = errors_of(guess, true)
    assert errors.pop("cd_t_mm2") == pytest.approx((cdist(surface, half).min(1) ** 2).mean() * 1e6)
    expected = {"length_pct": 10, "width_pct": 0, "center_mm": 3, "axis_deg": 0, "cd_p_mm2": 0}
    assert errors == pytest.approx(expected, abs=1e-5)


def test_the_capsule_finds_the_back_that_the_box_lacks():
    ear = ForeignEar(0.2, 0.05, axis=(0.6, -0.64, 0.48), taper=0.1)
    fragment = lift_fragment(*see(ear, np.random.default_rng(0), [(0.4, 0.6)]))
    capsule, box = fitted_capsule(fragment), fragment_box(fragment)
    assert (capsule.length_m, capsule.width_m) == pytest.approx((0.2, 0.05), rel=0.06)
    assert abs(capsule.axis @ ear.axis) > np.cos(np.radians(2))
    assert capsule.center == pytest.approx(ear.center, abs=0.005)
    assert box.length_m == pytest.approx(0.2, rel=0.06)
    assert box.center[2] < ear.center[2] - 0.01


def test_intervals_are_those_of_the_mean_and_differences_are_paired():
    rng = np.random.default_rng(0)
    first, gap = rng.uniform(0, 50, 40), rng.normal(1, 0.5, 40)
    ears, others = (
        [{"hidden": 0.6 * (n % 2), "length_pct": value} for n, value in enumerate(values)]
        for values in (first + gap, first)
    )
    rows = {row["hidden"]: row for row in figures(ears, others)}
    assert list(rows) == ["all", "under 25%", "over 50%"]
    paired = stats.ttest_rel(first + gap, first).confidence_interval()
    found = rows["all"]["difference_ci_low"], rows["all"]["difference_ci_high"]
    assert found == pytest.approx(paired, abs=1e-3)
    hidden = stats.ttest_1samp((first + gap)[1::2], 0).confidence_interval()
    assert (rows["over 50%"]["ci_low"], rows["over 50%"]["ci_high"]) == pytest.approx(hidden, 1e-3)


@pytest.fixture(scope="module")
def example(view):
    return {name: torch.tensor(rows) for name, rows in examples_of([view], "maize", SIZE).items()}


def test_every_method_has_its_words():
    assert [*METHODS] == [*ENTRANTS, *UNLEARNED]


@pytest.mark.parametrize("name", ENTRANTS)
def test_every_weight_of_each_network_learns(name, view, example):
    torch.manual_seed(0)
    entrant = ENTRANTS[name]()
    with torch.no_grad():
        for values in entrant.network.state_dict().values():
            values += 0.01 * torch.randn_like(values)  # heads and the prior start at zero
    entrant.loss(example).backward()
    assert [n for n, p in entrant.network.named_parameters() if not p.grad.any()] == []
    estimate = entrant.estimate(encode(lift_fragment(view.frame, view.mask), SIZE))
    assert (estimate.coarse.shape, estimate.fine.shape) == ((72, 3), (288, 3))


def test_a_rival_is_trained_toward_and_scored_on_the_true_surface(view, example):
    encoded = encode(lift_fragment(view.frame, view.mask), SIZE)
    frame = encoded.frame

    def rival(shift_m):
        local = (view.body.rings.reshape(-1, 3) - frame.origin) @ frame.rotation + shift_m
        points = torch.tensor(2 * local / frame.scale_m).float()[None]
        return Posed(lambda _: Clouds(torch.zeros(1, SIZE.code_width), points, points))

    errors = errors_of(rival(0).estimate(encoded), view.body)
    assert errors["cd_p_mm2"] + errors["cd_t_coarse_mm2"] < 1e-6
    for shift_m in 0.003 * np.vstack([np.eye(3), -np.eye(3)]):
        assert rival(shift_m).loss(example) > rival(0).loss(example)


def test_the_command_compares_methods_on_the_same_ears(cli, tmp_path):
    out, budget = tmp_path / "table.csv", ("--ears", 50, "--steps", 2, "--test-ears", 10)
    options = "--out", out, "--work", tmp_path, *budget
    assert cli("ears", "compare", *options, "--methods", "box, PCN") == (0, "")
    rows = {(r["method"], r["figure"]): r for r in read_csv(out) if r["hidden"] == "all"}
    box, pcn = rows["box", "center_mm"], rows["pcn", "center_mm"]
    assert float(pcn["difference"]) == pytest.approx(
        float(pcn["mean"]) - float(box["mean"]), abs=0.01
    )
    assert (box["n"], box["parameters"], pcn["n"]) == ("10", "0", "10")
    assert rows["pcn", "cd_p_coarse_mm2"]["difference"] == ""
    code, error = cli("ears", "compare", *options, "--methods", "pcm")
    assert code and "pcm" in error and "snowflakenet" in error
