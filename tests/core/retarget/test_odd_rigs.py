"""Rigs as games have them: rigid parts, weights on controls, and bones that constraints once held together."""

import numpy as np
import pytest
from support import beasts, rigs
from support.characters import Character, walk
from support.converting import converted
from support.fbx import BOX, BOX_FACES, Fbx
from support.gltf import skinned
from support.maths import degrees, move, turn
from support.retargeting import WALKER, clip_file, onto
from support.scenes import read
from truepose import api
from truepose.core.report import Report
from truepose.core.retarget.creatures.chains import reaching


def codes(report):
    return {each["code"] for each in report.warning_details} - {"untextured"}


def gaps(result, one, other, clip="walk"):
    return [np.linalg.norm((at := result.places(clip, time))[one] - at[other]) for time in (0, 0.3, 0.8, 1.9)]


def boxman():
    """It has no hands or feet, and its arms hang from a control at the hips."""
    rig = rigs.Rig()
    rig.add("control", None, (0, 0.5, 0), is_weighted=False)
    rig.chain(["belly", "chest", "head"], "control", (0, 0.5, 0), (0, 0.28, 0))
    for side, sign in beasts.SIDES:
        rig.chain([f"arm{i}.{side}" for i in range(3)], "control", (sign * 0.2, 0.98, 0), (sign * 0.2, 0, 0))
        rig.chain([f"leg{i}.{side}" for i in range(3)], "control", (sign * 0.1, 0.48, 0), (0, -0.235, 0))
    return rig


@pytest.mark.parametrize("scale", [1, 100])
def test_a_character_of_rigid_parts_walks_and_gains_no_skeleton(scale, tmp_path):
    fbx = Fbx()
    torso = fbx.model("torso", fbx.model("all", S=(scale,) * 3), "Mesh", T=np.divide((0, 0.5, 0), scale))
    fbx.box(torso, 0.5 / scale, np.divide((0, 0.25, 0), scale))
    for side, sign in (("left", 1), ("right", -1)):
        for name, at, way in (("leg", (0.1, 0, 0), (0, -0.5, 0)), ("arm", (0.25, 0.4, 0), (0.4, 0, 0))):
            at, way = np.multiply([at, way], (sign, 1, 1)) / scale
            limb = fbx.model(f"{name}-{side}", torso, "Mesh", T=at)
            fbx.mesh(limb, BOX * np.maximum(np.abs(way), 0.1 / scale) + way / 2, BOX_FACES)
    result = converted(fbx.write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip_file(tmp_path)])
    assert not report.errors and not codes(report) and "skins" not in result.json
    for frame in (0, 15):
        at, sole = WALKER.places(walk()[frame]), result.points("walk", frame / 30, "leg-left").mean(axis=0)
        leg = sole - result.places("walk", frame / 30)["leg-left"]
        assert degrees(leg, at["leftFoot"] - at["leftUpperLeg"]) < 8
        assert result.points("walk", frame / 30)[:, 1].min() == pytest.approx(0, abs=0.03)


def test_a_control_that_carries_skin_goes_with_the_body(tmp_path):
    rig = rigs.smpl()
    rig.add("sleeveIK", None, rig.at("leftHand") + np.array([0.02, -0.03, 0]))
    result = onto(Character(rig), tmp_path, report=(report := Report()))
    assert gaps(result, "sleeveIK", rig.roles["leftHand"]) == pytest.approx([0.036] * 4, abs=0.015)
    assert "part-left-behind" not in codes(report)


def test_a_sword_that_is_bound_aside_stays_on_the_back_where_the_stand_has_it(tmp_path):
    (rig := rigs.smpl()).add("Sword", None, (1.5, 1, 0))
    gltf, chest, offset = skinned(Character(rig)), rig.roles["upperChest"], np.array([0.12, -0.08, -0.15])
    node = next(node for node in gltf.json["nodes"] if node.get("name") == "Sword")
    node.pop("matrix", None)
    node["translation"] = (rig.at("upperChest") + offset).tolist()
    result = converted(gltf.write(tmp_path / "a.gltf"), clip_files=[clip_file(tmp_path)])
    assert gaps(result, "Sword", chest) == pytest.approx([np.linalg.norm(offset)] * 4, abs=0.02)


