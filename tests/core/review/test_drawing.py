"""Pictures of small scenes whose pixels are known."""

import io

import numpy as np
import pytest
from PIL import Image as Pillow
from truepose.core.model.material import Image, Material, Texture
from truepose.core.model.mesh import Mesh
from truepose.core.model.scene import Scene
from truepose.core.review.character import Character
from truepose.core.review.drawing.model import AMBIENT, KEY, KEY_LIGHT, Model
from truepose.core.review.drawing.raster import Raster
from truepose.core.review.drawing.stage import Stage, View

SIDE, LIGHT = 8, AMBIENT + KEY * KEY_LIGHT[2]
CAMERA = np.array([[SIDE, 0, 0, -0.5], [0, -SIDE, 0, SIDE - 0.5], [0, 0, SIDE, 0], [0, 0, 0, 1.0]])
SQUARE = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])


def drawn(*layers):
    """Squares that fill the picture, from the back to the front."""
    scene = Scene()
    for depth, (material, order) in enumerate(layers):
        mesh = Mesh("square", SQUARE + np.array([0, 0, depth]), np.array(order), np.array([4]))
        mesh.uv_sets["uv"] = SQUARE[order, :2]
        scene.add("square", mesh=mesh, materials=[material])
    seen, pixels = Model(Character(scene)).seen(scene.worlds(), {}, CAMERA, SIDE, SIDE), np.zeros((SIDE * SIDE, 4))
    pixels[seen.pixels] = np.column_stack([seen.colors.T / LIGHT, seen.alphas])
    return pixels.reshape(SIDE, SIDE, 4)


def textured(texels, **settings):
    Pillow.fromarray(np.array(texels, np.uint8)).save(file := io.BytesIO(), "PNG")
    return Material("m", (1, 1, 1), textures={"base_color": Texture(Image("a.png", file.getvalue()))}, **settings)


FRONT, BACK, RED = [0, 1, 2, 3], [3, 2, 1, 0], Material("red", (1, 0, 0))


def test_the_pixels_are_those_whose_centres_lie_in_a_triangle():
    random = np.random.default_rng(0)
    screen, corners = random.uniform(-10, 40, (3, 90)).astype(np.float32), np.arange(90).reshape(30, 3).T
    raster = Raster(screen, corners, np.ones(30, bool), 32, 24)
    (fragments,) = raster.fragments(np.ones(len(raster.triangles), bool))
    rows, columns = np.divmod(np.arange(32 * 24), 32)
    for triangle in range(30):
        x, y, z = screen[:, corners[:, triangle]].astype(float)
        shares = np.linalg.solve([x, y, np.ones(3)], [columns, rows, np.ones(len(rows))])
        own = fragments.take(raster.triangles[fragments.faces] == triangle)
        assert set(np.flatnonzero(shares.min(axis=0) > 1e-3)) <= set(own.pixels)
        assert shares[:, own.pixels].min(initial=0) > -1e-2
        assert own.depths == pytest.approx(z @ shares[:, own.pixels], abs=0.01)


def test_a_texture_is_upright_and_in_linear_light():
    pixels = drawn((textured([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (128, 128, 128)]]), FRONT))
    expected = [[(1, 0, 0, 1), (0, 1, 0, 1)], [(0, 0, 1, 1), (0.216, 0.216, 0.216, 1)]]
    assert pixels == pytest.approx(np.repeat(np.repeat(expected, 4, 0), 4, 1), abs=0.002)


def test_the_nearest_face_wins_unless_it_is_a_back_that_does_not_show():
    assert drawn((RED, FRONT), (Material("m", (0, 1, 0)), BACK))[3, 4] == pytest.approx((0, 1, 0, 1))
    assert drawn((RED, FRONT), (Material("m", (0, 1, 0), is_double_sided=False), BACK))[3, 4] == pytest.approx(
        (1, 0, 0, 1)
    )


@pytest.mark.parametrize(
    ("mode", "expected"),
    [("OPAQUE", [(0, 1, 0)] * 2), ("MASK", [(1, 0, 0), (0, 1, 0)]), ("BLEND", [(0.8, 0.2, 0), (0.2, 0.8, 0)])],
)
def test_alpha(mode, expected):
    pixels = drawn((RED, FRONT), (textured([[(0, 255, 0, 51), (0, 255, 0, 204)]], alpha_mode=mode), FRONT))
    assert pixels[2, [1, 6], :3] == pytest.approx(np.array(expected), abs=0.002)


@pytest.mark.parametrize("yaw", [0, 90, 180])
def test_a_model_far_from_the_origin_is_framed_like_one_at_it(yaw):
    def rows(place):
        scene, points = Scene(), np.array([[0, 0, 0], [1, 0, 1], [1, 3, 1], [0, 3, 0.0]]) + place
        scene.add("wall", mesh=Mesh("wall", points, np.array(FRONT), np.array([4])), materials=[RED])
        stage = Stage(View(60, 60, yaw, 10), points, yaws=(0, 90, 180))
        red, green, _ = np.asarray(stage.picture(Model(Character(scene)), scene.worlds()), int).transpose(2, 0, 1)
        return np.flatnonzero((red > green + 50).any(axis=1))[[0, -1]]

    assert rows((4, 0, -9)) == pytest.approx(rows((0, 0, 0)), abs=1)


def test_an_unlit_material_shows_its_base_colour_alone():
    pixels = drawn((Material("m", (0.5, 0.25, 0), emission=(1, 1, 1), is_unlit=True), FRONT))
    assert pixels[3, 4, :3] * LIGHT == pytest.approx((0.5, 0.25, 0))
