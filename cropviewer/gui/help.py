"""The Help menu, and the pages of text that it opens."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QTextBrowser, QVBoxLayout, QWidget

from cropviewer.formats.zed import HOW_TO_GET
from cropviewer.gui.actions import Actions, Command
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import button, row
from cropviewer.workflows.doctor import Finding, diagnose

_MOUSE = (
    "<h3>Mouse</h3><p><b>Photo:</b> a click includes, Shift+click or right-click excludes, and a "
    "drag draws a box.<br>"
    "<b>Map:</b> two clicks make a plot. Shift+click and Shift+drag select several."
    "<br><b>Both:</b> a click on an ear or a plot selects it, and Ctrl+click starts a new one "
    "there. The wheel zooms, and middle-drag or Space+drag pans.<br>"
    "<b>3D:</b> the left button rotates and the right pans.</p>"
)
_NO_SDK = (
    f"<h3>The ZED SDK is not installed</h3><p>{escape(HOW_TO_GET)}</p><p>Folders of pictures and "
    "depth that were exported from a ZED open without it: choose <b>File > Open captures</b>.</p>"
)


class Help:
    def __init__(self, session: Session, actions: Actions, window: QWidget) -> None:
        self._session, self._actions, self._window = session, actions, window
        actions.add(
            "Help",
            Command("keys", "Mouse and keys", self._show_keys, ("F1",)),
            Command("doctor", "Check this computer", self._diagnose),
        )

    def explain_missing_sdk(self) -> None:
        self._show("The ZED SDK", _NO_SDK, 260)

    def _show_keys(self) -> None:
        self._show("Mouse and keys", _MOUSE + self._actions.help_html())

    def _diagnose(self) -> None:
        def show(findings: list[Finding]) -> None:
            lines = (
                f"<p><b>{f.subject}</b> ({f.verdict}): {escape(f.detail)}</p>" for f in findings
            )
            self._show("This computer", "".join(lines))

        self._session.background.run(None, diagnose, show, slot="doctor", label="Checking")

    def _show(self, title: str, html: str, height: int = 560) -> None:
        dialog, text = QDialog(self._window), QTextBrowser()
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setWindowTitle(title)
        dialog.resize(560, height)
        text.setHtml(html)
        layout = QVBoxLayout(dialog)
        layout.addWidget(text)
        layout.addWidget(row(None, button("Close", dialog.close)))
        dialog.show()
