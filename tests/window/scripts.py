"""Random edits, and what each must leave in the project. It shares no code with the app."""

import json
import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace

from tests.terraces import PLOTS

VARIETIES = "Anna", "Bé 73", "Cleo"


@dataclass(frozen=True)
class State:
    plots: tuple = ()  # their places in PLOTS
    cut_m: float = 0.05
    variety: str = ""  # in the field book
    ears: tuple = ()  # (capture, number)
    ties: tuple = ()  # (capture, plot)

    @classmethod
    def read(cls, file):
        with closing(sqlite3.connect(file)) as database:
            assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            plots, settings, books, ears, ties = (
                {key: json.loads(text) for key, text in database.execute(f"SELECT * FROM {table}")}
                for table in ("plots", "settings", "books", "ears", "ties")
            )
        book = books.get("book.csv")
        return cls(
            tuple(sorted(slot_at(plot["start"][0]) for plot in plots.values())),
            settings.get("ground_cut_m", 0.05),
            book["entries"]["p0"]["lasting"]["variety"] if book else "",
            tuple(sorted((ear["capture"], ear["number"]) for ear in ears.values())),
            tuple(sorted((capture, tie["plot_id"]) for capture, tie in ties.items())),
        )


def slot_at(east_m):
    [slot] = [n for n, plot in enumerate(PLOTS) if abs(plot.start[0] - east_m) < 0.1]
    return slot


def script(state, count, choose, rng):
    """That many steps, and the state before the first and after each."""
    steps, states, done, undone = [], [state], [], []
    while len(steps) < count:
        now, luck = states[-1], rng.random()
        if undone and luck < 0.5:
            step, then = ("redo",), undone.pop()
            done.append(now)
        elif done and luck > 0.7:
            step, then = ("undo",), done.pop()
            undone.append(now)
        else:
            step, then = choose(now, rng)
            done, undone = [*done, now], []
        steps.append(step)
        states.append(then)
    return steps, states


def field_edit(tables, state, rng):
    """`tables` is a folder that holds layout.csv, and a folder with a book.csv for each variety."""
    slot, luck = rng.randrange(len(PLOTS)), rng.random()
    if luck < 0.2:
        return ("import_table", tables / "layout.csv"), replace(state, plots=(0, 1, 2, 3))
    if luck < 0.3:
        variety = rng.choice([one for one in VARIETIES if one != state.variety])
        return ("import_table", tables / variety / "book.csv"), replace(state, variety=variety)
    if luck < 0.45:
        cut_m = rng.choice([one for one in (0.05, 0.1, 0.15) if one != state.cut_m])
        return ("set_cut", cut_m), replace(state, cut_m=cut_m)
    name = "delete_plot" if slot in state.plots else "draw"
    return (name, slot), replace(state, plots=tuple(sorted({*state.plots} ^ {slot})))


def ear_edit(state, rng):
    capture, luck = rng.choice("ab"), rng.random()
    if luck < 0.25:
        ties = dict(state.ties)
        ties[capture] = str(int(ties.get(capture, 100)) + 1)
        return ("tie", capture, ties[capture]), replace(state, ties=tuple(sorted(ties.items())))
    if luck < 0.6 and state.ears:
        ear = rng.choice(state.ears)
        step = ("delete_ear", *ear)
    else:
        ear = capture, max((n for c, n in state.ears if c == capture), default=0) + 1
        step = ("accept_ear", capture, rng.choice([160, 180]))
    return step, replace(state, ears=tuple(sorted({*state.ears} ^ {ear})))
