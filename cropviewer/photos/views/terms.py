"""What a field of a plot is called and kept as, and its scores in words. No torch is needed."""

from dataclasses import dataclass
from pathlib import Path

from cropviewer.core.errors import InputError
from cropviewer.core.plots import Plot
from cropviewer.learning.cards import SUFFIX, Card

SUBJECT = "views"
METHODS = {"radiance": "Radiance field", "neus": "Signed distance (NeuS)"}
RIVALS = {"field": "New view", "nearest_photo": "Nearest photo", "flat_color": "Flat colour"}
STEPS, MOST_STEPS = 500, 20_000
FEWEST_PHOTOS = 5
LEAST_SHARE = 0.25  # of the plot, for a photo to count towards those


@dataclass(frozen=True)
class Recipe:
    method: str = "radiance"
    steps: int = STEPS
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"'{self.method}' is not a method. Choose {' or '.join(METHODS)}.")
        if not 1 <= self.steps <= MOST_STEPS:
            raise InputError(f"Training takes from 1 to {MOST_STEPS:,} steps.")
        if self.seed < 0:
            raise InputError("The seed must be 0 or more.")


@dataclass(frozen=True)
class ViewFiles:
    """Both methods can share a folder."""

    folder: Path
    method: str

    @property
    def model(self) -> Path:
        return self.folder / f"{self.method}{SUFFIX}"

    @property
    def scores(self) -> Path:
        return self.folder / f"{self.method}_scores.csv"

    @property
    def held_out(self) -> Path:
        return self.folder / f"{self.method}_held_out.png"

    @property
    def meshes(self) -> dict[str, Path]:
        """By what they are made from."""
        names = ["cloud", "neus"] if self.method == "neus" else ["cloud"]
        return {name: self.folder / f"{name}_mesh.ply" for name in names}

    @property
    def every(self) -> list[Path]:
        """The model is last, so that where it is, so is the rest."""
        card = self.model.with_suffix(".json")
        return [self.scores, self.held_out, *self.meshes.values(), card, self.model]


def check_count(plot: Plot, count: int) -> None:
    if count < FEWEST_PHOTOS:
        shows = "1 photo shows" if count == 1 else f"{count} photos show"
        raise InputError(
            f"{shows} enough of plot {plot.id}, and new views need {FEWEST_PHOTOS}. "
            "Choose a plot nearer the flight's middle, or fly lower and with more overlap."
        )


def score_rows(card: Card) -> list[tuple[str, str, str]]:
    """Each rival's name, PSNR and SSIM."""
    return [
        (name, f"{card.scores[f'{key}_psnr_db']:.1f} dB", f"{card.scores[f'{key}_ssim']:.3f}")
        for key, name in RIVALS.items()
    ]


def verdict(card: Card) -> str:
    scores, count = card.scores, round(card.scores["held_out_photos"])
    photos = "1 photo" if count == 1 else f"{count} photos"
    wins = [
        scores[f"field_{score}"] > scores[f"{rival}_{score}"]
        for rival in ("nearest_photo", "flat_color")
        for score in ("psnr_db", "ssim")
    ]
    if all(wins):
        outcome = "is closer to the truth than both the nearest photo and a flat colour."
    elif all(wins[2:]):
        outcome = "beats a flat colour, but is not clearly better than the nearest photo."
    else:
        outcome = "is no better than a flat colour. Check that the cameras fit the survey."
    return f"On {photos} that it never saw, the new view {outcome}"


def mesh_verdict(card: Card) -> str:
    """Empty if there is only the cloud's mesh."""
    if "mesh_gap_median_m" not in card.scores:
        return ""
    half, most = (100 * card.scores[f"mesh_gap_{name}_m"] for name in ("median", "90"))
    return (
        f"Half of the NeuS mesh and the cloud's lie within {half:.1f} cm of each other, and 90% "
        f"within {most:.1f} cm. NeuS starts from the cloud, so this is agreement, not accuracy."
    )
