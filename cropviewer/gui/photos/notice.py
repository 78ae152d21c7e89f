"""Says that a survey is being built, or why its build stopped."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHBoxLayout

from cropviewer.gui.widgets import button, label

Act = Callable[[], None]
_CALM, _FAILED = "#d6ecfa", "#ffe2b8"


class BuildNotice(QFrame):
    def __init__(self, stop: Act, resume: Act, change: Act, discard: Act) -> None:
        super().__init__()
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.stop, self.resume = button("Stop", stop), button("Resume", resume)
        self.change, self.discard = button("Change…", change), button("Give up", discard)
        self._buttons = self.stop, self.resume, self.change, self.discard
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 4, 6, 4)
        layout.addWidget(self.text, 1)
        for one in self._buttons:
            one.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(one)
        self.hide()

    def show_running(self, name: str) -> None:
        self._show(f"Building {name}. You can work meanwhile, or stop and resume later.", True)

    def show_stopped(self, name: str, cause: str = "") -> None:
        if cause:
            self._show(f"{name} was not built. {cause}", False, _FAILED)
        else:
            self._show(f"The build of {name} is unfinished. It resumes where it stopped.", False)
        self.resume.setText("Try again" if cause else "Resume")

    def _show(self, words: str, running: bool, color: str = _CALM) -> None:
        self.setStyleSheet(f"BuildNotice {{ background: {color} }} QLabel {{ color: #1b1b1b }}")
        self.text.setText(words)
        for one in self._buttons:
            one.setVisible(running == (one is self.stop))
        self.show()