def test_the_foot_of_a_detached_ankle_and_ball_is_the_ankle(tmp_path):
    rig = rigs.loose_feet()
    for side in "LR":
        del rig.bones[f"LowerLeg.{side}_end"]
        rig.interpose(f"IK.{side}", rig.bones[f"Foot.{side}"].at, f"Foot.{side}", is_weighted=False)
        rig.bones[f"Toe.{side}"].at[1:] = 0.02, 0.03
    rig.interpose("Pelvis", rig.at("hips"), "UpperLeg.L", "UpperLeg.R")
    names = {name: name.replace("Foot", "Ankle").replace("Toe", "Foot") for name in rig.bones}
    assert converted(Character(rig, names=names).fbx().write(tmp_path / "a.fbx")).mapping()["leftFoot"] == "Ankle.L"


def test_arms_stay_on_the_chest_and_a_radius_by_its_ulna(tmp_path):
    rig = boxman()
    rig.add("radius", "arm0.L", (0.4, 0.98, 0))
    bow = [{"spine": (frame, 0, 0), "leftLowerArm": (0, -frame, 0)} for frame in range(61)]
    clip = WALKER.fbx({"Take 001": bow}, skinned=False, saved={}).write(tmp_path / "walk.fbx")
    result = converted(Character(rig).fbx().write(tmp_path / "a.fbx"), clip_files=[clip])
    assert gaps(result, "arm0.L", "head") == pytest.approx([np.hypot(0.2, 0.08)] * 4, abs=0.002)
    worlds = result.named("walk", 1.9)
    assert worlds["radius"] == pytest.approx(worlds["arm1.L"], abs=0.002)


def test_a_spine_whose_head_hangs_elsewhere_is_no_tail(tmp_path):
    rig = boxman()
    rig.bones["head"].parent, rig.bones["chest"].at[2] = "control", -0.2
    for side in "LR":
        rig.bones[f"arm0.{side}"].parent = "chest"
    assert "tail" not in api.inspect(Character(rig).fbx().write(tmp_path / "a.fbx"))["body"]["chains"]


def test_an_upper_body_has_arms_and_no_legs(tmp_path):
    rig = boxman()
    rig.bones = {name: bone for name, bone in rig.bones.items() if "leg" not in name}
    result = converted(Character(rig).fbx().write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path)])
    assert set(api.inspect(tmp_path / "a.fbx")["body"]["chains"]) == {"head", "arm_1_left", "arm_1_right"}
    ours, theirs = result.places("walk", 0.5), WALKER.places(walk()[15])
    assert degrees(ours["arm2.L"] - ours["arm0.L"], theirs["leftHand"] - theirs["leftUpperArm"]) < 10


def test_a_giant_biped_is_of_an_odd_size(tmp_path):
    converted(Character(boxman(), scale=30).fbx().write(tmp_path / "a.fbx"), report := Report())
    assert codes(report) == {"odd-size"}


def test_a_knee_that_is_folded_far_stays_in_front():
    bones = np.array([[[0, -0.6, 0.8], [0, -0.6, -0.8]]]) * [[0.5], [0.5]]
    for reach in np.linspace(0.05, 0.95, 19):
        x, y, z, w = reaching(bones, np.zeros((1, 2, 3)), np.array([[0, -reach, 0]]))[0, 0]
        assert np.degrees(-2 * np.arctan2(x, w)) + 53.13 == pytest.approx(np.degrees(np.arccos(reach)), abs=0.5)
        assert (y, z) == pytest.approx((0, 0), abs=1e-6)


