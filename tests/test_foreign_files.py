"""Other people's files run no code, and lead to no other file. A payload only makes a marker."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
import torch

import cropviewer
from cropviewer.core.errors import InputError
from cropviewer.ears.sam import load_sam
from cropviewer.formats.captures.pictures import read_depth
from cropviewer.formats.layouts import read_layout
from cropviewer.learning.runs import Order
from cropviewer.project.photo_sets import PhotoSet
from cropviewer.workflows.photo_project import Build
from tests.cloud_files import HEIGHTS, NORTH_UP, read, refusal, save_tif
from tests.fuzzing.models import MODELS
from tests.layout_files import box, geojson

RASTER_VRT = """<VRTDataset rasterXSize="4" rasterYSize="3">
<GeoTransform>296600, 0.5, 0, 4888200, 0, -0.5</GeoTransform>
<Metadata><MDI key="INTERNAL_MASK_FLAGS_1">2</MDI></Metadata>
<VRTRasterBand dataType="Byte" band="1"><SimpleSource>
<SourceFilename>{}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"""
LAYER_VRT = """<OGRVRTDataSource><OGRVRTLayer name="plots"><SrcDataSource>{}</SrcDataSource>
</OGRVRTLayer></OGRVRTDataSource>"""


class Payload:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


@pytest.fixture
def payload(tmp_path):
    """It is shown to work, and must then never have run."""
    marker = tmp_path / "marker"
    pickle.loads(pickle.dumps(Payload(marker)))
    marker.unlink()
    yield Payload(marker)
    assert not marker.exists()


@pytest.mark.parametrize("zipped", [True, False])
def test_a_pickle_is_no_model_and_no_checkpoint(payload, zipped, tmp_path):
    path = tmp_path / "model.safetensors"
    torch.save({"weights": payload}, tmp_path / "sam.pth", _use_new_zipfile_serialization=zipped)
    path.write_bytes((tmp_path / "sam.pth").read_bytes())
    with pytest.raises(InputError, match="not an original SAM"):
        load_sam(tmp_path / "sam.pth")
    for _, load in MODELS.values():
        with pytest.raises(InputError, match="not a cropviewer model"):
            load(path)


def test_a_small_checkpoint_cannot_ask_for_the_largest_sam(tmp_path, monkeypatch):
    monkeypatch.setattr("segment_anything.sam_model_registry", {"vit_h": pytest.fail})
    torch.save({"image_encoder.pos_embed": torch.zeros(1280)}, tmp_path / "sam.pth")
    with pytest.raises(InputError, match="not an original SAM"):
        load_sam(tmp_path / "sam.pth")


def test_an_array_of_objects_is_no_depth(payload, tmp_path):
    np.save(tmp_path / "depth.npy", np.array([payload]))
    with pytest.raises(InputError, match="cannot be read as an array"):
        read_depth(tmp_path / "depth.npy", None)


def test_no_library_is_told_to_trust_a_file():
    trusting = re.compile(r"allow_pickle=True|weights_only=False|trust_remote_code=True")
    sources = list(Path(cropviewer.__file__).parent.rglob("*.py"))
    assert sources and not [path for path in sources if trusting.search(path.read_text("utf-8"))]


@pytest.mark.parametrize(
    ("options", "paths"),
    [
        ({}, {"out": "../settings.safetensors"}),
        ({}, {"out": "models/../../settings.safetensors"}),
        ({}, {"out": "/models/settings.safetensors"}),
        ({}, {"work": "cache/.."}),
        ({"seed": "/../../elsewhere"}, {}),
    ],
)
def test_an_unfinished_training_writes_only_inside_its_project(options, paths, tmp_path):
    usual = {"out": Path("models/mine.safetensors"), "work": Path("cache/training")}
    sound = Order("train_lai", "", {"network": "PointNet++"}, usual)
    assert sound.arguments(tmp_path)["out"] == tmp_path / "models" / "mine.safetensors"
    crooked = Order("train_lai", "", options, usual | {k: Path(v) for k, v in paths.items()})
    with pytest.raises(InputError, match="outside its project"):
        crooked.arguments(tmp_path)


def test_a_flights_key_cannot_lead_out_of_the_project(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        _ = Build(tmp_path, "../../..", 1, PhotoSet("", {})).folder


@pytest.mark.parametrize("name", ["dsm.tif", "dsm.tif.msk", "DSM.tif.OVR"])
def test_a_raster_cannot_bring_in_another_file(name, tmp_path):
    other = save_tif(tmp_path / "other.tif", HEIGHTS, NORTH_UP)
    assert len(read(save_tif(tmp_path / "dsm.tif", HEIGHTS, NORTH_UP))[0]) == 12
    (tmp_path / name).write_text(RASTER_VRT.format(other))
    assert re.search("not recognized|not a TIFF", refusal(tmp_path / "dsm.tif"))


@pytest.mark.parametrize("name", ["other.gpkg", "other.shp", "other.geojson"])
def test_a_layout_cannot_bring_in_another_file(name, tmp_path):
    (tmp_path / name).write_text(LAYER_VRT.format(geojson(tmp_path, [box()], crs="EPSG:32616")))
    with pytest.raises(InputError, match="not the GIS file|not valid JSON"):
        read_layout(tmp_path / name)
