"""Every reader, with a small sound input for the fuzzer to start from."""

import datetime
import json
import shutil
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base
from pyproj import CRS

from cropviewer.core.capture import CaptureFiles
from cropviewer.core.cuts import CutChoices
from cropviewer.formats import captures
from cropviewer.formats.books import read_field_book
from cropviewer.formats.calibrations import read_calibration
from cropviewer.formats.calipers import read_calipers
from cropviewer.formats.captures.pictures import read_depth
from cropviewer.formats.clouds import find_survey, is_survey, read_chunks, read_header
from cropviewer.formats.control_points import read_control
from cropviewer.formats.cuts import read_cuts
from cropviewer.formats.dates import parse_date
from cropviewer.formats.field_maps import read_field_map
from cropviewer.formats.layouts import read_exclusions, read_layout
from cropviewer.formats.obj import read_obj
from cropviewer.formats.photo_tags import read_tags
from cropviewer.formats.photos import read_photo
from cropviewer.formats.plants import read_plants
from cropviewer.formats.poses import read_flight
from cropviewer.formats.poses.sources import read_camera_sources
from cropviewer.formats.prompts import read_prompts, read_ties
from cropviewer.formats.readings import read_lai_readings
from cropviewer.formats.scans import read_scan
from cropviewer.formats.survey_tables import read_survey_table
from cropviewer.formats.table_kinds import table_kind
from tests import cloud_files, layout_files, test_poses, test_realsense
from tests.fuzzing import models
from tests.saving import save_workbook


@dataclass(frozen=True)
class Reader:
    write: Callable  # each takes the folder
    read: Callable


def _file(name, write, read):
    return Reader(lambda folder: write(folder / name), lambda folder: read(folder / name))


def _text(name, text, read):
    return _file(name, lambda path: path.write_bytes(text.encode()), read)


def _typed(text, read):
    return _text("typed.txt", text, lambda path: read(path.read_text("utf-8", "replace")))


_PLOTS = "101", "102", "103"
_CUTS = """\
Trial 7,,,,
plot,date,dry weight (g),cut area (m2),genotype
101,23/05/2024,412.5,0.5,A
102,23/05/2024,398 g,0.5,B
103,3 June 2024,NA,0.25,C
101,03/06/2024,"1,203.5",0.5,A
Total,,2014,,
"""
_WIDE_CUTS = "Plot;DW 25-Jan;DW 14-Feb\n;g/0,5 m2;g/0,5 m2\n101;12,5;80\n102;14;91,5\n103;;77\n"
_BOOK = """\
plot_id,block,genotype,date,sample,height_cm
101,1,A,2024-06-01,1,80.5
101,1,A,2024-06-01,2,82
102,1,B,2024-06-01,1,-
101,1,A,2024-07-01,1,181
103,2,C,45474,1,170
"""
_LONG_BOOK = "unit,trait,value,timestamp\n" + "".join(
    f"{plot},{trait},{plot[-1]}.5,2024-06-0{plot[-1]} 10:00\n" for plot in _PLOTS for trait in "ab"
)
_LAYOUT = """\
plot_id,x1,y1,x2,y2,width_m,date
101,500100,4888200,500100,4888204.5,1.5,2024-06-01
102,500102,4888200,500102,4888204.5,1.5,2024-06-02
"""
_CORNERS = "plot," + ",".join(
    f"WGS84_{corner}_{axis}"
    for corner in ("bottom_left", "bottom_right", "top_right", "top_left")
    for axis in "xy"
)
_CORNERS += "\n1,-87.0,44.0,-86.99998,44.0,-86.99998,44.00005,-87.0,44.00005\n"
_PLANTS = """\
stage,plant,leaf,leaf_length_cm,leaf width (mm),height_m,row_spacing_cm,plant_spacing_cm
V8,1,1,60,70,1.1,75,18
,,2,70,80,,,
R1,2,1,90,95,2.4,75,18
"""
_CALIPERS = (
    "capture,ear,length_mm,diameter 1,diameter 2,husk\na,1,182,4.5 cm,44 mm,off\nb,e2,170,,,\n"
)
_SURVEYS = """\
file,date,x,y,z,units,crs,sensor,cameras,offset_x
a.laz,2024-06-01,1.5,2,3,ft,32616,tripod,a/cameras.csv,500000
b.laz,14 July 2024,,,,,,sfm,,
"""
_CONTROL = """\
point,easting,northing,z,photo,pixel_x,pixel_y,crs
A,500100.25,4888200,250,a.jpg,10.5,20,EPSG:32616
A,,,,b.jpg,30,40,
B,500110,4888210,251,,,,
"""
_GCP = "WGS84 UTM 16N\n500100 4888200 250 10 20 a.jpg A\n500110 4888210 251 30 40 b c.jpg\n"
_INTRINSICS = {"fx": 40, "fy": 40, "cx": 8, "cy": 6, "width": 16, "height": 12}
_INTRINSICS |= {"depth_unit_m": 0.001, "gravity": [0, 1, 0]}
_INTRINSICS |= {"color_files": "c*.png", "depth_files": "d*.png"}
_ROS = """\
header: {frame_id: left}
height: 480
width: 640
binning_x: 0
d: [0.0, 0.0, 0.0, 0.0, 0.0]
k: [600.0, 0.0, 320.0, 0.0, 600.0, 240.0, 0.0, 0.0, 1.0]
p: [600.0, 0.0, 320.0, 0.0, 0.0, 600.0, 240.0, 0.0, 0.0, 0.0, 1.0, 0.0]
---
"""
_OPENCV = """\
%YAML:1.0
image_width: 4000
image_height: 3000
camera_matrix: !!opencv-matrix
   data: [ 3000., 0., 2010., 0., 3000., 1480., 0., 0., 1. ]
distortion_coefficients: [ -0.1, 0.05, 0.001, 0.002, 0. ]
"""
_LENS_XML = """<calibration><width>4000</width><height>3000</height><f>3000</f><cx>10</cx>
<k1>-0.1</k1><b1>0.5</b1><p1>0.001</p1></calibration>"""
_OBJ = """\
o plant
v 0 0 0
v 1 0 0
v 0.2 0.2 0
v 0 1 0
v 0 0.5 1.5
usemtl leaf
f 2/1 3/1 4/1 1/1
g stem
f -1 -2 \\
 -3
"""
_GRID = "ncols 3\nnrows 2\nxllcorner 296600\nyllcorner 4888200\ncellsize 0.5\n1.5 2 3\n4 5 6\n"
_ODS = """<office:document-content xmlns:office="o" xmlns:table="t"><office:body>
<office:spreadsheet><table:table table:name="a">{}</table:table></office:spreadsheet>
</office:body></office:document-content>"""
_DEPTH = np.linspace(0.5, 1.5, 12 * 16, dtype=np.float32).reshape(12, 16)
_PHOTO = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
_FEW = cloud_files.POINTS[:12]
_BOXES = [layout_files.box(), layout_files.box(2)]


