"""What training and comparing may spend. The window may import it."""

from dataclasses import dataclass

from cropviewer.core.errors import InputError
from cropviewer.core.lai import SCANNER_KINDS, ScannerKind

NETWORKS = "PointNet++", "PointNet"
BATCH, LEARNING_RATE = 32, 0.002
FEWEST_SCENES, MOST_SCENES, MOST_STEPS = 4, 20_000, 1_000_000
TEST_SCENES = 300
_MOST_VALIDATION = 400


@dataclass(frozen=True)
class Recipe:
    kind: ScannerKind
    scenes: int
    steps: int
    network: str = NETWORKS[0]
    learning_rate: float = LEARNING_RATE
    seed: int = 0

    def __post_init__(self) -> None:
        if self.network not in NETWORKS:
            raise InputError(f"The network must be {' or '.join(NETWORKS)}, not {self.network}.")
        check_scenes(self.scenes, self.seed)
        if not 1 <= self.steps <= MOST_STEPS:
            raise InputError(f"Training takes from 1 to {MOST_STEPS:,} steps.")
        if not 0 < self.learning_rate <= 0.1:
            raise InputError("The learning rate must be above 0, and at most 0.1.")

    def changed(
        self, network: str, scenes: int | None, steps: int | None, rate: float | None, seed: int
    ) -> "Recipe":
        """None keeps what it has."""
        return Recipe(
            self.kind,
            self.scenes if scenes is None else scenes,
            self.steps if steps is None else steps,
            network,
            self.learning_rate if rate is None else rate,
            seed,
        )

    @property
    def validation_scenes(self) -> int:
        return min(max(self.scenes // 10, FEWEST_SCENES), _MOST_VALIDATION)

    @property
    def test_scenes(self) -> int:
        return min(self.validation_scenes, TEST_SCENES)

    @property
    def command(self) -> str:
        return (
            f"cropviewer lai train --scanner {self.kind} --network {self.network} --scenes "
            f"{self.scenes} --steps {self.steps} --learning-rate {self.learning_rate:g} "
            f"--seed {self.seed}"
        )


@dataclass(frozen=True)
class Study:
    """What a comparison spends. None is as much as the shipped model had."""

    scenes: int | None = None  # from which PointNet and the forest learn
    steps: int | None = None  # of PointNet
    test_scenes: int = TEST_SCENES
    tuning_steps: int = 150  # of each fold of the slow strategies
    seed: int = 0

    def __post_init__(self) -> None:
        check_scenes(self.test_scenes, self.seed)

    def recipe(self, kind: ScannerKind) -> Recipe:
        shipped = RECIPES[kind]
        return shipped.changed(NETWORKS[1], self.scenes, self.steps, None, self.seed)


def check_scenes(scenes: int, seed: int) -> None:
    if not (FEWEST_SCENES <= scenes <= MOST_SCENES and seed >= 0):
        raise InputError(
            f"It takes from {FEWEST_SCENES} to {MOST_SCENES:,} scenes, and a seed of 0 or more."
        )


def kind_named(name: str) -> ScannerKind:
    for kind in SCANNER_KINDS:
        if name.casefold() == kind:
            return kind
    raise InputError(f"The scanner must be {' or '.join(SCANNER_KINDS)}, not {name}.")


# Those of the shipped models.
RECIPES = {"airborne": Recipe("airborne", 6000, 17_000), "tripod": Recipe("tripod", 3600, 15_000)}
BRIEF = Study(scenes=200, steps=300, test_scenes=30, tuning_steps=40)
