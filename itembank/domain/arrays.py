"""The kinds of array that marks are held in."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Flags = NDArray[np.bool_]
Index = Sequence[int] | NDArray[np.integer] | Flags