def test_legs_that_were_modelled_flat_stand_as_in_their_own_idle(tmp_path):
    rig, idle = beasts.many_legged(3), {}
    for name, bone in rig.bones.items():
        bone.at[1] = 0.05
        idle |= {name: (0, 0, -40 if name[-1] == "L" else 40)} if name[:3] + name[4:5] == "leg0" else {}
    clip = Character(beasts.many_legged(4)).fbx({"nod": [{"head": (i, 0, 0)} for i in range(9)]})
    source = Character(rig).fbx({"Idle": [idle] * 9}).write(tmp_path / "a.fbx")
    at = converted(source, clip_files=[clip.write(tmp_path / "nod.fbx")]).places("nod", 0)
    assert at["leg10L"][1] - at["leg12L"][1] == pytest.approx(0.52 * np.sin(np.radians(40)), abs=0.03)


def test_a_bat_that_was_modelled_about_its_middle_is_not_sunk(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "head"], None, (0, 0, 0), (0, 0.05, 0.2))
    for side, sign in beasts.SIDES:
        rig.chain([f"wing{i}.{side}" for i in range(3)], "body", (sign * 0.1, 0.05, 0), (sign * 0.3, 0, 0))
        rig.chain([f"leg{i}.{side}" for i in range(2)], "body", (sign * 0.06, -0.1, 0), (0, -0.08, 0))
    idle = [{"wing0.L": (0, 0, frame)} for frame in range(20)]
    converted(Character(rig).fbx({"Idle": idle}).write(tmp_path / "a.fbx"), report := Report())
    api.review([tmp_path / "out.glb"], tmp_path / "a.html")
    assert not codes(report) and "sinks into" not in (tmp_path / "a.html").read_text("utf-8")


def test_a_sword_that_is_skinned_to_a_hand_is_no_part_of_the_height(tmp_path):
    fbx, hand = (hero := Character(rigs.smpl())).fbx(), hero.roles["rightHand"]
    blade = fbx.mesh(fbx.model("Sword", kind="Mesh"), BOX * (0.03, 1.2, 0.03) + (-0.75, 2, 0), BOX_FACES)
    fbx.skin(blade, [(hero.models[hand], hero.worlds({})[hand], np.arange(8), np.ones(8))])
    assert converted(fbx.write(tmp_path / "a.fbx"), height=1).points(name="Body mesh")[:, 1].max() == pytest.approx(
        1, abs=0.02
    )


def test_a_skin_of_the_hands_alone_is_bound_upright(tmp_path):
    """As FBX2glTF writes it: the mesh's node is turned, and the joints are saved in a pose."""
    rig = rigs.smpl()
    for bone in rig.bones.values():
        bone.is_weighted = (bone.role or "").endswith(("Hand", "LowerArm"))
    gltf = skinned(Character(rig))
    posed = skinned(Character(rig, rest={"leftLowerArm": (90, 0, 0), "rightLowerArm": (90, 0, 0)}))
    space, worlds = move(0, 1, 0) @ turn((-90, 0, 0)), Character(rig).worlds({})
    binds = [(np.linalg.inv(worlds[bone.name]) @ space).T.ravel() for bone in rig.ordered()]
    gltf.json["nodes"], gltf.json["skins"][0]["inverseBindMatrices"] = posed.json["nodes"], gltf.accessor(binds)
    gltf.json["nodes"][-1]["matrix"] = space.T.ravel().tolist()
    rest = converted(gltf.write(tmp_path / "a.gltf")).places("RestPose")
    assert rest[rig.roles["head"]] == pytest.approx(rig.at("head"), abs=1e-3)


@pytest.mark.parametrize("is_gltf", [False, True])
def test_a_character_that_was_made_about_its_middle_is_put_on_the_floor_with_its_own_clips(is_gltf, tmp_path):
    rig = rigs.smpl()
    for bone in rig.bones.values():
        bone.at[1] -= 0.9
    rig.interpose("root", (0, 0, 0), rig.roles["hips"], is_weighted=False)
    hero = Character(rig)
    source = (
        skinned(hero).write(tmp_path / "a.gltf") if is_gltf else hero.fbx({"own": walk()}).write(tmp_path / "a.fbx")
    )
    result = converted(source, report := Report(), clip_files=[clip_file(tmp_path)])
    for clip in (None, "RestPose", *result.clips):
        assert result.points(clip)[:, 1].min() == pytest.approx(0, abs=0.03), clip
    assert not codes(report) and result.places()["root"] == pytest.approx((0, 0, 0))
    assert converted(source, on_floor=False, clip_files=[clip_file(tmp_path)]).points()[:, 1].min() < -0.85


