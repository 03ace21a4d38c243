import ast
import json
from dataclasses import asdict

import numpy as np
from support import rigs
from support.characters import Character, walk
from support.converting import converted
from support.places import ROOT
from truepose.core.report import Advice, Report


def test_warnings_of_one_kind_are_one_line_with_advice_that_fits_the_place():
    report = Report()
    for name in ("a.png", "{b}.png", "a.png"):
        report.warn("Missing", [name], code="missing", advice=Advice("Use {}", "texture_folders"))
        report.warn("Something else")
    report = Report(**json.loads(json.dumps(asdict(report))))  # as a worker hands it over
    assert report.warnings == ["Missing: 'a.png', '{b}.png'. Use --textures", "Something else"]
    assert report.warnings_for("dialog")[0] == "Missing: 'a.png', '{b}.png'. Use 'Texture Folder'"
    assert [(each["code"], each["subjects"]) for each in report.warning_details] == [
        ("missing", ["a.png", "{b}.png"]),
        ("other", []),
    ]


def test_what_a_clip_file_loses_of_its_motion_is_said_but_not_of_its_meshes(tmp_path):
    character, report = Character(rigs.smpl()), Report()
    hero, clip = character.fbx().write(tmp_path / "hero.fbx"), character.fbx({"walk": walk()})
    clip.add("Constraint", "aim", "Aim")
    clip.texture(clip.add("Material", "paint", to=character.body), "DiffuseColor", "gone.png")
    clip.mesh(clip.model("wire", kind="Mesh"), np.eye(3), [[0, 1], [0, 1, 2]])
    converted(hero, report, clip_files=[clip.write(tmp_path / "walk.fbx")])
    (warning,) = report.warnings
    assert warning.startswith("In 'walk', constraints are not evaluated") and "'aim'" in warning


def test_every_warning_in_the_source_has_a_code():
    folders = ("core", "bridge", "cli", "operators")
    trees = {path: ast.parse(path.read_text()) for folder in folders for path in (ROOT / folder).rglob("*.py")}
    calls = [(path, node) for path, tree in trees.items() for node in ast.walk(tree) if isinstance(node, ast.Call)]
    warnings = [(path, call) for path, call in calls if getattr(call.func, "attr", "") == "warn"]
    assert len(warnings) > 50
    assert [f"{path}:{call.lineno}" for path, call in warnings if "code" not in [k.arg for k in call.keywords]] == []
