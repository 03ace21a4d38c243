"""What only Blender can evaluate: constraints, drivers and physics."""

import numpy as np
import pytest
from support.blender import arm, cube, empty, exported, go_to, keyed, put, worst_difference

FRAMES = list(range(1, 22))
CLOSE = 3e-4


@pytest.fixture
def scene(blender):
    return put(blender.context.scene, frame_end=21)


def test_a_constrained_bone_keeps_the_components_that_have_no_keys(scene, tmp_path):
    armature = arm()
    bone = armature.pose.bones["b"]
    bone.constraints.new("LIMIT_SCALE")
    for frame, x in ((1, 0), (21, 1)):
        put(bone, location=(x, 0, 0.5)).keyframe_insert("location", index=0, frame=frame)
    assert worst_difference(exported(tmp_path / "a.glb"), armature.animation_data.action.name, FRAMES) < CLOSE


def test_a_constrained_object_in_an_instanced_collection_follows_each_instance(blender, scene, tmp_path):
    box, collection = cube(), blender.data.collections.new("Prop")
    scene.collection.objects.unlink(box)
    put(collection, instance_offset=(0, 0, 1)).objects.link(box)
    keyed(box, "location", {1: (0, 0, 0), 21: (0, 3, 0)})
    put(box.constraints.new("LIMIT_LOCATION"), use_max_y=True, max_y=1)
    for x in (1, 5):
        empty(
            "Copy",
            location=(x, 0, 0),
            rotation_euler=(0, 0, x),
            instance_type="COLLECTION",
            instance_collection=collection,
        )
    assert worst_difference(exported(tmp_path / "a.glb"), "CubeAction", FRAMES) < CLOSE


def test_physics_runs_up_to_a_late_first_frame(blender, scene, tmp_path):
    cube(location=(0, 0, 5))
    blender.ops.rigidbody.object_add()
    scene.frame_start = 10
    result = exported(tmp_path / "a.glb")
    for frame in range(1, 10):
        go_to(frame)
    assert worst_difference(result, "Scene", range(10, 22)) < CLOSE
    assert result.places("Scene", 0.4)["Cube"][1] < 3


def test_what_time_alone_moves_outlasts_the_one_action(scene, tmp_path):
    cube().driver_add("rotation_euler", 2).driver.expression = "frame / 5"
    keyed(cube("Other"), "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    result = exported(tmp_path / "a.glb")
    assert result.clips == ["Scene", "OtherAction"] and worst_difference(result, "Scene", FRAMES) < CLOSE


def test_a_keyed_influence_does_not_make_the_export_depend_on_the_playhead(scene, tmp_path):
    look = put(cube().constraints.new("COPY_LOCATION"), target=empty("Target", location=(2, 0, 0)))
    keyed(look, "influence", {1: 0, 21: 1})
    for frame in (1, 20):
        go_to(frame)
        assert exported(tmp_path / "a.glb").places()["Cube"] == pytest.approx(np.zeros(3))


def test_the_nla_of_what_is_not_exported_adds_no_clip(scene, tmp_path):
    keyed(other := cube("Other"), "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    other.animation_data.nla_tracks.new().strips.new("again", 9, other.animation_data.action)
    keyed(cube(), "location", {1: (0, 0, 0), 5: (1, 0, 0)})
    assert exported(tmp_path / "a.glb", use_selection=True).clips == ["CubeAction"]
