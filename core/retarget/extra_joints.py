"""Moves joints that have no role: twist joints, which spread the roll of a limb along it, followers, and the root."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..humanoid.chains import Turns, with_ancestors
from ..humanoid.poses.figure import Figure
from ..humanoid.poses.followers import Follower
from ..maths import quaternion, trs
from ..maths.arrays import Array, across, length, median, unit
from ..model.roles import LIMBS, Role
from .contacts.motion import Motion

# Where a twist joint lies, in shares of its bone's length: how far along it, and how far to one side.
_FIRST_TWIST, _LAST_TWIST, _MOST_TWIST_OFFSET = 0.15, 1.02, 0.02
_TWIST_WORDS = ("twist", "roll")  # only its name tells a twist joint at the very start of a bone from a pad or a socket
# In lengths of the leg: a root lies at least this far below the hips, and climbs if its height changes by this much.
_BELOW_THE_HIPS, _LEAST_CLIMB = 0.6, 0.15


class TwistJoint(NamedTuple):
    """A joint that turns as its bone does, and then by a share of another joint's roll relative to that bone.

    For a forearm or a shin the other is the hand or the foot. For an upper arm or a thigh it is the joint above.
    """

    row: int
    bone: int
    other: int
    share: float
    axis: Array  # of the bone, in the T-pose


def find_twist_joints(figure: Figure) -> list[TwistJoint]:
    found, mapped = [], set(figure.rows.values()).union(*figure.palm_bones.values())
    for upper, lower, end in LIMBS:
        bone, axis = figure.rows[lower], unit(figure.span(lower, end))
        shares = _joints_along(figure, lower, end, mapped)
        found += [TwistJoint(row, bone, figure.rows[end], s, axis) for row, s in shares.items() if s > _FIRST_TWIST]
        bone, axis, above = figure.rows[upper], unit(figure.span(upper, lower)), figure.rows[upper]
        while (above := int(figure.parents[above])) not in mapped and above >= 0:
            pass
        shares = _with_chain(figure, bone, figure.rows[lower], _joints_along(figure, upper, lower, mapped))
        found += [TwistJoint(row, bone, above, 1 - share, axis) for row, share in shares.items() if above >= 0]
    return found


def _joints_along(figure: Figure, start: Role, end: Role, mapped: set[int]) -> dict[int, float]:
    """Finds the unmapped joints that lie on a bone, each with its share of the way along."""
    along, shares = figure.span(start, end), {}
    taken = mapped.union(figure.subtree(figure.rows[end]))
    for row in figure.subtree(figure.rows[start])[1:]:
        node = figure.scene.nodes[row]
        if row in taken or not node.is_joint or node.is_helper:
            continue
        offset = figure.at_row(row) - figure.at(start)
        share, aside = float(offset @ along / (along @ along)), length(across(offset, unit(along)))
        first = -_MOST_TWIST_OFFSET if any(word in node.label.lower() for word in _TWIST_WORDS) else _FIRST_TWIST
        if first < share < _LAST_TWIST and aside < _MOST_TWIST_OFFSET * length(along):
            shares[row] = min(max(share, 0), 1)
    return shares


def _with_chain(figure: Figure, bone: int, end: int, shares: dict[int, float]) -> dict[int, float]:
    """Restates the shares where twist joints cut a bone into lengths.

    The bone is the first length, and each rolls as its far end does.
    """
    chain = [row for row in shares if end in figure.subtree(row)]
    return shares | dict(zip([bone, *chain], [*(shares[row] for row in chain), 1], strict=True)) if chain else shares


def twisted(joints: list[TwistJoint], turns: Turns) -> Turns:
    """Works out the turns of twist joints from those of the mapped joints."""
    return {
        row: quaternion.multiply(turns[bone], quaternion.from_axis_angle(axis, share * _roll(turns, bone, other, axis)))
        for row, bone, other, share, axis in joints
    }


def _roll(turns: Turns, bone: int, other: int, axis: Array) -> Array:
    return np.unwrap(quaternion.twist_angle(quaternion.multiply(quaternion.inverse(turns[bone]), turns[other]), axis))


def share_twist(motion: Motion, joints: list[TwistJoint]) -> None:
    """Turns the twist joints. No other joint of a limb moves."""
    if not joints:
        return
    figure = motion.figure
    rows = sorted({row for joint in joints for row in joint[:3]})
    moves = np.array(motion.worlds(rows))[..., :3, :3] @ trs.invert(figure.worlds[rows])[:, None, :3, :3]
    now = dict(zip(rows, quaternion.from_matrix(unit(moves)), strict=True))
    changes = {
        row: quaternion.multiply(turn, quaternion.inverse(now[row])) for row, turn in twisted(joints, now).items()
    }
    below = (figure.rows[role] for limb in LIMBS for role in (limb.lower, limb.end))
    held = [row for row in below if any(row in figure.subtree(twist) for twist in changes)]
    motion.turn(dict.fromkeys(held, quaternion.IDENTITY) | changes)


def follow(motion: Motion, followers: list[Follower]) -> None:
    for row, leader, offset in followers:
        motion.pin(row, motion.world(leader) @ offset)


def find_waist_joints(figure: Figure) -> list[Follower]:
    """Finds the joints that the hips hang from which carry skin and lie near them, as a Biped's centre of mass may."""
    scene, hips = figure.scene, figure.hips
    above = [
        row for row in with_ancestors([hips], figure.parents.tolist()) if row != hips and scene.nodes[row].is_joint
    ]
    if not above:
        return []
    worlds, weighted = scene.worlds(figure.base), scene.weighted_joints()
    return [
        Follower(row, hips, trs.invert(worlds[hips]) @ worlds[row])
        for row in above
        if scene.nodes[row] in weighted
        and length(worlds[row, :3, 3] - worlds[hips, :3, 3]) < _BELOW_THE_HIPS * figure.leg_length
    ]


