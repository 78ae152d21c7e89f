"""Sends the window's long jobs to a Dask cluster, until it closes."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QWidget

from cropviewer.gui.asking import Asking
from cropviewer.gui.session import Session
from cropviewer.parallel.cluster import count_workers

_ABOUT = (
    "Simulation, and whatever an export still has to measure, can run on a Dask cluster that you "
    "trust. Its workers need the same cropviewer, and must see your files at the same paths."
)


class ClusterDialog(Asking):
    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Use a cluster", "Use")
        self._session = session
        self.address = QLineEdit(session.background.scheduler)
        self.address.setPlaceholderText("tcp://HOST:8786, or empty for this computer")
        self._arrange(_ABOUT, {"Scheduler": self.address})
        self.accepted.connect(self._try)

    def _try(self) -> None:
        background, address = self._session.background, self.address.text().strip()
        if not address:
            background.drop("cluster")
            _use(self._session, "", 0)
            return
        ask, use = partial(count_workers, address), partial(_use, self._session, address)
        background.run(None, ask, use, slot="cluster", label=f"Connecting to {address}")


def _use(session: Session, address: str, workers: int) -> None:
    session.background.scheduler = address
    staff = "1 worker" if workers == 1 else f"{workers} workers"
    place = f"the cluster at {address}, which has {staff}" if address else "this computer"
    session.news.emit(f"Long jobs now run on {place}.")
