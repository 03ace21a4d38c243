import numpy as np
import pytest
from support.maths import apply, move, turn
from truepose.core.controls.chains import hinged, pole_motion
from truepose.core.controls.rig import Bone, Chain, Hinge

HIP, KNEE, ANKLE = np.array([[0, 0, 1], [0.03, -0.04, 0.5], [0, 0, 0.1]])  # the knee is a little off the hinge's plane


def about(point, degrees):
    return move(point) @ turn(degrees) @ move(-point)


def leg():
    down = turn((-90, 0, 0))
    thigh, shin, foot = (Bone("", move(at) @ down) for at in (HIP, KNEE, ANKLE))
    return Chain(thigh, thigh, shin, ANKLE, foot, foot, hinge=Hinge(shin, shin, np.array([1.0, 0, 0]), True))


def solved(upper, lower):
    chain, tip = leg(), apply(lower, ANKLE[None])
    motions = hinged(chain, chain.hinge, {chain.root: upper[None], chain.last_joint: lower[None]}, tip)
    return motions[chain.root][0], motions[chain.last_joint][0]


@pytest.mark.parametrize("bend", [-8, 0, 40, 140])
def test_what_a_hinge_can_do_is_kept(bend):
    upper = move((2, 1, 0)) @ about(HIP, (-50, 20, 130))
    lower = upper @ about(KNEE, (bend, 0, 0))
    assert np.array(solved(upper, lower)) == pytest.approx(np.array([upper, lower]), abs=1e-6)


@pytest.mark.parametrize("bend", [(-10, 2, 0), (-15, 0, 0), (-10, -2, 0)])
def test_a_straight_knee_that_strays_sideways_or_backwards_reaches_without_turning_the_leg_round(bend):
    lower = about(KNEE, bend)
    new_upper, new_lower = solved(np.eye(4), lower)
    assert apply(new_lower, ANKLE[None]) == pytest.approx(apply(lower, ANKLE[None]), abs=2e-3)
    assert np.degrees(np.arccos(new_upper[0, 0])) < 30  # going by the knee alone would give 90 or 180


@pytest.mark.parametrize(("degrees", "way"), [(0, (1, 0, 0)), (-90, (0, -1, 0)), (90, (0, 1, 0))])
def test_the_pole_lies_at_its_angle_round_the_limb(degrees, way):
    chain, pole = leg(), Bone("", np.eye(4))
    chain.pole_angle = np.radians(degrees)
    offset = pole_motion(chain, pole, np.eye(4)[None], ANKLE[None])[0, :3, 3] - (HIP + ANKLE) / 2
    assert offset / np.linalg.norm(offset) == pytest.approx(way, abs=1e-9)
