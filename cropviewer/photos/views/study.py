"""From a plot's photos to a trained field, its scores and its meshes, as files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cropviewer.core.frames import Frame
from cropviewer.core.progress import Curves, Progress, Watch, part
from cropviewer.formats.csv_out import Cell, write_csv
from cropviewer.formats.ply_out import write_mesh
from cropviewer.learning.cards import Card, save_model
from cropviewer.learning.runs import how_it_ended
from cropviewer.learning.tensors import weights_of
from cropviewer.photos.plot_photos import PlotBox, Sighting
from cropviewer.photos.views.album import Album, View, pixel_size_m, read_view
from cropviewer.photos.views.draping import evened
from cropviewer.photos.views.model import SETTINGS, Settings, ViewModel
from cropviewer.photos.views.scoring import Attempt, flat_color, nearest_photo
from cropviewer.photos.views.sheet import write_sheet
from cropviewer.photos.views.stage import Skin, Stage
from cropviewer.photos.views.surfaces import Surface, gaps_m, surfaces_of
from cropviewer.photos.views.terms import METHODS, RIVALS, SUBJECT, Recipe, ViewFiles
from cropviewer.photos.views.training import train
from cropviewer.plots.survey import Survey

_COLUMNS = "plot_id", "photo", "picture", "psnr_db", "ssim", "pixels"
Trial = tuple[View, dict[str, Attempt]]


@dataclass(frozen=True)
class Study:
    survey: Survey
    model: ViewModel
    album: Album
    curves: Curves
    trials: list[Trial]
    surfaces: dict[str, Surface]

    @classmethod
    def make(
        cls,
        survey: Survey,
        box: PlotBox,
        sightings: Sequence[Sighting],
        photos: Path,
        recipe: Recipe,
        progress: Progress,
        watch: Watch,
    ) -> "Study":
        pixel_m = pixel_size_m(box.plot, sightings)
        stage = Stage.around(box, survey, pixel_m)
        skin, views = Skin.of(survey, stage), []
        for done, seen in enumerate(sightings):
            progress(0.08 * done / len(sightings), "Reading the photos")
            views.append(read_view(photos / seen.shot.photo, seen, box, stage, skin, pixel_m))
        album = evened(Album.of(box.plot, views), stage, skin)
        model = ViewModel.untrained(Settings(recipe.method, stage, pixel_m), skin, album.training)
        curves = train(model, album, recipe.steps, recipe.seed, part(progress, 0.08, 0.95), watch)
        progress(0.95, "Testing on held-out photos")
        trials = [(view, _attempts(view, model, album, skin)) for view in album.held_out]
        return cls(survey, model, album, curves, trials, surfaces_of(model, survey))

    def write(
        self, files: ViewFiles, frame: Frame, command: str, inputs: str, notes: Sequence[str]
    ) -> Card:
        """`frame` is the one that the survey was opened in. `inputs` names all it came from."""
        settings, network, album = self.model.settings, self.model.network, self.album
        plot_id = settings.stage.plot.id
        write_csv(files.scores, _COLUMNS, _rows(plot_id, self.trials))
        write_sheet(files.held_out, self.trials)
        for name, surface in self.surfaces.items():
            self._write_mesh(files.meshes[name], surface, frame)
        weights = weights_of(network)
        card = Card(
            settings.method,
            METHODS[settings.method],
            SUBJECT,
            f"{len(album.training)} photos of plot {plot_id}, "
            f"at {100 * settings.pixel_m:.1f} cm a pixel",
            command,
            sum(values.size for values in weights.values()),
            SETTINGS.dump_python(settings, mode="json") | {"inputs": inputs},
            self._scores(),
            notes=(*how_it_ended(self.curves), *notes),
            learned_from=tuple(view.shot.photo for view in album.training),
            validated_on=tuple(view.shot.photo for view in album.stopping),
        )
        return save_model(files.model, weights, card)

    def _scores(self) -> dict[str, float]:
        scores = {
            f"{rival}_{score}": round(
                float(np.mean([getattr(attempts[rival], score) for _, attempts in self.trials])), 4
            )
            for rival in RIVALS
            for score in ("psnr_db", "ssim")
        }
        gaps = gaps_m(*self.surfaces.values()) if len(self.surfaces) > 1 else {}
        return scores | {"held_out_photos": len(self.trials)} | gaps

    def _write_mesh(self, path: Path, surface: Surface, frame: Frame) -> None:
        """In the coordinates and units of the survey's own file, so that the two lie together."""
        header = self.survey.summary.header
        places = frame.convert(surface.vertices[:, :2], header.frame)
        vertices = np.column_stack([places, surface.vertices[:, 2] / header.vertical_m])
        write_mesh(path, vertices, surface.triangles, surface.colors)


def _attempts(view: View, model: ViewModel, album: Album, skin: Skin) -> dict[str, Attempt]:
    return {
        "field": Attempt.at(view, model.imitate(view)),
        "nearest_photo": nearest_photo(view, album.training, model.settings.stage, skin),
        "flat_color": flat_color(view),
    }


def _rows(plot_id: str, trials: Sequence[Trial]) -> list[Mapping[str, Cell]]:
    return [
        {
            "plot_id": plot_id,
            "photo": view.shot.photo,
            "picture": rival,
            "psnr_db": round(attempt.psnr_db, 2),
            "ssim": round(attempt.ssim, 4),
            "pixels": int(view.on_plot.sum()),
        }
        for view, attempts in trials
        for rival, attempt in attempts.items()
    ]
