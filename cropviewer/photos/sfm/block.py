"""Photos that are tied together by the points that they share."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats, Ints, Mask
from cropviewer.core.geometry import unit
from cropviewer.core.shots import Lens
from cropviewer.formats.files import whole_file

_CELLS = 16  # along a photo's longer side


@dataclass(frozen=True, eq=False)
class Block:
    """Each sighting is of a point, in a photo, at a pixel."""

    lens: Lens
    photos: tuple[str, ...]
    rotations: Floats  # (photos, 3, 3), from the world to the camera
    centers: Floats  # (photos, 3)
    points: Floats  # (points, 3)
    photo: Ints  # (sightings,)
    point: Ints  # (sightings,)
    pixel: Floats  # (sightings, 2)

    def in_cameras(self) -> Floats:
        away = self.points[self.point] - self.centers[self.photo]
        return np.einsum("nij,nj->ni", self.rotations[self.photo], away)

    def errors_px(self) -> Floats:
        """Of each sighting. Infinite where the point is behind the camera."""
        errors = np.linalg.norm(self.lens.pixels(self.in_cameras()) - self.pixel, axis=1)
        return np.nan_to_num(errors, nan=np.inf)

    def moved(
        self, scale: float = 1, turn: Floats | None = None, shift: Floats | float = 0
    ) -> "Block":
        turn = np.eye(3) if turn is None else turn
        centers, points = (scale * xyz @ turn.T + shift for xyz in (self.centers, self.points))
        return replace(self, rotations=self.rotations @ turn.T, centers=centers, points=points)

    def refocused(self, gain: float) -> "Block":
        """With a focal length `gain` times as long, and stretched as much along the direction of
        view. If every camera looks one way, the photos cannot tell the two blocks apart."""
        ahead = self.rotations[:, 2]
        axis = unit(ahead.mean(axis=0))
        stretch = np.eye(3) + (gain - 1) * np.outer(axis, axis)
        middle = self.centers.mean(axis=0)
        turns = Rotation.from_rotvec(np.cross(unit(ahead @ stretch), ahead)).as_matrix()
        lens = self.lens
        bends = {"k1": 2, "k2": 4, "k3": 6, "p1": 1, "p2": 1, "fx": 1, "fy": 1}
        return replace(
            self,
            lens=replace(lens, **{n: getattr(lens, n) * gain**power for n, power in bends.items()}),
            rotations=self.rotations @ turns,
            centers=(self.centers - middle) @ stretch + middle,
            points=(self.points - middle) @ stretch + middle,
        )

    def sighted(self, keep: Mask) -> "Block":
        """With only these sightings, and the points that still have two."""
        keep = keep & (np.bincount(self.point, keep, len(self.points)) >= 2)[self.point]
        kept, point = np.unique(self.point[keep], return_inverse=True)
        photo, pixel = self.photo[keep], self.pixel[keep]
        return replace(self, points=self.points[kept], photo=photo, point=point, pixel=pixel)

    def only(self, keep: Mask) -> "Block":
        """With only these photos."""
        block = self.sighted(keep[self.photo])
        return replace(
            block,
            photos=tuple(name for name, kept in zip(self.photos, keep, strict=True) if kept),
            rotations=self.rotations[keep],
            centers=self.centers[keep],
            photo=(np.cumsum(keep) - 1)[block.photo],
        )

    def thinned(self, per_cell: int) -> "Block":
        """With the most often seen points of each part of each photo, so that a hedge, which has
        thousands, does not outvote the field."""
        column, row = (self.pixel // (self.lens.width / _CELLS)).astype(int).clip(0, _CELLS - 1).T
        cell = (self.photo * _CELLS + row) * _CELLS + column
        order = np.lexsort((self.point, -np.bincount(self.point)[self.point], cell))
        rank = np.arange(len(order)) - np.searchsorted(cell[order], cell[order])
        return self.sighted(np.isin(self.point, self.point[order[rank < per_cell]]))

    def triangulated(self) -> "Block":
        """With each point where its rays come nearest."""
        rays = np.einsum("ni,nij->nj", self.lens.rays(self.pixel), self.rotations[self.photo])
        rays = np.nan_to_num(unit(rays))
        across = np.eye(3) - rays[:, :, None] * rays[:, None, :]
        left, right = np.zeros((len(self.points), 3, 3)), np.zeros((len(self.points), 3, 1))
        np.add.at(left, self.point, across)
        np.add.at(right, self.point, across @ self.centers[self.photo, :, None])
        return replace(self, points=np.linalg.solve(left + 1e-12 * np.eye(3), right)[..., 0])

    def with_points_of(self, other: "Block") -> "Block":
        """`other` has the same photos. Its points come last."""
        return replace(
            self,
            points=np.concatenate([self.points, other.points]),
            photo=np.concatenate([self.photo, other.photo]),
            point=np.concatenate([self.point, other.point + len(self.points)]),
            pixel=np.concatenate([self.pixel, other.pixel]),
        )

    def seen_as(self, other: "Block") -> "Block":
        """These sightings, with the cameras of `other`, which has the same photos."""
        cameras = replace(self, lens=other.lens, rotations=other.rotations, centers=other.centers)
        return cameras.triangulated()

    def beside(self, other: "Block") -> "Block":
        """Both as one block, with this one's lens. They have no photo in common."""
        return replace(
            self.with_points_of(replace(other, photo=other.photo + len(self.photos))),
            photos=self.photos + other.photos,
            rotations=np.concatenate([self.rotations, other.rotations]),
            centers=np.concatenate([self.centers, other.centers]),
        )


def write_blocks(path: Path, blocks: Sequence[Block]) -> None:
    arrays = {
        f"{index} {name}": np.array(astuple(value) if isinstance(value, Lens) else value)
        for index, block in enumerate(blocks)
        for name, value in vars(block).items()
    }
    with whole_file(path) as draft:
        np.savez(draft, allow_pickle=False, **arrays)


def read_blocks(path: Path) -> list[Block]:
    names, blocks = [field.name for field in fields(Block)], []
    with np.load(path) as arrays:
        for index in range(len(arrays) // len(names)):
            lens, photos, *rest = (arrays[f"{index} {name}"] for name in names)
            width, height, *numbers = lens.tolist()
            lens = Lens(int(width), int(height), *numbers)
            blocks.append(Block(lens, tuple(photos.tolist()), *rest))
    return blocks
