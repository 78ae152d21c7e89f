"""`lai tune` on a ray-traced trial, with readings that are twice the true LAI."""

from contextlib import closing

import numpy as np
import pytest

from cropviewer.core.errors import InputError
from cropviewer.core.progress import silent
from cropviewer.core.shift import Shift
from cropviewer.formats.readings import read_lai_readings
from cropviewer.learning.cards import read_card
from cropviewer.project import field_edits, lai_edits
from cropviewer.project.store import Project
from cropviewer.workflows.imports import Inventory, scan
from cropviewer.workflows.lai_tuning import tune_project
from tests.conftest import read_csv
from tests.maize import maize_trial

pytestmark = pytest.mark.usefixtures("shared_surveys")


@pytest.fixture
def trial(shared_folder):
    return maize_trial(shared_folder)


@pytest.fixture
def readings(trial, typed):
    """Of the 12 plots with the most leaf, and as effective LAI with a factor of 0.5."""
    tall = sorted(trial.lai, key=trial.lai.get)[-12:]
    rows = [f"0{plot},{trial.lai[plot]},effective" for plot in tall]
    return typed("\n".join(["Plot,LAI,kind", "999,2,true", "101,-1,true", *rows]))


def column(rows, name):
    return np.array([float(row[name]) for row in rows])


@pytest.mark.parametrize(("survey", "use"), [("airborne", "recalibrated"), ("photos", "traits")])
def test_a_tuned_model_measures_as_the_readings_do(cli, trial, readings, tmp_path, survey, use):
    where, model = [getattr(trial, survey), "--plots", trial.layout], tmp_path / "my.safetensors"
    tune = ["lai", "tune", *where, "--readings", readings, "--strategies", "recalibrated"]
    code, said = cli(*tune, "--out", model)
    assert (code, "needs a clumping factor" in said, model.exists()) == (1, True, False)

    code, said = cli(*tune, "--out", model, "--clumping", 0.5)
    assert code == 0
    given = f"--readings {readings.name} --out my.safetensors"
    assert given in read_card(model).command and read_card(model).command.endswith(f"--use {use}")
    assert "line 2: The layout has no plot 999" in said and "line 3: Its LAI is -1" in said
    predictions = read_csv(tmp_path / "my_predictions.csv")
    truth = np.array([2 * trial.lai[row["plot_id"]] for row in predictions])
    assert column(predictions, "lai_reading") == pytest.approx(truth)
    error = np.sqrt(np.mean((column(predictions, f"lai_{use}") - truth) ** 2))
    scores = {row["strategy"]: row for row in read_csv(tmp_path / "my_comparison.csv")}
    assert float(scores[use]["rmse"]) == read_card(model).scores["rmse"]
    assert float(scores[use]["rmse"]) == pytest.approx(error, abs=0.002)

    assert cli("lai", "measure", *where, "--model", model, "--out", tmp_path / "lai.csv")[0] == 0
    found = {row["plot_id"]: row for row in read_csv(tmp_path / "lai.csv")}
    read = [found[row["plot_id"]] for row in predictions]
    assert np.abs(column(read, "lai") / truth - 1).mean() < 0.15
    assert not any("unusual_canopy" in row["flags"] for row in read)
    assert "unusual_canopy" in found[min(trial.lai, key=trial.lai.get)]["flags"]

    if survey == "airborne":
        again = "--model", model, "--clumping", 0.6, "--out", tmp_path / "again.safetensors"
        assert "has learned from 12 of these samples" in cli(*tune, *again)[1]


def test_what_cannot_work_is_refused_before_anything_is_written(cli, trial, typed, tmp_path):
    def refusal(table, *more, out="my.safetensors"):
        files = "--plots", trial.layout, "--readings", table, "--out", tmp_path / out
        code, said = cli("lai", "tune", trial.photos, *files, *more)
        assert code == 1 and not list(tmp_path.glob("*.safetensors"))
        return said

    strangers = typed("plot,lai\n" + "".join(f"x{n},2\n" for n in range(20)))
    assert "Rows left out: 20, such as readings.csv, line 2: The layout" in refusal(strangers)
    assert "must end in .safetensors" in refusal(trial.readings, out="my.csv")
    assert "gives no model to save" in refusal(trial.readings, "--use", "date-mean")
    assert "also an input" in refusal(strangers.rename(tmp_path / "my_predictions.csv"))


def test_a_project_is_compared_once_and_never_on_what_its_model_learned(trial, readings, tmp_path):
    folder, quick = tmp_path / "project", {"sensor": "airborne", "strategies": ["recalibrated"]}
    with closing(Project.open(folder, create=True)) as project:
        found = scan(Inventory.of(project), [trial.airborne, trial.photos], silent)[0]
        project.apply(found.changes(project))
        for name in project.surveys:
            project.apply(field_edits.align_survey(project, name, Shift()).changes)
        project.apply(field_edits.put_plots(project, trial.plots, "").changes)
        project.apply(lai_edits.put_readings(project, read_lai_readings(readings, 0.5)).changes)
        with pytest.raises(InputError, match="airborne and photos surveys"):
            tune_project(folder, None)

        compared, shown = tune_project(folder, None, **quick), []
        assert (compared.standings.winner, compared.card) == ("recalibrated", None)
        out = project.models / "my.safetensors"
        saved = tune_project(folder, out, earlier=compared, show=shown.append, **quick)
        assert (saved.card.id, shown) == (read_card(out).id, [])

        project.apply(lai_edits.use_lai_model(project, "airborne", out.name).changes)
        again = tune_project(folder, None, **quick)
    assert "starts from the shipped model" in again.notes[0]
    assert again.standings.score("simulated") == compared.standings.score("simulated")
