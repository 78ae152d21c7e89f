import os
import queue
import subprocess
import sys
import time
from functools import partial

import psutil
import pytest

from cropviewer.core.errors import InputError
from cropviewer.core.progress import Check, Curves
from cropviewer.jobs.worker import Failed, Finished, Job, Progressed, Worker

CURVES = Curves(1, 9, (Check(0, None, 2.5),))


def endless(progress):
    while True:
        progress(0.5, "Working")
        time.sleep(0.01)


def deaf(progress):
    progress(0, "Stuck")
    time.sleep(600)


def learning(watch):
    while not watch(CURVES):
        time.sleep(0.01)
    return "the best so far"


def refuse():
    raise InputError("Not this file.")


class Run:
    def __init__(self, worker, work, rank=0):
        self.events = queue.Queue()
        self.job = Job(work, self.events.put, rank)
        worker.submit(self.job)

    def next(self):
        return self.events.get(timeout=120)

    def outcome(self):
        while isinstance(event := self.next(), Progressed):
            pass
        return event


@pytest.fixture
def worker():
    made = Worker(disposable=True)
    yield made
    made.close()


def test_work_runs_in_another_process_which_outlives_an_error(worker):
    first = Run(worker, os.getpid).outcome()
    assert first.result != os.getpid()
    assert Run(worker, refuse).outcome() == Failed("Not this file.")
    assert Run(worker, os.getpid).outcome() == first


@pytest.mark.parametrize("work", [endless, deaf])
def test_a_job_can_be_cancelled(worker, work):
    run = Run(worker, work)
    assert isinstance(run.next(), Progressed)
    worker.cancel(run.job)
    assert run.outcome().cancelled
    assert Run(worker, partial(abs, -3)).outcome() == Finished(3)


def test_training_shows_its_curves_and_wraps_up_when_asked(worker):
    run = Run(worker, learning)
    assert run.next().curves == CURVES
    run.job.wrapping_up = True
    assert run.outcome() == Finished("the best so far")


def test_a_killed_worker_fails_only_its_job_and_the_urgent_go_first(worker):
    doomed = Run(worker, endless)
    assert doomed.next() == Progressed(0.5, "Working")
    later, urgent = (Run(worker, now, rank) for rank in (1, 0))
    psutil.Process(worker.pid).kill()
    assert "stopped unexpectedly" in doomed.outcome().message
    assert urgent.outcome().result < later.outcome().result


def test_a_held_worker_stands_still_and_then_goes_on(worker):
    run = Run(worker, endless)
    run.next()
    worker.hold(True)
    worker.cancel(run.job)
    with pytest.raises(queue.Empty):
        while isinstance(run.events.get(timeout=0.3), Progressed):
            pass
    worker.hold(False)
    assert run.outcome().cancelled


def now():
    return time.perf_counter_ns()


def test_no_worker_outlives_a_killed_app():
    script = (
        "import time; from cropviewer.jobs.worker import *; from tests.test_worker import deaf\n"
        "w = Worker(); w.submit(Job(deaf, lambda e: print(w.pid, flush=True))); time.sleep(600)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as app:
        orphan = psutil.Process(int(app.stdout.readline()))
        app.kill()
        # The worker shares the pipe, so the pipe ends only when the worker has.
        assert app.communicate(timeout=60)[0] == b""
    assert orphan.pid != app.pid
