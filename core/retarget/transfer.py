"""Puts the clips of other scenes on a character."""

from __future__ import annotations

from collections.abc import Callable
from copy import copy
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ..animation.appearance import match_appearance, unmatched_appearance
from ..errors import TruePoseError
from ..humanoid.lacking_joints import add_joints_like
from ..humanoid.loose_limbs import join_loose_limbs
from ..humanoid.mapping.file import MappingFile, apply_mapping_file, lacking_bones
from ..humanoid.mapping.search import find_humanoid
from ..humanoid.poses.figure import Figure
from ..humanoid.poses.generate import posed_figure, reference_base
from ..humanoid.poses.reference import is_humanoid
from ..humanoid.puppets import pivots_of, with_joints
from ..maths import quaternion, trs
from ..model.clip import EXPRESSION, WEIGHTS, Clip, Target
from ..model.paths import PathScene
from ..model.roles import LIMB_ROLES, LIMBS, TRUNK, Role
from ..model.scene import Node, Scene
from ..model.track import Track
from ..report import Report, listing
from ..rig.bind import find_bind_pose
from ..rig.normalize import is_normalized, normalize_rig
from .by_path import Bound, bind_paths
from .copier import copy_clip, needs_fitting
from .faces import FaceTransfer
from .fitting import Fit, Fitter
from .retargeter import Retargeter
from .same_rig import SameRig, borrow_pose, pair_same_rig

if TYPE_CHECKING:
    from .creatures.matching import Matcher

# Two T-poses have the same bone axes if these roles differ by less than this many degrees. A T-pose that was
# estimated from clips is rough, and only reliable in the arms and legs.
_EXACT_AXES = (*TRUNK, *LIMB_ROLES), 10
_ESTIMATED_AXES = tuple(role for limb in LIMBS for role in (limb.upper, limb.lower)), 40
_MOST_ROLES_NAMED = 4
_LEAST_MOTION = 1e-4  # a track whose values change by less is still


