"""Binary FBX files as large as users bring, each large in one way."""

from __future__ import annotations

import numpy as np

from support.fbx import AUTO, USER, Fbx
from support.maths import move

_CHAIN = 10  # bones in each tentacle
_BONE_LENGTH = 0.1


def _tentacles(fbx: Fbx, bones: int) -> list[int]:
    """The root comes first."""
    joints = [fbx.model("root", kind="LimbNode")]
    for bone in range(bones):
        parent = joints[-1] if bone % _CHAIN else joints[0]
        joints.append(fbx.model(f"bone{bone}", parent, "LimbNode", T=(0, _BONE_LENGTH, 0)))
    return joints


def _skinned_strip(fbx: Fbx, joints: list[int], vertices: int, influences: int) -> int:
    random, index, clusters = np.random.default_rng(0), np.arange(vertices), []
    for bone, (joint, own) in enumerate(zip(joints, np.array_split(index, len(joints)), strict=True)):
        shared = np.unique((own[0] + np.arange(influences * len(own))) % vertices)
        bind = move(0, _BONE_LENGTH * (bone % _CHAIN + 1), 0)
        clusters.append((joint, bind, shared, random.uniform(0.1, 1, len(shared))))
    strip = np.column_stack([index % 2 * 0.1, index // 2 / vertices * 2, np.zeros(vertices)])
    quads = (index[:-2:2, None] + [0, 1, 3, 2]).tolist()
    geometry = fbx.mesh(fbx.model("skin", kind="Mesh"), strip, quads, np.tile([0, 0, 1], (4 * len(quads), 1)))
    fbx.skin(geometry, clusters)
    return geometry


def creature(frames: int, bones: int, vertices: int, duration: float | None = None, influences: int = 2) -> Fbx:
    """Tentacles, all waving, under one strip of quads."""
    fbx, random, times = Fbx(), np.random.default_rng(0), np.linspace(0, duration or frames / 30, frames)
    layer, joints = fbx.take("wave", 0, times[-1]), _tentacles(fbx, bones)[1:]
    for bone, joint in enumerate(joints):
        waves = 20 * np.sin(np.outer(random.uniform(0.02, 0.2, 3), np.arange(frames)) + bone)
        fbx.animate(layer, joint, "R", times, USER, **dict(zip("XYZ", waves, strict=True)))
    _skinned_strip(fbx, joints, vertices, influences)
    return fbx


def long_take(seconds: float, bones: int, moving: str) -> Fbx:
    """Every channel is baked at 120 fps. The root travels; `moving` has those of T, R and S that all bones change."""
    fbx, random, times = Fbx(time_mode=1), np.random.default_rng(0), np.arange(round(seconds * 120)) / 120
    layer, joints = fbx.take("capture", 0, times[-1]), _tentacles(fbx, bones - 1)
    for joint in joints:
        for name, rest, swing in (("T", [0, _BONE_LENGTH, 0], 0.01), ("R", [0, 0, 0], 20), ("S", [1, 1, 1], 0.05)):
            moves = name in moving or (name == "T" and joint == joints[0])
            waves = np.sin(np.outer(random.uniform(0.5, 6, 3), times) + random.uniform(0, 6, (3, 1)))
            values = np.array(rest)[:, None] + moves * swing * waves
            fbx.animate(layer, joint, name, times, AUTO, **dict(zip("XYZ", values, strict=True)))
    return fbx


def face(shapes: int, vertices: int, bones: int, share: float) -> Fbx:
    """Each blend shape moves this `share` of the vertices, and is animated."""
    fbx, random, moved = Fbx(), np.random.default_rng(0), round(share * vertices)
    geometry, layer = _skinned_strip(fbx, _tentacles(fbx, bones)[1:], vertices, 4), fbx.take("talk", 0, 2)
    for shape in range(shapes):
        own = random.integers(vertices - moved + 1) + np.arange(moved)
        slider = fbx.slider(geometry, f"shape{shape}", {100: random.normal(0, 1e-3, (moved, 3))}, vertices=own)
        fbx.animate(layer, slider, "DeformPercent", [0, 1, 2], DeformPercent=random.uniform(0, 100, 3))
    return fbx


def town(meshes: int) -> Fbx:
    """Boxes that stand still, each a mesh of its own. As most programs do, it is saved in centimetres."""
    fbx, random = Fbx(centimetres=1), np.random.default_rng(0)
    top, paint = fbx.model("town"), fbx.add("Material", "paint")
    for box in range(meshes):
        model = fbx.model(f"box{box}", top, "Mesh", T=random.uniform(-5000, 5000, 3), R=(0, box, 0))
        fbx.box(model, random.uniform(50, 200), uvs={"map": random.random((24, 2))}, materials=[0] * 6)
        fbx.connect(paint, model)
    return fbx