@pytest.mark.parametrize(("bent", "is_sunk"), [("Foot", True), ("LowerLeg", False)])
def test_a_stand_that_alone_is_sunk_is_raised_but_a_jump_stays(bent, is_sunk, tmp_path):
    saved = {side + bent: (70, 0, 0) for side in ("left", "right")} | {"shift": (0, -0.1 * is_sunk, 0)}
    source = Character(rigs.smpl()).fbx({"own": walk()}, saved=saved).write(tmp_path / "a.fbx")
    before, result = converted(source).points()[:, 1].min(), converted(source, on_floor=True)
    assert before < -0.07 if is_sunk else before > 0.07
    assert result.points()[:, 1].min() == pytest.approx(max(before, 0), abs=0.01)
    for clip in ("RestPose", "own"):
        assert result.points(clip)[:, 1].min() == pytest.approx(0, abs=0.03), clip


def test_a_biped_raises_its_arm_to_keep_a_gun_out_of_the_floor(tmp_path):
    fbx = (hero := Character(boxman())).fbx()
    fbx.mesh(fbx.model("Gun", hero.models["arm2.L"], "Mesh"), BOX * (1.2, 0.05, 0.05) + (0.6, 0, 0), BOX_FACES)
    result = converted(fbx.write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip_file(tmp_path)])
    assert not codes(report) and result.points("walk", 0.8)[:, 1].min() > -0.03


def armed(role, sizes, tmp_path, **options):
    """Converts a humanoid whose joint carries rigid boxes that reach along its left arm."""
    fbx = (hero := Character(rig := rigs.smpl())).fbx()
    for number, size in enumerate(sizes):
        model = fbx.model(f"Prop{number}", hero.models[rig.roles[role]], "Mesh")
        fbx.mesh(model, BOX * (size, 0.05, 0.05) + (size / 2, 0, 0), BOX_FACES)
    return converted(fbx.write(tmp_path / "a.fbx"), report := Report(), **options), report


def test_a_wrist_raises_a_long_sword_out_of_the_floor(tmp_path):
    result, report = armed("leftHand", [1.2], tmp_path, clip_files=[clip_file(tmp_path)])
    assert not codes(report) and result.points("walk", 0.8)[:, 1].min() > -0.05


@pytest.mark.parametrize(("role", "contacts"), [("leftHand", False), ("leftLowerArm", None)])
def test_a_rigid_prop_that_stays_in_the_floor_is_named_and_is_not_the_body(role, contacts, tmp_path):
    _, report = armed(role, [1.6], tmp_path, clip_files=[clip_file(tmp_path)], contacts=contacts)
    assert codes(report) == {"prop-in-the-floor"} and "'Prop0'" in report.warnings[0]


@pytest.mark.parametrize(("sizes", "expected"), [([0.7] * 5, {"stacked-characters"}), ([0.7] * 2 + [0.1] * 5, set())])
def test_a_hand_full_of_weapons_is_named_but_not_the_pieces_of_one(sizes, expected, tmp_path):
    assert codes(armed("leftHand", sizes, tmp_path)[1]) == expected


