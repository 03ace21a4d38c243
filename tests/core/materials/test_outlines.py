"""Inside-out shells round a mesh."""

import numpy as np
import pytest
from support.converting import converted
from support.fbx import BOX, BOX_FACES, Fbx
from truepose.core.report import Report

OUTWARD, INWARD = np.array(BOX_FACES), np.array(BOX_FACES)[:, ::-1]


@pytest.mark.parametrize(
    ("boxes", "is_outline"),
    [
        pytest.param([(BOX, OUTWARD), (BOX * 1.05, INWARD)], True, id="outline"),
        pytest.param([(BOX, INWARD), (BOX * 1.05, OUTWARD)], False, id="hollow"),
        pytest.param([(BOX, OUTWARD), (BOX * 1.2, INWARD[1:])], False, id="open"),
        pytest.param([*[(BOX * 0.5, OUTWARD)] * 3, (BOX, INWARD)], False, id="a room"),
        pytest.param([(BOX, INWARD)], False, id="flipped"),
        pytest.param([(BOX - (3, 0, 0), OUTWARD), (BOX * 1.05 + (3, 0, 0), INWARD)], False, id="half flipped"),
        pytest.param([(BOX * 0.1, OUTWARD), (BOX, INWARD)], False, id="flipped round an eye"),
    ],
)
def test_only_an_outline_makes_a_material_single_sided(boxes, is_outline, tmp_path):
    fbx, report = Fbx(), Report()
    faces = np.vstack([faces + i * len(BOX) for i, (_, faces) in enumerate(boxes)])
    fbx.mesh(model := fbx.model("knight", kind="Mesh"), np.vstack([points for points, _ in boxes]), faces.tolist())
    fbx.add("Material", "Toon", to=model)
    (material,) = converted(fbx.write(tmp_path / "a.fbx"), report).json["materials"]
    assert material.get("doubleSided", False) is not is_outline
    assert any("outline" in line for line in report.corrections) is is_outline
