import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support.fbx import CONSTANT, Fbx
from support.maths import turn
from support.scenes import read, worlds_at
from truepose.core.animation.reduce import reduce_clips


def spinning(tmp_path, times, angles, **settings):
    fbx = Fbx()
    fbx.animate(fbx.take("spin", 0, times[-1]), fbx.model("a"), "R", times, Y=angles, **settings)
    return read(fbx.write(tmp_path / "a.fbx"))


def turns(scene):
    keys = Rotation.from_quat(scene.clips[0].track("a", "rotation").values)
    return np.degrees((keys[:-1].inv() * keys[1:]).magnitude())


@pytest.mark.parametrize("tolerance", [0, None, 0.01])
@pytest.mark.parametrize("degrees", [179, 180, 360, -1080])
def test_a_steady_spin_is_never_reduced_to_half_turns(degrees, tolerance, tmp_path):
    scene = spinning(tmp_path, [0, 2], [0, degrees])
    reduce_clips(scene, scene.clips, tolerance)
    assert turns(scene).max() < 125
    assert worlds_at(scene, 1.5)["a"] == pytest.approx(turn((0, 0.75 * degrees, 0)), abs=1e-4)


def test_baked_keys_that_are_nearly_half_a_turn_apart_get_one_between_them(tmp_path):
    assert turns(spinning(tmp_path, np.arange(3) / 30, [0, 176, 352])) == pytest.approx([88] * 4)


def test_a_step_of_half_a_turn_stays_a_step(tmp_path):
    scene = spinning(tmp_path, [0, 1, 2], [0, 180, 180], flags=CONSTANT)
    reduce_clips(scene, scene.clips, None)
    assert turns(scene) == pytest.approx([0, 180, 0], abs=1e-4)
