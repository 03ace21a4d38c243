import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from support import beasts, rigs
from support.characters import Character, walk
from support.converting import converted
from support.dolls import Doll
from support.gestures import ACTOR, STANDING, clap, lying, squat
from support.maths import degrees, move, turn
from support.recipes import built
from support.retargeting import WALKER, clip_file
from support.scenes import read
from truepose.core.body.plan import Build
from truepose.core.body.search import find_body
from truepose.core.report import Report
from truepose.core.retarget.creatures.chains import reaching

DOG = Character(beasts.four_legged(), seed=3)


def onto(character, source, poses, folder, report=None, **options):
    clip = source.fbx({"clip": poses}).write(folder / "clip.fbx")
    result = converted(character.fbx().write(folder / "hero.fbx"), report, clip_files=[clip], **options)
    return result, lambda bone, time: result.places("clip" if time else None, time)[character.names[bone]]


@pytest.mark.parametrize(
    ("settings", "facing"),
    [({"legs": 0.3, "bones": 4, "spine": 5}, 0), ({"legs": 1.2, "length": 1.1, "spine": 2, "loose_feet": True}, 90)],
)
def test_a_quadruped_of_another_rig_lifts_the_same_paw_and_keeps_the_others_down(settings, facing, tmp_path):
    character, last = beasts.disguised(beasts.four_legged(**settings), facing), settings.get("bones", 3) - 1
    result, at = onto(character, DOG, beasts.stride(), tmp_path)
    truth = [DOG.worlds(pose)["front2L"][:3, 3] for pose in ({}, beasts.stride()[15])]
    moved = at(f"front{last}L", 0.5) - at(f"front{last}L", 0)
    assert moved == pytest.approx((truth[1] - truth[0]) * settings["legs"] / 0.6, abs=0.08 * settings["legs"])
    for paw in (f"front{last}R", f"hind{last}L", f"hind{last}R"):
        assert at(paw, 0.5) == pytest.approx(at(paw, 0), abs=0.02 * settings["legs"]), paw
    assert degrees(*(at("tail3", time) - at("tail0", time) for time in (0.5, 1))) == pytest.approx(38, abs=4)
    assert degrees(*(at("earL", time) - at("earR", time) for time in (0.5, 1))) == pytest.approx(30, abs=2)
    assert abs(result.points("clip", 0.5)[:, 1].min() - result.points()[:, 1].min()) < 0.02 * settings["legs"]


def test_travel_scales_with_the_legs(tmp_path):
    source = DOG.fbx()
    source.animate(source.take("far", 0, 1), DOG.models["root"], "T", [0, 1], X=[0, 0], Y=[0, 0], Z=[0, 2])
    pony = Character(beasts.four_legged(legs=0.3, bones=4), seed=5)
    result = converted(pony.fbx().write(tmp_path / "a.fbx"), clip_files=[source.write(tmp_path / "far.fbx")])
    assert (result.places("far", 1)["head"] - result.places("far", 0)["head"])[2] == pytest.approx(1, rel=0.1)


def test_the_same_rig_and_build_is_copied_exactly(tmp_path):
    _, at = onto(DOG, DOG, beasts.stride(), tmp_path)
    for bone, world in DOG.worlds(beasts.stride()[15]).items():
        assert at(bone, 0.5) == pytest.approx(world[:3, 3], abs=2e-4)


@pytest.mark.parametrize("fins", [False, True])
def test_a_wave_runs_down_a_tail_of_fewer_bones(fins, tmp_path):
    source, poses = (
        Character(beasts.legless(12, fins)),
        [{f"tail{i}": (0, frame / 3, 0) for i in range(12)} for frame in range(31)],
    )
    _, at = onto(beasts.disguised(beasts.legless(5, fins)), source, poses, tmp_path)
    bones = np.diff([at(f"tail{i}", 1) for i in range(5)], axis=0)
    assert np.degrees(np.arctan2(-bones[:, 0], -bones[:, 2])) == pytest.approx([19, 46, 74, 101], abs=9)


def test_six_legs_take_the_steps_of_eight(tmp_path):
    poses = [{"leg00L": (0, 0, frame), "leg20L": (0, 0, frame)} for frame in range(31)]
    _, at = onto(Character(beasts.many_legged(3), seed=1), Character(beasts.many_legged(4)), poses, tmp_path)
    assert [at(f"leg{pair}2{side}", 1)[1] > 0.15 for side in "LR" for pair in range(3)] == [True, False, True] + [
        False
    ] * 3


