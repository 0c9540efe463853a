"""Contents for a tensor that shrinking has made smaller."""

import math

import numpy as np

from ...oracle.programs.values import Array, Content, elements_of, shaped


def cropped(content: Content, shape: tuple[int, ...]) -> Content:
    """The corner of this shape, or where axes have gone, the first elements."""
    if isinstance(content, Array) and len(shape) == len(content.shape):
        corner = np.reshape(content.elements, content.shape)[tuple(map(slice, shape))]
        return Array(shape, tuple(corner.ravel().tolist()))
    return shaped(shape, elements_of(content)[: math.prod(shape)])
