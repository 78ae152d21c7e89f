"""The process that `tying` starts: features, matches and COLMAP's incremental mapper."""

import zlib  # noqa: F401  # before pycolmap, whose own copy of it would corrupt the heap

# isort: split
import json
import os
import shutil
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from dataclasses import astuple, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import pycolmap
from PIL import Image

from cropviewer.core.builds import LeftOut
from cropviewer.core.errors import InputError, explain
from cropviewer.core.progress import Progress, part
from cropviewer.core.shots import Lens
from cropviewer.core.threads import in_threads
from cropviewer.formats.photos import read_photo
from cropviewer.photos.sfm.block import Block, write_blocks
from cropviewer.photos.sfm.optics import Start
from cropviewer.photos.sfm.roll import FEWEST_PHOTOS, unreadable
from cropviewer.photos.sfm.tying import ORDER, Order

_CAMERA = 1
_SIFT_BYTES_PER_PIXEL = 300
_PHOTOS_PER_THREAD, _PAIRS_PER_THREAD = 2, 30  # between two reports of progress


def tie(order: Order, progress: Progress) -> None:
    names = {f"{digest}.pgm": photo for photo, digest in order.digests.items()}
    with pycolmap.Database.open(order.database) as database:
        camera = _camera(order.start)
        if database.exists_camera(_CAMERA):
            database.update_camera(camera)
        else:
            database.write_camera(camera, use_camera_id=True)
        images = database.read_all_images()
        done = {image.name for image in images if database.exists_descriptors(image.image_id)}
    waiting = [photo for name, photo in names.items() if name not in done]
    damaged = _find_features(order, waiting, part(progress, 0, 0.4))
    lost = {one.photo for one in damaged}
    _match(order, lost, part(progress, 0.4, 0.75))
    names = {name: photo for name, photo in names.items() if photo not in lost}
    models = _map(order, list(names), part(progress, 0.75, 1)) if names else []
    order.blocks.with_suffix(".json").write_text(json.dumps([astuple(one) for one in damaged]))
    write_blocks(order.blocks, [_block(model, names, order.start.lens) for model in models])


def _camera(start: Start) -> pycolmap.Camera:
    lens = start.lens
    model, params = "SIMPLE_RADIAL", [lens.fx, lens.cx, lens.cy, 0.0]
    if start.knows_distortion:
        bends = [lens.k1, lens.k2, lens.p1, lens.p2, lens.k3, 0, 0, 0]
        model, params = "FULL_OPENCV", [lens.fx, lens.fy, lens.cx, lens.cy, *bends]
    size = {"width": lens.width, "height": lens.height}
    camera = pycolmap.Camera(camera_id=_CAMERA, model=model, params=params, **size)
    camera.has_prior_focal_length = bool(start.source)
    return camera


def _find_features(order: Order, photos: list[str], progress: Progress) -> list[LeftOut]:
    """COLMAP is given plain pictures of one size, so it never sees a tag or an odd file name."""
    lens, pictures = order.start.lens, order.database.with_name("pictures")
    room = psutil.virtual_memory().available / 2 / _SIFT_BYTES_PER_PIXEL
    options = pycolmap.FeatureExtractionOptions(max_image_size=lens.width)
    options.num_threads = max(1, min(_cores(), int(room / (lens.width * lens.height))))
    options.sift.max_num_features = order.features
    reader = pycolmap.ImageReaderOptions(existing_camera_id=_CAMERA)

    def prepare(photo: str) -> LeftOut | None:
        try:
            picture = read_photo(order.folder / photo, lens.width)
        except InputError as error:
            return unreadable(photo, error)
        lying = np.rot90(picture) if picture.shape[0] > picture.shape[1] else picture
        grey = Image.fromarray(lying).convert("L").resize((lens.width, lens.height))
        grey.save(pictures / f"{order.digests[photo]}.pgm")
        return None

    damaged: list[LeftOut] = []
    step = options.num_threads * _PHOTOS_PER_THREAD
    shutil.rmtree(pictures, ignore_errors=True)
    for first in range(0, len(photos), step):
        progress(1 - (len(photos) - first) / len(order.digests), "Finding features")
        pictures.mkdir()
        damaged += filter(None, in_threads(prepare, photos[first : first + step]))
        pycolmap.extract_features(
            order.database, pictures, reader_options=reader, extraction_options=options
        )
        shutil.rmtree(pictures)
    return damaged


