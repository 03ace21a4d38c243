"""Each file ends in a result or in one clear error. TRUEPOSE_FUZZ_RUNS makes the fuzzing longer."""

import copy
import json
import os
import random
import re
import struct
import zlib
from functools import partial

import numpy as np
import pytest
from support import rigs
from support.bvh import bvh_text
from support.characters import Character, walk
from support.example import png
from support.fbx import BOX, USER, Fbx
from support.gltf import skinned
from support.scenes import read
from support.usd import swinging_joint, write_stage
from truepose import api
from truepose.core.errors import TruePoseError
from truepose.core.project.project import Project
from truepose.core.recipes.file import load_recipe
from truepose.core.recipes.starter import write_starter
from truepose.core.report import Report

RUNS = int(os.environ.get("TRUEPOSE_FUZZ_RUNS", "200"))


def busy_fbx():
    fbx = Fbx()
    geometry = fbx.box(model := fbx.model("box", kind="Mesh"), uvs={"map": np.zeros((24, 2))}, materials=[0] * 6)
    tip = fbx.model(
        "tip",
        base := fbx.model("base", kind="LimbNode", S=(1, 2, 1)),
        "LimbNode",
        InheritType=2,
        RotationPivot=(1, 0, 0),
    )
    fbx.skin(geometry, [(base, np.eye(4), range(6), np.ones(6)), (tip, np.eye(4), [0, 7], [1, 1])])
    fbx.texture(fbx.add("Material", "paint", to=model), "DiffuseColor", "a.png", png([[[1, 2, 3]]]))
    fbx.animate(layer := fbx.take("move", 0, 1), tip, "R", [0, 0.5], USER, beyond="M", X=[0, 90])
    fbx.animate(layer, fbx.slider(geometry, "puff", {100: BOX}), "DeformPercent", [0, 1], DeformPercent=[0, 100])
    return fbx


def refused(path, message):
    with pytest.raises(TruePoseError, match=message) as caught:
        read(path)
    assert str(caught.value).startswith(f"{path}: ") and "\n" not in str(caught.value)


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("share", [0.01, 0.3, 0.6, 0.95])
def test_a_file_that_is_cut_short(binary, share, tmp_path):
    content = busy_fbx().content(binary)
    (tmp_path / "a.fbx").write_bytes(content[: int(len(content) * share)])
    refused(tmp_path / "a.fbx", "cut short")


@pytest.mark.parametrize(
    ("name", "message"),
    [("a.fbx", "not an FBX"), ("a.glb", "not a glTF"), ("a.bvh", "not a BVH"), ("a.obj", "not an FBX, USD")],
)
@pytest.mark.parametrize("content", [b"", b"<html>", bytes(range(256))])
def test_a_file_of_another_kind(name, message, content, tmp_path):
    (tmp_path / name).write_bytes(content)
    refused(tmp_path / name, message)


def test_a_cycle(tmp_path):
    fbx = Fbx()
    first = fbx.model("first")
    fbx.connect(first, fbx.model("second", first))
    refused(fbx.write(tmp_path / "a.fbx"), "cycle")


def test_bad_indices_and_values(tmp_path):
    makers = {
        "refers to vertex 8": lambda fbx: fbx.mesh(fbx.model("m"), BOX, [[0, 1, 8]]),
        "refers to vertex 9": lambda fbx: fbx.skin(fbx.box(fbx.model("m")), [(fbx.model("j"), np.eye(4), [9], [1])]),
        "RotationOrder 7": lambda fbx: fbx.model("m", RotationOrder=7),
        "not finite": lambda fbx: fbx.model("m", T=(np.nan, 0, 0)),
        "GeometricScaling of 'm' is not finite": lambda fbx: fbx.box(fbx.model("m", GeometricScaling=(np.inf, 1, 1))),
        "transform of 'b' is not finite": lambda fbx: fbx.model("b", fbx.model("a", S=[1e12] * 3), S=[1e12] * 3),
        "FocalLength of 'm' is not finite": lambda fbx: fbx.model("m", kind="Camera", FocalLength=np.nan),
        "shape 'puff' is not finite": lambda fbx: fbx.slider(fbx.box(fbx.model("m")), "puff", {100: BOX}, np.nan),
        "must be positive": lambda fbx: fbx.settings.update(UnitScaleFactor=0.0),
        "repeated keys.*over the limit": lambda fbx: fbx.animate(
            fbx.take("t", 0, 1e6), fbx.model("m"), "T", [0, 1e-3], beyond="R", X=[0, 1]
        ),
        "depth of the hierarchy": lambda fbx: [fbx.model("m", 999 + i if i else 0) for i in range(600)],
    }
    for message, make in makers.items():
        make(fbx := Fbx())
        refused(fbx.write(tmp_path / "a.fbx"), message)


