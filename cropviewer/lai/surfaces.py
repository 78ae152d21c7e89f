"""The lie of the leaves around chosen returns, which tells their angle to the beam."""

import numpy as np
from scipy.spatial import KDTree

from cropviewer.core.arrays import Floats

_NEIGHBOURS = 5, 12  # the return itself among them
_SMOOTHEST_M = 0.001


def surface_features(cloud: Floats, places: Floats, beams: Floats, spacing_m: Floats) -> Floats:
    """For each of `places` (n, 3) in `cloud`, given its beam's direction and the beams' spacing."""
    most = max(_NEIGHBOURS)
    cloud = np.resize(cloud, (max(len(cloud), most), 3))
    tree = KDTree(cloud, leafsize=24, compact_nodes=False, balanced_tree=False)
    distances, found = tree.query(places, most)
    offsets = cloud.take(found, axis=0) - places[:, None]
    closest = slice(1, min(_NEIGHBOURS))
    apart_m = distances[:, closest] + _SMOOTHEST_M
    deeper = np.einsum("ijk,ik->ij", offsets[:, closest], beams) / apart_m
    features = [*np.log(apart_m.T / spacing_m), *(2 * np.abs(deeper.T) - 1), deeper.mean(axis=1)]
    for count in _NEIGHBOURS:
        near = offsets[:, :count] - offsets[:, :count].mean(axis=1, keepdims=True)
        variances, axes = np.linalg.eigh(near.mT @ near / count)
        thickness, width, length = np.sqrt(variances.clip(0)).T + _SMOOTHEST_M
        features += [
            2 * np.abs(axes[:, 2, 0]) - 1,  # how level the surface is
            2 * np.abs(np.einsum("ij,ij->i", axes[..., 0], beams)) - 1,  # how squarely it is hit
            2 * np.abs(axes[:, 2, 2]) - 1,  # how steeply it runs
            np.log(thickness / width) + 1,
            np.log(width / length) + 0.7,
            np.log((distances[:, count - 1] + _SMOOTHEST_M) / spacing_m) - 1,
        ]
    return np.column_stack(features)
