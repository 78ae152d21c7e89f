"""The Models workspace: each subject's models with their cards, and making new ones."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QTextBrowser, QWidget

from cropviewer.gui import dialogs
from cropviewer.gui.actions import Actions
from cropviewer.gui.models.biomass.subject import BiomassModels
from cropviewer.gui.models.ears.subject import EarModels
from cropviewer.gui.models.lai.subject import LaiModels
from cropviewer.gui.models.scoring import Scores, ScoringDialog
from cropviewer.gui.models.shelf import copy_in, copy_out, own_models, read_cards
from cropviewer.gui.models.subject import Subject
from cropviewer.gui.models.training import TrainingPanel
from cropviewer.gui.session import Session
from cropviewer.gui.table import Column, RowsTable
from cropviewer.gui.widgets import button, column, row, split, tabs
from cropviewer.gui.workspace import Workspace
from cropviewer.learning.cards import SHIPPED, SUFFIX, Card
from cropviewer.workflows.rows import Row
from cropviewer.workflows.snapshots import inputs_of

_COLUMNS = (
    Column("name", "Model"),
    Column("subject", "For", 112),
    Column("origin", "From", 90),
    Column("used", "In use"),
)


class ModelsWorkspace(Workspace):
    def __init__(self, session: Session, actions: Actions) -> None:
        super().__init__()
        self._session = session
        kinds: tuple[type[Subject], ...] = EarModels, LaiModels, BiomassModels
        workflows = {name: work for kind in kinds for name, work in kind.workflows.items()}
        self.training = TrainingPanel(session, workflows)
        self.ears = EarModels(session, self.training.start)
        self.lai = LaiModels(session, self.training.start, actions["readings"])
        self.biomass = BiomassModels(session, self.training.start, actions)
        self._subjects: tuple[Subject, ...] = self.ears, self.lai, self.biomass
        self._cards: dict[Path, Card] = {}
        self._own: list[Path] = []  # as they were when the cards were read
        self._chosen = Path()
        self._guessing = True  # at the subject, until the user has chosen one in this project
        self._heading = tabs({})  # a bar on its own would not show its choice in the dark
        self.subjects, self.forms = self._heading.tabBar(), QStackedWidget()
        self.table, self.card = RowsTable("No models.", stretch=0), QTextBrowser()
        self.pages = tabs({"Model card": self.card})
        self.use = button("Use in this project", self._use, "check")
        self.add = button("Add a model file…", self._add)
        self.save = button("Save it to a file…", self._save)
        self.score = button("Score on simulation…", self._score)
        for subject in self._subjects:
            self._take_in(subject)
        self._arrange()
        self.subjects.currentChanged.connect(self._show_subject)
        self.subjects.tabBarClicked.connect(self._settle)
        self.table.chosen.connect(self._read)
        self.training.trained.connect(self._trained)
        session.opened.connect(self._opened)
        session.changed.connect(self._follow)
        self._show_subject()

    @property
    def subject(self) -> Subject:
        return self._subjects[self.subjects.currentIndex()]

    def hint(self) -> str:
        return self.subject.hint

    def show_form(self, form: QWidget) -> None:
        self._guessing = False
        for number, subject in enumerate(self._subjects):
            if form in subject.forms.values():
                self.subjects.setCurrentIndex(number)
        for forms in self.forms.findChildren(QTabWidget):
            if forms.indexOf(form) >= 0:
                forms.setCurrentWidget(form)

    def add_file(self, path: Path) -> None:
        """It joins the list, and is not used until the user says so."""
        with self._session.guarded():
            kinds = [kind for subject in self._subjects for kind in subject.kinds]
            self._present(copy_in(path, self._session.project.models, kinds))
            self._session.news.emit(f"Added {path.name}. Read its card before you use it.")

    def event(self, event: QEvent) -> bool:
        """Models are deleted, or copied in, in a file manager."""
        looks = event.type() in (QEvent.Type.WindowActivate, QEvent.Type.Show)
        if looks and own_models(self._session) != self._own:
            self._session.refresh()
        return super().event(event)

    def showEvent(self, event: QShowEvent) -> None:
        wanted = [number for number, subject in enumerate(self._subjects) if subject.is_wanted]
        if self._guessing and not event.spontaneous():
            self.subjects.setCurrentIndex(max(wanted, default=0))

    def _take_in(self, subject: Subject) -> None:
        self._heading.addTab(QWidget(), subject.title)
        self.forms.addWidget(tabs(subject.forms))
        for title, report in subject.reports.items():
            self.pages.addTab(report, title)
        subject.made.connect(self._list)
        subject.reported.connect(self._show_report)

    def _arrange(self) -> None:
        self._heading.setFixedHeight(self.subjects.sizeHint().height())
        buttons = column(row(self.use, self.score), row(self.add, self.save))
        listed = column(self._heading, self.table, buttons, grow=self.table)
        left = split(Qt.Orientation.Vertical, (listed, 215), (self.forms, 465))
        right = split(Qt.Orientation.Vertical, (self.training, 340), (self.pages, 340))
        self.fill_with(split(Qt.Orientation.Horizontal, (left, 490), (right, 790)))

    def _opened(self) -> None:
        self._chosen, self._guessing = Path(), True
        self.pages.setCurrentWidget(self.card)
        self._list()

    def _follow(self) -> None:
        if own_models(self._session) == self._own:
            self._fill()
        else:
            self._list()

    def _settle(self) -> None:
        self._guessing = False

    def _list(self, new: Path | None = None) -> None:
        """A `new` model is selected, among those of its own subject."""
        shipped = [path for subject in self._subjects for path in subject.shipped]
        self._own, self._cards = own_models(self._session), read_cards(self._session, shipped)
        for number, subject in enumerate(self._subjects):
            if new and new in self._models_of(subject):
                self._chosen, self._guessing = new, False
                self.subjects.setCurrentIndex(number)
        self._show_subject()

    def _models_of(self, subject: Subject) -> list[Path]:
        return [path for path, card in self._cards.items() if card.subject in subject.kinds]

    def _show_subject(self) -> None:
        subject, models = self.subject, self._models_of(self.subject)
        self.forms.setCurrentIndex(self.subjects.currentIndex())
        if self.pages.currentWidget() not in subject.reports.values():
            self.pages.setCurrentWidget(self.card)
        for number in range(1, self.pages.count()):
            self.pages.setTabVisible(number, self.pages.widget(number) in subject.reports.values())
        self.pages.tabBar().setVisible(bool(subject.reports))
        self._fill()
        preferred = (path for path in (self._chosen, *subject.in_use, *models) if path in models)
        self._choose(next(preferred, Path()))
        self.hinted.emit()

    def _show_report(self, report: QWidget) -> None:
        if report in self.subject.reports.values():
            self.pages.setCurrentWidget(report)

    def _fill(self) -> None:
        self.table.fill(_COLUMNS, self._models_of(self.subject), self._row)
        self._offer()

    def _row(self, path: Path) -> Row:
        card = self._cards[path]
        return {
            "name": card.id,
            "subject": self.subject.kinds.get(card.subject),
            "origin": "cropviewer" if path.parent == SHIPPED else "this project",
            "used": "✓" if path in self.subject.in_use else "",
        }

    def _read(self, path: Path, scores: Scores | None = None) -> None:
        self._choose(path, scores)
        self.pages.setCurrentWidget(self.card)

    def _choose(self, path: Path, scores: Scores | None = None) -> None:
        self._chosen, card = path, self._cards.get(path)
        self.table.select(path)
        empty = self.subject.when_empty
        self.card.setHtml(self.subject.page(card, scores or card.scores) if card else empty)
        self.subject.follow({own: self._cards[own] for own in self._models_of(self.subject)}, path)
        self._offer()

    def _offer(self) -> None:
        path, subject = self._chosen, self.subject
        card = self._cards[path] if path in self._models_of(subject) else None
        used, own = path in subject.in_use, path.parent != SHIPPED
        self.use.setText("Stop using it" if used and own else "Use in this project")
        self.use.setEnabled(bool(card and subject.can_use(card)) and (own or not used))
        self.save.setEnabled(bool(card))
        self.score.setEnabled(bool(card and subject.scoring(path, card)))

    def _use(self) -> None:
        path = self._chosen
        shipped = path.parent == SHIPPED or path in self.subject.in_use
        self.subject.use(self._cards[path], "" if shipped else path.name)

    def _add(self) -> None:
        if path := dialogs.choose_file(self, "Add a model", (SUFFIX,)):
            self.add_file(path)

    def _save(self) -> None:
        session, path = self._session, self._chosen
        start = session.project.folder.parent / self._cards[path].id
        if out := dialogs.choose_new_file(self, "Save the model", start, {"Model": SUFFIX}):
            with session.guarded():
                copy_out(path, out, inputs_of(session.project))
                session.news.emit(f"Saved {out}. In another project, press Add a model file.")

    def _score(self) -> None:
        card, path = self._cards[self._chosen], self._chosen
        if scoring := self.subject.scoring(path, card):
            asking, show = ScoringDialog(card.id, scoring, self), partial(self._present, path)
            background, label = self._session.background, f"Scoring {card.id}"
            asking.accepted.connect(
                lambda: background.run(None, asking.work, show, slot="score", label=label)
            )
            asking.open()

    def _present(self, path: Path, scores: Scores | None = None) -> None:
        self._list(path)
        if self._chosen == path:
            self._read(path, scores)

    def _trained(self, path: Path) -> None:
        self._present(path)
        self._session.news.emit("The new model is ready. Read its card before you use it.")
