"""Maps a skeleton to the humanoid roles, or finds that it is a creature.

The search lists candidates for limbs (`limbs`), joins them into bodies (`body`), and gives roles to the joints of the
body with the best score (`assign`).
"""

from __future__ import annotations

import math
import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import permutations, product

import numpy as np

from ...maths.arrays import Y, degrees_between, length
from ...model.body import TAIL
from ...model.roles import ARMS, LEGS, LIMB_ROLES, REQUIRED, ROLES, SPINE, Role, Side
from ...model.scene import Node, Scene
from ...model.skeletons import skeletons
from ...names.spelling import words_of
from ..poses.labels import role_positions
from ..posture import Places, can_rest_in, frames_of_clips, is_plain
from ..skin_mass import skin_moments
from .assign import assign_roles
from .body import MOST_POSTURE_BONUS, LimbMatch, could_be_crawling, has_human_posture, join_limbs
from .bone_names import ARM_HINTS, LEG_HINTS, LIMB_PARTS, Hint
from .head import is_other_part
from .limbs import find_pairs
from .tree import Tree

_FEWEST_JOINTS = sum(role.is_required for role in ROLES)
_FRAMES_ASKED = 5
_CLOSE_CALL = 0.5  # in points: a body that scores within this of the best casts doubt on it
_STOOP = 30  # degrees: people are modelled leaning less
_LONGEST_ARM = 0.8  # of the way from the ankle to the shoulder: a person's is 0.4, and a gorilla's 0.7
_ONE_PLACE = 0.002  # of the skeleton's size
_ROLE_BONUS = 0.02  # of two skeletons that are otherwise alike, the one that fills more roles wins


@dataclass
class Match:
    roles: dict[Role, Node] = field(default_factory=dict)  # empty for a creature
    doubtful: set[Role] = field(default_factory=set)
    score: float = -math.inf
    is_named: bool = False  # whether the names fit an arm and a leg


def find_humanoid(scene: Scene) -> Match:
    """Finds the humanoid among a scene's skeletons. One that carries a mesh wins over its control rig."""
    groups = [own_joints(joints) for joints in skeletons(scene).values()]
    pose, moments = scene.bind_pose(), skin_moments(scene) if groups else {}
    trees = [Tree(scene, joints, pose, None, moments) for joints in groups if len(joints) >= _FEWEST_JOINTS]
    trees = [tree for tree in trees if tree.has_skin] or trees
    best = max((_match_in_any_pose(scene, tree) for tree in trees), key=lambda match: match.score, default=Match())
    return Match() if best.roles and scene.has_bind and _is_creature(scene, best) else best


def own_joints(joints: list[Node]) -> list[Node]:
    """Leaves out helpers, and joints that end an end marker. Each export from Blender to FBX may add one more."""

    def marks_a_marker(name: str) -> bool:
        return name.lower().endswith("_end") and "end" in words_of(name).split()[:-1]

    return [joint for joint in joints if not (joint.is_helper or marks_a_marker(joint.label))]


def match_joints(scene: Scene, joints: list[Node], parents: dict[Node, Node]) -> Match:
    """Finds the humanoid that joints would make in the bind pose, if some had these other parents."""
    depths: dict[Node | None, int] = {None: 0}

    def depth(node: Node | None) -> int:
        if node and node not in depths:
            depths[node] = 1 + depth(parents.get(node, node.parent))
        return depths[node]

    match = _match(Tree(scene, sorted(joints, key=depth), scene.bind_pose(), parents), scene.has_bind)
    return Match() if match.roles and _is_creature(scene, match) else match


def _is_creature(scene: Scene, match: Match) -> bool:
    """Tells whether two of the pairs of limbs that were found belong to a spider, a centaur or a bird, or are ears."""
    at = role_positions(replace(scene, mapping=match.roles), scene.bind_pose())
    torso = np.sum([at[ARMS[side].upper] - at[LEGS[side].upper] for side in Side], axis=0)
    lean, has_wings = degrees_between(torso, Y), "wing" in match.roles[Role.LEFT_LOWER_ARM].label.lower()
    arm, leg = (length(np.diff([at[role] for role in limbs[Side.LEFT]], axis=0)).sum() for limbs in (ARMS, LEGS))
    spans_far = bool(arm > _LONGEST_ARM * (leg + length(torso) / 2))
    if match.is_named and lean < _STOOP and not (has_wings or spans_far):
        return False
    from ...body.legs import NO_LIMB_NAME
    from ...body.plan import Build
    from ...body.search import find_body

    if not match.is_named and all(
        re.search(NO_LIMB_NAME, words_of(match.roles[role].label)) for role in ARMS[Side.LEFT]
    ):
        return True
    if not (plan := find_body(scene)):
        return False
    own = {match.roles[role] for role in LIMB_ROLES}
    other_legs = [leg for leg in plan.limbs("leg").values() if own.isdisjoint(leg.joints)]
    if plan.build is Build.BIRD:
        return has_wings or (TAIL in plan.chains and bool(plan.limbs("leg")) and (lean > _STOOP or spans_far))
    if plan.build is Build.QUADRUPED:  # a long coat has bones that reach the floor too, but close beside the legs
        tips = np.array([leg.tip for leg in plan.limbs("leg").values()])
        return bool(other_legs and plan.limbs("arm") and np.ptp(tips @ plan.forward) > length(torso) / 2)
    return plan.build is Build.MANY_LEGGED and lean > _STOOP


