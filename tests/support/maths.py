"""Matrices by way of SciPy."""

import tracemalloc

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation


def move(*offset):
    matrix = np.eye(4)
    matrix[:3, 3] = np.ravel(offset)
    return matrix


def turn(degrees, order="XYZ"):
    """About X, Y and Z by these angles, in an order whose first letter is applied first."""
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_euler(
        order.lower(), [degrees["XYZ".index(axis)] for axis in order], True
    ).as_matrix()
    return matrix


def stretch(*factors):
    return np.diag([*np.broadcast_to(np.ravel(factors), 3), 1.0])


def apply(matrix, points):
    return np.asarray(points) @ matrix[:3, :3].T + matrix[:3, 3]


def degrees(a, b):
    return np.degrees(np.arctan2(np.linalg.norm(np.cross(a, b), axis=-1), np.sum(np.multiply(a, b), axis=-1)))


def degrees_apart(a, b):
    """Between the rotations of two matrices."""
    return np.degrees((Rotation.from_matrix(a[:3, :3]).inv() * Rotation.from_matrix(b[:3, :3])).magnitude())


def cloud_distance(a, b):
    """The furthest that a point of either set is from the other set."""
    return max(KDTree(a).query(b)[0].max(), KDTree(b).query(a)[0].max())


def peak_bytes(function, *arguments):
    """The most memory that a call holds at once."""
    tracemalloc.start()
    try:
        function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