def _match(order: Order, lost: set[str], progress: Progress) -> None:
    pairs = [pair for pair in order.pairs if lost.isdisjoint(pair)]
    lines = [" ".join(f"{order.digests[photo]}.pgm" for photo in pair) for pair in pairs]
    listed = order.database.with_name("pairs.txt")
    verifying = pycolmap.TwoViewGeometryOptions()
    verifying.ransac.random_seed = 0
    step = _cores() * _PAIRS_PER_THREAD
    for first in range(0, len(lines), step):
        progress(first / len(lines), "Matching photos")
        listed.write_text("\n".join(lines[first : first + step]))
        pycolmap.match_image_pairs(
            order.database,
            pycolmap.FeatureMatchingOptions(num_threads=_cores()),
            pycolmap.ImportedPairingOptions(match_list_path=listed),
            verifying,
        )


def _map(order: Order, names: list[str], progress: Progress) -> list[pycolmap.Reconstruction]:
    """The block is adjusted again afterwards, so the mapper need only keep it in rough shape. Its
    whole adjustments come at sizes that grow by a ratio, which keeps their sum linear."""
    options = pycolmap.IncrementalPipelineOptions(
        image_names=names,
        min_model_size=FEWEST_PHOTOS,
        extract_colors=False,
        random_seed=0,
        num_threads=_cores(),
        ba_refine_focal_length=not order.start.source,
        ba_refine_extra_params=not order.start.knows_distortion,
        ba_local_max_num_iterations=10,
        ba_local_max_refinements=1,
        ba_local_function_tolerance=1e-3,
        ba_global_frames_ratio=1.4,
        ba_global_points_ratio=1.6,
        ba_global_points_freq=10**9,
        ba_global_max_num_iterations=20,
        ba_global_max_refinements=2,
        ba_global_function_tolerance=1e-4,
    )
    placed, scratch = count(2), order.database.with_name("models")
    scratch.mkdir(exist_ok=True)

    def report() -> None:
        progress(min(next(placed) / len(names), 1), "Tying photos together")

    report()
    models = pycolmap.incremental_mapping(
        order.database, scratch, scratch, options, next_image_callback=report
    )
    shutil.rmtree(scratch)
    return list(models.values())


def _block(model: pycolmap.Reconstruction, names: dict[str, str], lens: Lens) -> Block:
    images = [model.images[number] for number in sorted(model.reg_image_ids())]
    seen = [
        (index, spot.point3D_id, *spot.xy)
        for index, image in enumerate(images)
        for spot in image.get_observation_points2D()
    ]
    sightings = np.array(seen).reshape(-1, 4)
    numbers, point = np.unique(sightings[:, 1].astype(int), return_inverse=True)
    camera = model.cameras[_CAMERA]
    if camera.model_name == "SIMPLE_RADIAL":
        focal, _, _, k1 = camera.params.tolist()
        lens = replace(lens, fx=focal, fy=focal * lens.fy / lens.fx, k1=k1)
    return Block(
        lens,
        tuple(names[image.name] for image in images),
        np.array([image.cam_from_world().rotation.matrix() for image in images]),
        np.array([image.projection_center() for image in images]),
        np.array([model.points3D[number].xyz for number in numbers]).reshape(-1, 3),
        sightings[:, 0].astype(int),
        point,
        sightings[:, 2:],
    )


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def _say(**news: Any) -> None:
    print(json.dumps(news), flush=True)


def _end_with(pid: int) -> None:
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.2)
    os._exit(1)


def _from_within(order: Order) -> Order:
    """COLMAP gets only plain names: on Windows it may fail on a path's accents, or its length."""
    order = replace(order, folder=order.folder.absolute(), blocks=order.blocks.absolute())
    os.chdir(order.database.parent)
    return replace(order, database=Path(order.database.name))


def main() -> None:
    threading.Thread(target=_end_with, args=(int(sys.argv[1]),), daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    pycolmap.logging.minloglevel, pycolmap.logging.logtostderr = 1, True
    try:
        order = _from_within(ORDER.validate_json(sys.stdin.buffer.read()))
        tie(order, lambda share, doing: _say(share=share, doing=doing))
    except Exception as error:
        traceback.print_exc()
        _say(failure=explain(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
