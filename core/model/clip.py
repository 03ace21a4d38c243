"""A clip is tracks, each with a target: a property of a node, such as its rotation or a blend shape's weight."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, cast, get_args

import numpy as np

from ..maths import trs
from ..maths.arrays import Array
from ..recipes.recipe import ClipEdit
from .material import Slot
from .track import Kind, Track

RESET = "RESET"  # Godot's clip of one key, which is neither motion nor a reference pose
_NAMES_THAT_SAY_NOTHING = {"", "mixamo.com", "take001", "take01", "take1", "defaulttake", "animstack", "unrealtake"}


WEIGHTS = "weights"  # of a node's blend shapes
EXPRESSION = "expression"  # of any face, so it has no node until it is played on one
VISIBLE = "visible"  # whether a node's own mesh and light show, which says nothing of the nodes below it
BASE_COLOR, OPACITY, EMISSION = "base_color", "opacity", "emission"  # each multiplies its texture
OFFSETS: dict[str, Slot] = {f"{slot}_offset": slot for slot in get_args(Slot)}  # of each texture's placement
MATERIAL_PATHS = (BASE_COLOR, OPACITY, EMISSION, *OFFSETS)  # of one of a node's materials
CAMERA_PATHS = ("yfov", "xmag", "ymag", "znear", "zfar")  # as glTF has them
LIGHT_PATHS = ("color", "intensity", "innerConeAngle", "outerConeAngle")
APPEARANCE = (VISIBLE, *MATERIAL_PATHS, *CAMERA_PATHS, *LIGHT_PATHS)
CONTENT = (WEIGHTS, *APPEARANCE)  # all that belongs to what a node holds, and goes wherever that does
# Every property that a clip can animate, by its path.
KINDS = {
    "translation": Kind.VECTOR,
    "rotation": Kind.ROTATION,
    "scale": Kind.VECTOR,
    WEIGHTS: Kind.WEIGHT,
    EXPRESSION: Kind.WEIGHT,
    VISIBLE: Kind.SWITCH,
    **dict.fromkeys((BASE_COLOR, OPACITY, EMISSION, *CAMERA_PATHS, *LIGHT_PATHS), Kind.LEVEL),
    **dict.fromkeys(OFFSETS, Kind.OFFSET),
}


class Target(NamedTuple):
    node: str  # its name
    path: str
    key: str = ""  # which blend shape, expression or material, by its name


class Event(NamedTuple):
    name: str
    seconds: float


class Source(NamedTuple):
    """The skeleton that a borrowed clip was made on, as it plays the clip."""

    file: str  # its stem
    roles: tuple[str, ...]  # of each joint: a humanoid's role, or the part of a creature's body
    parents: tuple[int, ...]
    quarters: int  # how far it faces from +Z at rest, in quarter turns about +Y
    places: Track  # three numbers for each joint: where it is in the world

    def at(self, times: Array) -> Array:
        """Gives positions shaped (time, joint, 3)."""
        return self.places.sample(times).reshape(len(times), -1, 3)

    def transformed(self, linear: Array) -> Source:
        values = self.places.values.reshape(-1, 3) @ linear.T
        return self._replace(places=Track(self.places.times, values.reshape(self.places.values.shape), Kind.VECTOR))


@dataclass(eq=False)
class Clip:
    name: str
    duration: float = 0
    tracks: dict[Target, Track] = field(default_factory=dict)
    pose_type: str | None = None  # set on a reference pose
    start: float = 0  # seconds: where it begins on its file's own timeline
    take: str | None = None  # its file's name for it, if it has been given another
    has_other_channels: bool = False  # in its glTF, which the model cannot hold: a material's roughness, say
    pointers: frozenset[str] = frozenset()  # those of its glTF that its tracks of appearance were read from
    is_layer: bool = False  # whether it plays on top of others, as an expression does, and so keys only what it moves
    loops: bool = False
    events: tuple[Event, ...] = ()
    keeps_keys: bool = False  # for a glTF's own clip, which is not reduced again
    edit: ClipEdit = field(default_factory=ClipEdit)  # what is still to be made of it
    unmatched_channels: int | None = None  # for a clip from another file: how many of its channels found no target
    source: Source | None = None  # for a clip from another file
    properties: dict[str, Any] = field(default_factory=dict)

    def validate(self) -> None:
        """Asserts that each track is of its target's kind, and has finite keys in order."""
        for target, track in self.tracks.items():
            assert track.kind is KINDS[target.path], (self.name, target)
            assert len(track.values) == len(track.times) > 0 and (np.diff(track.times) >= 0).all(), (self.name, target)
            assert np.isfinite(track.values).all(), (self.name, target)

    def track(self, node: str, path: str, key: str = "") -> Track | None:
        return self.tracks.get(cast(Target, (node, path, key)))  # an equal tuple is made three times as fast

    def set_track(self, node: str, path: str, track: Track, key: str = "") -> None:
        self.tracks[Target(node, path, key)] = track

    def set_keys(self, node: str, path: str, times: Array, values: Array, key: str = "") -> None:
        self.tracks[Target(node, path, key)] = Track(times, values, KINDS[path])

    def hold(self, node: str, path: str, value: Array | float, key: str = "") -> None:
        self.tracks[Target(node, path, key)] = Track.constant(value, KINDS[path])

    def set_motion(self, node: str, times: Array, transforms: Array) -> None:
        for path, part in trs.PATHS.items():
            self.set_keys(node, path, times, transforms[:, part])

    def on(self, *paths: str) -> dict[Target, Track]:
        """Gives the tracks of these properties."""
        return {target: track for target, track in self.tracks.items() if target.path in paths}

    def motion(self) -> dict[Target, Track]:
        """Gives the tracks of the nodes' transforms."""
        return self.on(*trs.PATHS)

    def motion_of(self, node: str) -> dict[str, Track]:
        """Gives the tracks of one node's transform, by path."""
        return {path: track for path in trs.PATHS if (track := self.track(node, path))}

    def moved_nodes(self) -> set[str]:
        return {target.node for target in self.tracks if target.path in trs.PATHS}

    def animated_nodes(self) -> set[str]:
        """Gives the moved nodes that have more than one key, and so are not merely held in a pose."""
        return {target.node for target, track in self.motion().items() if len(track.times) > 1}

    def remove(self, paths: Collection[str], nodes: Collection[str] | None = None) -> None:
        """Removes the tracks of these properties, from some nodes or from all."""
        self.tracks = {
            target: track
            for target, track in self.tracks.items()
            if target.path not in paths or (nodes is not None and target.node not in nodes)
        }

    def count_unmatched_channels(self, joints: Collection[str]) -> int:
        """Counts the nodes that it moves and that are none of these joints."""
        return len(self.moved_nodes().difference(joints))

    def summary(self, joints: Collection[str]) -> dict[str, Any]:
        """Describes it as reports and `inspect` list a clip."""
        unmatched = (
            self.count_unmatched_channels(joints) if self.unmatched_channels is None else self.unmatched_channels
        )
        return {
            "name": self.name,
            "duration": self.duration,
            "channels": len(self.moved_nodes()) + len(self.on(*CONTENT)),
            "unmatched_channels": unmatched,
        } | self.marks()

    def marks(self) -> dict[str, Any]:
        """Gives its loop and its events, as reports and a glTF's `extras` state them."""
        marks = {"loop": self.loops, "events": [event._asdict() for event in self.events]}
        return {key: value for key, value in marks.items() if value}

    def name_in_file(self, stem: str, is_lone: bool) -> str:
        """Gives the clip's name, or the file's if it has none or is the file's only clip."""
        return stem if is_lone or not self.name else self.name

    def copy(self) -> Clip:
        """Makes a copy that shares the arrays, which no step writes into."""
        clip = self.mapped(lambda track: Track(track.times, track.values, track.kind, track.spline), self.duration)
        kept = ("start", "take", "loops", "events", "edit", "has_other_channels", "is_layer")
        return replace(clip, **{name: getattr(self, name) for name in kept})

    def mapped(self, change: Callable[[Track], Track], duration: float) -> Clip:
        """Makes a new clip of the same name, with each track changed."""
        clip = Clip(self.name, duration, unmatched_channels=self.unmatched_channels, properties=self.properties)
        clip.is_layer = self.is_layer
        clip.tracks = {target: change(track) for target, track in self.tracks.items()}
        clip.source = self.source and self.source._replace(places=change(self.source.places))
        return clip


def name_lone_clip(clips: list[Clip], file_stem: str) -> None:
    """Names a file's only clip after the file, if its own name says nothing, as "Take 001" does."""
    if len(clips) == 1:
        parts = ["".join(part.lower().split()).replace("_", "") for part in clips[0].name.split("|")]
        if parts[-1] in _NAMES_THAT_SAY_NOTHING or "mixamo.com" in parts:
            clips[0].take, clips[0].name = clips[0].name, file_stem
