"""How a completion model is trained. The defaults made the shipped models."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    shape: str
    ears: int  # simulated for training, one view of each
    steps: int
    preset: str = "compact"
    seed: int = 0

    @property
    def command(self) -> str:
        return (
            f"cropviewer ears train --shape {self.shape} --preset {self.preset} --ears {self.ears} "
            f"--steps {self.steps} --seed {self.seed} --out {self.shape}.safetensors"
        )


RECIPES = {"maize": Recipe("maize", 90_000, 6_500), "round": Recipe("round", 30_000, 2_000)}
