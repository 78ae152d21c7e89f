from contextlib import closing

from cropviewer.gui.cluster import ClusterDialog
from tests.clusters import Cluster
from tests.conftest import read_csv


def use(app, address):
    app.window.commands["cluster"].trigger()
    dialog = next(one for one in app.window.findChildren(ClusterDialog) if one.isVisible())
    dialog.address.setText(address)
    dialog.confirm.click()
    app.wait(lambda: not app.window.session.background.is_running("cluster"))
    assert not app.problem
    return app.window.status.message.text()


def test_an_export_has_the_cluster_measure_what_the_window_has_not(app, field, tmp_path):
    app.drop(field / "crop_2026-07-01.laz")
    app.drop(field / "layout.csv")
    app.export(tmp_path / "here")
    project = app.project
    with closing(Cluster(tmp_path)) as dask:
        dask.staff(1)
        assert "which has 1 worker" in use(app, dask.address)
        project.apply(project.plot_results.remove(key) for key, _ in project.plot_results.entries())
        app.export(tmp_path / "there")
        assert dask.pieces_done() == 1
    assert read_csv(tmp_path / "there/traits.csv") == read_csv(tmp_path / "here/traits.csv") != []
    assert "this computer" in use(app, "")
