import json

from truepose.core.model.roles import ARMS, FINGERS, LEGS, REQUIRED, Finger, Role, Side


def lineage(role):
    return [*lineage(role.parent), role] if role else []


def test_roles_are_those_of_vrm_1():
    limbs = ["UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"]
    assert len(Role) == 55
    assert set(REQUIRED) == {"hips", "spine", "head", *(side + part for side in ("left", "right") for part in limbs)}
    assert lineage(Role.RIGHT_EYE) == ["hips", "spine", "chest", "upperChest", "neck", "head", "rightEye"]
    assert lineage(Role.LEFT_TOES) == ["hips", "leftUpperLeg", "leftLowerLeg", "leftFoot", "leftToes"]
    assert lineage(Role.LEFT_THUMB_PROXIMAL)[3:] == [
        "upperChest", "leftShoulder", "leftUpperArm", "leftLowerArm", "leftHand", "leftThumbMetacarpal",
        "leftThumbProximal",
    ]  # fmt: skip


def test_sides_and_mirrors_agree_with_the_names():
    for role in Role:
        assert role.side == next((side for side in ("left", "right") if role.startswith(side)), None)
        assert role.mirror == (role.replace("left", "right") if role.side == "left" else role.replace("right", "left"))
        assert role.mirror.parent == (role.parent and role.parent.mirror)


def test_groups_run_from_the_trunk_outwards():
    assert ARMS[Side.RIGHT] == ("rightUpperArm", "rightLowerArm", "rightHand")
    assert LEGS[Side.LEFT] == ("leftUpperLeg", "leftLowerLeg", "leftFoot")
    assert FINGERS[Side.RIGHT][Finger.RING] == ("rightRingProximal", "rightRingIntermediate", "rightRingDistal")


def test_a_role_is_stored_as_its_name():
    assert json.dumps({Role.UPPER_CHEST: 1}) == '{"upperChest": 1}'
