from contextlib import closing

from cropviewer.core.builds import BuildOptions
from cropviewer.core.progress import silent
from cropviewer.project.field_edits import put_plots
from cropviewer.project.photo_edits import put_flight
from cropviewer.project.photo_sets import BuildOrder
from cropviewer.project.records import Truth
from cropviewer.project.store import Project
from cropviewer.workflows import photo_project as builds
from cropviewer.workflows.imports import Inventory, scan_survey
from cropviewer.workflows.results import Results
from tests.flights import tiny_flight


def test_a_survey_built_from_a_simulated_flight_shows_the_true_heights(shared_folder, tmp_path):
    flown = tiny_flight(shared_folder)
    with closing(Project.open(tmp_path, create=True)) as project:
        project.apply(scan_survey(Inventory.of(project), flown.surface, silent).changes(project))
        true, plot = project.surveys["true_surface"], flown.plots[0]
        project.apply(put_plots(project, flown.plots, "").changes)
        project.apply(put_flight(project, true, flown.flight, flown.photos).changes)
        truth = Truth(true.name, plot.middle, {"true_height_m": 0.7})
        project.apply([project.truths.put("true_surface/101", truth)])

        key, noted = builds.note_photos(project, builds.look_at(tmp_path, flown.photos, silent))
        project.apply(noted)
        project.apply([builds.begin_build(project, key, BuildOrder("built", None, BuildOptions()))])
        built = builds.Built(true, flown.flight, None)
        project.apply(
            builds.put_built(project, builds.Build.latest(project, key), built)[0].changes
        )
        rows = [Results(project).plot_row(survey, plot) for survey in project.surveys.values()]
        assert [row["true_height_m"] for row in rows] == [0.7, 0.7]
