"""Keeps the comparison that a project's biomass model came from, in a file beside the model."""

from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np
from pydantic import ConfigDict, TypeAdapter, ValidationError, with_config

from cropviewer.biomass.standings import Standings
from cropviewer.core.books import NEAR_DAYS
from cropviewer.core.readings import Sample
from cropviewer.formats.files import whole_file
from cropviewer.workflows.biomass_grounds import Grounds
from cropviewer.workflows.field_readings import BadRow


@with_config(ConfigDict(ser_json_inf_nan="constants"))
@dataclass(frozen=True)
class FitRecord:
    samples: tuple[Sample, ...]
    folds: list[int]
    estimates: dict[str, list[float]]
    left_out: tuple[BadRow, ...] = ()
    notes: tuple[str, ...] = ()
    cuts: str = ""  # the digest of the project's, at the time
    within_days: int = NEAR_DAYS
    cut_outside: bool = False
    grounds: Grounds = Grounds()

    @classmethod
    def of(cls, standings: Standings) -> "FitRecord":
        estimates = {method: own.tolist() for method, own in standings.estimates.items()}
        return cls(standings.samples, standings.folds.tolist(), estimates)

    @cached_property
    def standings(self) -> Standings:
        estimates = {method: np.array(own) for method, own in self.estimates.items()}
        return Standings(self.samples, np.array(self.folds), estimates)

    def save(self, model: Path) -> None:
        with whole_file(record_path(model)) as draft:
            draft.write_bytes(_RECORD.dump_json(self))


_RECORD = TypeAdapter(FitRecord)


def record_path(model: Path) -> Path:
    return model.with_name(f"{model.stem}.fit.json")


def save_standings(model: Path, standings: Standings) -> None:
    """As a fit's `show`, it lets another process follow the comparison."""
    FitRecord.of(standings).save(model)


def read_record(model: Path) -> FitRecord | None:
    """A model that was fitted elsewhere has none, and works without."""
    path = record_path(model)
    try:
        status = path.stat()
        return _read(path, status.st_mtime_ns, status.st_size)
    except (OSError, ValidationError):
        return None


@lru_cache(4)
def _read(path: Path, *version: int) -> FitRecord:
    return _RECORD.validate_json(path.read_bytes())
