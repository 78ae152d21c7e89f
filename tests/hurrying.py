"""Quicker ways through SAM's own arithmetic. The tests of masks in test_sam.py take none."""

from unittest import mock

import torch
from torch.nn import functional

_LARGE = 2**18  # numbers; for fewer, oneDNN's setting up costs more than it saves


def quick_products():
    """In float32 still, but by oneDNN, which on AMD's processors is twice as fast as MKL."""

    def forward(layer, values):
        plain = values.is_cpu and values.dtype == torch.float32 and values.numel() >= _LARGE
        plain &= torch.is_inference_mode_enabled() and not torch.is_autocast_enabled("cpu")
        if plain and torch.backends.mkldnn.is_available():
            return torch.ops.mkldnn._linear_pointwise(
                values.contiguous(), layer.weight, layer.bias, "none", [], ""
            )
        return functional.linear(values, layer.weight, layer.bias)

    return mock.patch.object(torch.nn.Linear, "forward", forward)


def fused_attention(block, grid):
    """segment_anything's attention, without its 800 MB table of every pair of patches.

    A pair's bias depends on the query and on the key's row and column, so it is a product too:
    of more features of the query with a one-hot place of the key.
    """
    from segment_anything.modeling.image_encoder import get_rel_pos

    count, side, _, _ = grid.shape
    q, k, v = block.qkv(grid).unflatten(-1, (3, block.num_heads, -1)).permute(3, 0, 4, 1, 2, 5)
    by_row = torch.einsum("bnhwc,hkc->bnhwk", q, get_rel_pos(side, side, block.rel_pos_h))
    by_column = torch.einsum("bnhwc,wkc->bnhwk", q, get_rel_pos(side, side, block.rel_pos_w))
    place = torch.eye(side).to(k)
    rows, columns = place[:, None].expand_as(by_row), place.expand_as(by_row)
    wide = (q * block.scale, by_row, by_column), (k, rows, columns), (v, rows, columns)
    found = functional.scaled_dot_product_attention(
        *(torch.cat(parts, dim=-1).flatten(2, 3) for parts in wide), scale=1
    )
    return block.proj(found[..., : v.shape[-1]].transpose(1, 2).reshape(count, side, side, -1))
