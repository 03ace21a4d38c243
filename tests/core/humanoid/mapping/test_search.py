import re

import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, Character, walk
from support.dolls import Doll
from support.fbx import BOX, BOX_FACES
from support.maths import degrees_apart, turn
from support.scenes import read
from truepose.core.humanoid.mapping.search import find_humanoid
from truepose.core.humanoid.poses.reference import generated_pose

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
@pytest.mark.slow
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


def test_a_flat_animal_is_not_taken_for_someone_lying_down(tmp_path):
    assert found(Character(rigs.turtle()), tmp_path)[1] == {}


@pytest.mark.parametrize("make", [rigs.mixamo, rigs.unreal, rigs.biped, rigs.rigify, rigs.synty, rigs.vroid])
@pytest.mark.parametrize("seed", range(3))
def test_named_limbs_survive_cartoon_proportions(make, seed, tmp_path):
    rig, random = make(), np.random.default_rng(seed)
    for part in ("Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot"):
        factor = 1.6 ** random.uniform(-1, 1)
        for role in ("left" + part, "right" + part):
            for bone in (rig.bones[name] for name in rig.family(rig.roles[role])[1:]):
                bone.at = rig.at(role) + factor * (bone.at - rig.at(role))
    limbs = {role: name for role, name in rig.roles.items() if role.endswith(("Arm", "Hand", "Leg", "Foot"))}
    assert limbs.items() <= found(Character(rig), tmp_path)[1].items()


@pytest.mark.parametrize("is_named", [True, False])
def test_a_long_straight_collar_bone_is_not_half_the_arm(is_named, tmp_path):
    rig = rigs.mixamo()
    for side, sign in (("left", 1), ("right", -1)):
        for part, x in (("Shoulder", 0.06), ("UpperArm", 0.18), ("LowerArm", 0.39)):
            rig.bones[rig.roles[side + part]].at = np.array([sign * x, 1.43, -0.02])
    character = Character(rig, names=None if is_named else {name: str(i) for i, name in enumerate(rig.bones)})
    assert found(character, tmp_path)[1]["leftUpperArm"] == character.roles["leftUpperArm"]


def test_arms_and_legs_that_have_each_others_names(tmp_path):
    rig, names = rigs.unreal(), {}
    for arm, leg in (("upperarm", "thigh"), ("lowerarm", "calf"), ("hand", "foot")):
        names |= {f"{a}_{side}": f"{b}_{side}" for a, b in ((arm, leg), (leg, arm)) for side in "lr"}
    character = Character(rig, names={name: names.get(name, name) for name in rig.bones})
    roles = found(character, tmp_path)[1]
    assert (roles["leftHand"], roles["rightFoot"]) == ("foot_l", "hand_r")


def test_a_trunk_of_one_bone_borrows_the_root_for_its_hips(tmp_path):
    scene, roles = found(character := Character(rigs.one_bone_trunk()), tmp_path)
    assert roles == character.roles and {"hips", "spine"} <= find_humanoid(scene).doubtful


def test_a_mitten_with_curled_fingers_follows_its_names(tmp_path):
    rig = rigs.mixamo()
    rig.bones = {name: bone for name, bone in rig.bones.items() if not re.search("Middle|Ring|Little", name)}
    for name in rig.family(rig.roles["leftThumbMetacarpal"]):  # as far out as the finger, so that place says nothing
        rig.bones[name].at[0] += 0.07
    fist = {"leftIndexProximal": (0, 0, -85), "leftThumbMetacarpal": (0, 45, 0)}
    roles = found(Character(rig), tmp_path, skinned=False, saved=fist)[1]
    assert (roles["leftThumbMetacarpal"], roles["leftIndexDistal"]) == (
        "mixamorig:LeftHandThumb1",
        "mixamorig:LeftHandIndex3",
    )


def test_a_doll_of_rigid_parts_is_mapped_by_what_its_joints_carry(tmp_path):
    rig = rigs.loose_feet()
    character = Character(rig, names={name: str(i) for i, name in enumerate(rig.bones)})
    fbx = character.fbx(skinned=False)
    for bone in (bone for bone in rig.bones.values() if bone.is_weighted):
        fbx.mesh(fbx.model(f"part {bone.name}", character.models[bone.name], "Mesh"), 0.1 * BOX, BOX_FACES)
    roles = find_humanoid(read(fbx.write(tmp_path / "doll.fbx"))).roles
    assert roles["leftFoot"].label == character.roles["leftFoot"]