class Transfer:
    def __init__(
        self,
        character: Scene,
        report: Report,
        *,
        plant_feet: bool = False,
        pose_source: Scene | None = None,
        mapping_file: MappingFile | None = None,
    ) -> None:
        """Prepares a character, which must have its mapping.

        Sources on the rig of `pose_source` use its reference pose, and those that have the bones of `mapping_file` are
        mapped by it.
        """
        self._mapping_file, character = mapping_file, with_joints(character)
        self._character, self._report, self._plant_feet, self._pose_source = character, report, plant_feet, pose_source
        self._matches: dict[object, tuple[dict[Role, str], set[Role]]] = {}
        self._last_t_pose: tuple[object, Figure] | None = None
        self._retargeter: Retargeter | None = None
        self._faces = FaceTransfer(character)

    def forget_sources(self) -> None:
        """Makes what comes next independent of the files so far, whose mappings would otherwise be used again."""
        self._matches.clear()

    def clips_from(self, source: Scene, name: str, *, contacts: bool | None = False) -> list[Clip]:
        """Gives the source's clips as the character would play them, and leaves the character as it is.

        A clip that would lose all of its motion is left out, with an error. If every clip would, this raises.
        `name` is what the source is called. `contacts` includes planted feet. None keeps them too, but leaves a clip of
        the character's own build as it is.
        """
        if not source.clips:
            raise TruePoseError("it has no animation")
        declare_joints(source)
        if not is_normalized(source):
            normalize_rig(source, Report(), edit_meshes=True)
        needs_roles = source.mapping is None and is_humanoid(self._character) and not isinstance(source, PathScene)
        if needs_roles:
            add_joints_like(source, self._character)
        if needs_roles and not self._match(source)[0]:
            join_loose_limbs(source, like=self._character)
        without = Fit.PLANTED_FEET if self._plant_feet else Fit.FLOOR
        fit = {True: Fit.STATED_CONTACTS, None: Fit.CONTACTS, False: without}[contacts]
        head = None if isinstance(source, PathScene) else self._faces.head_of_take(source, self._mapping_file)
        if isinstance(source, PathScene):
            convert, used, strays = self._by_paths(source, name, fit)
        elif head is not None:
            convert, used, strays = _without_motion, head, []
        else:
            (convert, used), strays = self._choose_method(source, name, fit), []
        added, failures = [], []
        for clip in source.clips:
            result = convert(clip)
            lost, read = self._faces.play(source, clip, result, self._mapping_file, turns_head=bool(head))
            result.tracks |= (looks := match_appearance(self._character, source, clip))
            if unmatched := unmatched_appearance(clip, looks):
                self._report.warn("unmatched-appearance", unmatched, about=[name], file=name)
            result.name, result.take, result.start = clip.name, clip.take, clip.start
            result.loops, result.events, result.properties = clip.loops, clip.events, clip.properties
            lost_nodes = _unused_moving_nodes(source, clip, used | read) + strays
            lost_motion = lost_nodes + [
                each.key for each in lost if each not in clip.tracks or _moves(clip.tracks[each])
            ]
            if lost_motion and not any(map(_moves, result.tracks.values())):
                failures.append(
                    f"the clip '{clip.take or clip.name or name}' would be still, because the character has no "
                    f"target for anything that it moves: {listing(lost_motion)}"
                )
                continue
            result.unmatched_channels = clip.count_unmatched_channels(used | read) + len(strays)
            self._warn_of_losses(name, lost_nodes, lost)
            added.append(result)
        if not added:
            raise TruePoseError(failures[0])
        self._report.errors += [f"{source.file or name}: {failure}" for failure in failures]
        return added

    def _warn_of_losses(self, name: str, nodes: list[str], face: dict[Target, bool]) -> None:
        if nodes:
            self._report.warn("unmatched-channels", nodes, about=[name], file=name)
        for target, is_visible in face.items():
            code = "unmatched-expressions" if target.path == EXPRESSION else "unmatched-blend-shapes"
            self._report.warn(code, [target.key], about=[name], is_note=not is_visible, file=name)

    @cached_property
    def _target_figure(self) -> Figure:
        return posed_figure(self._character, "TPose", *reference_base(self._character))

    @cached_property
    def _matcher(self) -> Matcher:
        from .creatures.matching import Matcher

        return Matcher(self._character, self._target_figure if is_humanoid(self._character) else None, self._report)

    @cached_property
    def _fitter(self) -> Fitter:
        return Fitter(self._target_figure, self._report)

    def _by_paths(self, source: PathScene, name: str, fit: Fit) -> tuple[Callable[[Clip], Clip], set[str], list[str]]:
        """Chooses how to carry a clip that has no rest pose. Also gives the moving paths that lead to no node."""
        character, take = self._character, source.clips[0]
        bound = bind_paths(character, source.by_path)
        moving = {target.node for target, track in source.by_path.items() if _moves(track)}
        strays = [path.rpartition("/")[2] or "the Animator's own object" for path in bound.unmatched if path in moving]
        if source.mapping:
            convert, used = self._choose_method(source, name, fit)
            return lambda clip: self._with_extras(convert(clip), clip, source, bound), used, strays
        has_skeleton = sum(target.path == "translation" for target in source.by_path) >= len(LIMB_ROLES)
        if not bound.is_own_rig and has_skeleton:
            return *self._choose_method(source, name, fit), []
        if source.by_path and not bound.tracks and not take.on(WEIGHTS):
            paths = listing(bound.unmatched, 3)
            raise TruePoseError(
                f"it is not on the character's rig, and holds too little of its own to retarget: {paths}"
            )
        result = Clip(take.name, take.duration, bound.tracks)
        take.remove(trs.PATHS)  # its own nodes are no skeleton to compare the result with
        return lambda _: result, set(), strays

    def _with_extras(self, result: Clip, take: Clip, source: PathScene, bound: Bound) -> Clip:
        """Adds the tracks of nodes that have no muscle, such as hair, and leaves still what no muscle drove."""
        mapping = self._character.mapping or {}
        if source.driven_roles is not None:
            driven = {mapping[role].name for role in source.driven_roles if role in mapping}
            result.remove(trs.PATHS, result.moved_nodes() - driven)
            take.remove(trs.PATHS)
        body = {each.name for node in mapping.values() for each in (node, *node.ancestors())}
        if bound.is_own_rig:
            result.tracks |= {target: track for target, track in bound.tracks.items() if target.node not in body}
        return result

    def _choose_method(self, source: Scene, name: str, fit: Fit) -> tuple[Callable[[Clip], Clip], set[str]]:
        """Chooses between copying and retargeting. Returns what converts a clip, and the source nodes that it reads."""
        character, pairs = self._character, pair_same_rig(source, self._character)

        def warn_of_shear(joint: Node) -> None:
            self._report.warn("stretch-not-copied", [joint.label], about=[name], file=name)

        same = SameRig(source, character, pairs, warn_of_shear) if pairs else None
        same = same if same and same.has_same_offsets() else None
        has_binds = source.has_bind and character.has_bind
        is_copied = same and (same.has_same_rests() if has_binds else not is_humanoid(character))
        if (
            same
            and is_copied
            and (is_humanoid(character) or same.has_same_proportions or not self._matcher.has_known_build)
        ):
            return self._copying(same, name, fit), same.used
        self._map(source, name)
        if not (is_humanoid(source) and is_humanoid(character)):
            if same and not has_binds and is_humanoid(character):
                return same.copy_clip, same.used
            by_plan = self._matcher.retargeter(
                source, name, self._source_figure(source, name) if is_humanoid(source) else None, pairs
            )
            return lambda clip: by_plan.retarget(clip, fit >= Fit.PLANTED_FEET), by_plan.used
        figure = self._source_figure(source, name)
        if same and _has_same_axes(figure, self._target_figure, pairs, has_binds):
            return self._copying(same, name, fit, figure), same.used
        retargeter = self._retargeter = Retargeter(figure, self._fitter, self._retargeter)
        return lambda clip: retargeter.retarget(clip, fit), retargeter.used

    def _copying(self, same: SameRig, name: str, fit: Fit, figure: Figure | None = None) -> Callable[[Clip], Clip]:
        """Gives the function that copies clips of the same rig. `figure` is the source's, if it is made already."""
        if not is_humanoid(self._character):
            return same.copy_clip
        if not needs_fitting(same, fit):
            figure = None
        elif figure is None:
            self._map(same.source, name)
            figure = self._source_figure(same.source, name) if is_humanoid(same.source) else None
        return lambda clip: copy_clip(clip, same, self._fitter, figure, fit)

    def _map(self, source: Scene, name: str) -> None:
        doubtful = self._find_mapping(source) if source.mapping is None else set()
        if self._mapping_file:
            # A folder may hold clips of several rigs, and the mapping is for those that have its bones.
            if (lacking := lacking_bones(source, self._mapping_file)) and is_humanoid(source):
                self._report.warn("clip-mapping-unused", [name], bone=listing(lacking, 1))
            else:
                apply_mapping_file(source, self._mapping_file)
                doubtful = set()
        if doubtful:
            self._report.warn("doubtful-clip-mapping", [name], roles=listing(sorted(doubtful), _MOST_ROLES_NAMED))

    def _find_mapping(self, source: Scene) -> set[Role]:
        """Gives the doubtful roles."""
        (names, doubtful), nodes = self._match(source), {node.name: node for node in source.nodes}
        source.mapping = {role: nodes[name] for role, name in names.items()}
        return doubtful

    def _match(self, source: Scene) -> tuple[dict[Role, str], set[Role]]:
        """Names each role's joint, and the doubtful roles. A sure match serves each later file of the same rig."""
        rig = tuple((node.name, node.parent and node.parent.name) for node in source.joints())
        names, doubtful = self._matches.get(rig, ({}, set()))
        if not names or doubtful.intersection(LIMB_ROLES):
            match = find_humanoid(source)
            names, doubtful = self._matches[rig] = {role: n.name for role, n in match.roles.items()}, match.doubtful
        return names, doubtful

    def _source_figure(self, source: Scene, name: str) -> Figure:
        if self._pose_source:
            borrowed = borrow_pose(source, self._pose_source, reference_base(self._pose_source)[0])
            if borrowed is not None:
                return posed_figure(source, "TPose", borrowed, is_neutral=True)
            self._report.warn("borrowed-pose-unused", [name])
        base, is_neutral = reference_base(source)
        roles = tuple((role, node.name) for role, node in (source.mapping or {}).items())
        key = tuple(source.index()), source.parents().tobytes(), base.tobytes(), is_neutral, roles
        if self._last_t_pose is None or self._last_t_pose[0] != key or self._last_t_pose[1].is_estimated:
            self._last_t_pose = key, posed_figure(source, "TPose", base, is_neutral)
        figure = copy(self._last_t_pose[1])  # files with the same rest pose have the same T-pose
        figure.scene = source
        return figure


