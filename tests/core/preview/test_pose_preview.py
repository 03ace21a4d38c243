import numpy as np
from support import rigs
from support.characters import Character
from support.converting import converted
from support.gltf import skinned


def test_the_preview_has_a_column_for_each_pose(tmp_path):
    converted(skinned(Character(rigs.smpl())).write(tmp_path / "a.gltf"), poses=("A", "I"), preview=tmp_path / "a.png")
    assert np.frombuffer((tmp_path / "a.png").read_bytes(), ">u4", 2, 16).tolist() == [3 * 512, 2 * 512]
