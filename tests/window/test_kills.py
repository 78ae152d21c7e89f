"""Kills the app at 100 random moments, and looks at what each kill has left."""

import random
import shutil
import sqlite3
import time
import zipfile
from collections import Counter
from contextlib import closing, suppress
from functools import partial
from multiprocessing import forkserver
from pathlib import Path

import psutil
import pytest

from cropviewer.formats.layouts import write_layout
from cropviewer.project.migrations import FORMAT
from cropviewer.project.store import Project
from cropviewer.workflows.export import FILES, export_project
from tests import terraces
from tests.conftest import read_csv
from tests.releases import holds, released, stored
from tests.window import forks
from tests.window.lives import Plan, nursery
from tests.window.scripts import VARIETIES, State, ear_edit, field_edit, script, slot_at

# How many kills aim at each kind of moment. Within its kind, a moment is random.
AIMS = {
    "statement": 25,
    "commit": 18,
    "any": 10,
    "reading": 6,
    "measuring": 6,
    "exporting": 6,
    "frozen": 3,
    "children": 2,
    "migration": 14,
    "creation": 10,
}
EAR_SHARE = 0.3  # of the kills that need no survey
OLD = b"an older export"


class Life:
    """One run of the app, as its killer knows it."""

    def __init__(self, pipe, plan):
        self._pipe, self._server = pipe, psutil.Process(forkserver._forkserver._forkserver_pid)
        self._strangers, self._family = _offspring(self._server), set()
        self.news = Counter()
        pipe.send(plan)
        self._process = psutil.Process(pipe.recv()[1])

    @property
    def jobs(self):
        """Those that were running at the last news."""
        begun = {news[1]: count for news, count in self.news.items() if news[0] == "begun"}
        return {job for job, count in begun.items() if count > self.heard("ended", job)}

    def heard(self, *news):
        return self.news[news]

    def family(self):
        """Every process that it has started, and theirs, as far as they have been seen."""
        self._family |= _offspring(self._server) - self._strangers
        self._family |= _offspring(self._process) if self._process.is_running() else set()
        return [process for process in self._family if _status(process) != "gone"]

    def wait(self, condition, every_s=1):
        deadline = time.monotonic() + 90
        while not condition():
            assert time.monotonic() < deadline, self.news
            if self._pipe.poll(every_s):
                news = self._pipe.recv()
                assert news[0] != "failed", news[1]
                self.news[news] += 1

    def kill(self):
        with suppress(psutil.NoSuchProcess):
            self._process.kill()
        try:
            self.wait(lambda: self.heard("died"))
        finally:
            deadline = time.monotonic() + 20
            survivors = self.family()
            while survivors and time.monotonic() < deadline:
                time.sleep(0.02)
                survivors = [one for one in survivors if _status(one) != "gone"]
            for survivor in survivors:
                with suppress(psutil.NoSuchProcess):
                    survivor.kill()
        assert not survivors, "A worker outlived the app."


