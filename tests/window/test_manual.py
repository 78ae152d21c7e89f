"""The manual and the window's own messages name only menu entries that are there."""

import re

from tests.test_manual import PROSE, ROOT

MENU = "(?:File|Edit|View|Ears|Field|Help) > "


def entries(menu, above=""):
    for action in menu.actions():
        path = above + action.text().replace("&", "")
        yield from entries(action.menu(), f"{path} > ") if action.menu() else [path]


def test_the_menu_entries_that_are_named_are_there(app):
    there = list(entries(app.window.menuBar()))
    in_manual = re.findall(rf"\*\*({MENU}.+?)\*\*", PROSE)
    assert len(in_manual) > 20
    assert not [name for name in in_manual if not any(one.startswith(name) for one in there)]

    sources = " ".join(path.read_text("utf-8") for path in ROOT.glob("cropviewer/**/*.py"))
    strings_joined = re.sub(r'"\s+f?"', "", sources)
    in_messages = re.findall(rf"(?:<b>|hoose )({MENU}[\w >']+)", strings_joined)
    assert in_messages
    # A message may cut an entry's name short, or run on after it.
    stems = tuple(re.split(r"[…,(]", one)[0].strip() for one in there)
    assert not [
        name
        for name in in_messages
        if not name.startswith(stems) and not any(one.startswith(name.strip()) for one in stems)
    ]
