"""Real characters as .vrm, with motion capture as .vrma, played by @pixiv/three-vrm in Chromium."""

import json
from pathlib import Path

import numpy as np
import pytest
from support.browser import in_browser
from support.faces import talking
from support.places import truepose

PAGE = Path(__file__).with_name("vrm.html")
SEGMENTS = [("UpperArm", "LowerArm"), ("LowerArm", "Hand"), ("UpperLeg", "LowerLeg"), ("LowerLeg", "Foot")]


def limbs(at):
    return np.array([np.subtract(at[side + b], at[side + a]) for side in ("left", "right") for a, b in SEGMENTS])


def test_expressions_reach_the_blend_shapes(tmp_path):
    actor = talking(["Fcl_MTH_A"], keyed={"Fcl_MTH_A": [0, 100]}).write(tmp_path / "actor.fbx")
    truepose("convert", actor, "-o", tmp_path / "talk.vrma")
    truepose("convert", talking(["eyeBlinkLeft", "jawOpen"]).write(tmp_path / "hero.fbx"), "-o", tmp_path / "hero.vrm")
    (tmp_path / "plan.json").write_text(json.dumps([{"avatar": "hero.vrm", "clip": "talk.vrma", "times": [0.75]}]))
    ((frame,),) = in_browser(PAGE, tmp_path, tmp_path / "profile")
    assert frame["shapes"] == pytest.approx({"eyeBlinkLeft": 0, "jawOpen": 0.75}, abs=1e-4)