def test_floating_hands_and_shoes_follow_a_humanoids(tmp_path):
    result = converted(Character(beasts.floating()).fbx().write(tmp_path / "a.fbx"), clip_files=[clip_file(tmp_path)])
    for bone, role in (("handL", "leftHand"), ("shoeR", "rightFoot")):
        ours = np.array([(at := result.places("walk", f / 30))[bone] - at["body"] for f in range(30)])
        theirs = np.array([(at := WALKER.places(pose))[role] - at["hips"] for pose in walk()[:30]])
        assert np.corrcoef(ours[:, 2], theirs[:, 2])[0, 1] > 0.95 and np.ptp(ours[:, 2]) > 0.05
    assert result.places("walk", 0.3)["handL"][1] < 0.7


@pytest.mark.parametrize(
    ("rig", "words"), [(beasts.legless(fins=True), "a swimmer with 2 fins and a tail"), (rigs.smpl(), "a humanoid")]
)
def test_unlike_plans_are_refused_with_what_each_was_taken_for(rig, words, tmp_path):
    onto(Character(rig), DOG, beasts.stride(), tmp_path, report := Report())
    assert f"it was taken for a quadruped with 4 legs and a tail, and the character for {words}." in report.errors[0]


def test_a_creature_with_no_names_is_mirrored(tmp_path):
    character = beasts.disguised(beasts.four_legged())
    character.fbx({"paw": beasts.stride()}).write(tmp_path / "dog.fbx")
    result, _ = built(tmp_path, '[[clip]]\ntake = "paw"\nmirror = true', character="dog.fbx")
    truth = character.worlds(beasts.stride()[15])
    for own, twin in (("front2R", "front2L"), ("tail3", "tail3"), ("earL", "earR")):
        assert result.places("paw", 0.5)[character.names[own]] == pytest.approx(
            truth[twin][:3, 3] * (-1, 1, 1), abs=1e-3
        )


def test_a_skeleton_that_was_exported_flat_moves_as_one_that_is_joined(tmp_path):
    rig = beasts.four_legged(legs=0.5, bones=4)
    joined = onto(Character(rig), DOG, beasts.stride(), tmp_path)[0].places("clip", 0.5)
    axes = {}  # each bone's +Y points at its first child
    for bone in reversed([*rig.bones.values()][1:]):
        axes[bone.parent] = Rotation.align_vectors(bone.at - rig.bones[bone.parent].at, (0, 1, 0))[0].as_euler(
            "xyz", True
        )
        bone.parent = "root"
    (character := Character(rig)).axes |= {name: turn(angles) for name, angles in axes.items()}
    flat = onto(character, DOG, beasts.stride(), tmp_path)[0].places("clip", 0.5)
    for bone in ("front3L", "hind3R", "tail3", "head"):
        assert flat[bone] == pytest.approx(joined[bone], abs=0.04), bone


def mascot():
    """A biped with one long bone for each arm, and no feet."""
    rig = rigs.plain("hips spine chest - neck head", "- arm{} - - thigh{} shin{} - -", None)
    for side, sign in (("Left", 1), ("Right", -1)):
        rig.add(f"arm{side}_end", f"arm{side}", (sign * 0.9, 1.43, 0), is_weighted=False)
        rig.add(f"shin{side}_end", f"shin{side}", (sign * 0.09, 0, 0), is_weighted=False)
    return rig


def test_a_biped_that_lies_down_lifts_its_big_head_and_keeps_its_arms_out_of_the_floor(tmp_path):
    arms = {"leftUpperArm": (0, -40, 0), "rightUpperArm": (0, 40, 0)}
    lying = [arms | {"hips": (90, 0, 0), "shift": (0, -0.85, 0)}] * 10
    played = Doll(mascot(), head=0.5, rings=6).playing(WALKER, lying, tmp_path)
    assert played.lowest(5, "hips", "spine", "chest") < 0.12
    assert played.lowest(5) > -0.08


def test_a_biped_with_no_knees_keeps_its_feet_still_while_the_source_squats(tmp_path):
    rig = rigs.plain("hips spine chest - neck head", "- arm{} - - thigh{} - - -", None)
    for side, sign in (("Left", 1), ("Right", -1)):
        rig.add(f"arm{side}_end", f"arm{side}", (sign * 0.9, 1.43, 0), is_weighted=False)
        rig.add(f"thigh{side}_end", f"thigh{side}", (sign * 0.09, 0, 0), is_weighted=False)
    played = Doll(rig, rings=6).playing(ACTOR, [squat(4 * i) for i in range(16)], tmp_path)
    first, last = (played.result.places("clip", time)["thighLeft_end"] for time in (0, 0.5))
    assert last == pytest.approx(first, abs=0.05)  # its tip rolls a little, as the end of the shin would


