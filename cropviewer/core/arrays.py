"""Names for the arrays that pass between layers. Comments give their shapes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]  # (height, width), or one value per point
Picture = NDArray[np.uint8]  # (height, width, 3), red first
Arrays = dict[str, Floats]  # by name, each with a row for each example
