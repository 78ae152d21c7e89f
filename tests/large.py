"""Trials with many plots and no files. Each made-up result follows from its key."""

import datetime
import random

from cropviewer.core.biomass import PlotBiomass
from cropviewer.core.lai import PlotLai
from cropviewer.core.plots import Plot, PlotTraits
from cropviewer.core.shift import Shift
from cropviewer.project import field_edits
from cropviewer.project.records import SurveyRecord
from cropviewer.project.sources import Source
from cropviewer.workflows.field import Field

FIRST_DAY = datetime.date(2026, 5, 1)


def plot(number, east_m=0.0):
    x, y = 3.0 * (number // 20) + east_m, 1.0 * (number % 20)
    return Plot(str(number), (x, y), (x + 2, y), 0.8)


def lay_out(project, plots, surveys):
    for number in range(surveys):
        name, date = f"s{number}", FIRST_DAY + datetime.timedelta(20 * number)
        survey = SurveyRecord(name, name, (Source(name, 1, 1, name),), date=date)
        project.apply([project.surveys.put(name, survey)])
        project.apply(field_edits.align_survey(project, name, Shift()).changes)
    project.apply(field_edits.put_plots(project, map(plot, range(plots)), "").changes)


def traits(key):
    rng = random.Random(key)
    top_m, flags = rng.uniform(0.2, 2), rng.choice([(), (), ("few_points",)])
    tops = (rng.uniform(0.1, 1), 0.3), (top_m, 0.7)
    return PlotTraits(100, 0.9 * top_m, None, top_m, gap_share=0.0, row_tops=tops, flags=flags)


def lai(key):
    return PlotLai(random.Random(key).uniform(1, 5), flags=("no_pulses",), model="m")


def biomass(key):
    return PlotBiomass(random.Random(key).uniform(100, 900), flags=("no_skill",))


def measure(project, chance=lambda: True):
    """Stores results for what is due."""
    for due, shelf, result in (
        (Field.pending_plots, project.plot_results, traits),
        (lambda field: field.lai.pending(), project.lai_results, lai),
        (lambda field: field.biomass.pending(), project.biomass_results, biomass),
    ):
        project.apply([shelf.put(t.key, result(t.key)) for t in due(Field(project)) if chance()])
