"""Real BVH files, alone and on real characters."""

import pytest
from support.cases import HUMANOIDS
from support.places import judge, shared, truepose


@pytest.mark.parametrize("character", HUMANOIDS)
def test_every_capture_on_every_humanoid(character, tmp_path):
    source, clips = shared("cases", "characters", f"{character}.fbx"), shared("cases", "bvh")
    truepose("convert", source, "--clips", clips, "-o", tmp_path / "a.glb")
    truths = clips.glob("*.truth.json")
    assert judge("retarget", tmp_path / "a.glb", source.with_suffix(".bones.json"), *truths).startswith("13 of 13")
