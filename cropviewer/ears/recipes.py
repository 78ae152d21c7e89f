"""How completion models are trained and compared."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    shape: str
    ears: int  # simulated for training, one view of each
    steps: int
    preset: str = "standard"
    seed: int = 0

    @property
    def command(self) -> str:
        return (
            f"cropviewer ears train --shape {self.shape} --preset {self.preset} --ears {self.ears} "
            f"--steps {self.steps} --seed {self.seed}"
        )


RECIPES = {"maize": Recipe("maize", 90_000, 6_500), "round": Recipe("round", 30_000, 2_000)}

# Those of the comparison, with their words.
METHODS = {
    "scpan": "SCPAN",
    "scpan_patch": "SCPAN with patches",
    "scpan_no_gate": "SCPAN, no gate",
    "scpan_no_prior": "SCPAN, no prior",
    "scpan_neither": "SCPAN, neither",
    "pointattn": "PointAttN",
    "snowflakenet": "SnowflakeNet",
    "pcn": "PCN",
    "capsule": "A fitted capsule",
    "box": "The fragment's box",
}


@dataclass(frozen=True)
class Budget:
    """What each network gets in the comparison. The defaults made the manual's table."""

    ears: int = 30_000
    steps: int = 1_000
    test_ears: int = 1_000
    seed: int = 0