def follow_from_above(motion: Motion, followers: list[Follower]) -> None:
    """Moves joints with a leader that hangs from them. The joints that hang from them and are moved already stay."""
    figure, keyed = motion.figure, motion.clip.moved_nodes()
    worlds = {row: motion.world(leader) @ offset for row, leader, offset in followers}
    moved = with_ancestors(
        (row for row, n in enumerate(figure.scene.nodes) if n.name in keyed), figure.parents.tolist()
    )
    worlds |= {row: motion.world(row) for row in moved if figure.parents[row] in worlds and row not in worlds}
    for row in sorted(worlds):
        motion.pin(row, worlds[row])


def climb_with_root(target: Motion, source: Motion) -> None:
    """Moves the root as the source's moves, if that climbs. The body stays where it is.

    A way over the ground can be found again from the body, but not which part of a rise the animator meant as travel.
    """
    figure, own, theirs = target.figure, _root(target), _root(source)
    if own is None or theirs is None:
        return
    path = source.world(theirs)[:, :3, 3] / source.figure.leg_length
    if np.ptp(path[:, 1]) > _LEAST_CLIMB:
        carried = [figure.hips, *np.flatnonzero(figure.leaders != figure.parents).tolist()]
        places = {row: world[:, :3, 3] for row, world in zip(carried, target.worlds(carried), strict=True)}
        target.place(places | {own: target.world(own)[:, :3, 3] + figure.leg_length * (path - path[0])})


def _root(motion: Motion) -> int | None:
    """Finds the nearest joint above the hips that keeps down by the feet."""
    figure, hips = motion.figure, motion.at(Role.HIPS)[:, 1]
    above = with_ancestors([figure.hips], figure.parents.tolist())
    joints = (row for row in reversed(above) if figure.scene.nodes[row].is_joint)
    least = _BELOW_THE_HIPS * figure.leg_length
    return next((row for row in joints if median(hips - motion.world(row)[:, 1, 3]) > least), None)


def rejoin_limbs(motion: Motion) -> None:
    """Puts a foot that hangs from the root back on the end of its shin."""
    figure = motion.figure
    for row in np.flatnonzero(figure.leaders != figure.parents).tolist():
        leader = int(figure.leaders[row])
        offset = trs.invert(figure.worlds[leader]) @ figure.worlds[row, :, 3]
        motion.place({row: motion.world(leader)[:, :3] @ offset})