def test_limits_on_nesting_and_decompression(tmp_path):
    (tmp_path / "deep.fbx").write_bytes(b"FBXHeaderExtension: {" + b"A: {" * 10_000)
    refused(tmp_path / "deep.fbx", "nesting.*over the limit")
    (tmp_path / "deep.gltf").write_bytes(b"[" * 1_000_000)
    refused(tmp_path / "deep.gltf", "nested too deeply")
    honest = b"d" + struct.pack("<III", 24, 1, len(zlib.compress(BOX.tobytes(), 1)))
    (tmp_path / "bomb.fbx").write_bytes(
        busy_fbx().content(True).replace(honest, b"d" + struct.pack("<I", 2**31) + honest[5:], 1)
    )
    refused(tmp_path / "bomb.fbx", "size of an array.*over the limit")
    gltf = skinned(Character(rigs.smpl()))
    gltf.json["accessors"][0] = {"componentType": 5126, "type": "VEC3", "count": 2**40}
    refused(gltf.write(tmp_path / "bomb.gltf"), "size of an accessor.*over the limit")


def ends_well(action, path):
    try:
        action()
    except TruePoseError as error:
        assert str(error).startswith(f"{path}: ")
        return False
    return True


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.slow
def test_fuzzed_fbx(binary, tmp_path):
    content, path, outcomes = busy_fbx().content(binary), tmp_path / "a.fbx", set()
    numbers = [match.span() for match in re.finditer(rb"-?\d[\d.]*", content)]
    for seed in range(RUNS):
        chance, mutated = random.Random(seed), bytearray(content)
        begin = chance.randrange(len(content))
        if binary or seed % 2:
            mutated[begin : begin + chance.choice([1, 1, 1, 4, 50])] = chance.randbytes(chance.choice([1, 1, 1, 4]))
        else:
            mutated[slice(*chance.choice(numbers))] = chance.choice(
                [b"0", b"-1", b"1e30", b"1001", b"99999999999", b"nan", b'""']
            )
        path.write_bytes(mutated)
        outcomes.add(ends_well(lambda: api.convert(path, tmp_path / "out.glb"), path))
    assert outcomes == {True, False}


@pytest.mark.slow
def test_fuzzed_bvh(tmp_path):
    text, path, outcomes = bvh_text(Character(rigs.smpl()), walk()[:4], positions="replace"), tmp_path / "a.bvh", set()
    words, lines = [match.span() for match in re.finditer(r"\S+", text)], text.split("\n")
    for seed in range(RUNS):
        chance = random.Random(seed)
        (begin, end), line = chance.choice(words), chance.randrange(len(lines))
        word = chance.choice(
            ["", "0", "-1", "1e17", "1e999", "nan", "{", "}", "End", "ROOT", "Xscale", "\0", "\n", "9" * 9]
        )
        mutations = (
            text[:begin] + word + text[end:],
            text.replace(text[begin:end], word),
            "\n".join(lines[:line] + lines[line + 1 :]),
            text[:begin],
        )
        path.write_text(mutations[seed % len(mutations)])
        outcomes.add(ends_well(lambda: api.convert(path, tmp_path / "out.glb"), path))
    assert outcomes == {True, False}


def with_one_value_replaced(whole, seed):
    chance, holder = random.Random(seed), (mutated := copy.deepcopy(whole))
    while True:
        key = chance.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
        if not (holder[key] and isinstance(holder[key], (dict, list)) and chance.random() < 0.85):
            break
        holder = holder[key]
    holder[key] = chance.choice([None, -1, 0, 1, 5, 10**9, 1e300, 0.5, "", "x", [], {}, [0], True])
    return mutated


@pytest.mark.slow
def test_fuzzed_gltf(tmp_path):
    gltf, path, outcomes = skinned(Character(rigs.smpl(), rest=walk()[5]), -90, 0.01), tmp_path / "a.gltf", set()
    gltf.animate("lean", [("Pelvis", "translation", [0, 1], [[0, 0, 0], [1, 1, 1]], "LINEAR")])
    gltf.animate("pose", [("Head", "rotation", [0], [[0, 0, 0, 1]], "STEP")], {"poseType": "APose"})
    whole = json.loads(gltf.write(path).read_text())
    for seed in range(RUNS):
        path.write_text(json.dumps(with_one_value_replaced(whole, seed)))
        ends_well(lambda: api.check(path), path)
        outcomes.add(ends_well(lambda: api.convert(path, tmp_path / "out.glb"), path))
    assert outcomes == {True, False}


