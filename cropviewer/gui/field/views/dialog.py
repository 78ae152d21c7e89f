"""One plot's new views: train a field, turn it, read its scores, and save what it gives."""

from functools import partial

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QCheckBox, QDialog, QGridLayout, QLabel, QStackedWidget, QWidget

from cropviewer.formats.files import copy_all
from cropviewer.gui import dialogs
from cropviewer.gui.field.views.easel import Easel
from cropviewer.gui.field.views.lesson import Lesson
from cropviewer.gui.field.views.solid import SolidView
from cropviewer.gui.field.views.studio import Studio
from cropviewer.gui.models.advanced import Advanced, number_box, seed_box
from cropviewer.gui.scene3d import RepaintOnExpose
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import (
    Choice,
    button,
    column,
    label,
    row,
    shrinking_label,
    size_window,
    text_panel,
)
from cropviewer.jobs.worker import Failed
from cropviewer.learning.cards import Card
from cropviewer.photos.views import terms
from cropviewer.workflows.plot_views import Sitter
from cropviewer.workflows.plot_views_kept import Kept, kept_views
from cropviewer.workflows.plot_views_shown import ShownMesh, save_view, shown_meshes

MESHING = "view's meshes"  # the slot of that work
_SAVED_PX = 1400
_EFFORTS = {"100": "Briefly", str(terms.STEPS): "About a minute", "2000": "Four times that"}
_MESHES = {"cloud": "Mesh of the cloud", "neus": "Mesh by NeuS"}
_UNTRAINED = "Press Train to learn from this plot's photos how it looks from any side."
_BEFORE = (
    "Once it is trained, the plot's mesh appears on the left. Turn it, and the right shows how a "
    "photo from that side would look.\nA radiance field gives pictures. Signed distance (NeuS) "
    "also gives a mesh of its own."
)
_STALE = "The plot, the survey or its cameras have changed since this was trained. Train again."
_ABOUT = (
    "Higher is better. PSNR tells how near the colours are, and SSIM (at most 1) the detail. "
    "Sides that no photo saw are a guess."
)


