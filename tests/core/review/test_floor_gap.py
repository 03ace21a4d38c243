"""Where the floor is for a character that has a part below its feet."""

import numpy as np
import pytest
from support import beasts
from support.characters import Character
from support.converting import converted
from support.maths import move
from truepose.core.report import Report


@pytest.mark.parametrize("depth", [0, 0.12])
def test_a_beast_whose_tail_hangs_below_its_feet_is_stood_on_its_feet(depth, tmp_path):
    rig = beasts.four_legged(legs=0.3, length=0.6)
    for i in range(4):
        rig.bones[f"tail{i}"].at = np.array([0, 0.35, -0.35 - 0.18 * i])
    names = {name: name.replace("front", "front_leg").replace("hind", "hind_leg") for name in rig.bones}
    source = (
        Character(rig, names=names, place=move((0, -depth, 0)))
        .fbx(saved={"tail0": (-80, 0, 0)})
        .write(tmp_path / "a.fbx")
    )
    result = converted(source, report := Report(), on_floor=True)
    assert result.places()["hind_leg2L"][1] == pytest.approx(0.02, abs=0.02)
    assert any("a part that hangs below the feet" in each for each in report.warnings)
