import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from truepose.core.maths.polygons import triangulate


def area(outline):
    x, y = np.transpose(outline)
    return (x @ np.roll(y, -1) - y @ np.roll(x, -1)) / 2


def star(random, count):
    angles = (np.arange(count) + random.uniform(0, 0.9, count)) * 2 * np.pi / count
    return np.column_stack([np.cos(angles), np.sin(angles)]) * random.uniform(0.1, 1, (count, 1))


def spiral(count):
    angles = np.linspace(0, 20, count)
    way = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.vstack([way * (2 + angles[:, None]), (way * (1 + angles[:, None]))[::-1]])


KEYHOLE = [[0, 0], [3, 0], [3, 3], [0, 3], [0, 0], [1, 1], [1, 2], [2, 2], [2, 1], [1, 1]]
COMB = [[0, 0], [1, 0], [2, 0], [5, 0], [5, 2], [4, 2], [4, 1], [3, 1], [3, 2], [2, 2], [2, 1], [1, 1], [1, 2], [0, 2]]


@pytest.mark.parametrize("seed", range(3))
def test_triangles_cover_their_polygon_and_no_more_in_any_plane(seed):
    random = np.random.default_rng(seed)
    outlines = [star(random, count) for count in random.integers(4, 40, 200)] + [spiral(200)]
    outlines += [np.roll(shape, start, axis=0) for shape in (KEYHOLE, COMB) for start in range(len(shape))]
    sizes, flat = np.array([len(outline) for outline in outlines]), np.concatenate(outlines)
    points = Rotation.random(rng=seed).apply(np.c_[flat, np.zeros(len(flat))]) * 0.01 + 5
    triangles = triangulate(points, np.arange(len(flat)), sizes)
    areas = np.array([area(flat[triangle]) for triangle in triangles])
    assert areas.min() > 0
    assert np.add.reduceat(areas, np.cumsum(sizes - 2) - (sizes - 2)) == pytest.approx([area(o) for o in outlines])


def test_a_polygon_that_crosses_itself_or_has_no_area_still_gives_its_triangles():
    points = np.vstack([np.random.default_rng(0).normal(size=(300, 3)), np.zeros((7, 3))])
    triangles = triangulate(points, np.arange(307), np.array([300, 7]))
    assert len(triangles) == 298 + 5 and set(triangles[:298].ravel()) == set(range(300))
