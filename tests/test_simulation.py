"""`lai simulate` and `lai scan`, with the meshes and tables that they read."""

import laspy
import numpy as np
import pytest

from cropviewer.core.errors import CancelledError, InputError
from cropviewer.core.meshes import Organ
from cropviewer.core.stages import nearest_stage
from cropviewer.formats.obj import read_obj
from cropviewer.formats.plants import read_plants
from cropviewer.simulate.lidar.presets import Preset
from cropviewer.simulate.maize.season import Season
from cropviewer.workflows.simulation import scan_mesh, simulate_lai
from tests.conftest import read_csv

SMALL = "--size", 1.3, 1.2, "--density", 100
SQUARE = "v 0 0 1\nv 2 0 1\nv 2 1 1\nv 0 1 1\n"
PLANTS = (
    "stage,height_cm,leaves,leaf_angle_deg,row_spacing_m,plant_spacing_cm\n"
    "V7,60,8,30,0.8,25\nV7,70,9,NA,0.8,20\nV13,150,13,20,0.8,25\nV13,170,14,24,0.8,25\n"
)


@pytest.fixture
def obj(tmp_path):
    def save(text):
        (tmp_path / "maïs é.obj").write_text(text, encoding="utf-8", newline="")
        return tmp_path / "maïs é.obj"

    return save


def blades_over(path, width_m, length_m):
    """The LAI of an exported mesh, by Heron's formula and with no reader of ours."""
    vertices, faces, group = [], [], ""
    for key, *words in map(str.split, path.read_text().splitlines()):
        group = words[0] if key == "g" else group
        if key == "v":
            vertices.append(words)
        elif key == "f" and group.endswith("blade"):
            faces.append(words)
    corners = np.array(vertices, float)[np.array(faces, int) - 1]
    over = (np.abs(corners.mean(axis=1)[:, :2]) <= (width_m / 2, length_m / 2)).all(axis=1)
    sides = np.linalg.norm(corners - np.roll(corners, 1, axis=1), axis=2)[over]
    half = sides.sum(axis=1) / 2
    return np.sqrt((half * (half[:, None] - sides).prod(axis=1)).clip(0)).sum() / width_m / length_m


def test_the_exported_mesh_has_the_lai_of_the_label(cli, tmp_path):
    out = tmp_path / "été"
    options = "--stage", "r4", "--set", "weed_lai=.3", *SMALL
    assert cli("lai", "simulate", "--out", out, *options) == (0, "")
    [reading], [mesh] = read_csv(out / "readings.csv"), out.glob("*.obj")
    assert float(reading["lai"]) == pytest.approx(blades_over(mesh, 1.3, 1.2), abs=0.002)
    assert set(read_obj(mesh, "m", "z")[0].organs) == set(Organ)


def test_a_seed_gives_the_same_files_and_another_seed_others(cli, tmp_path):
    for name, seed in ("a", 1), ("b", 1), ("c", 2):
        cli("lai", "simulate", "--out", tmp_path / name, "--seed", seed, "--no-obj", *SMALL)
    a, b, c = (laspy.read(tmp_path / name / "V13_2026-06-28.laz").xyz for name in "abc")
    assert np.array_equal(a, b) and not np.array_equal(a, c)


@pytest.mark.parametrize(
    "options",
    [
        ("--plots", 2, "--stages", "V11,V7", "--size", 1.95, 2, "--density", 400),
        ("--scanner", "tripod", "--stage", "V9", "--size", 2.6, 2.4, "--step", 0.8, "--no-obj"),
    ],
)
def test_lai_measure_runs_on_a_simulated_folder_as_it_is(cli, tmp_path, options):
    assert cli("lai", "simulate", "--out", tmp_path, *options)[0] == 0
    tables = "--surveys", tmp_path / "surveys.csv", "--plots", tmp_path / "layout.csv"
    assert cli("lai", "measure", *tables, "--out", tmp_path / "lai.csv")[0] == 0
    exact, measured = (
        {(row["plot_id"], row["date"]): float(row[column]) for row in read_csv(tmp_path / name)}
        for name, column in (("readings.csv", "lai"), ("lai.csv", "lai_beer_lambert"))
    )
    assert len(exact) == (4 if "--plots" in options else 1)
    assert measured == pytest.approx(exact, rel=0.4, abs=0.2)


