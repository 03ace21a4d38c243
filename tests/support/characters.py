"""Writes made-up rigs as FBX characters and clips, and knows where their joints are."""

import numpy as np
from scipy.spatial.transform import Rotation

from .fbx import BOX, BOX_FACES, BOX_NORMALS, Fbx
from .maths import apply, move, stretch, turn

A_POSE = {
    "leftUpperArm": (0, 0, -45),
    "rightUpperArm": (0, 0, 45),
    "leftLowerArm": (0, -20, 0),
    "rightLowerArm": (0, 20, 0),
}
WALK_FRAMES, WALK_SPEED = 60, 0.9


def _euler(matrix):
    return Rotation.from_matrix(np.asarray(matrix)[..., :3, :3]).as_euler("xyz", True, suppress_warnings=True)


class Character:
    """A pose gives roles or bones an XYZ turn in degrees, about the T-pose's world axes. "shift" moves the hips."""

    def __init__(self, rig, seed=None, rest=None, place=None, scale=1.0, names=None):
        """A `seed` gives every joint random axes."""
        self.rig, self.bones, self.rest, self.scale = rig, rig.ordered(), rest or {}, scale
        self.place = np.eye(4) if place is None else place
        self.names = names or {bone.name: bone.name for bone in self.bones}
        random = np.random.default_rng(seed)
        self.axes = {
            bone.name: np.eye(4) if seed is None else turn(random.uniform(-180, 180, 3)) for bone in self.bones
        }
        self._roles = rig.roles
        feet = {
            name for role in ("leftFoot", "rightFoot") if role in self._roles for name in rig.family(self._roles[role])
        }
        self._feet_last = sorted(self.bones, key=lambda bone: bone.name in feet)
        self.roles = {role: self.names[name] for role, name in rig.roles.items()}

    def moves(self, pose):
        """How each bone has moved away from the T-pose."""
        moved, roles = {None: np.eye(4)}, self._roles
        for bone in self._feet_last:
            leader = roles[bone.role.replace("Foot", "LowerLeg")] if (bone.role or "").endswith("Foot") else bone.parent
            angles = pose.get(bone.role, pose.get(bone.name))
            own = np.eye(4) if angles is None else move(bone.at) @ turn(angles) @ move(-bone.at)
            moved[bone.name] = (
                moved[leader] @ (move(pose.get("shift", (0, 0, 0))) if bone.role == "hips" else np.eye(4)) @ own
            )
        return moved

    def worlds(self, pose):
        moved, size = self.moves(pose), stretch(self.scale)
        return {
            b.name: self.place @ size @ moved[b.name] @ move(b.at) @ np.linalg.inv(size) @ self.axes[b.name]
            for b in self.bones
        }

    def places(self, pose):
        worlds = self.worlds(pose)
        return {role: worlds[name][:3, 3] for role, name in self.rig.roles.items()}

    def _locals(self, pose):
        worlds = self.worlds(pose) | {None: np.eye(4)}
        return {bone.name: np.linalg.inv(worlds[bone.parent]) @ worlds[bone.name] for bone in self.bones}

    def fbx(self, takes=None, skinned=True, saved=None, fbx=None, parent=0):
        """`takes` are lists of poses, one for each frame at 30 a second."""
        fbx, models = fbx or Fbx(), {None: parent}
        self.models = models
        rest, standing = self._locals(self.rest), self._locals(saved or self.rest)

        def own_turn(name, *frames):
            return _euler([rest[name][:3, :3].T @ frame[name][:3, :3] for frame in frames])

        for bone in self.bones:
            name = bone.name
            chain = {"T": standing[name][:3, 3], "PreRotation": _euler(rest[name]), "R": own_turn(name, standing)}
            models[name] = fbx.model(self.names[name], models[bone.parent], "LimbNode", **chain)
        if skinned:
            self._skin(fbx, models)
        for take, poses in (takes or {}).items():
            times, frames = np.arange(len(poses)) / 30, [self._locals(pose) for pose in poses]
            layer = fbx.take(take, 0, times[-1])
            for name in rest:
                angles = np.unwrap(own_turn(name, *frames), period=360, axis=0)
                for prop, values in (("T", np.array([frame[name][:3, 3] for frame in frames])), ("R", angles)):
                    fbx.animate(layer, models[name], prop, times, **dict(zip("XYZ", values.T, strict=True)))
        return fbx

    def boxes(self, pose):
        """One for each weighted bone, reaching to its first child."""
        moved, found = self.moves(pose), {}
        for bone in (bone for bone in self.bones if bone.is_weighted):
            tip = next((child.at for child in self.bones if child.parent == bone.name), bone.at)
            girth = {"head": 0.17, "hips": 0.2, "spine": 0.18, "chest": 0.22, "upperChest": 0.24}.get(bone.role)
            girth = girth or np.clip(0.25 * np.linalg.norm(tip - bone.at), 0.015, 0.09)
            box = BOX * np.maximum(np.abs(tip - bone.at) * 0.92, girth) + (tip + bone.at) / 2
            found[bone.name] = (
                apply(self.place @ stretch(self.scale) @ moved[bone.name], box),
                self.place @ moved[bone.name],
            )
        return found

    def _skin(self, fbx, models):
        boxes, binds = self.boxes(self.rest), self.worlds(self.rest)
        faces = [[8 * i + corner for corner in face] for i in range(len(boxes)) for face in BOX_FACES]
        normals = np.concatenate([np.repeat(BOX_NORMALS @ moved[:3, :3].T, 4, axis=0) for _, moved in boxes.values()])
        uvs = np.tile([[0, 0], [1, 0], [1, 1], [0, 1]], (len(faces), 1))
        self.body = fbx.model("Body mesh", kind="Mesh")
        self.geometry = fbx.mesh(
            self.body, np.concatenate([box for box, _ in boxes.values()]), faces, normals, {"map1": uvs}
        )
        fbx.skin(
            self.geometry,
            [(models[name], binds[name], 8 * i + np.arange(8), np.ones(8)) for i, name in enumerate(boxes)],
        )


def walk(turning=0.0):
    """For legs of the usual length. Each foot is planted, flat, for half of each one-second cycle."""
    poses = []
    for frame in range(WALK_FRAMES + 1):
        time, pose = (
            frame / 30,
            {
                "spine": (5, 8 * np.sin(frame * np.pi / 15), 0),
                "head": (-5, 0, 0),
                "hips": (0, turning * frame / WALK_FRAMES, 0),
            },
        )
        pose["shift"] = (0, -0.05, WALK_SPEED * time)
        for side, sign, phase in (("left", 1, time % 1), ("right", -1, (time + 0.5) % 1)):
            swing = max(2 * phase - 1, 0)
            ahead = WALK_SPEED * (0.25 - phase + swing * swing * (3 - 2 * swing))
            down = 0.79 - 0.1 * np.sin(np.pi * swing)
            lean, bend = np.degrees(np.arctan2(ahead, down)), np.degrees(np.arccos(np.hypot(ahead, down) / 0.841))
            # The T-pose's own thigh and shin lean by 1.4 and -4.1 degrees.
            pose |= {
                side + "UpperLeg": (1.36 - lean - bend, 0, 0),
                side + "LowerLeg": (2 * bend - 5.45, 0, 0),
                side + "Foot": (lean - bend + 4.09, 0, 0),
            }
            pose |= {
                side + "UpperArm": (60 * ahead, 0, -sign * 70),
                side + "LowerArm": (0, -sign * 35, 0),
                side + "Hand": (20, 0, 0),
            }
        poses.append(pose)
    return poses
