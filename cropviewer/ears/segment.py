"""Clicks and a box become masks."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from cropviewer.core.arrays import Floats
from cropviewer.core.ears import Click, Prompt
from cropviewer.core.errors import UnmeasurableError
from cropviewer.core.region import Region
from cropviewer.ears.sam import SIDE_PX, Embedding, Sam

_SPECK_SHARE = 0.02


@dataclass(frozen=True)
class EncodedPhoto:
    embedding: Embedding
    height: int
    width: int


@dataclass(frozen=True)
class Guess:
    mask: Region
    confidence: float  # SAM's own estimate of its overlap with the object


def guesses(sam: Sam, photo: EncodedPhoto, prompt: Prompt) -> list[Guess]:
    """SAM's answers to a prompt just as it is, best first."""
    scale = np.divide(sam.fitted(photo.height, photo.width), (photo.height, photo.width))[::-1]
    device = photo.embedding["0"].device

    def placed(pixels: list[tuple[float, float]]) -> torch.Tensor:
        inside = (np.reshape(pixels, (-1, 2)) + 0.5) * scale - 0.5
        return torch.tensor(inside, dtype=torch.float32, device=device)

    box = prompt.box
    logits, scores = sam.decode(
        photo.embedding,
        placed([(click.x, click.y) for click in prompt.clicks]),
        torch.tensor([click.include for click in prompt.clicks], dtype=torch.long, device=device),
        placed([(box.left, box.top), (box.right, box.bottom)] if box else []).flatten(),
        several=len(prompt.clicks) + (box is not None) == 1,
    )
    scores, order = scores.sort(descending=True)
    cells_per_px = scale * logits.shape[-1] / SIDE_PX
    return [
        Guess(_region(each, cells_per_px, photo, prompt.clicks), score)
        for each, score in zip(logits[order].cpu().numpy(), scores.tolist(), strict=True)
    ]


def segment(sam: Sam, photo: EncodedPhoto, prompt: Prompt) -> list[Region]:
    """SAM's masks, best first: three for one click or a box alone, and one otherwise."""
    for click in prompt.clicks:
        if not (-0.5 <= click.x < photo.width and -0.5 <= click.y < photo.height):
            raise UnmeasurableError(
                "bad_prompt",
                f"The click at {click.x:g}, {click.y:g} is outside the "
                f"{photo.width} x {photo.height} photo.",
            )
    if not prompt:
        raise UnmeasurableError("bad_prompt", "The ear has only clicks that exclude.")
    masks = [guess.mask for guess in guesses(sam, photo, prompt)]
    if len(masks) > 1:
        return masks
    # Where a leaf cuts an ear in two, SAM may settle on one piece. Each click keeps its own.
    [mask], excluded = masks, tuple(click for click in prompt.clicks if not click.include)
    for click in prompt.clicks:
        if click.include and not mask.contains(click.x, click.y):
            piece = guesses(sam, photo, Prompt((click, *excluded)))[0].mask
            mask |= piece
    return [mask]


def features(sam: Sam, photo: EncodedPhoto) -> Floats:
    """What SAM sees in each cell of a coarse grid over the photo: (rows, columns, channels)."""
    cells = photo.embedding[max(photo.embedding)][0].permute(1, 2, 0).cpu().numpy()
    rows, columns = (
        round(side * len(cells) / SIDE_PX) for side in sam.fitted(photo.height, photo.width)
    )
    return cells[:rows, :columns]


def _region(
    logits: Floats, cells_per_px: Floats, photo: EncodedPhoto, clicks: tuple[Click, ...]
) -> Region:
    """Coarse logits as pixels of the photo, less specks that nobody clicked."""
    _, pieces, stats, _ = cv2.connectedComponentsWithStats((logits > 0).astype(np.uint8))
    kept = stats[:, cv2.CC_STAT_AREA] >= _SPECK_SHARE * stats[1:, cv2.CC_STAT_AREA].sum()
    for click in clicks:
        column, row = np.minimum((click.x, click.y) * cells_per_px, len(logits) - 1).astype(int)
        kept[pieces[row, column]] |= click.include
    kept[0] = False
    logits = np.where(kept[pieces], logits, -np.abs(logits))

    # Only the mask's surroundings are enlarged: a whole photo would take longer than SAM did.
    left, top, width, height = cv2.boundingRect(kept[pieces].astype(np.uint8))
    start = np.maximum((left - 1, top - 1) / cells_per_px, 0).astype(int)
    end = np.minimum(
        (left + width + 1, top + height + 1) / cells_per_px, (photo.width, photo.height)
    )
    size = (end - start).astype(int)
    if not width or size.min() < 1:
        return Region()
    to_cells = np.column_stack([np.diag(cells_per_px), (start + 0.5) * cells_per_px - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    fine = cv2.warpAffine(logits, to_cells, size.tolist(), None, flags, cv2.BORDER_REPLICATE)
    return Region.of(fine > 0, *start.tolist())
