"""Asks which trial with cuts to simulate."""

from functools import partial

from PySide6.QtWidgets import QWidget

from cropviewer.gui.asking import Asking
from cropviewer.gui.models.advanced import number_box, seed_box, value_box
from cropviewer.gui.session import Session
from cropviewer.gui.widgets import Choice
from cropviewer.simulate.cut_trials import LENGTHS_M
from cropviewer.workflows.biomass_simulation import CROPS, MOST_POINTS_PER_M2
from cropviewer.workflows.demo import projects_folder
from cropviewer.workflows.simulated_project import make_biomass_project, unused_folder

JOB = "simulate cuts"  # the slot of its work
_SENSORS = {"lidar": "LiDAR", "photos": "Photogrammetry, which sees only the surface"}
_ABOUT = (
    "It opens as a new project, with its surveys, plots and cuts, and each plot's true biomass "
    "to check a model against. The usual trial takes about half a minute to make."
)


class TrialDialog(Asking):
    """The status bar follows the work, after it has closed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent, "Simulate a trial with cuts", "Simulate")
        self._session = session
        self.crop, self.sensor = Choice(self._offer_usual), Choice(lambda: None)
        self.crop.offer({crop: crop.title() for crop in CROPS})
        self.sensor.offer(_SENSORS)
        self.plots, self.dates, self.cuts = value_box(1, 1), value_box(1, 1), number_box(1, 1)
        self.plots.valueChanged.connect(self.cuts.setMaximum)
        self.density = value_box(1, MOST_POINTS_PER_M2, step=100, unit=" points per m²")
        self.length = value_box(*LENGTHS_M, decimals=1, unit=" m")
        self.seed = seed_box()
        self._arrange(
            _ABOUT,
            {
                "Crop": self.crop,
                "Surveys": self.sensor,
                "Plots": self.plots,
                "Plots that are cut": self.cuts,
                "Dates": self.dates,
            },
            {"Density": self.density, "Length of a plot": self.length, "Seed": self.seed},
        )
        self._offer_usual()
        self.accepted.connect(self._simulate)

    def _offer_usual(self) -> None:
        trial = CROPS[self.crop.chosen]
        self.plots.setMaximum(trial.most_plots)
        self.dates.setMaximum(len(trial.dates))
        self.cuts.setSpecialValueText(f"Up to {trial.usual_cuts}" if trial.usual_cuts else "All")
        for box, usual in (
            (self.plots, trial.usual_plots),
            (self.cuts, 0),
            (self.dates, trial.usual_dates),
            (self.density, trial.usual_points_per_m2),
            (self.length, trial.usual_length_m),
        ):
            box.setValue(usual)

    def _simulate(self) -> None:
        session, crop = self._session, self.crop.chosen
        work = partial(
            make_biomass_project, unused_folder(projects_folder(), crop), self.sensor.chosen,
            crop=crop, plots=int(self.plots.value()), cuts=int(self.cuts.value()) or None,
            dates=int(self.dates.value()), points_per_m2=self.density.value(),
            length_m=self.length.value(), seed=int(self.seed.value()),
        )  # fmt: skip
        session.background.run(
            None, work, lambda made: session.wanted.emit([made]), slot=JOB, label="Simulating"
        )
