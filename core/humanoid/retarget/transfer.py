"""Puts the clips of other scenes on a character."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from copy import copy
from functools import cached_property
from pathlib import Path

import numpy as np

from ...errors import TruePoseError, naming
from ...maths import quaternion, trs
from ...model.clip import Clip, Track, WeightChannel
from ...model.roles import Role
from ...model.scene import Node, Scene
from ...names import NamePool
from ...report import Report, listing
from ...rig.bind import find_bind_pose
from ...rig.normalize import is_normalized, normalize_rig
from ..mapping.bone_names import without_namespace
from ..mapping.search import find_humanoid
from ..poses.figure import Figure
from ..poses.generate import reference_base, stand
from ..poses.reference import is_humanoid
from .retargeter import Retargeter
from .same_rig import SameRig, borrow_pose, pair_by_name

# By whether both rest poses are known: the roles whose axes are compared, and the degrees that show other axes.
_COMPARED = {True: ("Arm", "Leg", "Hand", "Foot", "hips", "spine", "hest", "neck", "head"), False: ("Arm", "Leg")}
_ROLLED = {True: 10, False: 40}


class Transfer:
    def __init__(
        self, character: Scene, report: Report, *, plant_feet: bool = False, pose_source: Scene | None = None
    ) -> None:
        """`character`'s mapping is settled. `pose_source` lends its reference pose to clips of its rig."""
        self._character, self._report, self._plant_feet, self._lender = character, report, plant_feet, pose_source
        self._names = NamePool(clip.name for clip in (*character.clips, *character.poses))
        self._mappings: dict[object, dict[Role, str]] = {}
        self._last_stood: tuple[object, Figure] | None = None
        self._retargeter: Retargeter | None = None
        self.unmatched: dict[Clip, int] = {}  # for each new clip, how many of its source's channels found no target

    def add_files(self, paths: Iterable[Path], read: Callable[[Path], Scene]) -> list[Clip]:
        """A file that fails is named in the report's errors, and does not stop the others."""
        added = []
        for path in paths:
            try:
                with naming(path):
                    added += self.add(read(path), path.stem)
            except TruePoseError as error:
                self._report.errors.append(str(error))
        return added

    def add(self, source: Scene, name: str, *, names_lone_clip: bool = True) -> list[Clip]:
        if not source.clips:
            raise TruePoseError("it has no animation")
        _as_a_rig(source)
        carry, used = self._method(source, name)
        added = []
        for clip in source.clips:
            result = carry(clip)
            result.weights = self._weights(source, clip, name)
            wanted = name if names_lone_clip and len(source.clips) == 1 else clip.name or name
            result.name = self._names.take(f"{name}_{wanted}" if wanted in self._names and wanted != name else wanted)
            self.unmatched[result] = clip.count_unmatched_channels(used)
            if lost := _moving_labels(source, clip, used):
                self._report.warn(f"In '{name}', the channels of {listing(lost)} found no target")
            added.append(result)
        self._character.clips += added
        return added

    @cached_property
    def _figure(self) -> Figure:
        return stand(self._character, "TPose", *reference_base(self._character))

    def _method(self, source: Scene, name: str) -> tuple[Callable[[Clip], Clip], set[str]]:
        """What turns the source's clips into the character's, and the source nodes that this reads."""
        character, pairs = self._character, pair_by_name(source, self._character)
        same = SameRig(source, character, pairs) if pairs else None
        same = same if same and same.has_same_offsets() else None
        has_binds = source.has_bind and character.has_bind
        if same and (same.has_same_rests() if has_binds else not is_humanoid(character)):
            return same.carry, same.used
        self._map(source)
        if not (is_humanoid(source) and is_humanoid(character)):
            if same and not has_binds:
                return same.carry, same.used
            who = "its own skeleton" if is_humanoid(character) else "the character"
            raise TruePoseError(f"it cannot be mapped: it is not on the character's rig, and {who} is not a humanoid")
        figure = self._source_figure(source, name)
        if same and _has_same_axes(figure, self._figure, pairs, has_binds):
            return same.carry, same.used
        retargeter = self._retargeter = Retargeter(figure, self._figure, self._retargeter)
        return lambda clip: retargeter.carry(clip, self._plant_feet), retargeter.used

    def _map(self, source: Scene) -> None:
        """A folder's files are mostly of one rig, which is mapped once."""
        if source.mapping is not None:
            return
        rig = tuple((node.name, node.parent and node.parent.name) for node in source.joints())
        if not self._mappings.get(rig):
            self._mappings[rig] = {role: node.name for role, node in find_humanoid(source).roles.items()}
        nodes = {node.name: node for node in source.nodes}
        source.mapping = {role: nodes[name] for role, name in self._mappings[rig].items()}

    def _source_figure(self, source: Scene, name: str) -> Figure:
        if self._lender:
            borrowed = borrow_pose(source, self._lender, reference_base(self._lender)[0])
            if borrowed is not None:
                return stand(source, "TPose", borrowed, is_neutral=True)
            self._report.warn(f"'{name}' is not on the rig of the borrowed pose, so it uses its own")
        base, is_neutral = reference_base(source)
        roles = tuple((role, node.name) for role, node in (source.mapping or {}).items())
        key = tuple(source.index()), source.parents().tobytes(), base.tobytes(), is_neutral, roles
        if self._last_stood is None or self._last_stood[0] != key or self._last_stood[1].is_estimated:
            self._last_stood = key, stand(source, "TPose", base, is_neutral)
        figure = copy(self._last_stood[1])  # files that rest alike stand alike
        figure.scene = source
        return figure

    def _weights(self, source: Scene, clip: Clip, name: str) -> list[WeightChannel]:
        """By shape name. Where several meshes have the shape, the one of the same name has the last word."""
        labels, found, lost = {node.name: node.label for node in source.nodes}, {}, []
        shapes: dict[str, list[tuple[Node, str]]] = {}
        for node in self._character.nodes:
            for shape in node.mesh.shapes if node.mesh else []:
                shapes.setdefault(without_namespace(shape.name), []).append((node, shape.name))
        for channel in clip.weights:
            for node, shape_name in shapes.get(without_namespace(channel.shape), []):
                is_namesake = without_namespace(node.label) == without_namespace(labels[channel.target])
                if is_namesake or (node.name, shape_name) not in found:
                    found[node.name, shape_name] = Track(channel.track.times, channel.track.values)
            if without_namespace(channel.shape) not in shapes:
                lost.append(channel.shape)
        if lost:
            self._report.warn(f"In '{name}', the blend shapes {listing(lost)} found no target")
        return [WeightChannel(*key, track) for key, track in found.items()]


