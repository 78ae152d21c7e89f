"""Bundle adjustment with priors on positions and on the lens.

COLMAP's own takes no control points, and can only hold a lens's terms or leave them wholly free.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu
from scipy.spatial.transform import Rotation

from cropviewer.core.arrays import Floats, Ints
from cropviewer.core.progress import Progress, silent
from cropviewer.core.shots import Lens
from cropviewer.photos.sfm.block import Block

# Twice what matching achieves. Part of a real camera's error is systematic, and would otherwise
# be repeated by thousands of points until it outweighed the GPS.
_SIGHTING_PX = 1.0
_MARK_PX = 0.5
_STRAY_SIGHTING, _STRAY_FIX = 1.5, 4.0  # deviations at which one has half its weight
_MOST_STEPS = 25
_SETTLED = 0.05  # of chi-square
_NUDGE = 1e-6


@dataclass(frozen=True)
class Pull:
    """Where some cameras or points are said to be."""

    which: Ints
    to: Floats  # (n, 3)
    sigma: Floats  # (n, 3)


NO_PULL = Pull(np.zeros(0, int), np.zeros((0, 3)), np.zeros((0, 3)))


@dataclass(frozen=True)
class Priors:
    fixes: Pull
    lens: Lens
    lens_sigmas: Mapping[str, float]  # of the terms that are free. fx's is a share, and takes fy
    up_sigma: float  # radians: how far the whole block may turn from the level that it has
    control: Pull = NO_PULL
    floating: bool = False  # the fixes share an unknown offset from the control


def adjust(block: Block, priors: Priors, progress: Progress = silent) -> Block:
    """Levenberg-Marquardt, with the points eliminated from each step."""
    problem, damping = _Problem(block, priors), 1e-9
    gaps = block.centers[priors.fixes.which] - priors.fixes.to
    offset: Floats = np.median(gaps, axis=0) if priors.floating else np.zeros(3)
    cost, _, _ = problem.weigh(block, offset)
    for step in range(_MOST_STEPS):
        progress(step / _MOST_STEPS, "Placing the photos")
        trial = problem.step(block, offset, damping)
        gain = cost - problem.weigh(*trial)[0]
        if gain > 0:
            (block, offset), cost, damping = trial, cost - gain, damping / 10
        else:
            damping = max(damping * 30, 1e-7)
        if abs(gain) < _SETTLED + 1e-5 * cost:
            break
    return block


class _Problem:
    """Rows: sightings, fixes, ups, lens terms, control. Columns: each camera's turn and place, the
    lens's terms and the offset; and, apart, the points."""

    def __init__(self, block: Block, priors: Priors) -> None:
        self._priors, self._terms = priors, list(priors.lens_sigmas)
        self._ups = block.rotations[:, :, 2]
        self._marked = np.isin(block.point, priors.control.which)
        self._lens_at = 6 * len(block.photos)
        self._offset_at = self._lens_at + len(self._terms)

    def weigh(self, block: Block, offset: Floats) -> tuple[float, Floats, Floats]:
        """The cost, and each row's residual and the root of its weight."""
        priors, fixes, control = self._priors, self._priors.fixes, self._priors.control
        misses = block.lens.pixels(block.in_cameras()) - block.pixel
        seen = np.isfinite(misses[:, :1])
        marked = self._marked[:, None]
        lens = [[_term(block.lens, name) - _term(priors.lens, name)] for name in self._terms]
        groups = (
            (
                np.where(seen, misses, block.lens.width),
                np.where(marked, _MARK_PX, _SIGHTING_PX),
                np.where(marked, 1e6, _STRAY_SIGHTING),
            ),
            (block.centers[fixes.which] - offset - fixes.to, fixes.sigma, _STRAY_FIX),
            (self._leans(block), priors.up_sigma * np.sqrt(len(self._ups)), 1e6),
            (np.reshape(lens, (-1, 1)), np.reshape([*priors.lens_sigmas.values()], (-1, 1)), 1e6),
            (block.points[control.which] - control.to, control.sigma, 1e6),
        )
        cost, residuals, roots = 0.0, [], []
        for residual, sigma, stray in groups:  # by Cauchy's loss
            squares = ((residual / sigma / stray) ** 2).sum(axis=1, keepdims=True)
            cost += float((stray**2 * np.log1p(squares)).sum())
            residuals.append(residual.ravel())
            roots.append((np.ones_like(residual) / sigma / np.sqrt(1 + squares)).ravel())
        return cost, np.concatenate(residuals), np.concatenate(roots)

    def step(self, block: Block, offset: Floats, damping: float) -> tuple[Block, Floats]:
        _, residuals, roots = self.weigh(block, offset)
        outer, inner = (sparse.diags_array(roots) @ slopes for slopes in self._slopes(block))
        errors = roots * residuals
        inverse = _inverse_by_threes(_damped(inner.T @ inner, damping))
        mixed = (outer.T @ inner).tocsr()
        through = mixed @ inverse
        reduced = _damped(outer.T @ outer, damping) - through @ mixed.T
        solver = splu(reduced.tocsc(), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        moves = solver.solve(through @ (inner.T @ errors) - outer.T @ errors)
        shifts = -inverse @ (inner.T @ errors + mixed.T @ moves)

        cameras, lens = moves[: self._lens_at].reshape(-1, 6), block.lens
        for name, change in zip(self._terms, moves[self._lens_at :].tolist(), strict=False):
            lens = _nudged(lens, name, change)
        stepped = replace(
            block,
            lens=lens,
            rotations=Rotation.from_rotvec(cameras[:, :3]).as_matrix() @ block.rotations,
            centers=block.centers + cameras[:, 3:],
            points=block.points + shifts.reshape(-1, 3),
        )
        return stepped, offset + moves[self._offset_at :]

    def _leans(self, block: Block) -> Floats:
        return block.rotations[:, :, 2] - self._ups

    def _slopes(self, block: Block) -> tuple[sparse.csr_array, sparse.csr_array]:
        fixes, control, terms = self._priors.fixes.which, self._priors.control.which, self._terms
        local, lens, eye = block.in_cameras(), block.lens, np.eye(3)
        pixels = lens.pixels(local)
        nudged = [lens.pixels(local + _NUDGE * axis) for axis in eye]
        nudged += [_nudged(lens, name, _NUDGE).pixels(local) for name in terms]
        slopes = np.nan_to_num((np.stack(nudged, axis=-1) - pixels[..., None]) / _NUDGE)
        by_local, by_lens = slopes[..., :3], slopes[..., 3:]
        by_point = by_local @ block.rotations[block.photo]
        by_camera = np.concatenate([np.cross(local[:, None], by_local), -by_point], axis=-1)
        by_offset = -float(self._priors.floating) * np.tile(eye, (len(fixes), 1, 1))
        by_turn = np.cross(block.rotations[:, None, :, 2], eye)

        def outer(values: Floats, first: Ints | int) -> sparse.csr_array:
            return _band(values, first, self._offset_at + 3)

        width, between = block.points.size, 3 * (len(fixes) + len(block.photos)) + len(terms)
        outers = (
            outer(by_camera, 6 * block.photo) + outer(by_lens, self._lens_at),
            outer(np.tile(eye, (len(fixes), 1, 1)), 6 * fixes + 3)
            + outer(by_offset, self._offset_at),
            outer(by_turn, 6 * np.arange(len(block.photos))),
            outer(np.eye(len(terms))[None], self._lens_at),
            sparse.csr_array((3 * len(control), self._offset_at + 3)),
        )
        inners = (
            _band(by_point, 3 * block.point, width),
            sparse.csr_array((between, width)),
            _band(np.tile(eye, (len(control), 1, 1)), 3 * control, width),
        )
        return sparse.vstack(outers, "csr"), sparse.vstack(inners, "csr")


def _band(values: Floats, first: Ints | int, width: int) -> sparse.csr_array:
    """Blocks (n, rows, columns), each under the last, that begin at the columns `first`."""
    count, rows, columns = values.shape
    places = np.broadcast_to(np.reshape(first, (-1, 1, 1)) + np.arange(columns), values.shape)
    starts = np.arange(count * rows + 1) * columns
    return sparse.csr_array((values.ravel(), places.ravel(), starts), (count * rows, width))


def _damped(normal: sparse.csr_array, damping: float) -> sparse.csr_array:
    return normal + sparse.diags_array(damping * normal.diagonal() + 1e-9)


def _inverse_by_threes(normal: sparse.csr_array) -> sparse.csr_array:
    blocks = normal.tobsr((3, 3)).data
    return _band(np.linalg.inv(blocks), 3 * np.arange(len(blocks)), normal.shape[0])


def _term(lens: Lens, name: str) -> float:
    return float(np.log(lens.fx)) if name == "fx" else getattr(lens, name)


def _nudged(lens: Lens, name: str, change: float) -> Lens:
    if name == "fx":
        gain = float(np.exp(change))
        return replace(lens, fx=lens.fx * gain, fy=lens.fy * gain)
    return replace(lens, **{name: getattr(lens, name) + change})