def test_measured_plants_bound_the_plots_and_name_the_stages(cli, typed, tmp_path):
    out = tmp_path / "trial"
    command = "lai", "simulate", "--out", out, "--plants", typed(PLANTS)
    assert cli(*command, "--plots", 2, *SMALL) == (0, "")
    stands = read_csv(out / "simulated_stands.csv")
    assert sorted((row["stage"], float(row["height_m"])) for row in stands) == [
        ("V13", 1.5), ("V13", 1.7), ("V7", 0.6), ("V7", 0.7),
    ]  # fmt: skip
    assert {(row["row_m"], row["plants_per_m2"]) for row in stands} == {
        ("0.8", "5.0"),
        ("0.8", "6.25"),
    }
    code, told = cli(*command, "--stage", "VT")
    assert code == 1 and "No plant was measured at VT" in told


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--set", "height_m=180"), "from 0.05 to 5"),
        (("--set", "height_m=nan"), "from 0.05 to 5"),
        (("--set", "tall=2"), "no setting named tall"),
        (("--set", "height_m"), "as in height_m=1.8"),
        (("--stage", "big"), "not a stage"),
        (("--plots", 0), "from 1 to 400"),
        (("--size", 500, 500), "limit is 20,000"),
        (("--size", "nan", 2), "at least 0.5 m"),
        (("--scanner", "drone"), "airborne or tripod"),
        (("--position", 0, 0, 2), "for the tripod scanner"),
        (("--scanner", "tripod", "--position", 0, 0, -1), "above the soil"),
        (("--scanner", "tripod", "--density", 50), "for the airborne scanner"),
        (("--scanner", "tripod", "--returns", 3), "needs a divergence"),
    ],
)
def test_a_bad_option_is_named_and_writes_nothing(cli, tmp_path, options, cause):
    code, told = cli("lai", "simulate", "--out", tmp_path, "--size", 1, 1, *options)
    assert code == 1 and cause in told
    assert not list(tmp_path.iterdir())


def test_real_readings_and_an_earlier_run_survive(typed, tmp_path):
    season, preset = Season(["V3", "V5"], plot_m=(1, 1)), Preset(pulses_per_m2=20)
    readings = typed("plot_id,lai\n1,2.5\n")
    with pytest.raises(InputError, match="readings.csv that was not simulated"):
        simulate_lai(tmp_path, season, preset)
    readings.unlink()
    simulate_lai(tmp_path, season, preset, obj=False)
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}

    def cancel_late(share, doing):
        if share > 0.6:
            raise CancelledError

    with pytest.raises(CancelledError):
        simulate_lai(tmp_path, season, Preset(pulses_per_m2=30), False, cancel_late)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    ("text", "area_m2"),
    [
        (SQUARE + "f 1 2 3\nf 1 3 4\n", 2),
        (SQUARE + "vt 0 0\nvn 0 0 1\nf 1/1/1 2/1/1 3//1 4/1\n", 2),
        (SQUARE + "f -4 -3 -2 -1\nv 3 0 1\nf 2 -1 3\n", 2.5),
        ("\ufeff" + SQUARE.replace("1\n", "1 .1 .8 .1\r\n") + "f\t1 2 \\\r\n 3 4 # é\r\n", 2),
        (SQUARE + "f 1 2 3 4\nf 4 3 2 1\n" + SQUARE + "f 8 7 6 5\n", 2),  # seen from behind too
        (SQUARE + "v 1 .25 1\nf 3 5 4 1 2\n", 1.25),  # notched, so a fan would overshoot
        (SQUARE + "g Ground\nf 1 2 3\ng ear_leaf\nf 1 3 4\n", 1),
    ],
)
def test_faces_as_modellers_write_them_have_their_area(obj, text, area_m2):
    mesh, _ = read_obj(obj(text), "m", "z")
    assert mesh.blades.areas.sum() == pytest.approx(area_m2)