def test_fuzzed_vrma(tmp_path):
    gltf, path, outcomes = skinned(Character(rigs.smpl())), tmp_path / "a.vrma", set()
    gltf.animate("lean", [("Pelvis", "translation", [0, 1], [[0, 1, 0], [1, 1, 1]], "LINEAR")])
    bones = api.inspect(gltf.write(tmp_path / "a.gltf"))["humanoid"]
    extension = {
        "specVersion": "1.0",
        "humanoid": {"humanBones": {role: {"node": gltf.node(bone)} for role, bone in bones.items()}},
        "expressions": {"preset": {"happy": {"node": gltf.node("Body mesh")}}},
        "lookAt": {"node": 0},
    }
    gltf.extend("VRMC_vrm_animation", extension)
    whole = json.loads(gltf.write(path).read_text())
    for seed in range(RUNS // 2):
        part = whole if seed % 2 else {"extensions": whole["extensions"]}
        path.write_text(json.dumps(whole | with_one_value_replaced(part, seed)))
        outcomes.add(ends_well(partial(api.convert, path, tmp_path / ("out.glb" if seed % 3 else "out.vrma")), path))
    assert outcomes == {True, False}


RECIPE = """version = 1
output = "build/hero.glb"
target = "gltf"
[character]
file = "hero.fbx"
drop = []
[options]
max_influences = 4
tolerance = 0.001
source_unit = 1
[materials.paint]
base_color = [1, 0.5, 0]
roughness = 0.5
[[clip]]
take = "move"
name = "walk"
seconds = [0, 0.5]
loop = true
speed = 1.0
root_motion = "remove"
events = [{ name = "step", seconds = 0.3 }]
[[clip]]
name = "part"
frames = [0, 10]
loop = "auto"
"""
META = """fileFormatVersion: 2
ModelImporter:
  animationType: 3
  animations:
    clipAnimations:
    - name: walk
      takeName: move
      firstFrame: 0
      lastFrame: 10
      loopTime: 1
      mirror: 0
      events:
      - time: 0.5
        functionName: step
"""
ODD_VALUES = (
    "0",
    "-1",
    "1e-9",
    "1e11",
    "1e999",
    "nan",
    "9" * 30,
    '""',
    '"x"',
    '"*"',
    '"."',
    '"\\u0000"',
    "true",
    "[]",
    "{}",
    "[[1]]",
    "2020-01-01",
    "&a",
    "",
)


def with_text_changed(text, seed):
    chance, lines = random.Random(seed), text.split("\n")
    values = [match.span() for match in re.finditer(r'"[^"]*"|\b\d[\d.]*|true|(?<=: ).+|(?<=:)\n', text)]
    (begin, end), line, at = chance.choice(values), chance.randrange(len(lines)), chance.randrange(len(text))
    others = (
        "\n".join(lines[:line] + lines[line + 1 :]),
        text[:at],
        text[:at] + chr(chance.randrange(256)) + text[at:],
    )
    return text[:begin] + chance.choice(ODD_VALUES) + text[end:] if seed % 3 else chance.choice(others)


def test_fuzzed_usd(tmp_path):
    text, outcomes = swinging_joint(path := tmp_path / "a.usda").read_text(), set()
    for seed in range(RUNS // 2):
        path.write_text(with_text_changed(text, seed))
        outcomes.add(ends_well(lambda: api.convert(path, tmp_path / "out.glb"), path))
    assert outcomes == {True, False}
    refused(write_stage(path, text.partition(")")[2].replace("[(1, 1, 1)]", "[(1, 1, -inf)]")), "not finite")


@pytest.mark.slow
def test_fuzzed_recipes(tmp_path):
    busy_fbx().write(tmp_path / "hero.fbx")
    path, outcomes = tmp_path / "hero.toml", set()
    for seed in range(RUNS):
        path.write_text(with_text_changed(RECIPE, seed))
        outcomes.add(ends_well(lambda: api.build(path), path))
    assert outcomes == {True, False}


def test_fuzzed_meta(tmp_path):
    """A recipe that is made from one must be sound."""
    model, path, outcomes = busy_fbx().write(tmp_path / "hero.fbx"), tmp_path / "hero.fbx.meta", set()
    scene, recipe = read(model), tmp_path / "hero.toml"
    for seed in range(RUNS):
        path.write_text(with_text_changed(META, seed))
        recipe.unlink(missing_ok=True)
        outcomes.add(ends_well(lambda: write_starter(model, [], recipe, Project(), lambda *_: scene, Report()), path))
        if recipe.exists():
            assert load_recipe(recipe, Report()).source == model
    assert outcomes == {True, False}


def test_a_bug_in_a_reader_is_not_blamed_on_the_file(tmp_path, monkeypatch):
    for module, name, test in (
        ("fbx.reader", "read_skin", partial(test_fuzzed_fbx, False)),
        ("gltf.read.scene", "read_clip", test_fuzzed_gltf),
    ):
        monkeypatch.setattr(f"truepose.core.formats.{module}.{name}", lambda *_: [][0])
        with pytest.raises(IndexError):
            test(tmp_path)


@pytest.mark.parametrize(
    "step", ["loading.reading.prepare_rig", "pipeline.clip_steps.reduce_clips", "formats.gltf.writer.encode"]
)
def test_a_bug_in_a_step_fails_the_fuzzing_and_is_not_blamed_on_the_file(step, tmp_path, monkeypatch):
    monkeypatch.setattr(f"truepose.core.{step}", lambda *_, **__: None.missing)
    with pytest.raises(AttributeError):
        test_fuzzed_fbx(False, tmp_path)
    if step != "loading.reading.prepare_rig":
        with pytest.raises(AttributeError):
            test_fuzzed_gltf(tmp_path)