def _cuts(path, **choices):
    return read_cuts(path, CutChoices(**choices), _PLOTS, [datetime.date(2024, 4, 1)])


def _cuts_in_unit(unit, folder):
    (folder / "cuts.csv").write_text("plot,biomass\n101,412\n102,398\n")
    return _cuts(folder / "cuts.csv", unit=unit)


def _workbook(path):
    rows = [("plot", "date", "lai"), (101, datetime.date(2024, 6, 1), 2.5), ("102", None, 3)]
    save_workbook(path.parent, rows, merged=["B2:B3"])


def _ods(path):
    cell = '<table:table-cell table:number-columns-repeated="1" office:string-value="{}"/>'
    row = '<table:table-row table:number-rows-repeated="1">{}</table:table-row>'
    rows = (row.format("".join(map(cell.format, r))) for r in (("plot", "lai"), ("101", "2.5")))
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", _ODS.format("".join(rows)))


def _zipped_shapefile(path):
    parts = path.parent / "parts"
    parts.mkdir()
    layout_files.gis(parts / "plots.shp", _BOXES, plot=[1, 2])
    shutil.make_archive(path.with_suffix(""), "zip", parts)
    shutil.rmtree(parts)


def _survey(path):
    is_survey(path)
    header = read_header(files := find_survey(path))
    return header, [*read_chunks(files, header.site.metric, echoes=True)]


def _with_prj(path):
    cloud_files.save_text(path, "x y z", points=_FEW)
    path.with_suffix(".prj").write_text(CRS(2263).to_wkt("WKT1_GDAL"))


def _e57(path):
    scan = cloud_files.LOCAL[:50], (1.0, 0, 0, 0), cloud_files.CORNER, np.zeros(50)
    cloud_files.save_e57(path, scan)


def _capture(folder):
    Image.fromarray(_PHOTO).save(folder / "c1.png")
    Image.fromarray((_DEPTH * 1000).astype(np.uint16)).save(folder / "d1.png")
    (folder / "intrinsics.json").write_text(json.dumps(_INTRINSICS))


def _known(depth_m):
    return depth_m[~np.isnan(depth_m)]


def _read_capture(files: CaptureFiles):
    capture = captures.read_capture(files)
    frame = capture.frame
    return capture.color, _known(frame.depth_m), frame.intrinsics, frame.gravity


def _first_capture(place):
    return _read_capture(captures.find_captures(place)[0])


def _depth(name, write):
    return _file(name, write, lambda path: _known(read_depth(path, None)))


def _tagged_photo(path):
    exif = Image.Exif()
    exif.update({Base.Make: "DJI", Base.Model: "FC6310"})
    exif[IFD.Exif] = {
        Base.FocalLength: 8.8,
        Base.FocalPlaneXResolution: 414.5,
        Base.FocalPlaneResolutionUnit: 4,
        Base.DateTimeOriginal: "2024:06:01 10:00:00",
    }
    exif[IFD.GPSInfo] = {
        GPS.GPSLatitude: (44.0, 7.0, 30.5),
        GPS.GPSLongitude: (87.0, 1.0, 2.5),
        GPS.GPSLongitudeRef: "W",
        GPS.GPSAltitude: 280.5,
    }
    xmp = b'<x dji:RelativeAltitude="+30.1" dji:RtkFlag="50" dji:RtkStdLon="0.02" />'
    Image.fromarray(_PHOTO).save(path, exif=exif.tobytes(), xmp=xmp)


