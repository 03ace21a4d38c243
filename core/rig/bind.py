"""Finds the bind pose: one rigid place for each joint, in which the meshes look as they were modelled."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..animation.motion import pose_of
from ..maths import kinematics, quaternion, trs
from ..maths.arrays import Array, Y, degrees_between, length, longest_side, median
from ..maths.tolerances import SCALE_NOISE
from ..model.mesh import Mesh, Skin
from ..model.scene import Node, Scene
from ..model.skeletons import skeletons
from .rebase import rebase

_BIND = "_bind"
_DEEPEST_TRUNK = 3  # joints below the root, by which the hips have come
_UPRIGHT = 30  # degrees: a third of the way to lying


def find_bind_pose(scene: Scene) -> None:
    """Sets each joint's `bind`, and changes nothing else."""
    binds, spaces = _bind_worlds(scene)
    scene.has_bind = bool(spaces)
    _set_binds(scene, binds)


def bind_meshes(scene: Scene) -> None:
    """Sets each joint's `bind`, and moves skinned meshes there, in their holder's space, as an armature needs them."""
    binds, spaces = _bind_worlds(scene)
    scene.has_bind = bool(spaces)
    if not binds:
        return
    identity = np.eye(4)
    scaled = np.array([binds.get(node, identity) for node in scene.nodes])
    scales = np.where(trs.is_similarity(scaled), np.cbrt(np.linalg.det(scaled)), 1)
    scales[np.abs(scales - 1) <= SCALE_NOISE] = 1
    if (scales != 1).any():  # a uniform scale leaves the bind and shows in the pose
        axes = trs.affine(np.eye(3) / scales[:, None, None])
        rebase(scene, axes)
        binds = {node: binds[node] @ axes[i] for i, node in enumerate(scene.nodes) if node in binds}
    rests = _set_binds(scene, binds)
    for node, space in spaces.items():
        assert node.mesh is not None
        node.mesh = _tied_to_rests(scene, node.mesh.transformed(space), rests)
    scene.sort()


def _bind_worlds(scene: Scene) -> tuple[dict[Node, Array], dict[Node, Array]]:
    """Finds every joint's bind matrix, with any scale, and every skinned mesh's, each in its holder's space."""
    if not scene.joints():
        return {}, {}
    worlds = dict(zip(scene.nodes, scene.worlds(), strict=True))
    skinned = [(node, skin, skin.totals()) for node in scene.nodes if node.mesh and (skin := node.mesh.skin)]
    skinned.sort(key=lambda row: (row[0].is_spare_lod, -np.count_nonzero(row[2]), -len(row[1].weights)))
    holders = {joint: holder for holder, joints in skeletons(scene).items() for joint in joints}
    binds: dict[Node, Array] = {}
    hints: dict[Node, Array] = {}  # where skins say that joints with no weight were
    spaces: dict[Node, Array] = {}
    for node, skin, totals in skinned:
        heaviest_first = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals > 0)].tolist()
        if not heaviest_first or skin.joints[heaviest_first[0]] not in holders:
            continue
        known = next((i for i in heaviest_first if skin.joints[i] in binds), None)
        if known is None:
            holder = holders[skin.joints[heaviest_first[0]]]
            skinning = np.array([worlds[joint] for joint in skin.joints]) @ skin.mesh_to_joint
            space = _bind_space(scene, skin, heaviest_first, skinning)
            spaces[node] = trs.invert(worlds[holder]) @ space if holder else space
        else:
            spaces[node] = binds[skin.joints[known]] @ skin.mesh_to_joint[known]
        stated = _on_bound_ancestors(skin, heaviest_first, spaces[node] @ trs.invert(skin.mesh_to_joint), binds)
        is_placed = np.count_nonzero(skin.mesh_to_joint[:, :3, 3], axis=1).tolist()
        placed_joints = {joint for joint, flag in zip(skin.joints, is_placed, strict=True) if flag}
        for joint, bind, total in zip(skin.joints, stated, totals.tolist(), strict=True):
            # Sketchfab leaves a joint with no weight at the origin, however far that is from its parent.
            if total > 0 or joint in placed_joints or joint.parent not in placed_joints:
                (binds if total > 0 else hints).setdefault(joint, bind)
    if unweighted := [joint for joint in holders if joint not in binds]:
        placed = _in_holder_space(scene, hints | binds)
        binds.update(zip(unweighted, trs.rigid(np.array([placed[joint] for joint in unweighted])), strict=True))
    return binds, spaces


