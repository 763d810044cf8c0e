"""Small symmetric linear systems, inside kernels."""

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.engine.jit import routine


@routine
def factorise(matrix: Floats, size: int) -> bool:
    """Overwrite the lower triangle with its Cholesky factor. False if it is not positive definite."""
    for j in range(size):
        for k in range(j + 1):
            rest = matrix[j, k]
            for i in range(k):
                rest -= matrix[j, i] * matrix[k, i]
            if k < j:
                matrix[j, k] = rest / matrix[k, k]
            elif rest > 0:
                matrix[j, j] = np.sqrt(rest)
            else:
                return False
    return True


@routine
def substitute(factor: Floats, vector: Floats) -> None:
    """Overwrite `vector` with the solution, given `factorise`'s result."""
    size = len(vector)
    for j in range(size):
        rest = vector[j]
        for i in range(j):
            rest -= factor[j, i] * vector[i]
        vector[j] = rest / factor[j, j]
    for j in range(size - 1, -1, -1):
        vector[j] /= factor[j, j]
        for i in range(j):
            vector[i] -= factor[j, i] * vector[j]


@routine
def solve_positive(matrix: Floats, vector: Floats) -> bool:
    """Solve in place from the lower triangle, which is spent in doing so."""
    if not factorise(matrix, len(vector)):
        return False
    substitute(matrix, vector)
    return True
