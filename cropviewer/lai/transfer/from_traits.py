"""The one strategy for clouds from photos, which needs no torch."""

from collections.abc import Sequence
from dataclasses import replace

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.readings import Sample
from cropviewer.lai.estimates import band_of
from cropviewer.lai.surface_model import SurfaceModel
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import FROM_TRAITS
from cropviewer.learning.folds import out_of_fold


def compare_traits(samples: Sequence[Sample], traits: Floats, seed: int = 0) -> Standings:
    """`traits` are each sample's `surface_traits`."""
    standings = Standings.begun(tuple(samples), seed)

    def predict(known: Ints, asked: Ints) -> Floats:
        model = SurfaceModel.fitted(traits[known], standings.readings[known])
        return model.estimate(traits[asked]).lai

    return standings.adding(FROM_TRAITS, out_of_fold(standings.folds, predict))


def refit_traits(standings: Standings, traits: Floats, cut_m: float) -> SurfaceModel:
    band = band_of(standings.estimates[FROM_TRAITS], standings.readings)
    return replace(SurfaceModel.fitted(traits, standings.readings), band=band, cut_m=cut_m)