def test_the_jaw_is_not_a_joint_at_its_side(tmp_path):
    rig = rigs.rigify()
    for name, x in (("DEF-jaw.L", 0.05), ("DEF-jaw.R", -0.05), ("DEF-jaw", 0)):
        rig.add(name, rig.roles["head"], (x, 1.6, 0.04))
    assert found(Character(rig), tmp_path)[0].mapping["jaw"].label == "DEF-jaw"


def test_the_face_is_mapped_by_name(tmp_path):
    scene, _ = found(Character(rigs.character_creator()), tmp_path)
    assert [scene.mapping[role].label for role in ("jaw", "leftEye")] == ["CC_Base_JawRoot", "CC_Base_L_Eye"]


@pytest.mark.parametrize("is_named", [True, False])
@pytest.mark.parametrize("make", [rigs.rigify, rigs.unreal, rigs.daz])
def test_fingertips_with_no_weights_keep_their_roles(make, is_named, tmp_path):
    rig = make()
    for bone in rig.bones.values():
        bone.is_weighted &= not (bone.role or "").endswith("Distal")
    character = Character(rig, names=None if is_named else {name: f"j{i}" for i, name in enumerate(rig.bones)})
    assert without_middle_of_spine(found(character, tmp_path)[1]) == without_middle_of_spine(character.roles)