def _as_a_rig(source: Scene) -> None:
    """Some files hold a clip on plain nodes, with no joints declared."""
    if not source.joints():
        for node in source.nodes:
            node.is_joint = not (node.has_rigid_content and not any(n.parent is node for n in source.nodes))
        find_bind_pose(source)
    if not is_normalized(source):
        normalize_rig(source, Report(), edit_meshes=True)


def _has_same_axes(theirs: Figure, ours: Figure, pairs: dict[Node, Node], has_binds: bool) -> bool:
    """Offsets cannot show a bone that is rolled about its own length, but the two T-poses do."""
    index = theirs.scene.index()
    rows = [row for role, row in ours.rows.items() if role.endswith(_COMPARED[has_binds])]
    rows = [row for row in rows if ours.scene.nodes[row] in pairs]
    namesakes = [index[pairs[ours.scene.nodes[row]].name] for row in rows]
    turns = (quaternion.from_matrix(trs.axes_of(worlds)) for worlds in (theirs.worlds[namesakes], ours.worlds[rows]))
    return bool(quaternion.angle_between(*turns).max() < np.radians(_ROLLED[has_binds]))


def _moving_labels(source: Scene, clip: Clip, used: set[str]) -> list[str]:
    return [
        node.label or node.name
        for node in source.nodes
        if node.name not in used and (channel := clip.transforms.get(node.name))
        if any(np.abs(track.values - track.values[0]).max() > 1e-4 for track in channel.tracks.values())
    ]
