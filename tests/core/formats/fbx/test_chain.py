import numpy as np
import pytest
from support.fbx import BOX, Fbx
from support.maths import apply, cloud_distance, move, stretch, turn
from support.scenes import points_at, read, worlds_at
from truepose.core.report import Report

ORDERS = ("XYZ", "XZY", "YZX", "YXZ", "ZXY", "ZYX", "XYZ")
VECTORS = ("T", "RotationOffset", "RotationPivot", "ScalingOffset", "ScalingPivot")


def by_the_book(p, order):
    """T · Roff · Rp · Rpre · R · Rpost⁻¹ · Rp⁻¹ · Soff · Sp · S · Sp⁻¹"""
    turning = turn(p["PreRotation"]) @ turn(p["R"], order) @ turn(p["PostRotation"]).T
    scaling = move(p["ScalingOffset"] + p["ScalingPivot"]) @ stretch(p["S"]) @ move(-p["ScalingPivot"])
    return move(p["T"] + p["RotationOffset"] + p["RotationPivot"]) @ turning @ move(-p["RotationPivot"]) @ scaling


@pytest.mark.parametrize("order", range(7))
@pytest.mark.parametrize("binary", [True, False])
def test_the_whole_chain_in_every_order(order, binary, tmp_path):
    """Pre- and post-rotation stay XYZ, whatever the order."""
    random, fbx, parent, expected = np.random.default_rng(order), Fbx(), 0, [np.eye(4)]
    for name in "abc":
        chain = {key: random.uniform(-2, 2, 3) for key in VECTORS} | {"S": random.uniform(0.5, 2, 3) * [-1, 1, 1]}
        chain |= {key: random.uniform(-180, 180, 3) for key in ("R", "PreRotation", "PostRotation")}
        parent = fbx.model(name, parent, RotationOrder=order, **chain)
        expected.append(expected[-1] @ by_the_book(chain, ORDERS[order]))
    assert worlds_at(read(fbx.write(tmp_path / "a.fbx", binary)))["c"] == pytest.approx(expected[-1], abs=1e-7)


@pytest.mark.parametrize(
    ("own", "template", "is_active"),
    [({}, {}, True), ({}, {"RotationActive": 0}, False), ({"RotationActive": 1}, {"RotationActive": 0}, True),
     ({"RotationActive": 1, "RotationSpaceForLimitOnly": 1}, {}, False)],
)  # fmt: skip
def test_rotation_active(own, template, is_active, tmp_path):
    fbx = Fbx()
    fbx.templates["Model"] = template
    fbx.model("a", R=(10, 20, 30), PreRotation=(0, 90, 0), RotationOrder=5, **own)
    expected = turn((0, 90, 0)) @ turn((10, 20, 30), "ZYX") if is_active else turn((10, 20, 30))
    assert worlds_at(read(fbx.write(tmp_path / "a.fbx")))["a"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("inherit", "basis", "helpers"),
    [
        (0, turn((0, 0, 45)) @ stretch(2, 1, 1), 1),
        (1, stretch(2, 1, 1) @ turn((0, 0, 45)), 0),
        (2, turn((0, 0, 45)), 1),
    ],
)
def test_a_turned_child_of_a_stretched_parent_is_exact(inherit, basis, helpers, tmp_path):
    fbx, report = Fbx(), Report()
    fbx.model("child", fbx.model("parent", S=(2, 1, 1)), T=(1, 1, 0), R=(0, 0, 45), InheritType=inherit)
    scene = read(fbx.write(tmp_path / "a.fbx"), report)
    assert worlds_at(scene)["child"] == pytest.approx(move(2, 1, 0) @ basis)
    assert (len(scene.nodes) - 2, len(report.corrections), report.warnings) == (helpers, helpers, [])


def test_a_uniform_scale_that_is_not_inherited_needs_no_helper(tmp_path):
    fbx = Fbx()
    fbx.model("child", parent := fbx.model("parent"), T=(1, 0, 0), InheritType=2)
    fbx.animate(fbx.take("grow", 0, 1), parent, "S", [0, 1], X=[1, 3], Y=[1, 3], Z=[1, 3])
    scene = read(fbx.write(tmp_path / "a.fbx"))
    assert len(scene.nodes) == 2
    assert worlds_at(scene, 0.5)["child"] == pytest.approx(move(2, 0, 0), abs=1e-4)


def test_a_geometric_translation_does_not_move_the_child(tmp_path):
    fbx = Fbx()
    fbx.box(parent := fbx.model("parent", kind="Mesh", GeometricTranslation=(5, 0, 0)))
    fbx.model("child", parent, T=(0, 1, 0))
    scene = read(fbx.write(tmp_path / "a.fbx"))
    assert worlds_at(scene)["child"] == pytest.approx(move(0, 1, 0))
    assert cloud_distance(points_at(scene), apply(move(5, 0, 0), BOX)) < 1e-9


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [({}, (1, 3, -2)), ({"source_up": "Y"}, (1, 2, 3)), ({"source_unit": 0.001}, (0.1, 0.3, -0.2))],
)
def test_axes_and_units_go_into_the_data(overrides, expected, tmp_path):
    fbx = Fbx(up="Z", centimetres=1)
    fbx.model("a", T=(100, 200, 300))
    assert worlds_at(read(fbx.write(tmp_path / "a.fbx"), **overrides))["a"] == pytest.approx(move(expected))
