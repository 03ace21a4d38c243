"""Characters that have arms and no legs."""

import pytest
from support import rigs
from support.characters import Character
from truepose import api


def skittle(drop):
    """A trunk of two bones, with a pair of branches on the upper one that end `drop` below it."""
    rig = rigs.Rig()
    rig.chain(["j1", "j2", "j3"], None, (0, 0.1, 0), (0, 0.5, 0))
    for side, sign in (("a", 1), ("b", -1)):
        rig.chain([f"{side}1", f"{side}2"], "j2", (sign * 0.2, 0.6, 0), (sign * 0.15, -drop, 0))
    return Character(rig)


@pytest.mark.parametrize(("drop", "arms"), [(0.15, 2), (-0.4, 0)])
def test_unnamed_branches_that_hang_from_a_spine_are_arms(drop, arms, tmp_path):
    body = api.inspect(skittle(drop).fbx().write(tmp_path / "a.fbx"))["body"]
    assert sum(label.startswith("arm") for label in body["chains"]) == arms
