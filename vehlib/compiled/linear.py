"""Small dense matrices. At this size a call to LAPACK costs more than the work, and it cannot skip the zeros."""

import numpy as np

from vehlib.compiled.jit import address_of, kernel, large_kernel

VECTOR = 4
"""How many numbers the processor works on at once."""


def padded_rows(rows: int, length: int) -> np.ndarray:
    """Zeros, in rows of at least `length` that each start and end on a whole vector in memory."""
    padded = -(-length // VECTOR) * VECTOR
    room = np.zeros(rows * padded + VECTOR)
    first = -(address_of(room) // room.itemsize) % VECTOR
    return room[first : first + rows * padded].reshape(rows, padded)


@large_kernel
def invert(matrix: np.ndarray, pivots: np.ndarray) -> bool:
    """Invert a square matrix in place, by Gauss-Jordan elimination with partial pivoting.

    It may have `padded_rows`. Returns whether its determinant is positive.
    """
    size, is_positive = len(matrix), True
    for k in range(size):
        pivot, largest = k, abs(matrix[k, k])
        for i in range(k + 1, size):
            if abs(matrix[i, k]) > largest:
                pivot, largest = i, abs(matrix[i, k])
        pivots[k] = pivot
        row, other = matrix[k], matrix[pivot]
        scale = 1.0 / other[k]
        is_positive ^= (scale < 0.0) ^ (pivot != k)
        other[k] = 1.0
        for j in range(len(row)):
            other[j], row[j] = row[j], other[j] * scale
        for i in range(size):
            factor = matrix[i, k]
            if i != k and factor != 0.0:
                matrix[i, k] = 0.0
                add_multiple(matrix[i], -factor, row)
    for k in range(size - 1, -1, -1):
        if pivots[k] != k:
            for i in range(size):
                matrix[i, k], matrix[i, pivots[k]] = matrix[i, pivots[k]], matrix[i, k]
    return is_positive


@kernel
def add_multiple(vector: np.ndarray, factor: float, other: np.ndarray) -> None:
    """``vector += factor * other``."""
    for i in range(len(vector)):
        vector[i] += factor * other[i]


@large_kernel
def add_rows(vector: np.ndarray, weights: np.ndarray, rows: np.ndarray) -> None:
    """``vector += weights @ rows``."""
    for row in range(len(weights)):
        if weights[row] != 0.0:
            add_multiple(vector, weights[row], rows[row])


@kernel
def copy(source: np.ndarray, target: np.ndarray) -> None:
    """``target[:len(source)] = source``, without the allocation that numba makes in case they overlap."""
    for i in range(len(source)):
        target[i] = source[i]