def test_a_mesh_in_centimetres_with_y_up_is_scanned_where_it_is(obj, tmp_path):
    east, north = 50_000_012.5, 580_000_037.5
    places = [(0, 0, 30_100), (100, 0, 30_100), (100, 50, 30_100), (0, 50, 30_100), (0, 0, 30_000)]
    text = "".join(f"v {east + x} {z} {-north - y}\n" for x, y, z in places) + "f 1 2 3 4\nf 1 2 5"
    preset, out = Preset(divergence_mrad=0, noise_m=0), tmp_path / "é.laz"
    assert scan_mesh(obj(text), out, "cm", "Y", preset).area_m2 == pytest.approx(1)
    points = laspy.read(out).xyz - (east / 100, north / 100, 300)
    leaf = points[points[:, 2] > 0.999]
    assert len(leaf) == pytest.approx(500, rel=0.08)
    assert [*leaf.min(axis=0), *leaf.max(axis=0)] == pytest.approx([0, 0, 1, 1, 0.5, 1], abs=0.01)
    assert np.mean(np.abs(points[:, 2]) < 0.001) > 0.9  # on the plane that was added

    scanned = scan_mesh(obj(text), out, "cm", "y", Preset("tripod", step_deg=2), soil=False)
    assert scanned.tripod == pytest.approx((500_000.625, 5_800_000.625, 301.7), abs=0.001)
    assert np.median(laspy.read(out).z) == pytest.approx(301, abs=0.01)


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (SQUARE + "f 1 2 3", ("--up", "z"), "neither its unit nor"),
        (SQUARE + "f 1 2 3", ("--unit", "m"), "neither its unit nor"),
        (SQUARE + "f 1 2 3", ("--unit", "mm", "--up", "z"), "Check its unit"),
        (SQUARE, ("--unit", "m", "--up", "z"), "no faces"),
        (SQUARE + "f 1 2 5", ("--unit", "m", "--up", "z"), "line 5: the face has a vertex that"),
        (SQUARE + "f 0 1 2", ("--unit", "m", "--up", "z"), "line 5: the face has a vertex that"),
        (SQUARE + "f 1 2", ("--unit", "m", "--up", "z"), "under three corners"),
        ("v 0,5 1 2", ("--unit", "m", "--up", "z"), "line 1: a vertex is not three numbers"),
        (SQUARE + "v nan 0 0\nf 1 2 5", ("--unit", "m", "--up", "z"), "not a number"),
    ],
)
def test_a_mesh_that_cannot_be_scanned_is_told_why(cli, obj, tmp_path, text, options, cause):
    code, told = cli("lai", "scan", obj(text), "--out", tmp_path / "scan.laz", *options)
    assert code == 1 and cause in told


@pytest.mark.parametrize(
    "text",
    [
        "stage,height_m,leaf_length_m,stem_m,leaf_angle_deg,plants_per_m2\nV9,1.27,.7,.025,30,7.5",
        "Trial 4\n\nGrowth stage;Plant height (in);LeafLengthCm;Stalk diam. [mm];"
        "Leaf angle from horizontal (°);Density (plants/ha);Ear height\nv 9;50;70,0;25;60;75 000;4",
        "Stage,Plant,Leaf no,PH cm,Length mm,Stem diameter in cm,Angle °,Plants/m²\n"
        "V10,1,1,127,400,2.5,40,7.5\n,,2,,700,,30,\n,,3,,650,,20,",
    ],
)
def test_plants_are_read_in_any_units_by_plant_or_by_leaf(typed, text):
    plant = {
        "height_m": 1.27, "leaf_length_m": 0.7, "stem_m": 0.025, "leaf_angle_deg": 30,
        "plants_per_m2": 7.5,
    }  # fmt: skip
    assert read_plants(typed(text)) == {"V9": {name: (v, v) for name, v in plant.items()}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("stage,height\nV7,0.6", "which unit height is in"),
        ("stage,height_dm\nV7,6", "which unit height_dm is in"),
        ("stage,stem_diam\nV7,0.02", "which unit stem_diam is in"),
        ("stage,leaf_inclination_deg\nV7,50", "measured from"),
        ("stage,height_m,height_cm\nV7,0.6,60", "both height_m and height_cm"),
        ("stage,height_m,height_m\nV7,0.6,0.7", "both height_m and"),
        ("stage,yield\nV7,3", "no filled column such as height_cm"),
        ("height_cm\n60", "no column named stage"),
        (
            "stage,height_m\nV7,60\nV7,0.6\nlate,2\nV7,tall",
            "line 2: height_m is 60.*line 4: 'late' is not a stage.*line 5: height_m is 'tall'",
        ),
    ],
)
def test_a_doubtful_table_of_plants_is_refused_with_its_cause(typed, text, cause):
    with pytest.raises(InputError, match=cause):
        read_plants(typed(text))


def test_any_stage_has_a_nearest_one():
    nearest = {"V1": "V3", "v06": "V5", "V 10": "V9", "V17": "V15", "V18": "VT", "R-3": "R4"}
    assert {written: nearest_stage(written) for written in nearest} == nearest
