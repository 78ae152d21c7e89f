import re

import numpy as np
import pytest
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file

# Up here, it loads torch's compiler before any window draws. After Mesa, that would crash.
from segment_anything.modeling.image_encoder import Attention, ImageEncoderViT

from cropviewer.core.ears import Box, Click, Prompt
from cropviewer.core.errors import InputError, UnmeasurableError
from cropviewer.core.progress import silent
from cropviewer.ears.sam import load_sam
from cropviewer.ears.sam_download import download_sam
from cropviewer.ears.segment import EncodedPhoto, segment
from cropviewer.learning.devices import fast_products
from tests.conftest import read_csv
from tests.hurrying import fused_attention
from tests.scoring import overlap

ROWS, COLUMNS = np.indices((400, 700))
EAR = ((COLUMNS - 200) / 40) ** 2 + ((ROWS - 200) / 150) ** 2 < 1
LEAF = abs(ROWS - 190 - 0.2 * (COLUMNS - 200)) < 30
BALL = np.hypot(COLUMNS - 560, ROWS - 80) < 45

# transformers' names for the original checkpoint's weights.
ORIGINAL_NAMES = [
    (r"^vision_encoder\.layers", "image_encoder.blocks"),
    (r"^vision_encoder", "image_encoder"),
    (r"patch_embed\.projection", "patch_embed.proj"),
    (r"neck\.conv(\d)", lambda m: f"neck.{2 * int(m[1]) - 2}"),
    (r"neck\.layer_norm(\d)", lambda m: f"neck.{2 * int(m[1]) - 1}"),
    (r"mask_embed\.conv(\d)", lambda m: f"mask_downscaling.{3 * int(m[1]) - 3}"),
    (r"mask_embed\.layer_norm(\d)", lambda m: f"mask_downscaling.{3 * int(m[1]) - 2}"),
    (r"upscale_conv(\d)", lambda m: f"output_upscaling.{3 * int(m[1]) - 3}"),
    (r"upscale_layer_norm", "output_upscaling.1"),
    (r"layer_norm_final_attn", "norm_final_attn"),
    (r"layer_norm", "norm"),
    (r"(mlps\.\d|head)\.layers\.0", r"\1.layers.1"),
    (r"proj_in", "layers.0"),
    (r"proj_out", "layers.2"),
    (r"\.point_embed\.", ".point_embeddings."),
    (r".*positional_embedding", "prompt_encoder.pe_layer.positional_encoding_gaussian_matrix"),
]


@pytest.fixture(scope="module")
def masks_for():
    photo = np.full((400, 700, 3), (110, 80, 60), np.uint8)
    photo[EAR], photo[LEAF], photo[BALL] = (240, 200, 60), (50, 130, 50), (210, 30, 30)
    sam = load_sam(download_sam(silent))
    encoded = EncodedPhoto(sam.embed(photo, silent), 400, 700)
    return lambda prompt: [mask.full_mask(400, 700) for mask in segment(sam, encoded, prompt)]


def test_one_click_offers_three_masks_and_the_best_is_in_place(masks_for):
    masks = masks_for(Prompt((Click(560, 80),)))
    assert len(masks) == 3
    assert overlap(masks[0], BALL) > 0.93
    assert np.argwhere(masks[0]).mean(axis=0) == pytest.approx((80, 560), abs=1)


def test_a_click_on_each_piece_makes_one_ear(masks_for):
    [mask] = masks_for(Prompt((Click(200, 100), Click(200, 290), Click(200, 190, include=False))))
    assert overlap(mask, EAR & ~LEAF) > 0.9


def test_a_box_selects_what_is_in_it(masks_for):
    assert overlap(masks_for(Prompt(box=Box(510, 30, 610, 130)))[0], BALL) > 0.9


def test_a_click_off_the_photo_is_refused(masks_for):
    with pytest.raises(UnmeasurableError, match="outside the 700 x 400 photo"):
        masks_for(Prompt((Click(900, 80),)))


@pytest.fixture
def hurried_vit(monkeypatch):
    """ViT-B's encoder takes most of a minute on a core, unless it may use bfloat16."""
    forward = ImageEncoderViT.forward

    def hurried(encoder, pixels):
        with fast_products(pixels.device):
            return forward(encoder, pixels).float()

    monkeypatch.setattr(ImageEncoderViT, "forward", hurried)
    monkeypatch.setattr(Attention, "forward", fused_attention)
    monkeypatch.setattr(torch.nn.Linear, "reset_parameters", lambda _: None)  # all are loaded


def test_the_hurried_attention_is_segment_anythings():
    torch.manual_seed(0)
    block, grid = Attention(24, 3, use_rel_pos=True, input_size=(5, 5)), torch.randn(2, 5, 5, 24)
    block.rel_pos_h.data.normal_()
    block.rel_pos_w.data.normal_()
    assert torch.allclose(fused_attention(block, grid), block(grid), atol=1e-5)


def test_an_original_checkpoint_runs_through_segment_anything(hurried_vit, cli, ears, tmp_path):
    weights = {}
    for name, value in load_file(
        hf_hub_download("facebook/sam-vit-base", "model.safetensors")
    ).items():
        for theirs, original in ORIGINAL_NAMES:
            name = re.sub(theirs, original, name)
        weights[name] = value
    torch.save(weights, tmp_path / "sam_vit_b.pth")
    (ears / "clicks.csv").write_text("capture,ear,x,y,include\na,1,320,240,1\n")
    options = "--prompts", ears / "clicks.csv", "--sam", tmp_path / "sam_vit_b.pth"
    assert cli("ears", "measure", ears / "captures", *options, "--out", ears / "out.csv")[0] == 0
    (tmp_path / "sam_vit_b.pth").unlink()
    assert float(read_csv(ears / "out.csv")[0]["length_mm"]) == pytest.approx(200, rel=0.04)


def test_another_file_is_not_taken_for_a_checkpoint(tmp_path):
    (tmp_path / "notes.pth").write_text("not weights")
    with pytest.raises(InputError, match="not an original SAM checkpoint"):
        load_sam(tmp_path / "notes.pth")
