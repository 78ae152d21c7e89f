"""Metashape's projects (.psx), one chunk of them (chunk.zip), and its exported cameras (XML)."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from xml.etree.ElementTree import Element

import numpy as np

from cropviewer.core import limits
from cropviewer.core.arrays import Floats
from cropviewer.core.errors import InputError
from cropviewer.core.frames import Frame, parse_crs
from cropviewer.core.shots import Lens, Shot
from cropviewer.formats.archives import unzip
from cropviewer.formats.markup import parse_xml
from cropviewer.formats.poses.lenses import nearest_lens, unsupported
from cropviewer.formats.poses.poses import Poses, from_geocentric, parsing, reframed
from cropviewer.formats.sizes import check_file

_KIND = "a Metashape project or its cameras"
_TERMS = "f", "cx", "cy", "b1", "b2", "k1", "k2", "k3", "k4", "p1", "p2", "p3", "p4"


def read_metashape(path: Path) -> Poses:
    with parsing(path, _KIND):
        chunk, home, notes = _chunk(path)
        files, photos = _photo_files(chunk, home)
        sensors = {sensor.get("id"): sensor for sensor in chunk.iterfind("sensors/sensor")}
        lenses: dict[str | None, tuple[Lens, str]] = {}
        shots, cameras = [], list(_cameras(_child(chunk, "cameras")))
        for label, camera in cameras:
            if (world := _to_world(chunk, camera)) is not None:
                if (sensor := camera.get("sensor_id")) not in lenses:
                    lenses[sensor] = sensor_lens(sensors[sensor])
                turn = world[:3, :3] / np.cbrt(np.linalg.det(world[:3, :3]))
                name = files.get(camera.get("id"), label)
                shots.append(Shot.of(name, lenses[sensor][0], world[:3, 3], turn.T))
    notes += sorted({note for _, note in lenses.values() if note})[-1:]
    if unaligned := len(cameras) - len(shots):
        notes.append(f"{unaligned} of {len(cameras)} cameras are not aligned, or are disabled.")
    wkt = chunk.findtext("reference", "").strip()
    if not (shots and wkt and chunk.find("transform") is not None and parse_crs(wkt).ellipsoid):
        return Poses(tuple(shots), None, photos, tuple(notes))
    crs = parse_crs(wkt)
    placed, frame = from_geocentric(shots, crs)
    if crs.is_projected:  # a cloud that names no coordinate system is most likely in this one
        grid = Frame(Frame.of(wkt).crs)
        placed, frame = reframed(placed, frame, grid), grid
    return Poses(placed, frame, photos, tuple(notes))


def _chunk(path: Path) -> tuple[Element, Path, list[str]]:
    """The active chunk, the file that it is in, and a note if there are others."""
    root = _document(path)
    if root.tag == "chunk":
        return root, path, []
    if "path" not in root.attrib:
        if len(root.findall("chunk")) > 1:
            raise InputError(f"{path.name} has several chunks. Export the cameras of one.")
        return _child(root, "chunk"), path, []
    project = _part(path, root.attrib["path"].replace("{projectname}", path.stem))
    if not project.is_file():
        raise InputError(f"{path.name} needs its folder {path.stem}.files beside it. Copy both.")
    chunks = _child(_document(project), "chunks")
    active = [one for one in chunks if one.get("id") == chunks.get("active_id")] or [*chunks]
    home = _part(project, active[0].attrib["path"])
    chunk = _document(home)
    note = (
        f"Of {len(chunks)} chunks, the active one was read: {chunk.get('label')}. "
        f"For another, choose its chunk.zip in {project.parent.name}."
    )
    return chunk, home, [note] * (len(chunks) > 1)


def _photo_files(chunk: Element, home: Path) -> tuple[dict[str | None, str], Path | None]:
    """A project knows each camera's file, which a label may not tell. Also their folder."""
    frame = chunk.find("frames/frame[@path]")
    if frame is None or not (path := _part(home, frame.attrib["path"])).is_file():
        return {}, None
    files = {
        camera.get("camera_id"): PureWindowsPath(_child(camera, "photo").attrib["path"])
        for camera in _document(path).iterfind("cameras/camera[photo]")
    }
    shared = os.path.commonprefix([file.parent.parts for file in files.values()])
    folder = path.parent / PureWindowsPath(*shared).as_posix()
    names = {number: "/".join(file.parts[len(shared) :]) for number, file in files.items()}
    return names, Path(os.path.normpath(folder))


