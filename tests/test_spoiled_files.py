"""Whatever a file holds, its reader gives a finite result or an InputError, and soon."""

import json
import re
import struct
from contextlib import closing

import numpy as np
import pytest

from tests.fuzzing.models import MODELS
from tests.fuzzing.mutations import rezipped, with_card, with_true_checksums
from tests.fuzzing.readers import READERS
from tests.fuzzing.trial import Trial

# Each case of these starts a process, or reads megabytes.
SLOW = "xlsx", "ods", "cloud.pts", "ear network", "lai network", "canopy network"
# Their formats say how long they are.
MEASURED = (
    "xlsx", "shp", "gpkg", "zipped shp", "geojson", "old.las", "old.laz", "new.LAZ", "little.ply",
    "text.ply", "binary.pcd", "text.pcd", "packed.pcd", "e57", "geotiff", "capture", "pfm", "npy",
    "depth tiff", "mask", "jpeg", "bag", "poses colmap_binary", "poses odm", "poses metashape_xml",
    "poses metashape_project", "forest model",
)  # fmt: skip


@pytest.fixture(scope="module")
def trial(tmp_path_factory):
    with closing(Trial(tmp_path_factory.mktemp("trial"))) as started:
        yield started


@pytest.mark.parametrize("reader", READERS)
def test_random_damage_is_read_or_refused(trial, reader):
    sound = trial.read(reader, trial.seed(reader))
    assert (sound.refusal, sound.fault) == ("", "")
    for number in range(2 if reader in SLOW else 12):
        assert not trial.read(reader, trial.spoiled(reader, number)).fault, number


@pytest.mark.parametrize("reader", MEASURED)
def test_a_cut_off_file_never_passes_for_a_whole_one(trial, reader):
    whole = trial.read(reader, files := trial.seed(reader))
    for name, data in files.items():
        for share in 0.1, 0.5, 0.9, 0.99:
            cut = trial.read(reader, files | {name: data[: int(share * len(data))]})
            assert cut.refusal or cut == whole, (name, share)


def swap(old, new):
    return lambda data: re.sub(old, lambda _: new, data, count=1)


def put(place, layout, *values):
    """`place` may be some bytes, and how far after their start."""

    def change(data):
        at = place if isinstance(place, int) else data.index(place[0]) + place[1]
        return data[:at] + (new := struct.pack(layout, *values)) + data[at + len(new) :]

    return change


def zipped(change):
    return lambda data: rezipped(data, lambda name, member: change(member))


def png_of(width, height):
    return lambda data: with_true_checksums(put(16, ">II", width, height)(data))


def tiff_tags(**values):
    tags = {"width": 256, "height": 257, "strip_rows": 278}

    def change(data):
        for name, value in values.items():
            at = re.search(re.escape(struct.pack("<H", tags[name])) + b"[\3\4]\0\1\0", data).start()
            data = put(at + 2, "<HII", 4, 1, value)(data)
        return data

    return change


def setting(*keys, value):
    def change(card):
        within = card
        for key in keys[:-1]:
            within = within[key]
        within[keys[-1]] = value
        return card

    return lambda data: with_card(data, change)


def outline(*corners):
    def change(data):
        document = json.loads(data)
        ring = np.add([*corners, corners[0]], (500_000, 4_888_000)).tolist()
        document["features"][0]["geometry"]["coordinates"] = [ring]
        return json.dumps(document).encode()

    return change


def whole(content):
    return lambda data: content


def cell_at(place):
    row = b'<row r="%b"><c r="%b"><v>1</v></c></row>' % (re.sub(rb"\D", b"", place), place)
    return zipped(swap(b"</sheetData>", row + b"</sheetData>"))


ALIASES = b"a0: &a0 [1, 1]\n" + b"".join(
    b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)
)
ENTITY = b'<!DOCTYPE c [<!ENTITY a "3000">]><calibration>'
MANY_TRAITS = b"plot,trait,value\n" + b"".join(b"101,t%d,1\n" % n for n in range(6000))
ZEROS = bytes(11 * 10**6)
DAMAGED = "damaged"

