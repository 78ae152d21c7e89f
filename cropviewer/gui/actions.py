"""Commands, from which the menus, the shortcuts, the tool buttons and the help are all built."""

from collections.abc import Callable
from dataclasses import dataclass
from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu, QWidget

from cropviewer.gui.icons import icon

MENUS = "File", "Edit", "View", "Ears", "Field", "Help"


@dataclass(frozen=True)
class Command:
    name: str
    text: str
    run: Callable[[], object]
    keys: tuple[str, ...] = ()
    icon: str = ""
    short: str = ""  # its text on a tool button
    within: QWidget | None = None  # its keys work only there, and it is in no menu


class Actions:
    def __init__(self, window: QMainWindow) -> None:
        self._window = window
        self._menus: dict[str, QMenu] = {
            name: window.menuBar().addMenu(f"&{name}") for name in MENUS
        }
        self._actions: dict[str, QAction] = {}
        self._commands: list[tuple[str, Command]] = []
        self._need_a_project: list[QAction] = []

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def add(self, path: str, *commands: Command, needs_project: bool = False) -> None:
        """Adds the commands, as one group, to a menu such as "File" or "File > Import"."""
        menu = self._menu(path)
        if not commands[0].within and not menu.isEmpty():
            menu.addSeparator()
        for command in commands:
            action = QAction(command.text, self._window)
            action.setIconText(command.short or command.text.rstrip("…"))
            action.setToolTip(
                f"{command.text} ({_keys(command)})" if command.keys else command.text
            )
            action.setShortcuts([QKeySequence(key) for key in command.keys])
            if command.icon:
                action.setIcon(icon(command.icon))
            action.triggered.connect(lambda _=False, run=command.run: run())
            if command.within:
                action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)
            (command.within or menu).addAction(action)
            self._actions[command.name] = action
            self._commands.append((path, command))
            if needs_project:
                self._need_a_project.append(action)

    def enable_for(self, page: str) -> None:
        """`page` names the workspace on screen, and is empty while there is no project."""
        usable = {"Edit": bool(page), "View": bool(page)}
        usable |= {workspace: page == workspace for workspace in ("Ears", "Field")}
        for path, command in self._commands:
            if (top := path.partition(" > ")[0]) in usable:
                self[command.name].setEnabled(usable[top])
        for action in self._need_a_project:
            action.setEnabled(bool(page))

    def yield_keys(self, typing: bool) -> None:
        """While the user types in a box, Enter and Esc belong to the box."""
        for _, command in self._commands:
            keys = [key for key in command.keys if not typing or "Ctrl" in key]
            self[command.name].setShortcuts([QKeySequence(key) for key in keys])

    def help_html(self) -> str:
        sections = []
        for menu in sorted(self._menus, key=lambda path: MENUS.index(path.partition(" > ")[0])):
            rows = "".join(
                f"<tr><td width=150><b>{escape(_keys(c))}</b></td><td>{escape(c.text)}</td></tr>"
                for in_menu, c in self._commands
                if in_menu == menu and c.keys
            )
            sections.append(f"<h3>{escape(menu)}</h3><table>{rows}</table>" if rows else "")
        return "".join(sections)

    def _menu(self, path: str) -> QMenu:
        if path not in self._menus:
            top, _, title = path.partition(" > ")
            self._menus[path] = self._menus[top].addMenu(title)
        return self._menus[path]


def _keys(command: Command) -> str:
    keys = (QKeySequence(key) for key in command.keys if key != "Enter")
    native = QKeySequence.SequenceFormat.NativeText
    return " or ".join(key.toString(native).replace("Return", "Enter") for key in keys)
