"""Does slow work once in a run of the tests, for whichever of its processes asks first.

There are no locks: the window freezes its workers at times, and that would hold up the others.
"""

import hashlib
import pickle
from contextlib import nullcontext
from unittest import mock

from cropviewer.formats.files import whole_file


def once(folder, inputs, work):
    """`inputs` must hold all that bears on what `work` returns."""
    path = folder / f"{hashlib.sha256(pickle.dumps(inputs)).hexdigest()}.pickle"
    if not path.exists():
        with whole_file(path) as draft:
            draft.write_bytes(pickle.dumps(result := work()))
        return result
    return pickle.loads(path.read_bytes())


def encoding_each_photo_once(folder, roughly):
    """The window, the commands and the suggestions all have SAM 2.1 read the same real photos.

    `roughly` allows bfloat16, which is three times as fast. It is not for figures on real data.
    """
    from cropviewer.ears.sam import _Sam2
    from cropviewer.learning.devices import fast_products

    embed = _Sam2.embed

    def embed_once(sam, photo, progress):
        def levels():
            with fast_products(sam.network.device) if roughly else nullcontext():
                return {name: level.float() for name, level in embed(sam, photo, progress).items()}

        return once(folder, (f"embedding {photo.shape} {roughly}", photo.tobytes()), levels)

    return mock.patch.object(_Sam2, "embed", embed_once)


def simulating_each_capture_once(folder):
    """The demo is made for the fixture, and again by its button."""
    from cropviewer.simulate.captures import maize_field

    simulate = maize_field.field_capture

    def simulate_once(name, ears, rng):
        inputs = f"capture {name} {ears} {rng.bit_generator.state}"
        return once(folder, inputs, lambda: simulate(name, ears, rng))

    return mock.patch.object(maize_field, "field_capture", simulate_once)


def sorting_each_survey_once(folder):
    """A command keeps no cache, and many tests give theirs the same clouds."""
    from cropviewer.plots import survey

    build = survey._build

    def build_once(files, frame, colors, echoes, draft, progress):
        def built():
            build(files, frame, colors, echoes, draft, progress)
            return {path.name: path.read_bytes() for path in draft.iterdir()}

        sources = [path for path in (*files.tiles, files.orthophoto) if path]
        if len(sources) > 1 or sources[0].suffix != ".laz":  # others may have files beside them
            return build(files, frame, colors, echoes, draft, progress)
        settings = f"survey {sources[0].name} {files.units} {frame} {colors} {echoes}"
        for name, content in once(folder, (settings, sources[0].read_bytes()), built).items():
            (draft / name).write_bytes(content)
        return None

    return mock.patch.object(survey, "_build", build_once)