def test_a_winged_creature_that_was_modelled_aloft_is_not_off_the_floor(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "chest", "neck", "head"], None, (0, 1, 0), (0, 0.02, 0.15))
    rig.chain(["tail0", "tail1"], "body", (0, 1, -0.1), (0, 0, -0.15))
    for side, sign in (("L", 1), ("R", -1)):
        rig.chain([f"wing{i}.{side}" for i in range(3)], "chest", (sign * 0.05, 1.05, 0.15), (sign * 0.2, 0, 0))
        rig.chain([f"leg{i}.{side}" for i in range(3)], "body", (sign * 0.06, 0.95, 0), (0, -0.17, 0))
        rig.chain([f"front leg{i}.{side}" for i in range(3)], "neck", (sign * 0.06, 1.06, 0.3), (0, -0.1, 0.1))
    converted(source := Character(rig).fbx().write(tmp_path / "wasp.fbx"), report := Report())
    assert {wing.joints[0].label for wing in find_body(read(source)).limbs("wing").values()} == {"wing0.L", "wing0.R"}
    assert "off-the-floor" not in [each["code"] for each in report.warning_details]


def test_a_stiff_leg_whose_joint_is_at_its_sole_stays_on_the_body(tmp_path):
    rig = beasts.four_legged()
    for leg in ("front{}L", "front{}R", "hind{}L", "hind{}R"):
        top, _, sole = (rig.bones.pop(leg.format(i)) for i in range(3))
        rig.add(top.name, "root", sole.at)
        rig.add(sole.name, top.name, top.at, is_weighted=False)
    _, at = onto(Character(rig), DOG, beasts.stride(), tmp_path)
    assert (at("front0L", 0.5) - at("front0L", 0))[2] > 0.15
    for top, spine in (("front2L", "spine2"), ("hind2R", "spine0")):
        assert at(top, 0.5) - at(spine, 0.5) == pytest.approx(at(top, 0) - at(spine, 0), abs=0.03), top


def test_both_arms_start_past_the_collar_though_one_is_shorter(tmp_path):
    rig = rigs.Rig()
    rig.chain(["hips", "chest", "neck", "head"], None, (0, 0.8, 0), (0, 0.3, 0))
    for side, sign, end in (("L", 1, 1.2), ("R", -1, 1.05)):
        rig.chain([f"leg{i}.{side}" for i in range(2)], "hips", (sign * 0.1, 0.8, 0), (0, -0.4, 0))
        rig.add(f"leg2.{side}", f"leg1.{side}", (sign * 0.1, 0, 0), is_weighted=False)
        above = "chest"
        for name, x in (("shoulder", 0.022), ("arm", 0.3), ("forearm", 0.65), ("end", end)):
            above = rig.add(f"{name}.{side}", above, (sign * x, 1.35, 0), is_weighted=name != "end")
    plan = find_body(read(Character(rig).fbx().write(tmp_path / "a.fbx")))
    assert {arm.joints[0].label for arm in plan.limbs("arm").values()} == {"arm.L", "arm.R"}


def test_a_short_thigh_does_not_fold_through_a_long_shin():
    bones = np.tile([[0, -0.15, 0.05], [0, -0.35, -0.05]], (40, 1, 1))
    turns = reaching(bones, np.zeros_like(bones), np.outer(np.linspace(0.45, 0.05, 40), [0, -1, 0]))
    assert (Rotation.from_quat(turns[:, 0]).apply(bones[:, 0])[:, 2] > 0).all()  # the knee stays in front


def codes(report):
    return {each["code"] for each in report.warning_details}


def penguin(long=0.0):
    """Its flippers start deep in a wide chest. A `long` one has a level neck and tail, as a raptor has."""
    rig = rigs.Rig()
    rig.chain(["hips", "chest"], None, (0, 0.35, 0), (0, 0.25, 0))
    rig.chain(["neck", "head"], "chest", (0, 0.7, long / 2), (0, 0.1, long / 2))
    rig.chain(["tail0", "tail1"], "hips", (0, 0.35, -0.1), (0, 0, -0.05 - long))
    for side, sign in beasts.SIDES:
        rig.chain([f"rib{i}.{side}" for i in range(2)], "hips", (sign * 0.2, 0.3, 0), (0, 0.02, 0))
        rig.chain([f"flipper{i}.{side}" for i in range(3)], "chest", (sign * 0.08, 0.62, 0), (sign * 0.15, 0, 0))
        rig.chain([f"leg{i}.{side}" for i in range(3)], "hips", (sign * 0.1, 0.32, 0), (0, -0.15, 0.005))
    return rig


