import numpy as np
import pytest
from support import rigs
from support.characters import A_POSE, walk
from support.dolls import Doll
from support.gestures import ACTOR, STANDING, both, kneeling, lowered, lying, on_all_fours, squat
from support.maths import degrees
from support.retargeting import SEGMENTS

FEET, SHINS = ("leftFoot", "rightFoot"), ("leftLowerLeg", "rightLowerLeg")


def stocky(make=rigs.biped, **settings):
    return Doll(make(), **{"belly": 1.3, "head": 0.16, "feet": 1.3, "seed": 5, "rest": A_POSE} | settings)


def raised(poses, heights):
    heights = np.broadcast_to(heights, len(poses))
    return [p | {"shift": np.add(p.get("shift", (0, 0, 0)), (0, h, 0))} for p, h in zip(poses, heights, strict=True)]


@pytest.mark.parametrize("make", [rigs.biped, rigs.loose_feet])
@pytest.mark.parametrize("contacts", [False, True])
def test_long_shoes_stay_on_the_floor_on_tiptoe(make, contacts, tmp_path):
    poses = [lowered(STANDING | both(Foot=a, Toes=-a), "leftToes", 0.02) for a in np.linspace(0, 40, 9)]
    played = stocky(make).playing(ACTOR, poses, tmp_path, contacts=contacts)
    assert [played.lowest(frame, *FEET) for frame in range(9)] == pytest.approx([0] * 9, abs=0.003)
    assert played.at("leftFoot", 8)[1] > played.at("leftFoot", 0)[1] + 0.04


@pytest.mark.parametrize(
    ("pose", "parts"),
    [
        (kneeling, SHINS),
        (lying, ("hips", "spine", "chest")),
        (on_all_fours, (*SHINS, "leftMiddleDistal", "rightMiddleDistal")),
    ],
)
def test_a_body_on_the_floor_neither_sinks_nor_hovers_and_its_limbs_keep_their_directions(pose, parts, tmp_path):
    played, theirs = stocky(feet=1).playing(ACTOR, [pose()] * 2, tmp_path, contacts=False), ACTOR.places(pose())
    assert played.lowest(0) > -0.02
    assert played.lowest(0, *parts[:2]) < 0.025 and played.lowest(0, *parts[-2:]) < 0.025
    assert max(degrees(played.at(b, 0) - played.at(a, 0), theirs[b] - theirs[a]) for a, b in SEGMENTS) < 0.5


def test_a_jump_keeps_its_height_and_its_landing(tmp_path):
    flight = np.maximum(0.4 - 9.81 / 2 * (np.arange(61) / 30 - 1) ** 2, 0)
    played = Doll(rigs.unreal(legs=0.5)).playing(ACTOR, raised([STANDING] * 61, flight), tmp_path, contacts=False)
    heights = np.array([played.lowest(frame, *FEET) for frame in range(0, 61, 3)])
    assert heights == pytest.approx(0.5 * flight[::3], abs=0.015) and heights.min() > -0.002


@pytest.mark.parametrize(
    "error", [0.06, -0.06, -0.93, np.linspace(-0.05, 0.05, 61)], ids=["high", "low", "hips at zero", "drifting"]
)
@pytest.mark.slow
def test_a_capture_whose_floor_is_off_is_put_on_the_floor(error, tmp_path):
    played = stocky().playing(ACTOR, raised(walk(), error), tmp_path)
    assert max(abs(played.lowest(frame, *FEET)) for frame in range(0, 61, 4)) < 0.005


def test_a_step_up_is_not_taken_for_drift(tmp_path):
    poses = raised([STANDING] * 91, np.interp(np.arange(91), [35, 45], [0, 0.4]))
    played = Doll(rigs.unreal()).playing(ACTOR, poses, tmp_path)
    assert [played.lowest(frame, *FEET) for frame in (10, 80)] == pytest.approx([0, 0.4], abs=0.01)