def _match_in_any_pose(scene: Scene, rest: Tree) -> Match:
    """Maps a skeleton by its rest, and also by its saved pose and clips if the rest is not plainly a person's."""

    def at_rest(match: Match) -> Places:
        return {role: rest.positions[rest.joints.index(node)] for role, node in match.roles.items()}

    own = _match(rest, scene.has_bind)
    if own.roles and is_plain(at_rest(own)) and not own.doubtful.intersection(LIMB_ROLES) and own.is_named:
        return own
    saved = [scene.saved_pose()] if scene.has_bind else []
    matches = (
        _match(Tree(scene, rest.joints, pose, None, rest.local_moments), False)
        for pose in (*frames_of_clips(scene, _FRAMES_ASKED), *saved)
    )
    first = next(matches, own)
    if first.roles == own.roles and (
        own.is_named and not own.doubtful if own.roles else rest.has_skin and scene.has_bind
    ):
        return own  # a sure match, or a modelled creature, and one frame agrees
    others = [match for match in (first, *matches) if match.roles and match is not own]
    if not others:
        return own
    agreed = _agreed(others)
    if not can_rest_in(at_rest(agreed)):
        return agreed
    return own if scene.has_bind or (own.roles and is_plain(at_rest(own))) else _agreed([own, *others])


def _agreed(matches: list[Match]) -> Match:
    """Picks the match that shares most with the others, and marks as doubtful the roles that they dispute."""
    matches = [match for match in matches if match.roles]
    votes = Counter(pair for match in matches for pair in match.roles.items())
    best = max(matches, key=lambda match: sum(votes[pair] - len(matches) / 2 for pair in match.roles.items()))
    alike = [match for match in matches if all(match.roles[role] is best.roles[role] for role in LIMB_ROLES)]
    disputed = {role for role in REQUIRED if votes[role, best.roles[role]] <= len(matches) / 2}
    return replace(best, doubtful=disputed | set.intersection(*(match.doubtful for match in alike)))


def _match(tree: Tree, is_bind: bool) -> Match:
    bodies = _best_bodies(tree) if tree.size > 0 else []
    if not bodies:
        return Match()
    best, *rivals = bodies
    if not has_human_posture(tree, best) and (is_bind or not could_be_crawling(tree, best)):
        return Match()
    roles, is_sure_of_sides = assign_roles(tree, best)
    score = best.score + math.log1p(tree.mass.sum()) + _ROLE_BONUS * len(roles)
    nodes = {role: tree.joints[roles[role]] for role in ROLES if role in roles}
    return Match(nodes, _doubtful_roles(tree, best, rivals, roles, is_sure_of_sides), score, best.is_named)


def _best_bodies(tree: Tree) -> list[LimbMatch]:
    """Lists the best body, followed by those that score nearly as well."""
    bodies: list[LimbMatch] = []
    score_to_beat = -math.inf
    for arms, legs in sorted(product(*find_pairs(tree)), key=lambda pairs: -pairs[0].score - pairs[1].score):
        if arms.score + legs.score + MOST_POSTURE_BONUS < score_to_beat:
            break
        if body := join_limbs(tree, arms, legs):
            bodies.append(body)
            score_to_beat = max(score_to_beat, body.score - _CLOSE_CALL)
    return sorted((body for body in bodies if body.score > score_to_beat), key=lambda body: -body.score)


def _doubtful_roles(
    tree: Tree, body: LimbMatch, rivals: list[LimbMatch], roles: dict[Role, int], is_sure_of_sides: bool
) -> set[Role]:
    doubtful = set() if is_sure_of_sides else set(LIMB_ROLES)
    for rival in rivals:
        for limbs, pair in ((ARMS, rival.arms), (LEGS, rival.legs)):
            for part, role in (each for limb in limbs.values() for each in enumerate(limb)):
                gap = min(tree.distance(roles[role], limb.joints[part]) for limb in pair.limbs)
                if gap > _ONE_PLACE * tree.size:  # joints that start at one place move as one, as palm bones do
                    doubtful.add(role)
    is_far = tree.distance(roles[Role.HIPS], roles[Role.LEFT_UPPER_LEG]) > body.legs.limbs[0].length
    if is_far and tree.is_above(body.arms.fork, body.legs.fork):  # the trunk is one bone, so the root was taken as hips
        doubtful |= {Role.HIPS, Role.SPINE}
    return doubtful | _misnamed_roles(tree, roles)


def _misnamed_roles(tree: Tree, roles: dict[Role, int]) -> set[Role]:
    """Finds the roles whose joints are named as other parts, and a head that passes over a named one."""
    found = set()
    for limbs, wanted in ((ARMS, ARM_HINTS), (LEGS, LEG_HINTS)):
        for limb in limbs.values():
            for role, hint in zip(limb, wanted, strict=True):
                own, above = (tree.hints[joint] & LIMB_PARTS for joint in (roles[role], tree.parents[roles[role]]))
                if own and hint not in own and own != above:
                    found.add(role)
    heads = [joint for joint, mass in enumerate(tree.mass) if mass and tree.is_named(joint, Hint.HEAD)]
    if heads and not any(tree.is_above(*pair) for head in heads for pair in permutations((head, roles[Role.HEAD]))):
        found.add(Role.HEAD)
    if is_other_part(tree, roles[Role.HEAD], next(roles[role] for role in reversed(SPINE) if role in roles)):
        found.add(Role.HEAD)
    return found