class Killer:
    def __init__(self, folder, ears):
        self.pipe, self.folder, self.rng = None, folder, random.Random(8)
        self.hits, self.confirmed = Counter(), Counter()
        self.survey = terraces.write_survey(folder / "crop.las")
        self.field = terraces.make_project(folder / "field", self.survey)
        self.ears = terraces.make_project(folder / "marks", ears=ears, measured=False)
        with closing(Project.open(self.ears)) as project:  # SAM takes seconds to start
            project.apply([project.options.put("sam_checkpoint", "none.pth")])
        self.states = {self.field: State((0, 1, 2, 3)), self.ears: State(ears=(("a", 1),))}
        write_layout(folder / "layout.csv", terraces.PLOTS)
        for variety in VARIETIES:
            (folder / variety).mkdir()
            (folder / variety / "book.csv").write_text(f"plot,variety\np0,{variety}\n", "utf-8")

    def statement(self):
        """Between two statements of a transaction."""
        self._editing(lambda life: life.wait(lambda: life.heard("halted")), self.rng.randint(1, 12))

    def commit(self):
        """While SQLite writes its journal and its pages."""
        nth, late_s = self.rng.randint(1, 3), self.rng.uniform(0, 0.001)
        self._editing(partial(_after, "committing", nth, late_s))

    def any(self):
        nth, late_s = self.rng.randint(0, 4), self.rng.uniform(0, 0.05)
        self._editing(partial(_after, "confirmed", nth, late_s))

    def reading(self):
        shutil.rmtree(self.field / "cache")
        aim = partial(self._at_draft, self.field / "cache/surveys", "open_survey", 0.01)
        self._editing(aim, project=self.field)
        with closing(Project.open(self.field)) as project:  # so that the cache must answer
            project.apply(project.plot_results.remove(k) for k, _ in project.plot_results.entries())
        self.check_export()

    def measuring(self):
        def aim(life):
            life.wait(lambda: life.jobs & {"run_plot_tasks", "run_ear_tasks"} or life.heard("idle"))
            time.sleep(self.rng.uniform(0, 0.01))

        self._editing(aim)

    def exporting(self):
        (out := self.folder / "out").mkdir(exist_ok=True)
        for name in FILES:
            (out / name).write_bytes(OLD)
        aim = partial(self._at_draft, out, "export_project", 0.08)
        self._editing(aim, project=self.field, count=1, then=("export_to", out))
        there = {name: (out / name).read_bytes() for name in FILES if (out / name).exists()}
        assert len({content == OLD for content in there.values()}) <= 1, "Old and new are mixed."
        self.hits["in an export's writing"] += any(out.glob(".draft-*"))
        if len(there) == len(FILES) and there["traits.csv"] != OLD:
            self._check_tables(out)

    def frozen(self):
        def aim(life):
            life.wait(lambda: life.heard("idle"))
            life.wait(lambda: psutil.STATUS_STOPPED in map(_status, life.family()), 0.1)
            self.hits["with a frozen worker"] += 1

        self._editing(aim, project=self.field, count=1, then=("click_during_a_job",))

    def children(self):
        def aim(life):
            life.wait(lambda: any("LokyProcess" in _command(one) for one in life.family()), 0.2)
            time.sleep(self.rng.uniform(0, 0.4))
            self.hits["with a worker's child"] += 1

        self._editing(aim, project=self.field, count=0, then=("spread_a_job",))

    def migration(self):
        file = released(1, self.folder / f"migration {self.hits['kills']}")
        _, before = stored(file)
        life = Life(self.pipe, Plan(file.parent, [], self.rng.randint(2, 17)))
        self._kill(life, lambda life: life.wait(lambda: life.heard("halted")))
        self.hits["in a migration"] += bool(_journal(file.parent))
        assert stored(file) == (1, before)
        Project.open(file.parent).close()
        version, after = stored(file)
        assert version == FORMAT and holds(after, before)

    def creation(self):
        folder = self.folder / f"new {self.hits['kills']}"
        plan = Plan(folder, [("import_survey", self.survey)], self.rng.randint(25, 38))
        life = Life(self.pipe, plan)
        self._kill(life, lambda life: life.wait(lambda: life.heard("halted") or life.heard("idle")))
        with closing(Project.open(folder, create=not life.heard("opened"))) as project:
            assert list(project.surveys) in (["crop"], ["crop"] * life.heard("idle"))

    def check_export(self):
        export_project(self.field, self.folder / "check")
        self._check_tables(self.folder / "check")

    def _editing(self, aim, halt_at=0, project=None, count=6, then=None):
        project = project or (self.ears if self.rng.random() < EAR_SHARE else self.field)
        choose = ear_edit if project == self.ears else partial(field_edit, self.folder)
        steps, states = script(
            self.states[project], count, choose, random.Random(self.hits["kills"])
        )
        earlier, journal = {*project.rglob(".draft-*")}, _journal(project)
        life = Life(self.pipe, Plan(project, [*steps, *filter(None, [then])], halt_at))
        self._kill(life, aim)
        assert not (life.heard("opened") and any(draft.exists() for draft in earlier))
        self.hits["in a transaction"] += _journal(project) not in (None, journal)
        self.hits["in the sorting of a survey"] += any(project.glob("cache/surveys/.draft-*"))
        # On a copy, so that the next life has to recover by itself.
        copy = shutil.copytree(project, self.folder / "copy", ignore=lambda *_: ["cache"])
        Project.open(copy).close()
        state, confirmed = State.read(copy / "project.sqlite"), life.heard("confirmed")
        assert state in states[confirmed : confirmed + 2], (steps, confirmed)
        assert not life.heard("idle") or confirmed == count, steps
        shutil.rmtree(copy)
        self.states[project] = state
        self.confirmed.update(step[0] for step in steps[:confirmed])

    def _kill(self, life, aim):
        try:
            aim(life)
        finally:
            life.kill()
        self.hits["kills"] += 1
        self.hits["in a job"] += bool(life.jobs)
        self.hits["in measuring"] += bool(life.jobs & {"run_plot_tasks", "run_ear_tasks"})

    def _at_draft(self, folder, job, within_s, life):
        earlier = {*folder.glob(".draft-*")}
        life.wait(lambda: {*folder.glob(".draft-*")} - earlier or life.heard("ended", job), 0.003)
        time.sleep(self.rng.uniform(0, within_s))

    def _check_tables(self, out):
        """They are whole, and have the true height of each plot that the project holds."""
        slots = {p["plot_id"]: slot_at(float(p["x1"])) for p in read_csv(out / "plot_layout.csv")}
        found = {
            slots[row["plot_id"]]: float(row["height_m"]) for row in read_csv(out / "traits.csv")
        }
        true = {slot: terraces.HEIGHTS_M[slot] for slot in self.states[self.field].plots}
        assert found == pytest.approx(true, abs=0.01)
        with zipfile.ZipFile(out / "tables.xlsx") as workbook:
            assert workbook.testzip() is None
        with closing(sqlite3.connect(out / "traits.gpkg")) as layers:
            assert layers.execute("SELECT count(*) FROM plots").fetchone() == (len(true),)