def _photo(path):
    return read_tags(path), read_photo(path, 8)


def _poses(write):
    return Reader(write, read_flight)


READERS = {
    "date": _typed("3rd June 2024 10:00", parse_date),
    "unit": _text(
        "unit.txt",
        "g DM/0.25 m2",
        lambda path: _cuts_in_unit(path.read_text("utf-8", "replace"), path.parent),
    ),
    "kind of table": _text("t.csv", _CUTS, lambda path: table_kind(path, True, True, True)),
    "cuts": _text("t.csv", _CUTS, _cuts),
    "wide cuts": _text("t.csv", _WIDE_CUTS, partial(_cuts, year=2024)),
    "book": _text("t.csv", _BOOK, lambda path: read_field_book(path, _PLOTS)),
    "long book": _text("t.csv", _LONG_BOOK, lambda path: read_field_book(path, _PLOTS)),
    "field map": _text("t.csv", "North,,\n,1,2\nA,101,102\nB,border,103\n", read_field_map),
    "readings": _text(
        "t.csv",
        "plot\tdate\tlai\tkind\tclumping\n101\t1.6.2024\t2,5\ttrue\t\n102\t21.6.2024\t3\teff\t0,8\n",
        read_lai_readings,
    ),
    "xlsx": _file("table.xlsx", _workbook, read_lai_readings),
    "ods": _file("t.ods", _ods, read_lai_readings),
    "calipers": _text("t.csv", _CALIPERS, partial(read_calipers, unit="mm")),
    "plants": _text("t.csv", _PLANTS, read_plants),
    "prompts": _text(
        "t.csv",
        "capture,ear,x,y,include,plot\na_color.png,1,10.5,20,1,101\nb,2,30,40,no,102\n",
        lambda path: (read_prompts(path), read_ties(path)),
    ),
    "surveys": _text(
        "t.csv", _SURVEYS, lambda path: (read_survey_table(path), read_camera_sources(path))
    ),
    "control points": _text("t.csv", _CONTROL, read_control),
    "gcp list": _text("gcp_list.txt", _GCP, read_control),
    "layout": _text("t.csv", _LAYOUT, read_layout),
    "exclusions": _text("t.csv", _LAYOUT, partial(read_exclusions, site=layout_files.UTM)),
    "corners": _text("t.csv", _CORNERS, read_layout),
    "geojson": _file(
        "plots.geojson",
        lambda path: layout_files.geojson(path.parent, _BOXES, crs="EPSG:32616"),
        partial(read_layout, site=layout_files.UTM),
    ),
    **{
        suffix: _file(
            f"p.{suffix}", partial(layout_files.gis, shapes=_BOXES, plot=[1, 2]), read_layout
        )
        for suffix in ("shp", "gpkg")
    },
    "zipped shp": _file("p.zip", _zipped_shapefile, read_layout),
    **{name: _file(name, write, _survey) for name, write in cloud_files.WRITERS.items()},
    "xyz": _file("a.xyz", _with_prj, _survey),
    "named text": _text("a.csv", "lon;lat;z (ft);r;g;b\n" + "-87,01;44,5;3,5;1;2;3\n" * 3, _survey),
    "e57": _file("a.e57", _e57, _survey),
    "geotiff": _file(
        "a.tif",
        lambda path: cloud_files.save_tif(path, cloud_files.HEIGHTS, cloud_files.NORTH_UP),
        _survey,
    ),
    "esri grid": _text("a.asc", _GRID, _survey),
    "obj": _text("a.obj", _OBJ, lambda path: (read_obj(path, "m", "z"), read_scan(path))),
    "capture": Reader(_capture, _first_capture),
    "camera_info": _text("a.yaml", _ROS, lambda path: captures.read_camera(path).intrinsics),
    "pfm": _depth("a.pfm", Image.fromarray(_DEPTH).save),
    "depth tiff": _depth("a.tif", Image.fromarray(_DEPTH).save),
    "npy": _depth("a.npy", lambda path: np.save(path, _DEPTH)),
    "mask": _file(
        "a.png",
        Image.fromarray(_PHOTO[..., 0] // 100).save,
        lambda path: [*captures.read_masks(path, (12, 16))],
    ),
    "bag": _file("a.bag", lambda path: test_realsense.record(path, "1"), _first_capture),
    "jpeg": _file("a.jpg", _tagged_photo, _photo),
    "tiff": _file("a.tif", _tagged_photo, _photo),
    "opencv lens": _text("a.yml", _OPENCV, read_calibration),
    "metashape lens": _text("a.xml", _LENS_XML, read_calibration),
    **{f"poses {write.__name__}": _poses(write) for write in test_poses.WRITERS},
    **{name: _file("a.safetensors", *both) for name, both in models.MODELS.items()},
}
