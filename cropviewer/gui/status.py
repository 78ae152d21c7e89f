"""The status bar, and the banner that shows a problem."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QProgressBar, QPushButton, QStatusBar

from cropviewer.gui.ribbon import Ribbon
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, label, row, shrinking_label

_NEWS_MS = 6000
_READ_WITHIN_S = 20


class Banner(Ribbon):
    """A problem stays in view until it is dismissed or outdated, and never blocks the work."""

    def __init__(self) -> None:
        super().__init__(dismiss := QPushButton("Dismiss"))
        dismiss.clicked.connect(self.hide)
        self._told = 0.0
        self.hide()

    def tell(self, message: str) -> None:
        self.say(message, warning=True)
        self._told = time.monotonic()
        self.show()

    def pass_on(self) -> None:
        """The user has gone on working."""
        if time.monotonic() - self._told > _READ_WITHIN_S:
            self.hide()


class StatusBar(QStatusBar):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._background, self._hint = session, session.background, ""
        self.message, self.doing, self.device, self.saved = (
            shrinking_label(),
            label(),
            label(),
            label(),
        )
        self.bar = QProgressBar(maximum=1000, textVisible=False)
        self.bar.setFixedSize(110, 12)
        self.cancel = button("Cancel", self._cancel)
        self.cancel.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._job = row(self.doing, self.bar, self.cancel)
        self.setFixedHeight(self._job.sizeHint().height() + 6)
        self.addWidget(self.message, 1)
        for widget in (self._job, self.device, self.saved):
            self.addPermanentWidget(widget)
        for words in (self.message, self.device, self.saved):
            words.setIndent(8)
        self._news = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._news.timeout.connect(lambda: self.message.setText(self._hint))
        session.news.connect(self._announce)
        session.device_known.connect(self.device.setText)
        session.saved.connect(self._show_saved)
        session.opened.connect(lambda: self._show_saved(True))
        # Queued, because a progress bar repaints at once, while other views may be half updated.
        self._background.activities_changed.connect(
            self._show_job, Qt.ConnectionType.QueuedConnection
        )
        self._show_job()

    def set_hint(self, hint: str) -> None:
        if hint != self._hint:
            self._hint = hint
            self._news.stop()
            self.message.setText(hint)

    def _show_saved(self, saved: bool) -> None:
        state = "Saved" if saved else "Not saved"
        self.saved.setText("Read-only" if self._session.is_read_only else state)

    def _cancel(self) -> None:
        if activities := self._background.activities:
            activities[-1].cancel()

    def _announce(self, news: str) -> None:
        self.message.setText(news)
        self._news.start()

    def _show_job(self) -> None:
        activities = self._background.activities
        self._job.setVisible(bool(activities))
        if not activities:
            return
        newest = activities[-1]
        text = self.fontMetrics().elidedText(newest.doing, Qt.TextElideMode.ElideRight, 280)
        if left := newest.time_left:
            text += f", {left}"
        if len(activities) > 1:
            text += f" (and {len(activities) - 1} more)"
        self.doing.setText(text)
        self.bar.setMaximum(1000 if newest.share else 0)
        self.bar.setValue(round(1000 * newest.share))
