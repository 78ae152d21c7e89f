"""Does slow work once in a run of the tests, for whichever of its processes asks first."""

import hashlib
from unittest import mock

from cropviewer.formats.files import whole_file


def encoding_each_photo_once(folder):
    """The window, the commands and the suggestions all have SAM 2.1 read the same real photos."""
    from safetensors.torch import load, save

    from cropviewer.ears.sam import _Sam2

    embed = _Sam2.embed

    def embed_once(sam, photo, progress):
        digest = hashlib.sha256(f"{photo.shape}".encode() + photo.tobytes()).hexdigest()
        path = folder / f"{digest}.safetensors"
        # No lock: the window freezes its encoder at times, and that would hold up the others.
        if not path.exists():
            levels = embed(sam, photo, progress)
            with whole_file(path) as draft:
                draft.write_bytes(save({n: level.contiguous() for n, level in levels.items()}))
            return levels
        return {n: level.to(sam.network.device) for n, level in load(path.read_bytes()).items()}

    return mock.patch.object(_Sam2, "embed", embed_once)
