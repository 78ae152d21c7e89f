"""The clicks and strokes that mark one ear, and the mask that they make."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from cropviewer.core.ears import Box, Click, Mark, Prompt, Stroke
from cropviewer.core.region import Region


@dataclass(frozen=True)
class Marking:
    height: int
    width: int
    marks: tuple[Mark, ...] = ()
    options: tuple[Region, ...] = ()  # SAM's masks, best first
    answered: Prompt = Prompt()  # the prompt that the options are for
    choice: int = 0
    number: int | None = None  # of the ear, once it has been accepted

    @cached_property
    def prompt(self) -> Prompt:
        boxes = [mark for mark in self.marks if isinstance(mark, Box)]
        clicks = tuple(mark for mark in self.marks if isinstance(mark, Click))
        return Prompt(clicks, boxes[-1] if boxes else None)

    @property
    def waits_for_sam(self) -> bool:
        return bool(self.prompt) and self.prompt != self.answered

    @cached_property
    def mask(self) -> Region:
        """SAM's chosen mask, with the brush and the eraser over it."""
        chosen = self.options[self.choice] if self.options and self.prompt else Region()
        strokes = [mark for mark in self.marks if isinstance(mark, Stroke)]
        if not strokes:
            return chosen
        pixels = chosen.full_mask(self.height, self.width).astype(np.uint8)
        for stroke in strokes:
            path = np.rint([stroke.path[0], *stroke.path]).astype(np.int32)
            thickness = max(round(2 * stroke.radius_px), 1)
            cv2.polylines(pixels, [path], False, int(stroke.include), thickness)
        return Region.of(pixels.view(bool))

    def is_far_from(self, mark: Mark) -> bool:
        """Too far for the mark to be a correction of this mask."""
        mask, (x, y) = self.mask, self.mask.middle
        if isinstance(mark, Box):
            return not (mark.left < x < mark.right and mark.top < y < mark.bottom)
        start = mark.path[0] if isinstance(mark, Stroke) else (mark.x, mark.y)
        return mark.include and math.dist(start, (x, y)) > 1.5 * max(mask.width, mask.height)

    def marked(self, mark: Mark) -> "Marking":
        return replace(self, marks=(*self.marks, mark))

    def taken_back(self) -> "Marking":
        if self.marks[1:]:
            return replace(self, marks=self.marks[:-1])
        return Marking(self.height, self.width, number=self.number)

    def as_shown(self) -> "Marking":
        """Without the clicks and boxes that SAM has not answered."""
        if not self.waits_for_sam:
            return self
        box, strokes = self.answered.box, (m for m in self.marks if isinstance(m, Stroke))
        return replace(self, marks=(*self.answered.clicks, *([box] if box else []), *strokes))

    def with_answer(self, prompt: Prompt, options: list[Region]) -> "Marking":
        return replace(self, options=tuple(options), answered=prompt, choice=0)

    def accepted_as(self, number: int) -> "Marking":
        return replace(self, options=self.options[self.choice :][:1], choice=0, number=number)

    def next_option(self) -> "Marking":
        return replace(self, choice=(self.choice + 1) % max(len(self.options), 1))
