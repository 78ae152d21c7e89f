"""How quickly the real window answers. Run it on an otherwise idle machine, with a display.

python -m benchmarks.interaction
"""

import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from statistics import median

import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, Qt, QTimer

from benchmarks.stage import window_and_demo
from tests.window.driver import App

DWELL_S = 5


def seconds(work: Callable[[], object], repeats: int) -> float:
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


class Watch(QObject):
    """Notes the window's longest pause in each phase, and when the photo is painted."""

    def __init__(self, app: App) -> None:
        super().__init__()
        self.phase = ""
        self.on_paint: Callable[[], None] = lambda: None
        self.pauses: dict[str, float] = {}
        self._last = time.perf_counter()
        self._timer = QTimer(self, interval=10, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._tick)
        self._timer.start()
        app.window.ears.photo.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint:
            self.on_paint()
        return False

    def _tick(self) -> None:
        pause, self._last = time.perf_counter() - self._last, time.perf_counter()
        self.pauses[self.phase] = max(self.pauses.get(self.phase, 0), pause)


def click_to_mask(app: App, watch: Watch, x: float) -> float:
    # Waits in a real event loop, as the app does: polling would take CPU from SAM.
    loop = QEventLoop()
    watch.on_paint = lambda: None if app.marker.marking.waits_for_sam else loop.quit()
    start = time.perf_counter()
    app.click(app.window.ears.photo, (x, 380), modifier=Qt.KeyboardModifier.ControlModifier)
    loop.exec()
    spent = time.perf_counter() - start
    app.settle()
    app.pause(0.3)
    app.press("Esc")
    return spent


def in_the_window(app: App, demo: Path) -> dict[str, float]:
    watch, background, sam = Watch(app), app.window.session.background, app.marker.sam
    watch.phase = "opening the project"
    app.drop(demo)
    names = list(app.project.captures)
    watch.phase = "loading SAM"
    app.wait(lambda: sam.is_ready(names[0]) and not background.is_running("sam"))

    # The user arrives at a capture, clicks an ear twice, and moves on after five seconds.
    watch.phase, busy, ready = "clicking and paging", [], []
    for following in names[1:]:
        arrived = time.perf_counter()
        for x in (600, 660):
            app.pause(0.8)
            encoding, spent = background.is_running("encode"), click_to_mask(app, watch, x)
            busy += [spent] * encoding
        app.pause(arrived + DWELL_S - time.perf_counter())
        ready.append(sam.is_ready(following))
        app.press("D")
    app.wait(lambda: background.idle)
    idle = [click_to_mask(app, watch, x) for x in range(560, 740, 12)]

    watch.phase = "drawing plots"
    app.press("Ctrl+2")
    for plot in list(app.project.plots.values())[:6]:
        app.click_map(plot.middle)
        app.pause(0.1)
        app.drag(app.window.field.map, plot.middle, np.add(plot.middle, 0.5))
        app.settle()
    print(f"Next capture encoded after {DWELL_S} s: {sum(ready)} of {len(ready)}")
    for phase, pause in watch.pauses.items():
        print(f"Longest pause of the window, {phase}: {1000 * pause:.0f} ms")
    return {"idle": median(idle), "while encoding ahead": median(busy)}


def bare_calls(clicks: dict[str, float]) -> None:
    import torch

    from cropviewer.core.progress import silent
    from cropviewer.ears.fragment import lift_fragment
    from cropviewer.ears.model import CompletionModel, new_network
    from cropviewer.ears.sam import load_sam
    from cropviewer.ears.sam_download import download_sam
    from cropviewer.learning.cards import shipped_model
    from tests.foreign import ForeignEar, see

    sam, photo = load_sam(download_sam(silent)), np.zeros((720, 1280, 3), np.uint8)
    print(f"SAM's encoder: {seconds(lambda: sam.embed(photo, silent), 2):.2f} s")
    embedding = sam.embed(photo, silent)
    prompt = torch.full((1, 2), 500.0), torch.ones(1).long(), torch.zeros(0)
    prompt = tuple(part.to(embedding["0"].device) for part in prompt)
    decoder = seconds(lambda: sam.decode(embedding, *prompt, several=True)[0].cpu(), 20)
    print(f"SAM's bare decoder: {1000 * decoder:.0f} ms")
    for when, spent in clicks.items():
        print(f"Click to drawn mask, {when}: {1000 * spent:.0f} ms, {spent / decoder:.2f}x")

    fragment = lift_fragment(*see(ForeignEar(0.2, 0.05), np.random.default_rng(0)))
    compact = CompletionModel.load(shipped_model("maize"))
    network = new_network("paper").to(embedding["0"].device).eval()
    network.prior_shape.normal_()  # untrained weights take as long as trained ones
    paper = CompletionModel("paper", compact.shape, network, (1, 1))
    ours, theirs = (seconds(lambda m=model: m.complete(fragment), 9) for model in (compact, paper))
    print(
        f"Completion: {1000 * ours:.1f} ms; "
        f"paper preset {1000 * theirs:.0f} ms, {theirs / ours:.0f}x"
    )


if __name__ == "__main__":
    with window_and_demo() as (window, project):
        click_times = in_the_window(window, project)
    # In another process: the LLVM in torch and the one in Mesa crash when they meet.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        pool.submit(bare_calls, click_times).result()