def _without_motion(clip: Clip) -> Clip:
    return Clip("", clip.duration)


def declare_joints(source: Scene) -> None:
    """Marks plain nodes as joints in a clip's file that declares none."""
    if not source.joints():
        pivots, parents = pivots_of(source), {node.parent for node in source.nodes}
        for node in source.nodes:
            node.is_joint = node in parents or node in pivots or not node.has_rigid_content
        find_bind_pose(source)
        source.has_bind |= bool(pivots)  # a puppet is saved as it was modelled


def _has_same_axes(source: Figure, target: Figure, pairs: dict[Node, Node], has_binds: bool) -> bool:
    """Tells whether both rigs have the same bone axes.

    Offsets cannot show a bone that is rolled about its own length, but the two T-poses do.
    """
    index, (roles, most_degrees) = source.scene.index(), _EXACT_AXES if has_binds else _ESTIMATED_AXES
    rows = [row for role, row in target.rows.items() if role in roles and target.scene.nodes[row] in pairs]
    source_rows = [index[pairs[target.scene.nodes[row]].name] for row in rows]
    turns = (
        quaternion.from_matrix(trs.axes_of(worlds)) for worlds in (source.worlds[source_rows], target.worlds[rows])
    )
    return bool(quaternion.angle_between(*turns).max() < np.radians(most_degrees))


def _unused_moving_nodes(source: Scene, clip: Clip, used: set[str]) -> list[str]:
    return [
        node.label or node.name
        for node in source.nodes
        if node.name not in used and any(map(_moves, clip.motion_of(node.name).values()))
    ]


def _moves(track: Track) -> bool:
    return track.moves(_LEAST_MOTION)
