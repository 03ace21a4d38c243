import numpy as np
import pytest
from support import fbx as flags
from support.fbx import TICKS, Fbx
from support.maths import turn
from support.scenes import read, worlds_at


def sliding(tmp_path, times, values, span=None, name="T", take="slide", **settings):
    fbx = Fbx()
    fbx.animate(fbx.take(take, *(span or (times[0], times[-1]))), fbx.model("a"), name, times, X=values, **settings)
    return read(fbx.write(tmp_path / "slider.fbx"))


def x_at(scene, *times):
    return [worlds_at(scene, time)["a"][0, 3] for time in times]


@pytest.mark.parametrize(
    ("mode", "data", "expected"),
    [
        (flags.CONSTANT, (0, 0, 0, 0), [0, 0, 1, 1]),
        (flags.CONSTANT_NEXT, (0, 0, 0, 0), [0, 1, 1, 4]),
        (flags.LINEAR, (0, 0, 0, 0), [0, 0.5, 1, 2.5]),
        (flags.USER, (4, 0, 0, 0), [0, 1, 1, 3]),  # a Hermite curve is at its mean + (out - in) / 8 halfway
        (flags.AUTO, (0, 0, 0, 0), [0, 0.375, 1, 2.375]),  # slopes 1, 2 and 3
        (flags.AUTO | 0x6000, (0, 0, 0, 0), [0, 0.25, 1, 2.75]),  # clamped: level at both ends
        (flags.TCB, (1, 0, 0, 0), [0, 0.5, 1, 2.5]),  # full tension: level everywhere
    ],
)
def test_interpolation(mode, data, expected, tmp_path):
    scene = sliding(tmp_path, [0, 1, 2], [0, 1, 4], flags=mode, data=data)
    assert x_at(scene, 0, 0.5, 1, 1.5) == pytest.approx(expected, abs=1e-4)


def test_weighted_tangents(tmp_path):
    packed = np.array([9000 | 1000 << 16], np.uint32).view(np.float32)[0]
    scene = sliding(tmp_path, [0, 1], [0, 1], flags=flags.USER | 0x3000000, data=(0, 0, packed, 0))
    # Halfway along the Bézier, x is 3/8 · 0.9 + 3/8 · 0.9 + 1/8.
    assert x_at(scene, 0.8) == pytest.approx([0.5], abs=1e-4)


@pytest.mark.parametrize(
    ("beyond", "expected"),
    [("C", [0, 2]), ("K", [-0.6, 2.4]), ("R", [1.4, 0.4]), ("M", [0.6, 1.6]), ("A", [-0.6, 2.4])],
)
def test_extrapolation(beyond, expected, tmp_path):
    assert x_at(sliding(tmp_path, [1, 2], [0, 2], (0, 4), beyond=beyond), 0.7, 2.2) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("degrees", [360, -990, 1440])
def test_every_turn_is_kept(degrees, tmp_path):
    scene = sliding(tmp_path, [0, 1], [0, degrees], name="R")
    for time in np.linspace(0, 1, 14):
        assert worlds_at(scene, time)["a"] == pytest.approx(turn((degrees * time, 0, 0)), abs=1e-5)


def test_keys_between_frames_survive_and_time_starts_with_the_take(tmp_path):
    scene = sliding(tmp_path, [1.01, 1.02, 1.03, 2], [0, 5, 0, 0], (1.005, 2))
    assert x_at(scene, -1, 0.015, 0.025, 9) == pytest.approx([0, 5, 0, 0], abs=1e-6)


def test_cost_follows_keys_not_frames(tmp_path):
    scene = sliding(tmp_path, np.linspace(0, 1e7 / 30, 10), np.arange(10) % 2, flags=flags.USER)
    assert len(scene.clips[0].track("a", "translation").times) < 10_000


@pytest.mark.parametrize(("take", "clip"), [("mixamo.com", "slider"), ("Take 001", "slider"), ("Run", "Run")])
def test_a_lone_clip_with_an_empty_name_takes_the_files(take, clip, tmp_path):
    assert [found.name for found in sliding(tmp_path, [0, 1], [0, 1], take=take).clips] == [clip]


def test_a_take_that_animates_nothing_gives_no_clip(tmp_path):
    fbx = Fbx()
    fbx.model("a")
    fbx.take("empty", 0, 1)
    assert read(fbx.write(tmp_path / "a.fbx")).clips == []


@pytest.mark.parametrize(
    ("settings", "expected"), [({"BlendMode": 0}, 12), ({"BlendMode": 1}, 4), ({"BlendMode": 2}, 7), ({"Mute": 1}, 10)]
)
def test_layers_with_an_animated_weight(settings, expected, tmp_path):
    fbx = Fbx()
    fbx.animate(fbx.take("layered", 0, 1), node := fbx.model("a"), "T", [0, 1], X=[10, 10])
    fbx.animate(layer := fbx.layer(**settings), node, "T", [0, 1], X=[4, 4])
    fbx.animate(layer, layer, "Weight", [0, 1], Weight=[0, 100])
    assert x_at(read(fbx.write(tmp_path / "a.fbx")), 0.5) == pytest.approx([expected])


def test_version_6(tmp_path):
    (tmp_path / "old.fbx").write_text(f"""; FBX 6.1.0 project file
FBXHeaderExtension: {{ FBXVersion: 6100 }}
Objects: {{
  Model: "Model::a", "Mesh" {{
    Properties60: {{ Property: "Lcl Translation", "Lcl Translation", "A+",0,200,0
                     Property: "smile", "Number", "A+N",50 }}
    Vertices: 0,0,0,100,0,0
      ,0,100,0
    PolygonVertexIndex: 0,1,-3
    Shape: "smile" {{ Indexes: 1
      Vertices: 0,0,10 }}
  }}
}}
Connections: {{ Connect: "OO", "Model::a", "Model::Scene" }}
Takes: {{ Take: "old" {{ LocalTime: 0,{2 * TICKS}
  Model: "Model::a" {{ Channel: "Transform" {{ Channel: "T" {{ Channel: "X" {{ KeyVer: 4005
    Key: 0,0,U,s,400,0,n,{TICKS},100,C,s
      ,{2 * TICKS},400,L }} }} }} }} }} }}""")
    scene = read(tmp_path / "old.fbx")
    assert x_at(scene, 0.5, 1.5, 2) == pytest.approx([1, 1, 4], abs=1e-4)
    (shape,) = scene.nodes[0].mesh.shapes
    assert (shape.name, shape.weight, shape.offsets.dtype) == ("smile", 0.5, np.float32)
    assert shape.offsets == pytest.approx(np.array([[0, 0, 0.1]]))