def test_a_penguin_walks_as_a_person_does_with_its_flippers_outside_its_belly(tmp_path):
    result, at = onto(Character(penguin()), WALKER, walk(), tmp_path, report := Report())
    ours = [(at("leg2.L", f / 30) - at("hips", f / 30))[2] for f in range(1, 30)]
    theirs = [((places := WALKER.places(pose))["leftFoot"] - places["hips"])[2] for pose in walk()[1:30]]
    assert not report.errors and np.corrcoef(ours, theirs)[0, 1] > 0.95
    tip = at("flipper2.L", 0.5) - at("chest", 0.5)
    assert tip[1] < -0.15 and tip[0] > 0.19 and result.points("clip", 0.5)[:, 1].min() > -0.02


def test_a_long_bird_lies_on_its_belly_and_does_not_stand_on_its_beak(tmp_path):
    _, at = onto(
        Character(penguin(long=0.6)), ACTOR, [STANDING | {"hips": (90, 0, 0), "shift": (0, -0.8, 0)}] * 4, tmp_path
    )
    assert degrees(at("head", 0.05) - at("tail0", 0.05), (0, 0, 1)) < 30


def test_a_simple_bipeds_hands_meet_in_a_clap_or_it_is_warned_of(tmp_path):
    for shoulder, meets in ((0.3, True), (0.6, False)):
        rig = rigs.Rig()
        rig.chain(["hips", "chest", "head"], None, (0, 0.6, 0), (0, 0.4, 0))
        for side, sign in beasts.SIDES:
            rig.chain([f"arm{i}.{side}" for i in range(2)], "chest", (sign * shoulder, 1.2, 0), (sign * 0.5, 0, 0))
            rig.chain([f"leg{i}.{side}" for i in range(2)], "hips", (sign * 0.1, 0.55, 0), (0, -0.53, 0))
        (folder := tmp_path / str(meets)).mkdir()
        _, at = onto(Character(rig), ACTOR, clap(), folder, report := Report())
        assert (np.linalg.norm(at("arm1.L", 0.4) - at("arm1.R", 0.4)) < 0.22) == meets
        assert ("contacts-not-kept" in codes(report)) != meets


def test_a_slime_goes_and_falls_with_a_person_and_stays_out_of_the_floor(tmp_path):
    rig = rigs.Rig()
    rig.chain(["base", "middle", "top"], None, (0, 0.01, 0), (0, 0.3, 0))
    result, at = onto(Character(rig), ACTOR, [lying()] * 4, tmp_path, report := Report())
    assert degrees(at("top", 0.05) - at("base", 0.05), (0, 1, 0)) == pytest.approx(90, abs=10)
    assert result.points("clip", 0.05)[:, 1].min() == pytest.approx(0, abs=0.02) and "limbs-not-carried" in codes(
        report
    )


def test_a_root_with_skin_of_its_own_travels_with_the_body(tmp_path):
    source, rig = DOG.fbx(), beasts.four_legged(legs=0.5, bones=4)
    source.animate(source.take("far", 0, 1), DOG.models["root"], "T", [0, 1], X=[0, 0], Y=[0, 0], Z=[0, 5])
    rig.bones["root"].is_weighted = True
    result = converted(Character(rig).fbx().write(tmp_path / "a.fbx"), clip_files=[source.write(tmp_path / "far.fbx")])
    moved = (result.points("far", 1) - result.points("far", 0))[:, 2]
    assert moved.min() > 3.5 and np.ptp(moved) < 0.01


def test_a_snake_that_was_modelled_reared_stays_so(tmp_path):
    rig = beasts.legless(4)
    del rig.bones["head"]
    rig.chain(["neck0", "neck1", "head"], "front", (0, 0.4, 0), (0, 0.35, 0.02))
    poses = [{"front": (-60, 0, 0), "tail0": (30, 0, 0), "tail1": (30, 0, 0)}] * 4
    _, at = onto(
        Character(rig, place=move(0, -0.005, 0)), Character(beasts.legless(12)), poses, tmp_path, report := Report()
    )
    assert not report.errors and degrees(at("head", 0.05) - at("neck0", 0.05), (0, 1, 0)) < 15


