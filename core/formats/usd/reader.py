"""Walks a composed stage and makes a scene of it."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pxr import Usd, UsdGeom, UsdLux, UsdShade, UsdSkel

from ...animation.error_bounds import ErrorBounds
from ...maths import trs
from ...model.clip import Clip
from ...model.mesh import Mesh, require_indices
from ...model.scene import Node, Scene
from ...options import ReadOptions
from ...report import Report, listing
from ...rig.axes import to_gltf_space, turn_to_y_up
from .clock import Clock
from .geometry import assign_subsets, read_geometry
from .materials import MaterialReader
from .optics import read_camera, read_light
from .references import correct_references
from .skeletons import Skeleton
from .stage import EVERY_PRIM, compose, convention_of, matrix, open_layer, reading_stage
from .transforms import PrimTransform

_UNDEFINED_TOO = Usd.TraverseInstanceProxies(Usd.PrimIsActive)  # an instancer's prototypes are often overs


def read_usd(path: Path, options: ReadOptions, report: Report) -> Scene:
    with reading_stage(path):
        layer = open_layer(path)
        convention, stage = convention_of(layer, options, report), compose(layer)
        stage.SetEditTarget(stage.GetSessionLayer())
        mismatches = correct_references(stage, convention, report, keep=options.keep_references)
        scene = _Reader(stage, path.stem, convention.unit, report).read()
        to_gltf_space(scene, turn_to_y_up(convention.up), convention.unit, report)
        scene.facts = {
            "format": "USD",
            "up_axis": convention.up,
            "metres_per_unit": convention.unit,
            "mismatched_references": [
                {"prim": str(m.prim), "asset": m.asset, "up_axis": m.of_asset.up, "metres_per_unit": m.of_asset.unit,
                 "needs_correction": m.needs_correction}
                for m in mismatches
            ],
        }  # fmt: skip
        return scene


class _Reader:
    def __init__(self, stage: Any, name: str, metres: float, report: Report) -> None:
        self._stage, self._metres, self._report, self._clock = stage, metres, report, Clock(stage)
        self._scene, self._clip = Scene(fps=self._clock.fps), Clip(name, self._clock.duration)
        self._materials, self._cache = MaterialReader(self._clock, report), UsdSkel.Cache()
        self._transforms: list[PrimTransform] = []
        self._skeletons: dict[Any, Skeleton] = {}
        self._drawn: list[tuple[Any, Node]] = []
        self._skinning: dict[Any, tuple[Any, Any]] = {}
        self._hidden: list[str] = []

    def read(self) -> Scene:
        scene = self._scene
        for prim in self._stage.GetPseudoRoot().GetFilteredChildren(EVERY_PRIM):
            self._add(prim, None, EVERY_PRIM)
        for skeleton in self._skeletons.values():
            skeleton.animate(self._clip)
        scene.sort()
        self._read_meshes()
        for skeleton in self._skeletons.values():
            skeleton.place_strays(self._clip)
        if animated := [transform for transform in self._transforms if transform.is_animated]:
            tolerances, index = ErrorBounds(scene).sampling_tolerances(), scene.index()
            for transform in animated:
                transform.animate(self._clip, tolerances, index)
        scene.clips = [self._clip] if self._clip.channels else []
        if self._hidden:
            self._report.warn(f"Invisible, guide and proxy geometry was left out: {listing(self._hidden)}")
        return scene

    def _add(self, prim: Any, parent: Node | None, predicate: Any) -> None:
        if prim.IsA(UsdShade.NodeGraph) or prim.IsA(UsdGeom.Subset):
            return
        node = parent
        if prim.IsA(UsdGeom.Xformable):
            node = self._scene.add(prim.GetName(), None if UsdGeom.Xformable(prim).GetResetXformStack() else parent)
            self._transforms.append(PrimTransform(self._scene, node, prim, self._clock))
            self._add_content(prim, node)
        if not prim.IsA(UsdGeom.PointInstancer):
            for child in prim.GetFilteredChildren(predicate):
                self._add(child, node, predicate)

    def _add_content(self, prim: Any, node: Node) -> None:
        if UsdGeom.Imageable(prim).GetVisibilityAttr().ValueMightBeTimeVarying():
            self._report.warn(f"The visibility of {prim.GetPath()} is animated, which glTF cannot hold")
        if prim.IsA(UsdGeom.Gprim):
            if _is_drawn(prim):
                self._drawn.append((prim, node))
            else:
                self._hidden.append(str(prim.GetPath()))
        elif prim.IsA(UsdSkel.Skeleton):
            self._skeletons[prim.GetPath()] = Skeleton(self._scene, node, prim, self._cache, self._clock)
        elif prim.IsA(UsdSkel.Root):
            self._cache.Populate(UsdSkel.Root(prim), EVERY_PRIM)
            for binding in self._cache.ComputeSkelBindings(UsdSkel.Root(prim), EVERY_PRIM):
                for query in binding.GetSkinningTargets():
                    self._skinning[query.GetPrim().GetPath()] = binding.GetSkeleton().GetPath(), query
        elif prim.IsA(UsdGeom.PointInstancer):
            self._add_instances(UsdGeom.PointInstancer(prim), node)
        elif prim.IsA(UsdGeom.Camera):
            node.camera = read_camera(prim, self._clock, self._metres)
        elif prim.HasAPI(UsdLux.LightAPI):
            node.light = read_light(prim, self._clock)
            if node.light is None:
                self._report.warn(f"The dome light {prim.GetPath()} was left out")

    def _add_instances(self, instancer: Any, node: Node) -> None:
        time = Usd.TimeCode(self._clock.first)
        prototypes = [self._stage.GetPrimAtPath(path) for path in instancer.GetPrototypesRel().GetTargets()]
        chosen = np.array(self._clock.value(instancer.GetProtoIndicesAttr(), []), int)
        require_indices(chosen, len(prototypes), str(instancer.GetPath()), "prototype")
        shown = instancer.ComputeMaskAtTime(time) or [True] * len(chosen)
        places = instancer.ComputeInstanceTransformsAtTime(
            time, time, instancer.ExcludeProtoXform, instancer.IgnoreMask
        )
        for prototype, place, is_shown in zip(chosen, places, shown, strict=True):
            if is_shown and prototypes[prototype]:
                instance = self._scene.add(f"{node.label}_instance", node, saved=trs.from_matrix(matrix(place)))
                self._add(prototypes[prototype], instance, _UNDEFINED_TOO)
        if instancer.GetPositionsAttr().ValueMightBeTimeVarying():
            self._report.warn(f"The instances of {instancer.GetPath()} stay where they start")

    def _read_meshes(self) -> None:
        shared: dict[Any, Mesh | None] = {}
        worlds = dict(zip(self._scene.nodes, self._scene.worlds(), strict=True))
        for prim, node in self._drawn:
            subsets = UsdShade.MaterialBindingAPI(prim).GetMaterialBindSubsets()
            key = (prim.GetPrimInPrototype() or prim).GetPath()
            if key not in shared:
                shared[key] = self._mesh(prim, subsets)
            node.mesh, own = shared[key], self._materials.bound_to(prim)
            node.materials = [own, *(self._materials.bound_to(subset.GetPrim()) for subset in subsets)]
            node.materials = node.materials if any(node.materials) else []
            skeleton_path, query = self._skinning.get(prim.GetPath(), (None, None))
            if node.mesh and query and (skeleton := self._skeletons.get(skeleton_path)):
                skin = skeleton.skin(query, node.mesh) if query.HasJointInfluences() else None
                node.mesh = replace(node.mesh, skin=skin, shapes=skeleton.shapes(prim, node, self._clip))
                node.mesh.validate()
                if skin:
                    skin.bind_spaces += [worlds[skeleton.node] @ skin.bind_spaces[0], worlds[node]]
                    skin.normalize()
                    if self._clock.value(prim.GetAttribute("primvars:skel:skinningMethod")) == "dualQuaternion":
                        self._report.warn(f"{prim.GetPath()} uses dual-quaternion skinning; it is skinned linearly")

    def _mesh(self, prim: Any, subsets: list[Any]) -> Mesh | None:
        mesh = read_geometry(prim, self._clock, self._report)
        if mesh is None:
            return None
        assign_subsets(mesh, subsets, self._clock)
        mesh = mesh.without_degenerate_polygons(self._report)
        return mesh.flipped() if UsdGeom.Gprim(prim).GetOrientationAttr().Get() == "leftHanded" else mesh


def _is_drawn(prim: Any) -> bool:
    """Visible at some time, and meant for the final picture."""
    if UsdGeom.Imageable(prim).ComputePurpose() in ("guide", "proxy"):
        return False
    above = (UsdGeom.Imageable(prim.GetPrimAtPath(path)) for path in prim.GetPath().GetPrefixes())
    attributes = [imageable.GetVisibilityAttr() for imageable in above if imageable]
    return not any(
        a.Get(Usd.TimeCode.EarliestTime()) == "invisible" and not a.ValueMightBeTimeVarying() for a in attributes
    )
