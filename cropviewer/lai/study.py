"""The paper's experiments, on simulation: estimators, training strategies, and conditions."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from cropviewer.core.arrays import Arrays, Ints
from cropviewer.core.lai import ScannerKind, lai_subject
from cropviewer.core.progress import Progress, nth, part
from cropviewer.lai.baselines import Forest, line_of_the_others
from cropviewer.lai.datasets import Dataset
from cropviewer.lai.estimates import Estimates
from cropviewer.lai.exams import CONDITIONS, Exam
from cropviewer.lai.judging import answers, covered_pct, errors, truth_of
from cropviewer.lai.measure import METHOD
from cropviewer.lai.model import LaiModel
from cropviewer.lai.other_field import other_field, samples_of
from cropviewer.lai.recipes import Study
from cropviewer.lai.tiles import per_plot
from cropviewer.lai.training import Course, train_model
from cropviewer.lai.transfer.comparing import compare_strategies
from cropviewer.lai.transfer.standings import Standings
from cropviewer.lai.transfer.strategies import Budget
from cropviewer.learning.cards import shipped_model
from cropviewer.learning.shards import make_shards
from cropviewer.simulate.maize.variety import Variety

Figures = dict[str, str | float | None]

_STEMS_M = {"Under 2.5 cm": (0, 0.025), "2.5-4 cm": (0.025, 0.04), "Over 4 cm": (0.04, 1)}
_FEWEST_PLOTS = 3
_ALL = slice(None)


@dataclass(frozen=True)
class Experiments:
    study: Study
    work: Path  # keeps scenes and checkpoints, so a second run only scores

    def methods(self, kind: ScannerKind, progress: Progress) -> Iterator[Figures]:
        """With the paper's scanner. All that learn do so from the same scenes."""
        course = Course(self.study.recipe(kind), Variety(), self.work)
        examples = course.examples(part(progress, 0, 0.4))
        exam = self._exam(kind, part(progress, 0.4, 0.5))
        truth, physical = truth_of(exam), per_plot(exam, exam["plot_beer_lambert"])
        progress(0.5, "Growing a random forest")
        forest = Forest(*examples, self.study.seed)
        rival, _ = train_model(
            course.recipe, examples, course.checkpoint(), part(progress, 0.55, 1)
        )
        plain = {
            "Height line": line_of_the_others(per_plot(exam, exam["top_m"]), truth),
            "Beer-Lambert": physical,
            "Beer-Lambert, tuned": line_of_the_others(physical, truth),
            "Random forest": forest.estimate(exam),
        }
        for name, lai in plain.items():
            yield {"scanner": kind, "method": name, "plots": len(truth), **errors(lai, truth)}
        for name, model in (("PointNet", rival), ("PointNet++", _shipped(kind))):
            yield {"scanner": kind, "method": name, **_scored(answers(model, exam), exam)}

    def conditions(self, progress: Progress) -> Iterator[Figures]:
        """The shipped models, by scanner and scan angle, and then by the stems' diameter."""
        for done, (name, condition) in enumerate(CONDITIONS.items()):
            stage = nth(progress, done, len(CONDITIONS))
            exam = self._exam(name, stage)
            found, stems_m = answers(_shipped(condition.kind), exam), per_plot(exam, exam["stem_m"])
            groups = {"All": (0.0, 1.0)} | (_STEMS_M if name == condition.kind else {})
            for stems, (least, most) in groups.items():
                if (
                    len(rows := np.flatnonzero((stems_m >= least) & (stems_m < most)))
                    >= _FEWEST_PLOTS
                ):
                    about = {"scanner": condition.kind, "scan": condition.title, "stems": stems}
                    refused = self.study.test_scenes - len(rows) if stems == "All" else None
                    yield {**about, **_scored(found, exam, rows), "refused_plots": refused}

    def strategies(self, progress: Progress) -> Standings:
        seed, scenes = self.study.seed, min(self.study.recipe("airborne").scenes, Budget.scenes)
        budget = Budget(self.study.tuning_steps, scenes, seed)
        simulated = Dataset("airborne", "train", budget.scenes, seed)
        path = self.work / f"{simulated.key}-other-field-{METHOD}.safetensors"
        make_shards(
            {path: partial(other_field, seed)}, "Simulating a trial", part(progress, 0, 0.1)
        )
        field = load_file(path)
        return compare_strategies(
            _shipped("airborne"), samples_of(field), field, budget=budget,
            simulate=partial(simulated.gather, self.work), progress=part(progress, 0.1, 1),
        )  # fmt: skip

    def _exam(self, condition: str, progress: Progress) -> Arrays:
        exam = Exam.of(condition, self.study.test_scenes, self.study.seed, Variety())
        return exam.gather(self.work, progress)


def _shipped(kind: ScannerKind) -> LaiModel:
    return LaiModel.load(shipped_model(lai_subject(kind)))


def _scored(found: Estimates, exam: Arrays, rows: Ints | slice = _ALL) -> Figures:
    found, truth = (
        Estimates(found.lai[rows], found.low[rows], found.high[rows]),
        truth_of(exam)[rows],
    )
    return {
        "plots": len(truth),
        **errors(found.lai, truth),
        "interval_covers_pct": covered_pct(found, truth),
    }
