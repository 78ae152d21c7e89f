"""The window's light and dark colours. Qt's own make selected, greyed and hinted text too faint."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QGuiApplication, QPalette
from PySide6.QtWidgets import QApplication

_Role = QPalette.ColorRole
_TEXTS = _Role.WindowText, _Role.Text, _Role.ButtonText
_LIGHT_AND_DARK = {
    (_Role.Window,): ("#f0f1f2", "#30343a"),
    (_Role.Button,): ("#f0f1f2", "#3d424a"),
    (_Role.Base,): ("#ffffff", "#23262b"),
    (_Role.AlternateBase,): ("#f4f6f8", "#2a2e34"),
    _TEXTS: ("#14171a", "#eceef1"),
    (_Role.PlaceholderText,): ("#5c636b", "#a9b0b9"),
    (_Role.Highlight, _Role.Accent): ("#0068a5", "#1b6ca3"),
    (_Role.HighlightedText,): ("#ffffff", "#ffffff"),
    (_Role.Link, _Role.LinkVisited): ("#005f96", "#7cc4f0"),
}
_DISABLED = "#747b83", "#a0a7b0"
_DARK_BOX = "#59616b"


class SystemTheme(QObject):
    """While it lives, the application is light or dark as the system is."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        hints = QGuiApplication.styleHints()
        hints.colorSchemeChanged.connect(self._follow)
        self._follow(hints.colorScheme())

    def _follow(self, scheme: Qt.ColorScheme) -> None:
        dark = scheme == Qt.ColorScheme.Dark
        if scheme == Qt.ColorScheme.Unknown:  # some Linux desktops give only their colours
            dark = QApplication.palette().window().color().lightnessF() < 0.5
        palette = _palette(dark)
        QApplication.setPalette(palette)
        if dark:  # Fusion rims a box in a shade of the window, which is lost in the dark
            palette.setColor(_Role.Base, QColor(_DARK_BOX))
        for ticked in ("QCheckBox", "QRadioButton"):
            QApplication.setPalette(palette, ticked)  # type: ignore[arg-type]  # stub is wrong


def _palette(dark: bool) -> QPalette:
    shades = (QColor(_LIGHT_AND_DARK[role,][dark]) for role in (_Role.Button, _Role.Window))
    palette = QPalette(*shades)  # which works out the colours of rims and shadows
    for roles, colors in _LIGHT_AND_DARK.items():
        for role in roles:
            palette.setColor(role, QColor(colors[dark]))
    for role in _TEXTS:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(_DISABLED[dark]))
    palette.setColor(QPalette.ColorGroup.Disabled, _Role.Button, palette.window().color())
    return palette