# The reader, the end of the file's name, what is done to it, and what the refusal says.
REFUSED = {
    "PNG of 10 gigapixels": ("mask", "png", png_of(10**5, 10**5), "over 50 megapixels"),
    "PNG of 100 megapixels": ("mask", "png", png_of(10**4, 10**4), "over 50 megapixels"),
    "PNG that claims more": ("capture", "d1.png", png_of(7000, 7000), DAMAGED),
    "PNG that claims less": ("capture", "d1.png", png_of(16, 6), "the depth is 16 x 6"),
    "PNG that fails its checksum": ("capture", "d1.png", put((b"IEND", -8), "I", 0), DAMAGED),
    "PostScript as PNG": ("mask", "png", whole(b"%!PS\n%%BoundingBox: 0 0 9 9\n%%EOF\n"), DAMAGED),
    "JPEG past the limit": ("jpeg", "jpg", put((b"\xff\xc0", 5), ">HH", 13300, 13300), "175 mega"),
    "JPEG that claims more": ("jpeg", "jpg", put((b"\xff\xc0", 5), ">HH", 9000, 9000), DAMAGED),
    "TIFF past the limit": ("tiff", "tif", tiff_tags(width=10**9), "175 megapixels"),
    "TIFF tag of another type": ("depth tiff", "tif", put((b"\x11\1\4\0", 2), "B", 11), DAMAGED),
    "PFM past the limit": ("pfm", "pfm", swap(b"16 12", b"9000 9000"), "over 50 megapixels"),
    "PFM that claims more": ("pfm", "pfm", swap(b"16 12", b"16 13"), DAMAGED),
    "npy that claims more": ("npy", "npy", swap(rb"12, 16\), }     ", b"12, 9999999), }"), "array"),
    "npy with an open bracket": ("npy", "npy", swap(rb"\)", b" "), "array"),
    "LAS that claims more": ("old.las", "las", put(107, "<I", 2**32 - 1), "holds 600 of"),
    "LAS that claims less": ("old.las", "las", put(107, "<I", 5), "holds 600 points"),
    "LAZ that claims more": ("new.LAZ", "LAZ", put(247, "<Q", 2**60), "holds 600 points"),
    "LAS of a vast scale": ("old.las", "las", put(131, "<d", 1e305), "scale"),
    "PLY that claims more": ("big.ply", "ply", swap(b"x 600", b"x 9999999999"), "holds 600 of"),
    "PLY that claims less": ("text.ply", "ply", swap(b"x 600", b"x 599"), "holds 600 points"),
    "PLY of endless cameras": ("text.ply", "ply", swap(b"a 1", b"a " + b"9" * 30), "too short"),
    "PCD that claims more": ("packed.pcd", "pcd", swap(b"TS 600", b"TS 99999999"), "holds 600"),
    "PCD of fields that cancel": (
        "binary.pcd", "pcd", swap(b"COUNT 1 1", b"COUNT 999999999 -999999999"), DAMAGED,
    ),
    "E57 that claims more": ("e57", "e57", put(16, "<Q", 2**50), "cut off"),
    "GeoTIFF past the limit": ("geotiff", "tif", tiff_tags(width=2**30), "strip or a tile of over"),
    "grid that claims more": ("esri grid", "asc", swap(b"nrows 2", b"nrows 900000"), "holds 6 of"),
    "grid that claims less": ("esri grid", "asc", swap(b"ncols 3", b"ncols 2"), "holds 6 points"),
    "text that ends in zeros": ("xyz", "xyz", lambda old: old + old[6:] * 400 + ZEROS, "a line of"),
    "text with no z": ("named text", "csv", whole(b"id;x;y;z\n1;2;3\n"), "no values under z"),
    "date for a number": ("named text", "csv", swap(b"3,5", b"31.12."), "not a point"),
    "unit of no length": ("poses pix4d", "prj", swap(b'metre",1', b'metre",.'), "a unit of"),
    "OBJ of one endless line": ("obj", "obj", whole(ZEROS), "a line of over 10 MB"),
    "COLMAP that claims more": ("poses colmap_binary", "images.bin", put(0, "<Q", 2**60), DAMAGED),
    "COLMAP that claims less": ("poses colmap_binary", "images.bin", put(0, "<Q", 0), DAMAGED),
    "COLMAP text that is cut off": (
        "poses colmap_text", "images.txt", swap(b"# images", b"# Number of images: 5"), "lacks 3",
    ),
    "lens of a vast width": ("poses colmap_text", "cameras.txt", swap(b"4000", b"9" * 30), "lens"),
    "another planet": ("poses metashape_xml", "xml", swap(b"6378137", b"65536"), "no way from"),
    "psx that leads out": ("poses metashape_project", "psx", swap(b'"{', b'"../case/{'), DAMAGED),
    "psx of a vast name": ("poses metashape_project", "psx", swap(b"zip", b"a" * 300), DAMAGED),
    "xlsx of every cell": ("xlsx", "xlsx", cell_at(b"ALL1048576"), "30,000,000 cells"),
    "xlsx of too many columns": ("xlsx", "xlsx", cell_at(b"XFD4"), "over 5,000 columns"),
    "ods of repeated cells": (
        "ods", "ods", zipped(lambda xml: xml.replace(b'd="1"', b'd="4000"')), "larger than its",
    ),
    "zip that holds more than it says": (
        "zipped shp", "zip", put((b"PK\1\2", 24), "<I", 1), "cannot be unzipped",
    ),
    "zip that says it holds more": (
        "zipped shp", "zip", put((b"PK\1\2", 24), "<I", 2**31), "unpacks to over 500 MB",
    ),
    "zip that starts before itself": (
        "zipped shp", "zip", put((b"PK\5\6", 16), "<I", 2**24), "cannot be unzipped",
    ),
    "too many rows": ("book", "csv", lambda data: data + b"1,1\n" * 2**20, "1,048,576 rows"),
    "too many columns": ("book", "csv", whole(b"plot" + b",a" * 6000), "5,000 columns"),
    "too many cells": ("book", "csv", whole(b"," * 4000 + b"\n" * 9000), "30,000,000 cells"),
    "too many traits": ("long book", "csv", whole(MANY_TRAITS), "5,000 columns"),
    "endless year": ("date", "txt", whole(b"3 June 2024 " + b"9" * 30 + b":00"), "not a date"),
    "enormous plot": ("layout", "csv", swap(b"4888204.5", b"4898204.5"), "0.05 to 1000 m"),
    "enormous outline": ("geojson", "json", outline((0, 0), (9e8, 0), (0, 9e8)), "over 20 km"),
    "sliver": ("geojson", "json", outline((0, 0), (9, 0), (9, 1e-9)), "encloses no land"),
    "outline of nowhere": ("geojson", "json", swap(rb"500\d+\.\d+", b"9" * 400), "not GeoJSON"),
    "CRS that is a number": ("geojson", "json", swap(b'"EPSG:32616"', b"0.5"), "not a known"),
    "half a character": ("geojson", "json", swap(b": 1}", b': "\\ud800"}'), "not valid JSON"),
    "deep GeoJSON": ("geojson", "json", whole(b"[" * 10**5), "too deeply"),
    "deep JSON": ("capture", "json", whole(b"[" * 10**5), "too deeply"),
    "deep YAML": ("camera_info", "yaml", whole(b"[" * 10**5), "not a ROS"),
    "YAML aliases": ("camera_info", "yaml", whole(ALIASES + b"k: *a40"), "not a ROS"),
    "XML entities": ("metashape lens", "xml", swap(b"<calibration>", ENTITY), "cannot be read"),
    "unknown distortion": ("camera_info", "yaml", swap(rb"d: \[0.0", b"d: [nan"), "raw lens"),
    "model of a vast header": ("forest model", "tensors", put(0, "<Q", 2**40), "not a cropviewer"),
    "forest that leads nowhere": (
        "height model", "tensors", setting("settings", "method", value="forest"), "do not fit",
    ),
    "dates with no levels": (
        "height model", "tensors", setting("settings", "calibration", "levels", value=[]), DAMAGED,
    ),
    "line that is no number": (
        "surface model", "tensors", setting("settings", "intercept", value="nan"), "not a calibr",
    ),
    "comparison of nothing": (
        "surface model", "tensors", setting("comparison", "contests", value=[]), DAMAGED,
    ),
    "giant LAI network": (
        "lai network", "tensors", setting("settings", "summary", value=10**7), "do not fit",
    ),
    "giant field of views": (
        "views network", "tensors", setting("settings", "pixel_m", value=0.0005), "do not fit",
    ),
}  # fmt: skip


@pytest.mark.parametrize("case", REFUSED)
def test_a_file_that_lies_or_is_past_a_limit_is_refused(trial, case):
    reader, ending, change, cause = REFUSED[case]
    files = trial.seed(reader)
    [name] = (name for name in files if name.endswith(ending))
    outcome = trial.read(reader, files | {name: change(files[name])})
    assert cause in outcome.refusal, outcome


@pytest.mark.parametrize(("reader", "number"), [("obj", 667), ("tiff", 114), ("height model", 859)])
def test_other_cases_that_once_broke_the_rule(trial, reader, number):
    assert not trial.read(reader, trial.spoiled(reader, number)).fault


@pytest.mark.parametrize("reader", MODELS)
def test_one_changed_bit_in_a_models_weights_is_noticed(trial, reader):
    [(name, data)] = trial.seed(reader).items()
    changed = data[:-4] + bytes([data[-4] ^ 1]) + data[-3:]
    if reader == "height model":  # which has only settings
        changed = data.replace(b"0.1", b"0.3")
    assert DAMAGED in trial.read(reader, {name: changed}).refusal
