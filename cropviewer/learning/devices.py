"""Where networks run, and in what precision."""

import torch


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def has_bfloat16(device: torch.device) -> bool:
    """It is twice as fast where the hardware has it, and slow elsewhere."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def fast_products(device: torch.device) -> torch.autocast:
    """A block in which matrix products use bfloat16, if that is faster."""
    return torch.autocast(device.type, torch.bfloat16, enabled=has_bfloat16(device))
