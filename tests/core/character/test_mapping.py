import json

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.maths import degrees_apart, turn
from support.scenes import read
from truepose.core.character.mapping import find_humanoid
from truepose.core.character.mapping_file import apply_mapping, load_mapping, save_mapping
from truepose.core.character.reference_poses import generated_pose
from truepose.core.errors import TruePoseError

EVERY_RIG = pytest.mark.parametrize("make", rigs.HUMANOIDS)


def found(character, tmp_path, **settings):
    scene = read(character.fbx(**settings).write(tmp_path / "rig.fbx"))
    scene.mapping = find_humanoid(scene).roles
    return scene, {
        role: node.label for role, node in scene.mapping.items() if role not in ("jaw", "leftEye", "rightEye")
    }


def without_middle_of_spine(roles):
    """With more than three spine joints, which one is the chest is a matter of taste."""
    return {role: name for role, name in roles.items() if role != "chest"}


@EVERY_RIG
def test_known_layouts(make, tmp_path):
    character = Character(make(), rest=A_POSE)
    assert without_middle_of_spine(found(character, tmp_path)[1]) == without_middle_of_spine(character.roles)


@EVERY_RIG
@pytest.mark.parametrize("seed", [1, 2])
def test_same_mapping_and_pose_after_scrambling_names_axes_scale_and_facing(make, seed, tmp_path):
    rig, random = make(), np.random.default_rng(seed)
    names = list(rig.bones)
    misleading = dict(
        zip(
            names,
            random.permutation(names).tolist() if seed % 2 else map(str, random.permutation(len(names))),
            strict=True,
        )
    )
    scale, place = 10 ** random.uniform(-2, 2), turn((0, random.uniform(0, 360), 0))
    tidy, scrambled = Character(rig, rest=A_POSE), Character(rig, seed, A_POSE, place, scale, misleading)
    (a, tidy_roles), (b, roles) = found(tidy, tmp_path), found(scrambled, tmp_path)
    assert roles == {role: misleading[name] for role, name in tidy_roles.items()}
    for role in (role for role in roles if not role.endswith("Distal")):
        ours, theirs = (
            scene.worlds(generated_pose(scene, "TPose"))[scene.index()[scene.mapping[role].name]] for scene in (a, b)
        )
        assert theirs[:3, 3] / scale == pytest.approx(ours[:3, 3], abs=1e-3), role
        assert degrees_apart(theirs @ scrambled.axes[tidy_roles[role]].T, ours) < 1, role


@EVERY_RIG
def test_a_clip_saved_in_mid_stride_with_no_mesh(make, tmp_path):
    character = Character(make(), seed=3)
    if make is rigs.human_ik:  # with no skin, nothing tells a skeleton from its controls, so they get no say here
        character = Character(rigs.mixamo("Character1_"), seed=3)
    roles = found(character, tmp_path, skinned=False, saved=walk()[22])[1]
    limbs = {
        role: name for role, name in character.roles.items() if role.endswith(("Arm", "Hand", "Leg", "Foot", "head"))
    }
    assert limbs.items() <= roles.items()


def test_toes_outvote_swapped_sides(tmp_path):
    rig = rigs.mixamo()
    swapped = {name: name.replace("Left", "?").replace("Right", "Left").replace("?", "Right") for name in rig.bones}
    assert found(Character(rig, names=swapped), tmp_path)[1]["leftHand"] == "mixamorig:RightHand"


def test_a_figure_on_its_back_is_still_a_humanoid(tmp_path):
    assert found(Character(rigs.smpl(), place=turn((-90, 0, 0))), tmp_path)[1]["leftFoot"] == "L_Ankle"


def test_an_animal_with_human_names_is_not_mapped(tmp_path):
    assert found(Character(rigs.quadruped()), tmp_path)[1] == {}


def test_the_face_is_mapped_by_name(tmp_path):
    scene, _ = found(Character(rigs.character_creator()), tmp_path)
    assert [scene.mapping[role].label for role in ("jaw", "leftEye")] == ["CC_Base_JawRoot", "CC_Base_L_Eye"]


def test_a_mapping_file_overrides_and_clears(tmp_path):
    scene, _ = found(Character(rigs.mixamo()), tmp_path)
    path = tmp_path / "map.json"
    path.write_bytes(b'\xef\xbb\xbf{"version": 1,\r\n "bones": {"Spine": " Spine1", "upper_chest": null}}')
    roles = apply_mapping(scene, load_mapping(path), scene.mapping)
    assert roles["spine"].label == "mixamorig:Spine1"
    assert "chest" not in roles and "upperChest" not in roles and roles["head"] is scene.mapping["head"]


def test_a_saved_mapping_loads(tmp_path):
    save_mapping(tmp_path / "map.json", {"hips": '腰 "1"'})
    assert json.loads((tmp_path / "map.json").read_bytes())["version"] == 1
    assert {role: bone for role, bone in load_mapping(tmp_path / "map.json").items() if bone} == {"hips": '腰 "1"'}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not JSON"),
        ("[]", "is an object"),
        ('{"version": 2, "bones": {}}', "version is 2"),
        ('{"hip": "Pelvis"}', "did you mean 'hips'"),
        ('{"hips": "a", "hips": "b"}', "more than once"),
        ('{"hips": 1.5}', "must be a name"),
        ('{"hips": "Nowhere"}', "lacks: 'Nowhere'"),
        ('{"head": null}', "no bone for 'head'"),
        ('{"leftHand": "L_Elbow", "leftLowerArm": "L_Wrist"}', "leftHand is not below leftLowerArm"),
    ],
)
def test_a_bad_mapping_file_says_why(text, message, tmp_path):
    scene, _ = found(Character(rigs.smpl()), tmp_path)
    (tmp_path / "map.json").write_text(text)
    with pytest.raises(TruePoseError, match=message):
        apply_mapping(scene, load_mapping(tmp_path / "map.json"), scene.mapping)
