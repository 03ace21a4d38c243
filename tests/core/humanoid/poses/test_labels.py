import pytest
from support import rigs
from support.characters import A_POSE, Character
from support.converting import converted
from support.gltf import skinned
from support.maths import turn


@pytest.mark.parametrize(
    ("rest", "facing", "label"),
    [({}, 0, "TPose"), (A_POSE, 0, "APose"), ({"leftUpperArm": (0, 0, -80), "rightUpperArm": (0, 0, 80)}, 0, "IPose"),
     ({"leftUpperArm": (0, 0, -15), "rightUpperArm": (0, 0, 15)}, 0, "RestPose"), ({}, 180, "RestPose")],
)  # fmt: skip
def test_the_rest_pose_is_labelled_truthfully(rest, facing, label, tmp_path):
    result = converted(
        skinned(Character(rigs.smpl(), rest=rest, place=turn((0, facing, 0)))).write(tmp_path / "a.gltf")
    )
    assert result.poses == {"RestPose": label} | ({} if label == "TPose" else {"TPose": "TPose"})