def _cameras(parent: Element, folder: str = "") -> Iterator[tuple[str, Element]]:
    """With their labels. Metashape makes a group of each subfolder that is added."""
    for one in parent:
        if one.tag == "group":
            yield from _cameras(one, f"{folder}{one.get('label', '')}/")
        elif one.tag == "camera" and one.get("type") != "keyframe":
            yield folder + one.attrib["label"], one


def _to_world(chunk: Element, camera: Element) -> Floats | None:
    """(4, 4), from the camera's frame. None if it has no place among the others."""
    if camera.find("transform") is None or camera.get("enabled") in ("false", "0"):
        return None
    components, own = chunk.find("components"), camera.get("component_id")
    outer = chunk.find("transform")
    if components is not None and own not in (None, components.get("active_id", own)):
        outer = next((one.find("transform") for one in components if one.get("id") == own), None)
        if outer is None:
            return None
    world = np.eye(4)
    if outer is not None:
        turn = _numbers(outer, "rotation", "1 0 0 0 1 0 0 0 1").reshape(3, 3)
        world[:3, :3] = _numbers(outer, "scale", "1") * turn
        world[:3, 3] = _numbers(outer, "translation", "0 0 0")
    return world @ _numbers(camera, "transform", "").reshape(4, 4)


def sensor_lens(sensor: Element) -> tuple[Lens, str]:
    if sensor.get("type", "frame") != "frame":
        raise unsupported(sensor.attrib["type"])
    adjusted = sensor.find("calibration[@class='adjusted']")
    calibration = _child(sensor, "calibration") if adjusted is None else adjusted
    if calibration.find("fx") is not None:
        raise InputError("The cameras are an early PhotoScan's. Save them again from Metashape.")
    size = _child(calibration, "resolution").attrib
    width, height = int(size["width"]), int(size["height"])
    f, cx, cy, b1, b2, k1, k2, k3, k4, p1, p2, p3, p4 = (
        float(calibration.findtext(term, "0")) for term in _TERMS
    )
    # Its p1 is OpenCV's p2.
    lens = Lens(width, height, f + b1, f, width / 2 + cx, height / 2 + cy, k1, k2, k3, p2, p1)
    extra = [name for name, value in (("k4", k4), ("skew", b2), ("p3 or p4", p3 or p4)) if value]
    if not extra:
        return lens, ""

    def pixels(flat: Floats) -> Floats:
        r2 = (flat**2).sum(axis=-1, keepdims=True)
        unit = replace(lens, fx=1, fy=1, cx=0, cy=0, k1=0, k2=0, k3=0)
        tangential = unit.pixels(np.insert(flat, 2, 1, axis=-1)) - flat
        bent = flat * np.polyval([k4, k3, k2, k1, 1], r2) + tangential * np.polyval([p4, p3, 1], r2)
        found: Floats = bent @ np.array([[f + b1, 0], [b2, f]]) + (lens.cx, lens.cy)
        return found

    return nearest_lens(lens, pixels, " and ".join(extra))


def _part(document: Path, name: str) -> Path:
    """A file that a document names. Metashape keeps them all in the project's own folder."""
    named = PureWindowsPath(name)
    if named.anchor or ".." in named.parts or any(len(p.encode()) > 255 for p in named.parts):
        raise ValueError("it is no file of its folder")
    return document.parent / name


def _document(path: Path) -> Element:
    check_file(path, limits.POSES_MB)
    with parsing(path, _KIND):
        if path.suffix.lower() != ".zip":
            return parse_xml(path.read_bytes())
        [text] = unzip(path, lambda name: str(name) == "doc.xml", limits.POSES_MB).values()
        return parse_xml(text)


def _child(parent: Element, tag: str) -> Element:
    return parent.findall(tag)[0]


def _numbers(parent: Element, tag: str, usual: str) -> Floats:
    return np.array(parent.findtext(tag, usual).split(), float)