class ViewsDialog(QDialog):
    """Make one and `open` it. Training goes on after it has closed."""

    def __init__(
        self, session: Session, studio: Studio, survey: str, sitter: Sitter, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self._session, self._studio, self._survey, self._sitter = session, studio, survey, sitter
        self._meshes: dict[str, ShownMesh] = {}
        self._card: Card | None = None
        self._framed = False
        self.method, self.effort = Choice(self._follow, 17), Choice(lambda: None, 12)
        self.effort.offer(_EFFORTS, str(terms.STEPS))
        self.steps, self.seed = number_box(terms.MOST_STEPS, 100), seed_box()
        self.steps.valueChanged.connect(lambda steps: self.effort.setEnabled(not steps))
        self.advanced = Advanced({"Steps": self.steps, "Seed": self.seed})
        self.train = button("Train again", self._train, "school")
        self.mesh, self.colored = Choice(self._draw, 16), QCheckBox("In colour")
        self.colored.setChecked(True)
        self.colored.toggled.connect(self._draw)
        self.solid = SolidView()
        self.easel = Easel(session.background, self.solid)
        self.lesson = Lesson(session.background, studio)
        self.scores, self.words, self.news = QLabel(margin=8), text_panel(7), shrinking_label()
        self.held_out = button("See the held-out photos", self._open_sheet, "compare")
        self.save = button("Save this picture…", self._save, "image-outline")
        self.export = button("Export meshes and model…", self._export, "export")
        self._arrange()
        self.setWindowTitle(f"New views of plot {sitter.plot.id} in {survey}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        size_window(self, 1160, 680)
        begun = (m for m in terms.METHODS if self._is_training(m) or self._kept(m).card)
        self.method.offer(terms.METHODS, next(begun, ""))
        studio.changed.connect(self._follow)
        session.leaving.connect(self.reject)
        for said in session.news, session.problem:  # the window's own lines may be hidden
            said.connect(self.news.setText)

    def open(self) -> None:
        super().open()
        RepaintOnExpose(self)
        self._follow()

    def done(self, result: int) -> None:
        self.easel.show_model(None)
        self._session.background.drop(MESHING)
        self.solid.shut()
        super().done(result)

    def _arrange(self) -> None:
        self._right = QStackedWidget()
        for page in self.easel, self.lesson:
            self._right.addWidget(page)
        grid, close = QGridLayout(self), button("Close", self.reject)
        grid.addWidget(row(label("3D view", bold=True), None, self.mesh, self.colored), 0, 0)
        training = self.method, self.effort, self.train
        head = row(label("New view", bold=True), None, *training)
        grid.addWidget(head, 0, 1)
        grid.addWidget(self.solid, 1, 0)
        grid.addWidget(self._right, 1, 1)
        grid.addWidget(
            row(self.scores, self.words, column(self.advanced, None), grow=self.words), 2, 0, 1, 2
        )
        buttons = self.held_out, self.save, self.export, close
        grid.addWidget(row(self.news, *buttons, grow=self.news), 3, 0, 1, 2)
        for side in 0, 1:  # alike, so that the two pictures match
            grid.setColumnStretch(side, 1)
            grid.setColumnMinimumWidth(side, head.sizeHint().width())
        grid.setRowStretch(1, 1)

    def _kept(self, method: str = "") -> Kept:
        method = method or self.method.chosen
        return kept_views(self._session.project, self._survey, self._sitter, method)

    def _is_training(self, method: str) -> bool:
        return bool(self._studio.activity) and self._studio.files == self._kept(method).files

    def _follow(self) -> None:
        studio, kept, training = self._studio, self._kept(), self._is_training(self.method.chosen)
        self._right.setCurrentWidget(self.lesson if training else self.easel)
        self.train.setEnabled(not studio.activity)
        self.train.setText("Train again" if kept.card or kept.stale else "Train")
        for control in self.held_out, self.save, self.export:
            control.setEnabled(kept.card is not None)
        for look in self.mesh, self.colored:
            look.setVisible(kept.card is not None)
        if studio.activity:
            self.news.setText(f"Plot {studio.plot_id} is being trained, even if you close this.")
        else:
            self.news.setText("Drag the 3D view to turn the plot." if kept.card else "")
        problem = studio.problem * (studio.files == kept.files)
        self.scores.setText(_table(kept.card) if kept.card else "")
        lines = [problem, *_findings(kept.card)] if kept.card else [_BEFORE]
        self.words.setPlainText("\n".join(filter(None, lines)))
        if kept.card is None:
            self.easel.show_model(None, problem or (_STALE if kept.stale else _UNTRAINED))
        if kept.card != self._card:
            self._card = kept.card
            self._load(kept)

    def _load(self, kept: Kept) -> None:
        background, model = self._session.background, kept.files.model

        def show(meshes: dict[str, ShownMesh]) -> None:
            self._meshes = meshes
            self.mesh.offer({name: _MESHES[name] for name in meshes}, [*meshes][-1])
            if not self._framed:
                self._framed = True
                self.solid.frame(self._sitter.plot, meshes["cloud"].vertices[:, 2])
            self._draw()
            self.easel.show_model(model)

        def failed(failure: Failed) -> None:
            self.easel.show_model(None, failure.message)

        background.drop(MESHING)
        self._meshes = {}
        self._draw()
        if kept.card:
            self.easel.show_model(None, "Loading…")
            work = partial(shown_meshes, model, self._sitter.survey)
            background.run("views", work, show, failed, slot=MESHING)

    def _draw(self) -> None:
        self.solid.show_mesh(self._meshes.get(self.mesh.chosen), self.colored.isChecked())

    def _train(self) -> None:
        steps = int(self.steps.value() or self.effort.chosen)
        recipe = terms.Recipe(self.method.chosen, steps, int(self.seed.value()))
        self._studio.start(self._sitter, self._kept().files, recipe)

    def _open_sheet(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._kept().files.held_out))

    def _save(self) -> None:
        session, start = self._session, self._session.project.folder / "new_view.png"
        if out := dialogs.choose_new_file(self, "Save the picture", start, {"Picture": ".png"}):
            viewpoint = self.solid.viewpoint(_SAVED_PX)
            work = partial(save_view, self._kept().files.model, viewpoint, out)
            self.news.setText(f"Saving {out}…")
            session.background.run(
                None, work, lambda _: session.news.emit(f"Saved {out}"), label="Rendering"
            )

    def _export(self) -> None:
        session, files = self._session, self._kept().files.every
        out = dialogs.choose_folder(self, "Export to", session.project.folder)
        if out and dialogs.may_replace(self, out, [file.name for file in files]):
            with session.guarded():
                copy_all(files, out)
                session.news.emit(f"Exported to {out}")


def _findings(card: Card) -> list[str]:
    learned = f"It learned from {card.data}."
    return [f"{terms.verdict(card)} {learned}", _ABOUT, terms.mesh_verdict(card), *card.notes]


def _table(card: Card) -> str:
    rows = [("", "<b>PSNR</b>", "<b>SSIM</b>"), *terms.score_rows(card)]
    cells = "".join("<tr><td>{}<td align=right>{}<td align=right>{}".format(*one) for one in rows)
    return f"<table cellspacing=0 cellpadding=3>{cells}</table>"
