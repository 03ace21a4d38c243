"""Writes made-up characters as BVH, in the ways that capture systems do."""

from itertools import cycle

import numpy as np
from scipy.spatial.transform import Rotation

from .characters import Character
from .maths import move

FOLDED = {"folded": True}


class Folded(Character):
    """Each bone runs along its joint's X, and it rests with no rotations: as a bundle of sticks, and no body."""

    def __init__(self, rig, **settings):
        super().__init__(rig, rest=FOLDED, **settings)
        for bone in self.bones:
            tips = [child.at - bone.at for child in self.bones if child.parent == bone.name]
            if tips and tips[0].any():
                self.axes[bone.name][:3, :3] = Rotation.align_vectors([tips[0]], [[1, 0, 0]])[0].as_matrix()
            elif bone.parent:
                self.axes[bone.name] = self.axes[bone.parent].copy()

    def moves(self, pose):
        if pose is not FOLDED:
            return super().moves(pose)
        standing = {bone.name: move(bone.at) @ self.axes[bone.name] for bone in self.bones}
        folded = {}
        for bone in self.bones:
            offset = (np.linalg.inv(standing[bone.parent]) @ standing[bone.name])[:3, 3] if bone.parent else (0, 0, 0)
            folded[bone.name] = folded.get(bone.parent, np.eye(4)) @ move(offset)
        return {name: folded[name] @ np.linalg.inv(standing[name]) for name in folded}


def bvh_text(character, poses, unit=0.01, positions=None, root_offset=(0, 0, 0), orders=("ZXY",), fps=30):
    """`positions` gives every joint position channels, which "replace" its offset or "add" to it.

    "root adds" gives them to the root alone. Joints named _End become end sites.
    """
    rest, frames = character._locals({}), [character._locals(pose) for pose in poses]
    lines, columns, orders = ["HIERARCHY"], [], cycle(orders)

    def write(bone, indent):
        offset = (rest[bone.name][:3, 3] if bone.parent else np.array(root_offset)) / unit
        is_site, kind = bone.name.endswith("_End"), "JOINT" if bone.parent else "ROOT"
        lines.extend([indent + ("End Site" if is_site else f"{kind} {character.names[bone.name]}"), indent + "{"])
        lines.append(f"{indent}  OFFSET " + " ".join(f"{value:.6f}" for value in offset))
        if not is_site:
            own, order, channels = np.array([frame[bone.name] for frame in frames]), next(orders), []
            if positions in ("replace", "add") or not bone.parent:
                channels += [f"{axis}position" for axis in "XYZ"]
                columns.append(own[:, :3, 3] / unit - offset * (positions in ("add", "root adds")))
            channels += [f"{axis}rotation" for axis in order]
            columns.append(Rotation.from_matrix(own[:, :3, :3]).as_euler(order, True, suppress_warnings=True))
            lines.append(f"{indent}  CHANNELS {len(channels)} {' '.join(channels)}")
        for child in (child for child in character.bones if child.parent == bone.name):
            write(child, indent + "  ")
        lines.append(indent + "}")

    for root in (bone for bone in character.bones if not bone.parent):
        write(root, "")
    lines += ["MOTION", f"Frames: {len(poses)}", f"Frame Time: {1 / fps:.7f}"]
    return "\n".join(lines + [" ".join(f"{value:.6f}" for value in row) for row in np.hstack(columns)]) + "\n"


def bvh_file(path, *arguments, **settings):
    path.write_text(bvh_text(*arguments, **settings))
    return path