@pytest.mark.parametrize("make", [rigs.mixamo, rigs.unreal])
def test_the_same_names_with_other_proportions_keep_their_lengths_and_stand_on_the_floor(make, tmp_path):
    source, doll = Doll(make()), Doll(make(legs=0.7, arms=0.9))
    poses = [(pose := squat(4 * i)) | {"shift": np.add(pose["shift"], (0, 0, i / 12))} for i in range(13)]
    played = doll.playing(source, poses, tmp_path)
    for frame in (0, 6, 12):
        assert played.at("leftFoot", frame)[1] == pytest.approx(0.09, abs=0.003)
        for a, b in SEGMENTS:
            wanted = np.linalg.norm(doll.rig.at(b) - doll.rig.at(a))
            assert np.linalg.norm(played.at(b, frame) - played.at(a, frame)) == pytest.approx(wanted, abs=1e-3)
    assert (played.at("hips", 12) - played.at("hips", 0))[2] == pytest.approx(0.7, abs=0.02)


def test_planting_brings_the_second_foot_down(tmp_path):
    """One leg reaches forward. On other thighs and shins, the same angles leave a foot in the air."""
    rig = rigs.biped()
    for side in ("left", "right"):
        rig.bones[rig.roles[side + "LowerLeg"]].at[1] = 0.3
    pose = {
        "leftUpperLeg": (-60, 0, 0),
        "leftLowerLeg": (60, 0, 0),
        "rightLowerLeg": (60, 0, 0),
        "rightFoot": (-60, 0, 0),
    }
    poses, doll = [lowered(STANDING | pose, "leftFoot", 0.09)] * 2, Doll(rig)
    for plant_feet, is_down in ((False, False), (True, True)):
        played = doll.playing(ACTOR, poses, tmp_path, plant_feet=plant_feet, contacts=False)
        heights = [played.lowest(0, foot) for foot in FEET]
        assert min(heights) == pytest.approx(0, abs=0.003) and (max(heights) < 0.012) == is_down


def test_legs_that_go_wholly_with_the_thighs_stay_on_their_tips_in_a_squat(tmp_path):
    doll = Doll(rigs.biped())
    for side in ("left", "right"):
        for name in doll.rig.family(doll.roles[side + "LowerLeg"]):
            doll.shapes.pop(name, None)
        x, y, z = doll.rig.at(side + "UpperLeg")
        doll.shapes[doll.roles[side + "UpperLeg"]] = np.array([(x, y / 2, z), (0.06, y / 2, 0.06)])
    played = doll.playing(ACTOR, [squat(4 * i) for i in range(13)], tmp_path)
    first, last = (points[points[:, 1].argmin()] for points in (played.points(i, "leftUpperLeg") for i in (0, 12)))
    assert last == pytest.approx(first, abs=0.03) and abs(last[1]) < 0.01


def test_a_round_body_on_short_legs_does_not_squat_through_the_floor(tmp_path):
    doll = Doll(rigs.unreal(legs=0.5))
    doll.shapes[doll.roles["hips"]] = np.array([doll.rig.at("hips"), (0.45, 0.45, 0.45)])
    assert doll.playing(ACTOR, [squat(70)] * 2, tmp_path).lowest(0) > -0.05


def test_a_hat_on_an_outer_copy_of_the_head_turns_with_it_and_clears_the_floor(tmp_path):
    rig = rigs.mixamo("")
    for name in ("Head_3", "Head_2", "Head_1"):
        rig.interpose(name, rig.at("head"), "Head")
    doll = Doll(rig)
    doll.shapes["Head_2"] = np.array([(0, 1.75, 0), (0.25, 0.02, 0.25)])
    played = doll.playing(ACTOR, [lying() | {"head": (0, 30, 0)}] * 2, tmp_path)
    worlds = played.result.named("clip", 0)
    assert worlds["Head_3"] == pytest.approx(worlds["Head"], abs=1e-3)
    assert played.lowest(0) > -0.03


@pytest.mark.parametrize(
    ("centre", "radii", "carries"),
    [
        ((0, 0.65, 0.2), (0.12, 0.35, 0.15), True),
        ((0, 0.65, 0.2), (0.02, 0.35, 0.15), False),
        ((0, 0.55, 0), (0.25, 0.3, 0.25), False),
    ],
    ids=["body", "sheath", "skirt"],
)
def test_a_thick_end_of_the_body_stays_out_of_the_floor_but_a_hem_does_not_lift_it(centre, radii, carries, tmp_path):
    doll = Doll(rigs.unreal())
    doll.shapes[doll.roles["hips"]] = np.array([centre, radii])
    played = doll.playing(ACTOR, [squat(70)] * 2, tmp_path, contacts=False)
    assert (played.lowest(0, "hips") > -0.05) == carries == (played.lowest(0, *FEET) > 0.05)
