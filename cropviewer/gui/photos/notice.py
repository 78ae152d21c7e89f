"""Says that a survey is being built, or why its build stopped."""

from collections.abc import Callable

from cropviewer.gui.ribbon import Ribbon
from cropviewer.gui.widgets import button

Act = Callable[[], None]


class BuildNotice(Ribbon):
    def __init__(self, stop: Act, resume: Act, change: Act, discard: Act) -> None:
        buttons = (
            button("Stop", stop),
            button("Resume", resume),
            button("Change…", change),
            button("Give up", discard),
        )
        super().__init__(*buttons)
        self.stop, self.resume, self.change, self.discard = self._buttons = buttons
        self.hide()

    def show_running(self, name: str) -> None:
        self._show(f"Building “{name}”. You can work meanwhile, or stop and resume later.", True)

    def show_stopped(self, name: str, cause: str = "") -> None:
        if cause:
            self._show(f"{name} was not built. {cause}", False, failed=True)
        else:
            self._show(f"The build of {name} is unfinished. It resumes where it stopped.", False)
        self.resume.setText("Try again" if cause else "Resume")

    def _show(self, words: str, running: bool, failed: bool = False) -> None:
        self.say(words, warning=failed)
        for one in self._buttons:
            one.setVisible(running == (one is self.stop))
        self.show()