def test_a_named_leg_that_is_in_no_chain_is_warned_of(tmp_path):
    rig = beasts.four_legged(bones=4)
    onto(Character(rig), DOG, beasts.stride(), tmp_path, report := Report())
    assert not codes(report) & {"doubtful-body", "limbs-not-carried"}
    rig.chain(["odd_leg0.L", "odd_leg1.L"], "spine1", (0.15, 0.6, 0), (0, -0.2, 0))
    (folder := tmp_path / "odd").mkdir()
    onto(Character(rig), DOG, beasts.stride(), folder, report := Report())
    assert "doubtful-body" in codes(report)


def test_a_rump_of_one_bone_does_not_raise_a_hanging_tail(tmp_path):
    pig = beasts.four_legged(legs=0.4)
    pig.bones = {name: bone for name, bone in pig.bones.items() if name not in ("tail2", "tail3")}
    pig.bones["tail1"].at, pig.bones["tail1"].is_weighted = pig.bones["tail0"].at + np.array([0, 0.2, -0.2]), False
    _, at = onto(
        beasts.disguised(beasts.four_legged()), Character(pig), [{"head": (i, 0, 0)} for i in range(31)], tmp_path
    )
    assert degrees(at("tail3", 1) - at("tail0", 1), (0, -0.03, -0.1)) < 3


def test_an_upper_body_does_not_stand_on_its_long_arms(tmp_path):
    rig = rigs.Rig()
    rig.chain(["body", "chest", "head"], None, (0, 0.03, 0), (0, 0.3, 0))
    for side, sign in beasts.SIDES:
        rig.chain([f"arm{i}.{side}" for i in range(3)], "chest", (sign * 0.15, 0.45, 0), (sign * 0.3, 0, 0))
    result, at = onto(Character(rig), ACTOR, [STANDING] * 4, tmp_path)
    assert at("body", 0.05)[1] < 0.06 and result.points("clip", 0.05)[:, 1].min() > -0.02


def test_a_flier_with_no_legs_hovers_and_does_not_vault_on_its_wings(tmp_path):
    def flier(height, span):
        rig = rigs.Rig()
        rig.chain(["tail", "body", "head"], None, (0, height, -0.3), (0, 0, 0.3))
        for side, sign in beasts.SIDES:
            rig.chain([f"wing{i}.{side}" for i in range(3)], "body", (sign * 0.1, height, 0), (sign * span, 0, 0))
        return rig

    source = flier(0.3, 0.3)
    for side, sign in beasts.SIDES:
        source.chain([f"leg{i}.{side}" for i in range(3)], "tail", (sign * 0.08, 0.28, -0.1), (0, -0.13, 0))
    beats = [{"wing0.L": (0, 0, -a), "wing0.R": (0, 0, a)} for a in 60 * np.sin(np.linspace(0, 2 * np.pi, 31))]
    result, at = onto(Character(flier(0.05, 0.5), seed=2), Character(source), beats, tmp_path)
    assert np.ptp([at("body", time)[1] for time in (0.25, 0.5, 0.75)]) < 0.02
    assert result.points("clip", 0.25)[:, 1].min() > -0.02


def test_a_biped_with_a_long_nose_does_not_fall_onto_its_tip(tmp_path):
    rig = rigs.Rig()
    rig.chain(["hips", "chest", "head"], None, (0, 0.35, 0), (0, 0.3, 0))
    rig.chain(["nose0", "nose1"], "head", (0, 0.9, 0.4), (0, 0, 0.4))
    for side, sign in beasts.SIDES:
        rig.chain([f"leg{i}.{side}" for i in range(2)], "hips", (sign * 0.1, 0.32, 0), (0, -0.3, 0))
    prone = STANDING | {"hips": (90, 0, 0), "shift": (0, -0.8, 0)}
    _, at = onto(Character(rig), ACTOR, [prone] * 4, tmp_path)
    assert at("hips", 0.05)[1] < 0.4


@pytest.mark.parametrize("fins", [False, True])
def test_a_snake_and_a_swimmer_take_each_others_clips_unless_it_has_fins(fins, tmp_path):
    snake, swimmer = (
        find_body(read(Character(beasts.legless(8, each)).fbx().write(tmp_path / "a.fbx"))) for each in (False, fins)
    )
    swimmer.build = Build.SWIMMER
    assert snake.build is Build.SNAKE
    assert snake.takes_clips_of(swimmer) == swimmer.takes_clips_of(snake) == (not fins)
