"""Puts the parts of an FBX file together into a scene."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ... import limits
from ...errors import TruePoseError
from ...garbage import collection_paused
from ...maths import trs
from ...maths.arrays import Array, median
from ...maths.tolerances import LARGEST_NUMBER
from ...model.appearance import Values, optics_values
from ...model.clip import name_lone_clip
from ...model.mesh import Mesh
from ...model.optics import Camera, Light
from ...model.scene import Node, Scene
from ...model.space import Space, require_unit, turn_to_y_up
from ...names.spelling import NamePool
from ...options import ReadOptions
from ...project.project import Project
from ...report import Report
from .appearance import Look, Property, add_looks
from .chain import CHAIN_PROPERTIES, Chain, Models, geometric_transforms
from .clips import Placement, TakeSampler, Targets
from .document import Document, Object
from .element import decode
from .geometry import read_mesh
from .materials import MaterialReader
from .optics import CAMERA_AXES, LIGHT_AXES, read_camera, read_light
from .shapes import ShapeChannel, read_shapes
from .skins import BindPose, bound_scales, read_skin, without_leftovers
from .takes import Frames, Take, read_takes, widened
from .visibility import VISIBILITY, read_visibility

_JOINT_KINDS = (b"LimbNode", b"Limb", b"Root")
_CURVES = "Curves and lines"  # which have no surface to draw, and are mostly the controls of a rig
_NOT_CARRIED = {
    "NURBS geometry": (b"Nurb", b"Nurbs", b"NurbsSurface", b"TrimNurbsSurface", b"Patch"),
    _CURVES: (b"NurbsCurve", b"Line"),
    "Vertex caches": (b"VertexCacheDeformer",),
}


class FbxModel(NamedTuple):
    """A scene, with what else another program's view of the file depends on."""

    scene: Scene
    pivots: dict[Node, Array]  # in a node's own space, if not at its origin. A curve has none, as in Unity
    sliders: list[ShapeChannel]  # in the file's order
    material_report: Report  # which matters only while the file's own materials are used


def read_fbx(path: Path, options: ReadOptions, project: Project, report: Report) -> Scene:
    model = read_fbx_model(path, options, project, report, keeps_materials=True)
    report.adopt(model.material_report)
    return model.scene


def read_fbx_model(
    path: Path,
    options: ReadOptions,
    project: Project,
    report: Report,
    wanted: Sequence[Frames] = (),
    *,
    keeps_materials: bool = False,
) -> FbxModel:
    """Reads an FBX file as a model.

    A take is read beyond its stated range where `wanted` frames lie there, and it has keys for them. Materials are
    animated only if the caller `keeps_materials`, and does not put others in their place.
    """
    with collection_paused():
        return _Reader(path, Document(project.read(path)), options, report, keeps_materials).read(wanted)


