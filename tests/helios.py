"""Maize that Helios grew and scanned, so that plants and scanner share nothing with ours."""

import laspy

from cropviewer.workflows.lai import measure_lai
from tests.conftest import read_csv

SCANS = {"airborne": "als", "tripod": "tls"}
_TRIPOD_M = 1.7


def measure_scenes(folder, kind, scratch, raised_m=0):
    """Each scene's row, with its `truth`. A raised scan also has its classes erased."""
    rows = []
    for scene in read_csv(folder / "truth.csv"):
        scan, layout = folder / f"{scene['plot_id']}_{SCANS[kind]}.laz", scratch / "layout.csv"
        layout.write_text(f"{','.join(scene)}\n{','.join(scene.values())}\n")
        if raised_m:
            las = laspy.read(scan)
            las.z, las.classification[:] = las.xyz[:, 2] + raised_m, 0
            las.write(scan := scratch / "raised.las")
        scanner = (0, 0, _TRIPOD_M + raised_m) if kind == "tripod" else None
        [row] = measure_lai([scan], layout, scratch / "lai.csv", scanner=scanner).rows
        rows.append(row | {"truth": float(scene["lai"])})
    return rows
