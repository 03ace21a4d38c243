"""What lies on a body but hangs from no bone follows it, once clips are borrowed."""

import numpy as np
import pytest
from support import rigs
from support.converting import converted
from support.dolls import Doll
from support.prefabs import middle
from support.retargeting import clip_file
from truepose import api
from truepose.core.report import Report


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
def test_a_hat_follows_the_head_but_a_plinth_and_a_lamp_stay(suffix, tmp_path):
    doll = Doll(rigs.smpl(), rings=4)
    fbx, places = doll.fbx(), {"Hat": (0, 1.75, 0), "Plinth": (0, -0.1, 0), "Lamp": (3, 1.7, 0)}
    for name, centre in places.items():
        fbx.box(fbx.model(name, kind="Mesh"), 0.2, centre)
    source = fbx.write(tmp_path / "hero.fbx")
    if suffix == ".glb":
        api.convert(source, source := tmp_path / "hero.glb")
    result = converted(source, report := Report(), clip_files=[walk := clip_file(tmp_path)])
    assert not report.warnings and middle(result, "Hat") == pytest.approx(places["Hat"], abs=1e-4)
    head, at = result.places(walk.stem, 2)[doll.roles["head"]], {n: middle(result, n, walk.stem, 2) for n in places}
    assert head[2] > 1.5
    assert np.linalg.norm(at["Hat"] - head) == pytest.approx(
        np.linalg.norm(places["Hat"] - doll.rig.at("head")), abs=1e-3
    )
    assert at["Plinth"] == pytest.approx(places["Plinth"]) and at["Lamp"] == pytest.approx(places["Lamp"])


def test_a_vertex_with_no_weight_follows_its_neighbours(tmp_path):
    doll = Doll(rigs.smpl(), rings=4)
    fbx, head = doll.fbx(), doll.roles["head"]
    cap = fbx.box(fbx.model("Cap", kind="Mesh"), 0.2, (0, 1.75, 0))
    fbx.skin(cap, [(doll.models[head], doll.worlds({})[head], range(7), np.ones(7))])
    result = converted(fbx.write(tmp_path / "hero.fbx"), report := Report(), clip_files=[walk := clip_file(tmp_path)])
    assert np.ptp(result.points(walk.stem, 2, "Cap"), axis=0).max() < 0.35 and not report.warnings
