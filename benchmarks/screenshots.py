"""Takes the manual's pictures from a tour of the real window. It renews those that the tour has.

python -m benchmarks.screens FOLDER --scale 100
python -m benchmarks.screenshots FOLDER
"""

import sys
from pathlib import Path

from PIL import Image

IMAGES = Path(__file__).parents[1] / "docs" / "images"
_PICTURES = (
    "welcome", "designer", "ears", "suggesting", "calipers", "zed-camera", "models", "training",
    "field", "season", "grid", "tool-units", "lai", "lai-readings", "lai-model-card", "cuts",
    "biomass", "biomass-fit", "photo-build", "plot-photos", "plot-views",
)  # fmt: skip
_IN_BOTH_THEMES = "field"
_MOST_BYTES = 400_000  # a larger picture gets only 256 colours


def take(toured: Path) -> None:
    for name in _PICTURES:
        if (path := toured / f"{name}.light.png").exists():
            _save(Image.open(path), name)
        else:
            print(f"The tour has no picture of {name}.")
    if themes := sorted(toured.glob(f"{_IN_BOTH_THEMES}.*.png")):
        dark, light = map(Image.open, themes)
        both = Image.new("RGB", (light.width, light.height + dark.height))
        both.paste(light)
        both.paste(dark, (0, light.height))
        _save(both, "themes")


def _save(picture: Image.Image, name: str) -> None:
    path, picture = IMAGES / f"{name}.png", picture.convert("RGB")
    picture.save(path)
    if path.stat().st_size > _MOST_BYTES:
        picture.quantize(method=Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    take(Path(sys.argv[1], "100"))
