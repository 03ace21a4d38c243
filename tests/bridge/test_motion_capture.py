"""BVH in Blender: imported, added to a character, and by way of Blender's own importer and exporters."""

import json
from functools import partial

import numpy as np
import pytest
from support import rigs
from support.blender import Y_UP, exported, go_to, imported
from support.bvh import Folded, bvh_file
from support.characters import Character, walk
from support.converting import converted
from support.maths import apply, degrees, turn
from support.places import EXAMPLE, validate
from support.retargeting import SEGMENTS

ACTOR = Folded(rigs.mixamo(prefix=""))


def assert_walks(result, clip):
    mapping, standing = (
        result.mapping(),
        result.places(next(name for name, kind in result.poses.items() if kind == "TPose")),
    )
    for frame in (0, 22, 45):
        ours, theirs = result.places(clip, frame / 30), ACTOR.places(walk()[frame])
        for a, b in SEGMENTS:
            assert degrees(ours[mapping[b]] - ours[mapping[a]], theirs[b] - theirs[a]) < 1
        ankles = mapping["leftFoot"], mapping["rightFoot"]
        assert min(ours[ankle][1] - standing[ankle][1] for ankle in ankles) == pytest.approx(0, abs=0.02)


def test_an_import_is_an_armature_in_a_t_pose_that_plays_the_file(blender, tmp_path):
    armature = imported(bvh_file(tmp_path / "walk.bvh", ACTOR, walk(), unit=0.0254))
    assert np.array(armature.matrix_world) == pytest.approx(np.eye(4))
    bones = armature.data.bones
    assert bones["LeftArm"].tail_local[:] == pytest.approx(bones["LeftForeArm"].head_local[:], abs=1e-5)
    assert degrees(np.array(bones["LeftArm"].tail_local - bones["LeftArm"].head_local), [1, 0, 0]) < 0.1
    assert (armature.animation_data.action.name, blender.context.scene.frame_end) == ("walk", 60)
    go_to(22)
    for role, place in ACTOR.places(walk()[22]).items():
        assert apply(Y_UP, np.array(armature.pose.bones[ACTOR.roles[role]].head)) == pytest.approx(place, abs=1e-4)
    result = exported(tmp_path / "a.glb")
    assert result.mapping() == ACTOR.roles
    assert_walks(result, "walk")
    validate(tmp_path / "a.glb")


def test_from_files_takes_an_up_axis_and_a_mapping(blender, tmp_path, capfd):
    imported(EXAMPLE)
    clip = bvh_file(tmp_path / "walk.bvh", Folded(rigs.mixamo(prefix=""), place=turn((90, 0, 0))), walk())
    (mapping := tmp_path / "map.json").write_text(json.dumps({"head": "Skull"}))
    blender.ops.truepose.add_clips(filepath=str(clip), source_up="Z", clip_mapping_file=str(mapping))
    said = capfd.readouterr().out
    assert "names 'Skull'" in said and "took +Z to be up, as asked" in said
    assert_walks(exported(tmp_path / "a.glb"), "walk")


@pytest.mark.parametrize("suffix", ["fbx", "glb", "bvh"])
def test_what_blender_makes_of_a_capture_is_a_clip(suffix, blender, tmp_path):
    blender.context.scene.render.fps = 30
    blender.ops.import_anim.bvh(
        filepath=str(bvh_file(tmp_path / "in.bvh", ACTOR, walk())),
        global_scale=0.01,
        update_scene_duration=True,
    )
    blender.context.scene.frame_start, blender.context.scene.frame_end = 1, 61
    export = {
        "fbx": blender.ops.export_scene.fbx,
        "glb": partial(blender.ops.export_scene.gltf, export_anim_slide_to_zero=True),
        "bvh": blender.ops.export_anim.bvh,
    }
    export[suffix](filepath=str(clip := tmp_path / f"walk.{suffix}"))
    hero = Character(rigs.unreal(), rest={"leftUpperArm": (0, 0, -45)}).fbx().write(tmp_path / "hero.fbx")
    result = converted(hero, clip_files=[clip])
    assert_walks(result, result.clips[0])