def _on_bound_ancestors(skin: Skin, weighted: list[int], stated: Array, binds: dict[Node, Array]) -> Array:
    """Moves the binds that a skin states along with their nearest ancestors that it shares with earlier skins.

    So no bone changes its length where two skins were bound in different poses.
    """
    shared = {skin.joints[slot]: slot for slot in weighted if skin.joints[slot] in binds}
    allowed = SCALE_NOISE * np.array([1, 1, 1, longest_side(stated[:, :3, 3])])
    moved = {joint for joint, slot in shared.items() if (np.abs(binds[joint] - stated[slot]) > allowed).any()}
    placed = stated.copy()
    for slot, joint in enumerate(skin.joints if moved else ()):
        above = next((each for each in joint.ancestors() if each in shared), None)
        if above and above in moved:
            placed[slot] = binds[above] @ trs.invert(stated[shared[above]]) @ stated[slot]
    return placed


def with_skin_on_joints(scene: Scene, pose: Array) -> Array:
    """Gives a pose with each leaf for weights that were bound elsewhere as it was saved, which holds them to its joint.

    One that undoes an uneven scale is left as it is, since its joint rests without that scale.
    """
    pose = pose.copy()
    for row, node in enumerate(scene.nodes):
        if node.is_helper and node.label.endswith(_BIND) and np.abs(node.saved[trs.S] - 1).max() <= SCALE_NOISE:
            pose[row] = node.saved
    return pose


def _in_holder_space(scene: Scene, pinned: dict[Node, Array]) -> dict[Node, Array]:
    """Gives the matrix of each joint, and of what hangs from one, in its holder's space.

    Those that are not pinned follow their parents as they were saved.
    """
    rows: dict[Node | None, int] = {}
    for node in scene.nodes:
        if node.is_joint or node.parent in rows:
            rows[node] = len(rows)
    nodes = [node for node in rows if node]
    saved = trs.to_matrix(np.array([node.saved for node in nodes]))
    local = np.array([pinned.get(node, own) for node, own in zip(nodes, saved, strict=True)])
    parents = np.array([-1 if node in pinned else rows.get(node.parent, -1) for node in nodes])
    return dict(zip(nodes, kinematics.to_world(local, parents), strict=True))


def _bind_space(scene: Scene, skin: Skin, slots: list[int], of_all: Array) -> Array:
    """Chooses the mesh-to-world matrix of the bind pose, at the size that the mesh is saved at.

    `slots` are those with weights, and `of_all` has the skinning matrices of every slot in the saved pose.
    """
    depths = np.array([len([*joint.ancestors()]) for joint in skin.joints])
    skinning, top = of_all[slots], int(depths[slots].argmin())
    # A skin of the hands alone has no weight on the trunk, which shows best how the body stands.
    judged = np.arange(len(depths)) if depths[slots[top]] > depths.min() + _DEEPEST_TRUNK else np.array(slots)
    trunk = depths[judged].argmin()

    def tilt(space: Array) -> float:
        turns = trs.from_matrix(of_all[judged] @ trs.invert(space))[:, trs.R]
        angles = quaternion.angle_between(turns, quaternion.IDENTITY)
        return float(median(angles) + angles[trunk]) / 2  # in a pose, most joints may be fingers

    def is_upright(space: Array) -> bool:
        return bool(degrees_between((of_all[judged[trunk]] @ trs.invert(space))[:3, 1], Y) < _UPRIGHT)

    if not skin.bind_spaces:
        return skinning[0]
    if np.abs(of_all[judged] - skinning[0]).max() > 1e-3 * np.abs(skinning[0]).max():
        # Some programs bind in one world and save in another. A later guess wins only by being clearly nearer.
        # A tagged rest pose still shows that world once the root's turn has been baked away.
        rests = (
            scene.worlds(pose_of(scene, pose)) for pose in scene.poses if "RestPose" in (pose.name, pose.pose_type)
        )
        row = scene.index()[skin.joints[slots[top]].name]
        guesses = [*skin.bind_spaces, *(worlds[row] @ skin.mesh_to_joint[slots[top]] for worlds in rests)]
        if is_upright(guesses[0]):  # one that lies is nearer than one that only faces away, but no better
            guesses = list(filter(is_upright, guesses))
        space = min(enumerate(guesses), key=lambda guess: tilt(guess[1]) + (0.7 if guess[0] else 0))[1]
    elif _is_saved_lying(scene, skin, slots[top], skinning[0]):
        space = skin.bind_spaces[0]
    else:
        return skinning[0]  # saved as it was bound, though perhaps moved since
    ratio = np.cbrt(median(np.abs(np.linalg.det(skinning))) / max(abs(np.linalg.det(space)), 1e-300))
    return trs.affine(np.eye(3) * ratio) @ space if 1e-9 < ratio < 1e9 else skinning[0]


