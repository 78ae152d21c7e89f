"""Segment Anything: SAM 2.1 through transformers, or an original checkpoint."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError  # noqa: TID251  # only its error
from typing import Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional

from cropviewer.core import limits
from cropviewer.core.arrays import Picture
from cropviewer.core.errors import InputError
from cropviewer.core.progress import Progress
from cropviewer.formats.sizes import check_file
from cropviewer.learning.devices import best_device

SIDE_PX = 1024
_MEAN, _DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# By their width: each one's name and parameters.
_ORIGINALS = {768: ("vit_b", 93e6), 1024: ("vit_l", 312e6), 1280: ("vit_h", 641e6)}

Embedding = dict[str, Tensor]


class Sam(Protocol):
    def fitted(self, height: int, width: int) -> tuple[int, int]:
        """The height and width that a photo takes up in the network's square."""

    def embed(self, photo: Picture, progress: Progress) -> Embedding: ...

    def decode(
        self, embedding: Embedding, clicks: Tensor, labels: Tensor, box: Tensor, several: bool
    ) -> tuple[Tensor, Tensor]:
        """Logits (masks, 256, 256) and scores (masks,), for clicks (n, 2) and a box (0 or 4,)."""


def load_sam(weights: Path) -> Sam:
    """A folder holds SAM 2.1; a file is an original checkpoint."""
    return _Sam2(weights) if weights.is_dir() else _OriginalSam(weights)


class _Sam2:
    def __init__(self, folder: Path) -> None:
        from transformers import Sam2Model
        from transformers.utils import logging

        logging.set_verbosity_error()
        logging.disable_progress_bar()
        self.network = Sam2Model.from_pretrained(
            folder, use_safetensors=True, local_files_only=True, trust_remote_code=False
        )
        self.network.to(best_device()).eval()

    def fitted(self, height: int, width: int) -> tuple[int, int]:
        return SIDE_PX, SIDE_PX

    @torch.inference_mode()
    def embed(self, photo: Picture, progress: Progress) -> Embedding:
        with _reporting(self.network, "vision_encoder.backbone.blocks", progress):
            levels = self.network.get_image_embeddings(_square(photo, SIDE_PX, SIDE_PX))
        return {str(index): level for index, level in enumerate(levels)}

    @torch.inference_mode()
    def decode(
        self, embedding: Embedding, clicks: Tensor, labels: Tensor, box: Tensor, several: bool
    ) -> tuple[Tensor, Tensor]:
        answer = self.network(
            image_embeddings=[embedding[level] for level in sorted(embedding)],
            input_points=clicks[None, None] if len(clicks) else None,
            input_labels=labels[None, None] if len(clicks) else None,
            input_boxes=box[None, None] if len(box) else None,
            multimask_output=several,
        )
        return answer.pred_masks[0, 0], answer.iou_scores[0, 0]


class _OriginalSam:
    def __init__(self, checkpoint: Path) -> None:
        from segment_anything import sam_model_registry

        check_file(checkpoint, limits.SAM_CHECKPOINT_MB)
        try:
            # It builds tensors and plain containers, and refuses to call anything else.
            weights = torch.load(checkpoint, "cpu", weights_only=True)  # noqa: TID251
            name, parameters = _ORIGINALS[weights["image_encoder.pos_embed"].shape[-1]]
            if checkpoint.stat().st_size < parameters:
                raise ValueError("it is too small for the network that it asks for")
            self.network = sam_model_registry[name]()
            self.network.load_state_dict(weights)
        except (
            UnpicklingError, struct.error, EOFError, LookupError, RuntimeError, TypeError,
            ValueError, AttributeError, AssertionError,
        ) as error:  # fmt: skip
            raise InputError(
                f"{checkpoint.name} is not an original SAM checkpoint (ViT-B, ViT-L or ViT-H)."
            ) from error
        self.network.to(best_device()).eval()

    def fitted(self, height: int, width: int) -> tuple[int, int]:
        scale = SIDE_PX / max(height, width)
        return round(height * scale), round(width * scale)

    @torch.inference_mode()
    def embed(self, photo: Picture, progress: Progress) -> Embedding:
        with _reporting(self.network, "image_encoder.blocks", progress):
            return {"0": self.network.image_encoder(_square(photo, *self.fitted(*photo.shape[:2])))}

    @torch.inference_mode()
    def decode(
        self, embedding: Embedding, clicks: Tensor, labels: Tensor, box: Tensor, several: bool
    ) -> tuple[Tensor, Tensor]:
        encoder = self.network.prompt_encoder
        sparse, dense = encoder(
            (clicks[None], labels[None]) if len(clicks) else None,
            box[None] if len(box) else None,
            None,
        )
        decoder = self.network.mask_decoder
        logits, scores = decoder(embedding["0"], encoder.get_dense_pe(), sparse, dense, several)
        return logits[0], scores[0]


def _square(photo: Picture, height: int, width: int) -> Tensor:
    device = best_device()
    pixels = torch.from_numpy(photo).to(device).permute(2, 0, 1)[None] / 255
    pixels = functional.interpolate(pixels, (height, width), mode="bilinear", antialias=True)
    mean, deviation = torch.tensor([_MEAN, _DEVIATION], device=device)[..., None, None]
    return functional.pad((pixels - mean) / deviation, (0, SIDE_PX - width, 0, SIDE_PX - height))


@contextmanager
def _reporting(network: nn.Module, blocks_name: str, progress: Progress) -> Iterator[None]:
    """Reports before each block of the encoder, which also lets a photo be given up half way."""
    blocks = list(network.get_submodule(blocks_name).children())

    def report(block: nn.Module, _: object) -> None:
        progress(blocks.index(block) / len(blocks), "SAM is reading the photo")

    hooks = [block.register_forward_pre_hook(report) for block in blocks]
    try:
        yield
    finally:
        for hook in hooks:
            hook.remove()
