"""Grows bushes node by node. Age is in seasons: 0 at emergence, and 1 when bolls are ripe.

Arrays are (plants, nodes, 1 + joints): the main stem's node first, then its branch's joints.
"""

import numpy as np
from numpy.random import Generator

from cropviewer.core.arrays import Floats
from cropviewer.simulate.cotton.design import Bush
from cropviewer.simulate.cotton.organs import Bolls, Bushes, Leaves, Stems
from cropviewer.simulate.maize.organs import pointing

_BARE_NODES = 3  # under the lowest branch
_LAST_NODE_AGE, _CUTOUT_AGE = 0.58, 0.7  # after cut-out a plant makes no more joints
_JOINT_AGES = 0.075  # from one joint to the next
_EXPANDING, _LENGTHENING = 0.13, 0.2  # how long a leaf takes, and a length of the main stem
_FLOWERING, _SWELLING, _FILLING = 0.17, 0.16, 0.42  # and the steps from a joint to a ripe boll
_PHYLLOTAXY = 2 * np.pi * 3 / 8
_BRANCH_LEAF = 0.8  # the length of a branch's leaf, over that of the main stem's
_BRANCH_GIRTH = 0.4
_LATER_BOLLS = 0.55  # a joint's chance of a boll, over that of the joint before it
_UP = np.array([0, 0, 1], np.float32)


def grow_bushes(bush: Bush, age: float, feet: Floats, vigour: Floats, rng: Generator) -> Bushes:
    """Plants at `feet` (n, 3), whose mass goes about as their `vigour`.

    What is drawn does not depend on the age, so a seed gives the same plants at every age.
    """
    shape = len(feet), bush.nodes, 1 + bush.joints
    plants, nodes = (len(feet), 1, 1), (*shape[:2], 1)
    feet, vigour = feet.astype(np.float32)[:, None, None], vigour.astype(np.float32).reshape(plants)

    def scatter(spread: float, of: tuple[int, ...] = shape) -> Floats:
        return spread * rng.standard_normal(of, np.float32)

    node = np.arange(bush.nodes, dtype=np.float32)[:, None]
    joint, upward = np.arange(shape[2], dtype=np.float32), node / bush.nodes
    vegetative = node < _BARE_NODES + bush.vegetative
    born = _LAST_NODE_AGE * upward + _JOINT_AGES * joint + scatter(0.012, nodes)
    made = (joint == 0) | (node >= _BARE_NODES) & (born < _CUTOUT_AGE)
    lived = np.where(made, age - born, 0)
    grown = _eased(lived / _EXPANDING)

    middling = np.sin(np.pi * (0.12 + 0.76 * upward))  # the middle nodes are the largest
    shares = middling * np.minimum(0.3 + 1.6 * upward, 1)
    internodes_m = bush.height_m * shares / shares.sum() * (1 + scatter(0.12, nodes))
    internodes_m *= vigour**0.35 * _eased(lived[..., :1] / _LENGTHENING)
    lean = _UP + scatter(0.07, (*plants, 3)) * (1 - _UP)
    on_stem = feet + np.cumsum(internodes_m, axis=1)[..., None] * lean

    azimuth = _PHYLLOTAXY * node + scatter(9, plants) + scatter(0.35, nodes)
    tilt = bush.branch_deg * np.where(vegetative, 0.65, 1.15 - 0.4 * upward).astype(np.float32)
    lengths = np.where(vegetative, 1.4, 1 - bush.taper * upward) * bush.reach_m / bush.joints
    steps_m = lengths.astype(np.float32) * vigour**0.35 * (1 + scatter(0.18, nodes)) * grown
    along_m = np.cumsum(steps_m * (joint > 0), axis=2)
    joints = on_stem + along_m[..., None] * pointing(azimuth, np.radians(tilt + scatter(9, nodes)))

    full_m = bush.leaf_m * middling**0.3 * np.where(joint, np.float32(_BRANCH_LEAF), 1)
    leaf_m = full_m * vigour**0.4 * np.exp(scatter(0.12)) * grown
    kept = (leaf_m > 0.005) & (lived < bush.leaf_life * (1 + scatter(0.2)))
    facing, slope = (azimuth + scatter(1.1))[kept], float(np.radians(bush.leaf_tilt_deg))
    petioles = 1.2 * leaf_m[kept, None] * pointing(facing, 1.15 + scatter(0.25)[kept])
    leaves = Leaves(
        joints[kept] + petioles,
        leaf_m[kept],
        facing,
        slope * (0.8 + scatter(0.6)[kept]),
        slope * scatter(0.6)[kept],
        bush.leaf_shape,
        1000 * bush.leaf_thickness_m * bush.leaf_kg_m3 * (0.75 + 0.25 * _eased(lived[kept] / 0.4)),
    )

    # A stem's section keeps pace with the leaves that it has borne, and its wood hardens.
    borne = (grown**2).sum(axis=(1, 2), keepdims=True) / made.sum(axis=(1, 2), keepdims=True)
    radius_m = bush.stem_m / 2 * vigour**0.35 * (0.03 + 0.97 * borne) ** 0.42
    wood_kg_m3 = bush.stem_kg_m3 * (0.55 + 0.45 * min(age, 1))
    stems = Stems(
        feet[:, 0, 0], on_stem[:, -1, 0] + 0.001 * lean[:, 0, 0], radius_m.ravel(), wood_kg_m3
    )
    girths_m = _BRANCH_GIRTH * radius_m[..., 0] * np.sqrt(along_m[..., -1] / bush.reach_m)
    out = along_m[..., -1] > 0.01
    branches = Stems(joints[:, :, 0][out], joints[:, :, -1][out], girths_m[out], wood_kg_m3)

    # The chances add up along the plant, so that it bears as many bolls as it can feed.
    chances = bush.boll_load * vigour * _LATER_BOLLS ** (joint - 1) * (joint > 0) * ~vegetative
    tally = np.cumsum((chances * made).reshape(shape[0], shape[1] * shape[2]), axis=1)
    bears = np.diff(np.floor(tally + rng.random((shape[0], 1))), axis=1, prepend=0) > 0
    since_flower = lived - _FLOWERING
    bears = bears.reshape(shape) & (since_flower > 0)
    swollen = _eased(since_flower[bears] / _SWELLING) ** (1 / 3)
    bolls = Bolls(
        joints[bears],
        bush.boll_m / 2 * np.exp(scatter(0.06)[bears]) * swollen,
        bush.boll_kg_m3 * (0.35 + 0.65 * _eased(since_flower[bears] / _FILLING)),
    )
    return Bushes(leaves, stems, branches, bolls)


def _eased(share: Floats) -> Floats:
    """From 0 to 1, slowly at both ends."""
    share = share.clip(0, 1)
    return share * share * (3 - 2 * share)