def _after(what, nth, late_s, life):
    life.wait(lambda: life.heard("opened") and life.heard(what) >= nth)
    time.sleep(late_s)


def _journal(project):
    """When SQLite last wrote one. It is there only while a transaction is under way."""
    with suppress(FileNotFoundError):
        return (project / "project.sqlite-journal").stat().st_mtime_ns


def _offspring(process):
    """psutil's own way reads every process of the computer, which is too slow for this."""
    found = set()
    with suppress(OSError):
        for thread in Path(f"/proc/{process.pid}/task").iterdir():
            with suppress(OSError):
                for pid in (thread / "children").read_text().split():
                    with suppress(psutil.NoSuchProcess):
                        found.add(psutil.Process(int(pid)))
    return found.union(*map(_offspring, found))


def _status(process):
    with suppress(psutil.NoSuchProcess):
        if process.is_running() and (status := process.status()) != psutil.STATUS_ZOMBIE:
            return status
    return "gone"


def _command(process):
    with suppress(psutil.NoSuchProcess):
        return " ".join(process.cmdline())
    return ""


@pytest.mark.skipif(not forks.CAN_FORK, reason="a hundred starts from nothing take too long")
@pytest.mark.skipif(not Path("/proc/thread-self/children").exists(), reason="needs Linux's lists")
def test_a_hundred_kills_lose_nothing_and_leave_no_worker(_fork_server, ears, tmp_path):
    killer = Killer(tmp_path, ears)
    with nursery(tmp_path, [killer.ears, killer.field]) as killer.pipe:
        aims = list(Counter(AIMS).elements())
        for aim in random.Random(8).sample(aims, len(aims)):
            getattr(killer, aim)()
    killer.check_export()
    print(dict(killer.hits), dict(killer.confirmed), sep="\n")

    # A test whose kills all missed would prove nothing.
    least = {"kills": 100, "in a transaction": 10, "in a job": 30, "in a migration": 5}
    least |= {"in the sorting of a survey": 1, "in measuring": 3, "in an export's writing": 1}
    assert {what: killer.hits[what] for what in least if killer.hits[what] < least[what]} == {}
    assert {"accept_ear", "draw", "set_cut", "import_table", "undo"} <= killer.confirmed.keys()