@pytest.mark.parametrize("has_root", [False, True])
def test_a_sunk_stand_is_raised_to_its_own_clips_that_are_on_the_floor(has_root, tmp_path):
    rig = rigs.smpl()
    for bone in rig.bones.values():
        bone.at[1] -= 0.15
    if has_root:
        rig.interpose("root", (0, 0, 0), rig.roles["hips"], is_weighted=False)
    own = [pose | {"shift": np.add(pose.get("shift", (0, 0, 0)), (0, 0.15, 0))} for pose in walk()]
    source = Character(rig).fbx({"own": own}).write(tmp_path / "a.fbx")
    result = converted(source, report := Report(), clip_files=[clip_file(tmp_path)])
    for clip in (None, *result.clips):
        assert result.points(clip)[:, 1].min() == pytest.approx(0, abs=0.03), clip
    assert not codes(report)


def test_a_horse_whose_legs_and_tail_have_no_parent_moves_as_a_whole_one(tmp_path):
    clip = Character(beasts.four_legged()).fbx({"stride": beasts.stride()}).write(tmp_path / "stride.fbx")
    places = []
    for loose in ((), ("spine0", "tail0", "front0L", "front0R", "hind0L", "hind0R")):
        rig = beasts.four_legged(legs=0.8)
        for name in loose:
            rig.bones[name].parent = None
        file = beasts.disguised(rig).fbx().write(tmp_path / f"{len(loose)}.fbx")
        places.append(converted(file, name=f"{len(loose)}.glb", clip_files=[clip]).places("stride", 0.5))
    for name in map(beasts.disguised(rig).names.get, ("spine1", "tail3", "front0L", "front2L", "hind2R")):
        assert places[1][name] == pytest.approx(places[0][name], abs=0.01), name


def whole_rigify():
    """Gives a rig whose limbs hang from a spine of controls, and the names of the skinned spine beside that."""
    rig = rigs.rigify()
    spine = [name for name in rig.bones if name.startswith("DEF-spine")]
    for bone in list(rig.bones.values()):
        parent = bone.parent and bone.parent.replace("DEF-spine", "ORG-spine")
        if bone.name in spine:
            rig.add(bone.name.replace("DEF", "ORG"), parent or "root", bone.at, is_weighted=False)
        else:
            bone.parent = parent
    rig.bones["DEF-spine"].parent = rig.add("root", None, (0, 0, 0), is_weighted=False)
    rig.add("shoulder.L", "ORG-spine.003", rig.at("leftShoulder"), is_weighted=False)
    return rig, spine


@pytest.mark.parametrize(
    ("name", "options", "is_hung"),
    [
        ("a.glb", {}, False),
        ("a.vrm", {}, True),
        ("a.glb", {"target": "godot"}, True),
        ("a.glb", {"bone_names": "humanoid"}, True),
    ],
)
def test_a_skinned_spine_hangs_from_its_controls_for_an_engine(name, options, is_hung, tmp_path):
    rig, spine = whole_rigify()
    character = Character(rig)
    result = converted(character.fbx({"own": walk()[:6]}).write(tmp_path / "a.fbx"), name=name, **options)
    nodes = {node.label: node for node in read(tmp_path / name).nodes}
    at = result.places("own", 4 / 30)
    for own in spine:
        assert at[own] == pytest.approx(character.worlds(walk()[4])[own][:3, 3], abs=2e-3), own
    assert [nodes[own].parent.label in (*spine, "root") for own in spine] == [not is_hung] * len(spine)
    if is_hung:
        assert nodes["DEF-spine.006"].parent.label.lower() in ("head", "org-spine.006")


def test_a_skinned_spine_beside_its_controls_bends_with_them(tmp_path):
    rig, spine = whole_rigify()
    bow = [{"spine": (30, 0, 0), "neck": (30, 0, 0)}] * 9
    clip = WALKER.fbx({"bow": bow}).write(tmp_path / "bow.fbx")
    result = converted(Character(rig).fbx().write(tmp_path / "a.fbx"), report := Report(), clip_files=[clip])
    assert not codes(report)
    at = result.places("bow", 0.1)
    assert at["DEF-spine.006"][2] - at["DEF-spine"][2] > 0.2
    for name in spine:
        assert at[name] == pytest.approx(at[name.replace("DEF", "ORG")], abs=2e-3), name
