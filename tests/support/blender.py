"""Builds and inspects Blender scenes with Blender's own API."""

from contextlib import contextmanager

import bpy
import numpy as np

from .maths import apply, cloud_distance, turn
from .viewer import Viewer

Y_UP = turn((-90, 0, 0))


def imported(path, **settings):
    assert bpy.ops.import_scene.truepose(filepath=str(path), **settings) == {"FINISHED"}
    armature = next((obj for obj in bpy.context.selected_objects if obj.type == "ARMATURE"), None)
    bpy.context.view_layer.objects.active = armature
    return armature


def exported(path, **settings):
    assert bpy.ops.export_scene.truepose(filepath=str(path), **settings) == {"FINISHED"}
    return Viewer(path)


def selected(active, *others):
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in (active, *others))
    bpy.context.view_layer.objects.active = active
    return active


@contextmanager
def editing(armature):
    selected(armature)
    bpy.ops.object.mode_set(mode="EDIT")
    yield armature.data.edit_bones
    bpy.ops.object.mode_set(mode="OBJECT")
    bpy.context.view_layer.update()


def go_to(frame):
    bpy.context.scene.frame_set(int(frame + 1e-6), subframe=max(frame - int(frame + 1e-6), 0))


def shown_points(name=None):
    """What the viewport shows, in glTF's space."""
    clouds = []
    for instance in bpy.context.evaluated_depsgraph_get().object_instances:
        obj = instance.object
        if obj.type == "MESH" and obj.data.polygons and not obj.hide_render and name in (None, obj.name):
            points = np.empty((len(obj.data.vertices), 3), np.float32)
            obj.data.vertices.foreach_get("co", points.ravel())
            clouds.append(apply(Y_UP @ np.array(instance.matrix_world), points))
    return np.concatenate(clouds)


def worst_difference(viewer, clip, frames, first=None):
    """Between Blender's evaluation and the export."""
    worst, first, render = 0, frames[0] if first is None else first, bpy.context.scene.render
    for frame in frames:
        go_to(frame)
        worst = max(
            worst, cloud_distance(shown_points(), viewer.points(clip, (frame - first) * render.fps_base / render.fps))
        )
    return worst


def cube(name="Cube", **values):
    bpy.ops.mesh.primitive_cube_add(size=1)
    obj = bpy.context.object
    obj.name, obj.data.vertices[0].co = name, (-0.8, -0.6, -0.5)  # so that no turn maps it onto itself
    return put(obj, **values)


def empty(name, **values):
    obj = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(obj)
    return put(obj, **values)


def put(thing, **values):
    for name, value in values.items():
        setattr(thing, name, value)
    return thing


def keyed(thing, name, keys):
    for frame, value in keys.items():
        setattr(thing, name, value)
        thing.keyframe_insert(name, frame=frame)


def fcurves(user):
    action = user.animation_data.action
    if not hasattr(action, "layers"):
        return list(action.fcurves)
    return list(action.layers[0].strips[0].channelbag(user.animation_data.action_slot).fcurves)


def skin(armature, size=0.1):
    """A small pyramid on each deforming bone."""
    bones = [bone for bone in armature.data.bones if bone.use_deform]
    corners = [(size, 0, 0), (0, 0, size / 2), (-size / 3, 0, 0)]
    points = [
        bone.matrix_local @ bone.head.__class__(point) for bone in bones for point in (*corners, (0, bone.length, 0))
    ]
    mesh = bpy.data.meshes.new("Skin")
    mesh.from_pydata(
        points, [], [[4 * i + corner for corner in face] for i in range(len(bones)) for face in ((0, 1, 3), (1, 2, 3))]
    )
    obj = put(bpy.data.objects.new("Skin", mesh), parent=armature)
    bpy.context.scene.collection.objects.link(obj)
    for i, bone in enumerate(bones):
        obj.vertex_groups.new(name=bone.name).add(range(4 * i, 4 * i + 4), 1, "REPLACE")
    obj.modifiers.new("Armature", "ARMATURE").object = armature
    return obj


def arm(**values):
    """Three skinned bones in a bent chain: a, b and c."""
    bpy.ops.object.armature_add(enter_editmode=True)
    armature, parent = bpy.context.object, None
    armature.data.edit_bones.remove(armature.data.edit_bones[0])
    joints = [(0, 0, 0), (0, 0.2, 1), (0, 0, 2), (0.3, 0, 2.5)]
    for i, name in enumerate("abc"):
        parent = put(armature.data.edit_bones.new(name), head=joints[i], tail=joints[i + 1], roll=i, parent=parent)
    bpy.ops.object.mode_set(mode="OBJECT")
    skin(armature)
    return put(armature, **values)