def _is_saved_lying(scene: Scene, skin: Skin, slot: int, saved: Array) -> bool:
    """Tells whether every clip starts as upright as the mesh was bound, while the saved pose has fallen over."""
    up = trs.invert(skin.bind_spaces[0])[:3, :3] @ Y
    if not scene.clips or degrees_between(saved[:3, :3] @ up, Y) < 60:
        return False
    row = scene.index()[skin.joints[slot].name]
    starts = scene.worlds(np.array([pose_of(scene, clip) for clip in scene.clips]))[:, row] @ skin.mesh_to_joint[slot]
    return all(degrees_between(start[:3, :3] @ up, Y) < _UPRIGHT for start in starts)


def _set_binds(scene: Scene, binds: dict[Node, Array]) -> dict[Node, Array]:
    """Sets each joint's `bind`, and gives its rigid rest in its holder's space."""
    if not binds:
        return {}
    rests = dict(zip(binds, trs.rigid(np.array(list(binds.values()))), strict=True))
    placed, holder = _in_holder_space(scene, rests), np.eye(4)  # a plain node may lie between two joints
    above = np.array([placed.get(joint.parent, holder) if joint.parent else holder for joint in rests])
    for joint, bind in zip(rests, trs.from_matrix(trs.invert(above) @ np.array(list(rests.values()))), strict=True):
        joint.bind = bind
    return rests


def _tied_to_rests(scene: Scene, mesh: Mesh, rests: dict[Node, Array]) -> Mesh:
    """Binds a mesh to its joints' rests.

    Where it was bound to a joint elsewhere than its rest, a leaf of constant transform takes the weights.
    """
    assert mesh.skin is not None
    skin, joints = mesh.skin, list(mesh.skin.joints)
    rest_inverses = trs.invert(np.array([rests[joint] for joint in joints]))
    for slot in _slots_that_move(skin, skin.mesh_to_joint - rest_inverses, mesh.positions):
        joint = joints[slot]
        # The leaf rests at its joint's head, turned so that what remains has no shear.
        head = trs.affine(np.eye(3), rests[joint][:3, 3])
        stretch, turn = trs.stretch_and_turn(skin.mesh_to_joint[slot] @ head)
        rest = head @ trs.to_matrix(turn).T
        bind = trs.from_matrix(rest_inverses[slot] @ rest)
        joints[slot] = scene.add(joint.label + _BIND, joint, saved=stretch, bind=bind, is_joint=True, is_helper=True)
        rest_inverses[slot] = trs.invert(rest)
    return replace(mesh, skin=replace(skin, joints=joints, mesh_to_joint=rest_inverses, bind_spaces=[]))


def _slots_that_move(skin: Skin, differences: Array, positions: Array) -> list[int]:
    """Finds the slots whose vertices would move by more than noise if their matrices changed by `differences`."""
    allowed, farthest = SCALE_NOISE * longest_side(positions) + 1e-7, np.abs(positions).max()
    if length(np.abs(differences[:, :3]) @ [farthest, farthest, farthest, 1]).max() <= allowed:
        return []  # as nearly always, and then no vertex need be looked at
    return np.flatnonzero(np.bincount(skin.slots[length(skin.apply(differences, positions)) > allowed])).tolist()