def test_a_plate_at_the_ankle_is_not_the_foot(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    for side in ("Left", "Right"):
        rig.add(f"foot plate.{side}", f"shin.{side}", rig.bones[f"foot.{side}"].at)
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_neck_that_carries_a_cape_is_not_the_head(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- a{} b{} c{} d{} e{} f{} g{}", None)
    for i in range(4):
        rig.chain([f"cape{i}{j}" for j in range(3)], "neck", (0.1 * i - 0.15, 1.45, -0.1), (0, -0.06, -0.02))
    assert found(Character(rig), tmp_path)[1]["head"] == "head"


def test_a_mitten_with_a_thumb_of_one_bone(tmp_path):
    rig = rigs.plain("a b c - d e", "- f{} g{} h{} i{} j{} k{} l{}", None, "12")
    for side, sign in (("left", 1), ("right", -1)):
        hand, wrist = rig.roles[f"{side}Hand"], rig.at(f"{side}Hand")
        rig.add(f"m{sign}", hand, np.add(wrist, (sign * 0.02, 0.04, 0)))
        rig.chain([f"n{sign}", f"o{sign}"], hand, np.add(wrist, (sign * 0.08, 0, 0)), (sign * 0.05, 0, 0))
    scene, roles = found(Character(rig), tmp_path)
    assert (roles["leftThumbProximal"], roles["leftIndexProximal"]) == ("m1", "n1")
    assert not any("Index" in role for role in find_humanoid(scene).doubtful)
    worlds, index = scene.worlds(generated_pose(scene, "TPose")), scene.index()
    thumb, wrist = (worlds[index[scene.mapping[role].name], :3, 3] for role in ("leftThumbProximal", "leftHand"))
    assert thumb - wrist == pytest.approx((0.02, 0, 0.04), abs=1e-3)  # the palm is down


def test_end_markers_of_end_markers_make_no_bones(tmp_path):
    rig = rigs.plain("a b c - d e", "- f{} g{} h{} i{} j{} k{} l{}", None, "12")
    for toes in (rig.roles["leftToes"], rig.roles["rightToes"]):
        start = np.add(rig.bones[toes].at, (0, 0, 0.1))
        rig.chain([f"{toes}_end", f"{toes}_end_end"], toes, start, (0, 0, 0.15), is_weighted=False)
    assert found(Character(rig), tmp_path)[1] == rig.roles


@pytest.mark.parametrize("order", [1, -1])
def test_a_thumb_that_hangs_from_the_forearm_is_not_the_hand(order, tmp_path):
    rig = rigs.plain("a b c - d e", "- f{} g{} - i{} j{} k{} l{}", None, "12")
    for side, sign in (("left", 1), ("right", -1)):
        wrist = np.add(rig.at(f"{side}LowerArm"), (sign * 0.25, 0, 0))
        for names, step in [("mno", (sign * 0.04, 0, 0)), ("pq", (sign * 0.03, 0, 0.03))][::order]:
            rig.chain([name + side for name in names], rig.roles[f"{side}LowerArm"], wrist, step)
    roles = found(Character(rig), tmp_path)[1]
    assert (roles["leftHand"], roles["rightHand"]) == ("mleft", "mright")


def test_named_fingers_of_one_bone(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    for side, sign in (("left", 1), ("right", -1)):
        hand, wrist = rig.roles[f"{side}Hand"], rig.at(f"{side}Hand")
        for name, parent, out, ahead, role in (
            ("thumb", hand, 0.02, 0.04, side + "ThumbProximal"),
            ("thumb2", f"thumb.{side}", 0.04, 0.06, side + "ThumbDistal"),
            ("index", hand, 0.08, 0.02, side + "IndexProximal"),
            ("fingers", hand, 0.08, -0.02, side + "MiddleProximal"),
            ("sword", hand, 0.05, 0, None),
        ):
            rig.add(f"{name}.{side}", parent, np.add(wrist, (sign * out, 0, ahead)), role)
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_named_hand_on_a_very_short_forearm_is_still_the_hand(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    for side, sign in (("Left", 1), ("Right", -1)):
        shoulder, elbow = rig.bones[f"arm.{side}"].at, rig.bones[f"forearm.{side}"].at
        rig.bones[f"hand.{side}"].at[:] = wrist = elbow + (elbow - shoulder) / 4
        finger = rig.add(f"finger.{side}", f"hand.{side}", np.add(wrist, (0.1 * sign, -0.02, 0)))
        rig.add(f"finger end.{side}", finger, np.add(wrist, (0.18 * sign, -0.06, 0)), is_weighted=False)
    roles = found(Character(rig), tmp_path)[1]
    assert {role: roles[role] for role in rig.roles} == rig.roles


@pytest.mark.parametrize("thigh", ["thigh", "thin"])
def test_very_short_legs_do_not_borrow_the_toes(thigh, tmp_path):
    limbs = f"- arm.{{}} elbow.{{}} hand.{{}} {thigh}.{{}} knee.{{}} foot.{{}} toe.{{}}"
    rig = rigs.plain("hips spine chest - neck head", limbs, None, legs=0.1, arms=0.4)
    for bone in rig.bones.values():
        bone.at[1] -= max(bone.at[1] - 0.2, 0) / 2
    for side in ("left", "right"):
        rig.at(side + "LowerLeg")[1:] = 0.114, -0.02  # a shin of 2.4 cm
        rig.at(side + "UpperLeg")[1:] = 0.15, -0.02
        rig.at(side + "Toes")[1:] = 0.06, 0.03
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_very_short_legs_with_loose_feet(tmp_path):
    rig = rigs.loose_feet()
    for bone in rig.bones.values():
        bone.at[1] -= 0.84 * np.clip(bone.at[1] - 0.09, 0, 0.84)
        bone.at[0] *= 0.6
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_knuckle_is_not_the_hand_where_palm_bones_fan_out_from_a_short_forearm(tmp_path):
    rig = rigs.plain("a b c - d e", "- g{} h{} - i{} j{} k{} l{}", None, "12")
    for side, sign in (("left", 1), ("right", -1)):
        wrist = np.add(rig.at(f"{side}LowerArm"), (sign * 0.18, 0, 0))
        for names, ahead in (("mn", -0.04), ("op", 0), ("qr", 0.04)):
            rig.chain([name + side for name in names], rig.roles[f"{side}LowerArm"], wrist, (sign * 0.09, 0, ahead))
    roles = found(Character(rig), tmp_path)[1]
    assert (roles["leftHand"], roles["rightHand"]) == ("oleft", "oright")


@pytest.mark.parametrize(
    "fingers",
    [{"Thumb": "Finger0", "Index": "Finger1", "Middle": "Finger2"}, {"Thumb": "Thumb1", "Middle": "Middle1"}],
)
def test_fingers_of_one_bone_that_are_numbered_or_lack_an_index(fingers, tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    for side, sign in (("left", 1), ("right", -1)):
        for finger, name in fingers.items():
            out, ahead = {"Thumb": (0.02, 0.04), "Index": (0.08, 0.02), "Middle": (0.08, -0.02)}[finger]
            at = np.add(rig.at(f"{side}Hand"), (sign * out, 0, ahead))
            rig.add(f"{side} {name}", rig.roles[f"{side}Hand"], at, f"{side}{finger}Proximal")
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_skinned_joint_at_the_crown_is_not_the_head(tmp_path):
    rig = rigs.plain("hips spine chest - neck Head01", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    rig.add("Head02", "Head01", np.add(rig.at("head"), (0, 0.3, 0)))
    rig.bones["Head01"].is_weighted = False
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_long_sole_is_not_the_shin_of_a_short_leg(tmp_path):
    rig = rigs.plain("a b c - d e", "- f{} g{} h{} i{} j{} k{} l{}", None, "12", legs=0.4)
    for side in ("left", "right"):
        rig.at(side + "Toes")[1:] = 0.09, 0.24
        rig.along(f"{side} m", side + "LowerLeg", side + "Foot", 0.6, in_chain=True)
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_short_toes_are_not_passed_over_for_their_end_marker(tmp_path):
    rig = rigs.plain(
        "hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} toe.{}", None
    )
    for side in ("Left", "Right"):
        start = np.add(rig.bones[f"toe.{side}"].at, (0, 0, 0.2))
        rig.chain([f"End{side}Toe", f"End{side}Toe_end"], f"toe.{side}", start, (0, 0, 0.1), is_weighted=False)
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_head_that_juts_forward_has_its_eyes_and_not_their_lids(tmp_path):
    rig = rigs.plain("hips spine chest - Neck Head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    rig.at("head")[:] = rig.at("neck") + np.array([0, 0.02, 0.4])
    for name, x in (("left_eye_bot1", -0.04), ("left_eye", 0.03), ("right_eye", -0.03)):
        rig.add(name, "Head", rig.at("head") + np.array([x, 0.05, 0.08]))
    scene, roles = found(Character(rig), tmp_path)
    assert roles == rig.roles and scene.mapping["rightEye"].label == "right_eye"


def test_a_weapons_bones_are_no_finger(tmp_path):
    rig = rigs.plain(
        "hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", "f{}{n}{i}"
    )
    for role in [role for role in rig.roles if "Little" in role]:
        del rig.bones[rig.roles[role]]
    rig.add("group", rig.roles["rightHand"], (0, 0, 0), is_weighted=False)
    rig.add("spear", "group", rig.at("rightHand") + np.array([-0.08, -0.03, 0]))
    assert found(Character(rig), tmp_path)[1] == rig.roles


def with_hands(finger=None):
    return rigs.plain(
        "hips spine chest - neck head", "- arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} toe.{}", finger
    )


def test_fingers_that_hang_from_the_forearm(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm.{} forearm.{} - thigh.{} shin.{} foot.{} -", None)
    for side, sign in (("Left", 1), ("Right", -1)):
        for finger, ahead in (("thumb", 0.06), ("index", 0.02), ("middle", 0), ("pinky", -0.03)):
            names = [f"{finger}{i}.{side}" for i in range(3)]
            rig.chain(names, f"forearm.{side}", (sign * 0.71, 1.43, -0.02), (sign * 0.05, 0, ahead))
    roles = found(Character(rig), tmp_path)[1]
    assert [roles[role] for role in ("leftThumbMetacarpal", "leftIndexProximal", "rightLittleIntermediate")] == [
        "thumb0.Left",
        "index1.Left",
        "pinky2.Right",
    ]


def test_controls_beside_the_fingers_are_no_fingers(tmp_path):
    rig = with_hands("f{}{n}{i}")
    for role in [role for role in rig.roles if "Little" in role or "Ring" in role]:
        del rig.bones[rig.roles[role]]
    names = ["Ctrl_Index1", "Ctrl_Index2", "Ctrl_Index3"]
    rig.chain(names, "hand.Left", rig.at("leftIndexProximal"), (0.03, 0, 0), is_weighted=False)
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_one_long_knuckle_does_not_make_a_metacarpal(tmp_path):
    rig = with_hands("f{}{n}{i}")
    for role in [role for role in rig.roles if role.endswith("Distal")]:
        rig.add(f"{role} 4", rig.roles[role], rig.at(role) * (1.02, 1, 1), is_weighted=False)
    rig.at("rightRingProximal")[0] += 0.06
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_toes_are_found_by_their_skin_beside_a_long_heel(tmp_path):
    rig = with_hands()
    for side in ("Left", "Right"):
        rig.add(f"heel.{side}", f"foot.{side}", rig.bones[f"foot.{side}"].at - (0, 0.09, 0.3), is_weighted=False)
    assert found(Character(rig), tmp_path)[1] == rig.roles


@pytest.mark.parametrize(
    "names", ["Shoulder{} Arm{} ForeArm{}", "shoulder_{} arm_{}_upper arm_{}_lower", "Clavicle{} Shoulder{} Arm{}"]
)
def test_names_outweigh_a_very_short_upper_arm(names, tmp_path):
    rig = rigs.plain("hips spine chest - neck head", f"{names} Hand{{}} Thigh{{}} Shin{{}} Foot{{}} -", None)
    for side, sign in (("left", 1), ("right", -1)):
        rig.at(side + "UpperArm")[0] = sign * 0.38
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_biped_with_one_spine_joint_keeps_its_neck(tmp_path):
    rig = rigs.plain("Pelvis Spine - - Neck Head", "- UpperArm{} Forearm{} Hand{} Thigh{} Calf{} Foot{} -", None)
    for side in ("Left", "Right"):
        rig.bones[f"UpperArm{side}"].parent, rig.bones[f"Thigh{side}"].parent = "Neck", "Spine"
    rig.at("hips")[1] = 0.93
    assert found(Character(rig), tmp_path)[1] == rig.roles


def test_a_shoulder_blade_is_not_the_head_and_a_loose_head_casts_doubt(tmp_path):
    rig = rigs.plain("hips spine chest - neck atlas", "c{} arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None)
    rig.add("Head", None, (0, 1.65, 0))
    rig.chain(["blade", "blade2", "blade3"], "cLeft", (0.05, 1.5, -0.1), (0, 0.2, 0))
    scene, roles = found(Character(rig), tmp_path)
    assert roles == rig.roles and find_humanoid(scene).doubtful == {"head"}


def test_a_forearm_that_serves_as_the_hand_casts_doubt(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- shoulder.{} arm.{} forearm.{} thigh.{} shin.{} foot.{} -", None)
    assert find_humanoid(found(Character(rig), tmp_path)[0]).doubtful == {"leftHand", "rightHand"}


def test_named_arms_of_unequal_length_are_still_the_arms(tmp_path):
    rig = rigs.mixamo()
    shoulder = rig.at("rightUpperArm")
    for name in rig.family(rig.roles["rightLowerArm"]):
        rig.bones[name].at = shoulder + 0.74 * (rig.bones[name].at - shoulder)
    character = Character(rig)
    assert found(character, tmp_path)[1] == character.roles


@pytest.mark.parametrize("thumb", [1, -1])
def test_a_hand_on_edge_is_laid_flat_by_the_thumb_in_its_skin(thumb, tmp_path):
    rig = rigs.smpl()
    for name in rig.family(rig.roles["leftHand"])[1:]:
        del rig.bones[name]
    doll = Doll(rig, rings=6)
    doll.shapes[doll.roles["leftHand"]][1] = 0.07, 0.04, 0.012
    scene, _ = found(doll, tmp_path)
    mesh, wrist = next(node.mesh for node in scene.nodes if node.mesh), rig.at("leftHand")
    tip = np.linalg.norm(mesh.positions - np.add(wrist, [0.06, 0.04 * thumb, 0]), axis=1).argmin()
    mesh.positions[tip, 1] += 0.04 * thumb
    worlds = scene.worlds(generated_pose(scene, "TPose"))
    offset = next(iter(scene.surfaces(worlds)))[1][tip] - worlds[scene.index()[scene.mapping["leftHand"].name], :3, 3]
    assert offset == pytest.approx([0.06, 0, 0.08], abs=0.01)


@pytest.mark.parametrize("has_head", [True, False])
def test_a_skinned_shoulder_control_is_the_head_only_for_want_of_one_and_with_doubt(has_head, tmp_path):
    rig = rigs.plain(
        "hips spine chest upper neck top", "c{} arm.{} forearm.{} hand.{} thigh.{} shin.{} foot.{} -", None
    )
    rig.bones["neck"].parent = "chest"
    rig.add("shoulder.L", "upper", rig.at("neck") + np.array([0.03, 0, 0.03]))
    for name in () if has_head else ("neck", "top"):
        del rig.bones[name]
    match = find_humanoid(read(Character(rig).fbx().write(tmp_path / "rig.fbx")))
    assert (match.roles["head"].label, "head" in match.doubtful) == (
        ("top", False) if has_head else ("shoulder.L", True)
    )
