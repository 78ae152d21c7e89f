"""A small model file of each kind, and what loads it. Only those that need torch import it."""

import shutil
from dataclasses import replace

import numpy as np

from cropviewer.biomass.calibration import Calibration, Level
from cropviewer.biomass.forest import Forest
from cropviewer.biomass.indices import Index
from cropviewer.biomass.intervals import Intervals
from cropviewer.biomass.model import BiomassModel, ModelFile, Settings, _loaded
from cropviewer.biomass.scope import Scope, Spans
from cropviewer.core.plots import Bounds, Plot
from cropviewer.lai.surface_model import SurfaceModel
from cropviewer.learning.cards import Card, Comparison, Contest, save_model, shipped_model

_CONTEST = Contest("plots", 9, {"mae": (1.0, 2.0)}, (0.1, 0.2))
CARD = Card("a", "b", "biomass", "c", "d", 1, {}, {"mae": 1}, "", Comparison("e", (_CONTEST,), "f"))


def _biomass(method, scorer):
    scope = Scope(Bounds(0, 0, 9, 9), (5,), ("a",), Spans(*[(0, 1)] * 4), {}, {})
    line = Calibration(1, 1, (5,), (Level(0, 6),))
    settings = Settings(method, "dry", True, line, Intervals(1, 0.1), scope, scorer.stored()[0])
    return lambda path: BiomassModel(settings, scorer).save(path, CARD), _load_biomass


def _load_biomass(path):
    _loaded.cache_clear()
    return ModelFile.of(path).load()


def _shipped(subject):
    return lambda path: shutil.copyfile(shipped_model(subject), path)


def _load_ears(path):
    from cropviewer.ears.model import CompletionModel

    return CompletionModel.load(path)


def _load_lai(path):
    from cropviewer.lai.model import LaiModel

    return LaiModel.load(path)


def _load_canopies(path):
    from cropviewer.biomass.tuning import Tuned

    return Tuned.load("pointnet", path)


def _save_views(path):
    from cropviewer.photos.views.model import SETTINGS, SUBJECT, Settings, Stage

    stage = Stage(Plot("1", (0, 0), (0, 1), 1), (0, 0, 0), 0.5, 0, 4)
    settings = Settings("radiance", stage, 0.5)
    weights = {name: values.numpy() for name, values in settings.network().state_dict().items()}
    stated = SETTINGS.dump_python(settings, mode="json")
    save_model(path, weights, replace(CARD, subject=SUBJECT, settings=stated))


def _load_views(path):
    from cropviewer.photos.views.model import ViewModel

    return ViewModel.load(path)


_SURFACE = SurfaceModel(0.1, (1, 1, 1), (0, 0, 0), (2, 1, 2))
_TREE = np.array([[[0, 0.5, 1, 2, 0], [-2, -2, -1, -1, 0.1], [-2, -2, -1, -1, 0.2]]])

MODELS = {
    "height model": _biomass("height", Index("height", 0.0, 100)),
    "forest model": _biomass("forest", Forest(100, np.ones(3), _TREE)),
    "surface model": (lambda path: _SURFACE.save(path, CARD), SurfaceModel.load),
    "ear network": (_shipped("maize"), _load_ears),
    "lai network": (_shipped("lai-airborne"), _load_lai),
    "canopy network": (_shipped("canopy-pointnet"), _load_canopies),
    "views network": (_save_views, _load_views),
}
