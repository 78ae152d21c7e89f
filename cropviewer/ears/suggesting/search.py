"""Prompts SAM across a capture, and keeps what has the size, shape and look of the crop."""

from collections.abc import Iterable
from functools import partial

from cropviewer.core.arrays import Floats
from cropviewer.core.capture import Capture
from cropviewer.core.ears import Click, Prompt
from cropviewer.core.marking import Marking
from cropviewer.core.progress import Progress
from cropviewer.core.region import Region
from cropviewer.ears.shapes import Shape
from cropviewer.ears.suggesting.looks import Looks
from cropviewer.ears.suggesting.pieces import Ask, Find, joined
from cropviewer.ears.suggesting.seeds import Seeds
from cropviewer.ears.suggesting.solids import fit_solid

_DOING = "Looking for ears"
_MOST_PROMPTS = 250
_PATIENCE = {True: 24, False: 48}  # fruitless prompts in a row, for ears and for round fruit
_ROUND = 12  # prompts between two lessons in what the crop looks like
_LEAST_CONFIDENCE = 0.3  # SAM doubts the right mask where two fruit touch
_CLEAR, _KEPT = 0.62, 0.55  # scores of an example, and of a suggestion
_MOST_EXAMPLES = 8
_SAME_SHARE = 0.3  # of the smaller of two masks


def suggest(
    capture: Capture, features: Floats, ask: Ask, shape: Shape, progress: Progress
) -> list[Marking]:
    """The likeliest first. Each has the clicks that a person would have made."""
    progress(0, _DOING)
    seeds = Seeds(capture.frame, shape)
    if seeds.near.sum() < 16:
        return []
    search = _Search(capture, Looks(capture.color, features, seeds.near, seeds.step), seeds, shape)
    spent, last, patience, most = 0, _ROUND, _PATIENCE[shape.has_ends], 0
    while spent < min(last + patience, _MOST_PROMPTS) and (click := seeds.take()):
        progress(0.9 * spent / (spent + patience / 2), _DOING)
        search.try_at(click, ask)
        if (spent := spent + 1) % _ROUND == 0 and (count := len(search.review())) > most:
            last, most = spent, count

    kept, whole = search.review(), list[Find]()
    for done, find in enumerate(kept):
        progress(0.9 + 0.1 * done / len(kept), _DOING)
        if not any(_same(find.mask, other.mask) for other in whole):
            whole.append(joined(find, seeds, search.looks, ask, search.fit))
    height, width, _ = capture.color.shape
    return [
        Marking(height, width, find.clicks).with_answer(Prompt(find.clicks), [find.mask])
        for find in _apart(whole)
        if not shape.has_ends or find.solid.length_m > max(0.07, 3.2 * find.solid.radius_m)
    ]


class _Search:
    def __init__(self, capture: Capture, looks: Looks, seeds: Seeds, shape: Shape) -> None:
        self.looks, self._seeds = looks, seeds
        self.fit = partial(fit_solid, capture.frame, shape=shape)
        self._finds: list[tuple[Find, float]] = []  # each with how odd its colour is
        seeds.favour(looks.odd)

    def try_at(self, click: Click, ask: Ask) -> None:
        guesses = [g for g in ask(click) if g.confidence > _LEAST_CONFIDENCE and g.mask]
        for guess in guesses:
            if guess.mask.contains(click.x, click.y) and (solid := self.fit(guess.mask)):
                cells = self.looks.cells(guess.mask)
                find = Find(guess.mask, (click,), solid, guess.confidence)
                self._finds.append((find, float(self.looks.odd[cells].mean())))
                if solid.fit > 0.8 and guess is guesses[0]:
                    self._seeds.cover(cells)
        # A larger mask may be a cluster, or a fruit with its leaf, and hide something to find.
        if guesses:
            smallest = min((guess.mask for guess in guesses), key=lambda mask: mask.area)
            self._seeds.cover(self.looks.cells(smallest))

    def review(self) -> list[Find]:
        """Learns the crop's look from the clearest finds, and returns those worth keeping."""
        by_itself = [(0.75 * find.solid.fit + 0.25 * odd, find) for find, odd in self._finds]
        best = max((score for score, _ in by_itself), default=0)
        examples = _above(max(_CLEAR, best - 0.2), by_itself)[:_MOST_EXAMPLES]
        if not examples:
            return []
        like = self.looks.like([example.mask for example in examples])
        self._seeds.favour(like)
        # A fruit of another colour than the rest is kept too, if its shape leaves no doubt.
        scores = (
            (max((f.solid.fit + like[self.looks.cells(f.mask)].mean()) / 2, f.solid.fit - 0.3), f)
            for _, f in by_itself
        )
        return _above(_KEPT, scores)


def _above(least: float, scored: Iterable[tuple[float, Find]]) -> list[Find]:
    """Of several masks of one thing, SAM's own confidence helps to choose."""
    ranked = sorted(scored, key=lambda pair: -pair[0] - 0.5 * pair[1].confidence)
    return _apart(find for score, find in ranked if score >= least)


def _apart(finds: Iterable[Find]) -> list[Find]:
    kept: list[Find] = []
    for find in finds:
        if not any(_same(find.mask, other.mask) for other in kept):
            kept.append(find)
    return kept


def _same(one: Region, other: Region) -> bool:
    return (shared := one.shared(other)) > 0 and shared > _SAME_SHARE * min(one.area, other.area)
