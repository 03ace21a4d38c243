"""Characters made of one ellipsoid on each bone, so that what is inside them can be worked out exactly."""

from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

from .characters import Character
from .converting import converted
from .maths import apply

TRUNK = ("hips", "spine", "chest", "upperChest")


def ball(rings):
    """The vertices and the outward triangles of a unit sphere, with vertices at the ends of all three axes."""
    rounds, ups = np.arange(2 * rings) * np.pi / rings, np.arange(1, rings) * np.pi / rings
    points = [(np.sin(up) * np.cos(a), np.cos(up), np.sin(up) * np.sin(a)) for up, a in product(ups, rounds)]
    points = np.array([*points, (0, 1, 0), (0, -1, 0)])
    faces = ConvexHull(points).simplices
    return points, np.where(np.linalg.det(points[faces])[:, None] < 0, faces[:, ::-1], faces)


class Doll(Character):
    """`belly` widens the trunk, `head` is the head's radius, and `feet` lengthens the shoes."""

    def __init__(self, rig, belly=1.0, head=0.11, feet=1.0, rings=8, **settings):
        super().__init__(rig, **settings)
        self.ball, self.faces = ball(rings)
        self.shapes = {}  # by bone, the centre and the radii in the T-pose
        for bone in (bone for bone in self.bones if bone.is_weighted):
            tip = next((child.at for child in self.bones if child.parent == bone.name), bone.at)
            role, out = bone.role or "", np.sign(bone.at[0])
            if role in TRUNK:
                width = 1 + (belly - 1) * (0.4 if role == "upperChest" else 1)
                shape = bone.at, (0.15 * width, 0.16, 0.11 * width)
            elif role == "head":
                shape = bone.at + np.array([0, head - 0.02, 0]), (head, head, head)
            elif role.endswith("Foot"):
                shape = (bone.at[0], 0.05, 0.09 * feet - 0.05), (0.05, 0.05, 0.13 * feet)
            elif role.endswith("Hand"):
                shape = bone.at + np.array([0.06 * out, 0, 0]), (0.07, 0.022, 0.045)
            else:
                girth = 0.065 if "Leg" in role else 0.04 if "Arm" in role or role == "neck" else 0.012
                shape = (bone.at + tip) / 2, np.maximum(0.6 * np.abs(tip - bone.at), girth)
            self.shapes[bone.name] = np.array(shape)

    def _skin(self, fbx, models):
        moved, binds, count = self.moves(self.rest), self.worlds(self.rest), len(self.ball)
        points = [apply(moved[name], centre + radii * self.ball) for name, (centre, radii) in self.shapes.items()]
        faces = np.concatenate([self.faces + i * count for i in range(len(points))]).tolist()
        geometry = fbx.mesh(fbx.model("Body mesh", kind="Mesh"), np.concatenate(points), faces)
        own = np.arange(count)
        fbx.skin(geometry, [(models[n], binds[n], i * count + own, np.ones(count)) for i, n in enumerate(self.shapes)])

    def hand(self, side):
        """The roles of a hand and its fingers."""
        family = self.rig.family(self.roles[side + "Hand"])
        return [role for role, name in self.roles.items() if name in family and name in self.shapes]

    def playing(self, source, poses, folder, report=None, **options):
        """The doll, converted with a clip called "clip" of these poses on the character `source`."""
        clip = source.fbx({"Take 001": poses}, skinned=False).write(folder / "clip.fbx")
        return Played(self, converted(self.fbx().write(folder / "doll.fbx"), report, clip_files=[clip], **options))


class Played:
    """Where a doll's parts are in a converted file. A part is named by its role."""

    def __init__(self, doll, result, clip="clip"):
        self.doll, self.result, self.clip, self._t_pose, self._moves = doll, result, clip, doll.worlds({}), {}

    def _move(self, name, frame):
        if frame not in self._moves:
            self._moves[frame] = self.result.named(self.clip, frame / 30)
        return self._moves[frame][name] @ np.linalg.inv(self._t_pose[name])

    def at(self, role, frame):
        return apply(self._move(self.doll.roles[role], frame), self.doll.rig.at(role)[None])[0]

    def points(self, frame, *roles):
        """Of these parts, or else of all."""
        names = [self.doll.roles[role] for role in roles] or self.doll.shapes
        shapes = ((name, *self.doll.shapes[name]) for name in names)
        return np.concatenate([apply(self._move(n, frame), at + radii * self.doll.ball) for n, at, radii in shapes])

    def lowest(self, frame, *roles):
        return self.points(frame, *roles)[:, 1].min()

    def depth(self, frame, roles, within):
        """How deep some parts are in others, along the way to their centres. Negative if they are outside."""
        depths = []
        for name in (self.doll.roles[role] for role in within):
            centre, radii = self.doll.shapes[name]
            offsets = apply(np.linalg.inv(self._move(name, frame)), self.points(frame, *roles)) - centre
            depths.append(np.linalg.norm(offsets, axis=1) * (1 / np.linalg.norm(offsets / radii, axis=1) - 1))
        return np.max(depths)