class _Reader:
    def __init__(
        self, path: Path, document: Document, options: ReadOptions, report: Report, keeps_materials: bool
    ) -> None:
        self._keeps_materials = keeps_materials
        self._path, self._options, self._report = path, options, report
        self._document, self._material_report = document, Report()
        unit = self._document.metres_per_unit if options.source_unit is None else options.source_unit
        self._metres = require_unit(unit)
        self._scene = Scene(fps=self._document.fps)
        self._nodes: dict[Object, Node] = {}
        self._channels: list[ShapeChannel] = []
        self._looks: list[Look] = []
        self._levels: set[Node] = set()  # of LOD groups

    @np.errstate(all="ignore")  # what is not finite is refused below
    def read(self, wanted: Sequence[Frames]) -> FbxModel:
        """Gives a scene whose numbers are all finite, and whose indices are all in range."""
        scene, document, up = self._scene, self._document, self._options.source_up
        turn = turn_to_y_up(up) if up else document.turn_to_gltf
        models, takes = self._read_hierarchy(), read_takes(document)
        takes = [widened(take, wanted, scene.fps, len(takes) == 1) for take in takes]
        samplers = [TakeSampler(take, models, scene.fps) for take in takes]
        placed = self._place(models, samplers)
        self._read_meshes(self._checked_worlds())
        self._read_attributes()
        scene.sort()
        clips = {sampler: sampler.empty_clip() for sampler in samplers}
        switches = [(clip, sampler.switches(models.objects)) for sampler, clip in clips.items()]
        read_visibility(document, scene, self._nodes, self._levels, switches)
        carried = [add_looks(clip, sampler, self._looks) for sampler, clip in clips.items()]
        document.root.release_file()  # a long take needs the room for its tracks
        if samplers:
            targets, names = Targets(scene, placed, self._channels), NamePool()
            for sampler, clip in clips.items():
                sampler.add_motion(clip, targets)
            scene.clips = [clip for clip in clips.values() if clip.tracks]
            name_lone_clip(scene.clips, self._path.stem)
            for clip in scene.clips:
                clip.name = names.take(clip.name or "Take")
        self._report_losses(takes, set().union(*carried))
        scene.facts = self._facts(models, turn)
        content = _blenders_content_space(scene, turn, self._metres) if document.is_from_blender and not up else None
        scene.space = Space(turn, self._metres, content, CAMERA_AXES, LIGHT_AXES)
        pivots = zip(models.objects, models.saved[b"RotationPivot"], strict=True)
        by_node = {
            self._nodes[model]: pivot for model, pivot in pivots if pivot.any() and model.subkind != b"NurbsCurve"
        }
        return FbxModel(scene, by_node, self._channels, self._material_report)

    def _read_hierarchy(self) -> Models:
        models = [m for m in self._document.objects(b"Model") if not _is_viewport_furniture(m)]
        limits.require(len(models), limits.NODES, "the number of nodes")
        for model in models:
            self._nodes[model] = self._scene.add(
                model.name,
                is_joint=model.subkind in _JOINT_KINDS,
                properties=model.custom_properties(),
            )
        for model in models:
            for child, name_of_property in model.sources:
                if child in self._nodes and not name_of_property:
                    self._nodes[child].parent = self._nodes[model]
        self._scene.sort()
        model_of = {node: model for model, node in self._nodes.items()}
        return Models(
            [model_of[node] for node in self._scene.nodes], self._scene.parents(), lambda: bound_scales(self._document)
        )

    def _place(self, models: Models, samplers: list[TakeSampler]) -> list[Placement]:
        chain, rows = Chain(models, None), np.arange(len(models.objects))
        translation, rotation, scale, undo, folded = (
            part(rows, np.zeros(len(rows)))
            for part in (chain.translation, chain.rotation, chain.scale, chain.undo, chain.folded_scale)
        )
        needs_helper = ~trs.is_uniform(undo)
        for sampler in samplers:
            needs_helper[sampler.uneven_undos()] = True
        placed, saved = [], trs.make(translation, rotation, folded)
        for i, model in enumerate(models.objects):
            node, helper = self._nodes[model], None
            node.saved = saved[i]
            if needs_helper[i]:
                helper = self._scene.add_above(node, f"{node.label}_unscale", trs.make(translation[i], scale=undo[i]))
                node.saved = trs.make(rotation=rotation[i], scale=scale[i])
            placed.append(Placement(node, helper))
        if needs_helper.any():
            self._scene.sort()
        return placed

    def _checked_worlds(self) -> dict[Node, Array]:
        nodes, worlds = self._scene.nodes, self._scene.worlds()
        for row in np.flatnonzero(~(np.abs(worlds) < LARGEST_NUMBER).all(axis=(1, 2))):
            raise TruePoseError(f"the transform of '{nodes[row].label}' is not finite, or far too large")
        return dict(zip(nodes, worlds, strict=True))

    def _read_meshes(self, worlds: dict[Node, Array]) -> None:
        users: dict[Object, list[Object]] = {}
        for model in self._nodes:
            own = [model] if model.element.find(b"Vertices") else []  # FBX 6 keeps the mesh in the model
            for geometry in own or model.connected(b"Geometry", b"Mesh"):
                users.setdefault(geometry, []).append(model)
        if not users:
            return
        materials = MaterialReader(self._document, self._material_report)
        binds = BindPose(self._document, self._nodes)
        geometry_to_node = geometric_transforms([model for models in users.values() for model in models])
        for geometry, models in users.items():
            mesh = read_mesh(geometry.name or models[0].name, geometry.element, self._report)
            mesh.shapes, channels = read_shapes(geometry, self._document.is_from_blender)
            mesh.validate()
            sound = mesh.without_degenerate_polygons(self._report)
            offsets = [geometry_to_node.get(model) for model in models]
            agree = len(set(offsets)) == 1
            shared = _moved(sound, offsets[0]) if agree else sound
            for model, offset in zip(models, offsets, strict=True):
                node, own_mesh = self._nodes[model], shared
                if skin := read_skin([model, geometry], self._nodes, binds, self._report):
                    skin = without_leftovers(skin, len(mesh.positions))
                    skin.bind_spaces.append(worlds[node])
                    own_mesh = replace(shared if agree else _moved(sound, offset), skin=skin)
                    own_mesh.validate()
                    skin.normalize()
                    for joint in skin.joints:
                        joint.is_joint = True
                elif node.mesh or (offset and not agree):
                    saved = trs.IDENTITY.copy() if agree or not offset else np.array(offset)
                    node = self._scene.add(f"{node.label}_geometry", node, saved=saved, is_helper=True)
                node.mesh, node.materials = own_mesh, materials.of_model(model)
                self._channels += [replace(channel, node=node) for channel in channels]
        if self._keeps_materials:
            self._looks += materials.looks(self._scene.nodes)

    def _read_attributes(self) -> None:
        children = self._scene.children()
        for model, node in self._nodes.items():
            source = next(iter(model.connected(b"NodeAttribute")), model)
            if b"LodGroup" in (model.subkind, source.subkind) and len(children[node]) > 1:
                self._choose_level(node, children)
            elif source.subkind in (b"Camera", b"Light"):
                if node.is_joint or node.mesh:
                    node = self._scene.add(node.label, node)
                node.camera, node.light = self._optics(source)
                self._looks.append(Look([source], partial(self._optics_values, source), [node]))

    def _optics(self, source: Object) -> tuple[Camera | None, Light | None]:
        if source.subkind == b"Camera":
            return read_camera(source, self._metres, self._document.is_from_blender), None
        return None, read_light(source)

    def _optics_values(self, source: Object) -> Values:
        return optics_values(*self._optics(source))

    def _choose_level(self, group: Node, children: dict[Node | None, list[Node]]) -> None:
        levels = {level: [level] for level in children[group]}
        for members in levels.values():
            for member in members:
                members += children[member]
        spare = sorted(levels, key=lambda level: -sum(len(n.mesh.corners) for n in levels[level] if n.mesh))
        shown = spare.pop(min(self._options.lod or 0, len(spare) - 1))
        for level, members in levels.items():
            for member in members:
                member.is_spare_lod = level is not shown and not member.is_joint
            self._levels.update(members)
        self._report.warn("spare-lods", [level.label for level in spare], shown=shown.label)

    def _report_losses(self, takes: list[Take], carried: set[Property]) -> None:
        objects = [o for o in self._document.by_id.values() if o.subkind]
        for what, kinds in _NOT_CARRIED.items():
            if names := [o.name for o in objects if o.subkind in kinds and o.name]:
                self._report.warn("unsupported-geometry", names, kind=what, is_note=what == _CURVES)
        if names := [o.name for o in self._document.objects(b"Constraint") if o.subkind != b"Character"]:
            self._report.warn("constraints", names)
        carried |= {channel.target for channel in self._channels} | {(model, VISIBILITY) for model in self._nodes}
        sliders = {channel.target[0].name.encode() for channel in self._channels}  # Blender animates these twice
        lost = [
            f"{owner.name}.{decode(name)}"
            for take in takes
            for layer in take.layers
            for (owner, name), (curves, _) in layer.drivers.items()
            if name not in CHAIN_PROPERTIES and (owner, name) not in carried and name not in sliders
            if any(take.curves.swings[curve] for curve in curves)
        ]
        if lost:
            self._report.warn("unsupported-animation", lost)

    def _facts(self, models: Models, turn: Array) -> dict[str, object]:
        document, up = self._document, int(np.argmax(np.abs(turn[1])))
        turned = models.is_active & (
            models.saved[b"PreRotation"].any(axis=1) | models.saved[b"PostRotation"].any(axis=1)
        )
        return {
            "format": f"FBX {document.version / 1000:g} {'binary' if document.is_binary else 'ASCII'}",
            "creator": document.creator,
            "up_axis": ("-" if turn[1, up] < 0 else "") + "XYZ"[up],
            "metres_per_unit": self._metres,
            "pivots": [models.objects[row].name for row in np.flatnonzero(models.has_pivots)],
            "pre_or_post_rotations": [models.objects[row].name for row in np.flatnonzero(turned)],
        }


def _moved(mesh: Mesh, offset: tuple[float, ...] | None) -> Mesh:
    if offset:
        mesh = mesh.transformed(trs.to_matrix(np.array(offset)))
        mesh.validate()
    return mesh


def _blenders_content_space(scene: Scene, turn: Array, metres: float) -> Array | None:
    """Finds the matrix from the space of Blender's meshes to glTF's.

    Blender writes meshes in metres and Z-up, and converts with a turn and a scale on each topmost node.
    """
    tops = np.array([node.saved for node in scene.nodes if node.parent is None])
    if not len(tops):
        return None
    linear = turn @ trs.to_matrix(tops)[:, :3, :3] * metres
    is_z_up = median(linear[:, 1, 2]) > median(linear[:, 1, 1])
    in_metres = median(np.abs(tops[:, trs.S]).ravel()) * metres > np.sqrt(metres)
    return (turn_to_y_up("Z") if is_z_up else turn) * (1 if in_metres and metres < 1 else metres)


def _is_viewport_furniture(model: Object) -> bool:
    """Tells whether a model is one of the viewport cameras that MotionBuilder and FBX 6 save."""
    return model.subkind == b"CameraSwitcher" or (model.subkind == b"Camera" and model.name.startswith("Producer "))
