"""Describes a source file: what it holds, and what will need care."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np

from ..animation.motion import pose_of
from ..clips.cuts import make_cuts
from ..errors import naming
from ..face.search import find_face
from ..godot.imported import take_project_materials
from ..humanoid.mapping.search import find_humanoid
from ..humanoid.poses.labels import shape_of
from ..humanoid.poses.reference import map_humanoid, measured
from ..loading.reading import Reader, read_source
from ..loading.table import lacks_axes
from ..materials.decide import decide_materials
from ..model.clip import EXPRESSION
from ..model.scene import Scene
from ..model.skeletons import skeletons
from ..options import ReadOptions
from ..project.project import Project
from ..report import Report
from ..retarget.transfer import declare_joints
from ..rig.normalize import is_normalized
from .budget import budget_of, clip_facts
from .character import Character
from .findings.motion import MotionExaminer
from .findings.stand import examine_stand


def inspect_file(path: Path, options: ReadOptions, read: Reader = read_source) -> dict[str, Any]:
    report, project = Report(), Project(options)
    scene = read(path, options, project, report)
    with naming(path), np.errstate(all="ignore"):
        take_project_materials(scene, project, report)
        decide_materials(scene, project, report)
        if scene.clips and not scene.joints() and _has_humanoid_of_nulls(scene):
            report.correct("Took plain nodes as joints, since they form a humanoid")
        node_count, own_skeletons = len(scene.nodes), skeletons(scene)  # before the mapping adds any joint
        map_humanoid(scene, None, report, may_add=True)
        make_cuts(scene, report)
        if not is_normalized(scene):
            report.warn("root-transform")
        if scene.joints() and not scene.has_bind and not lacks_axes(path):
            report.warn("no-bind-pose")
        examine_stand(character := Character(scene), report)
        meshes, joints = [node.mesh for node in scene.nodes if node.mesh], {joint.name for joint in scene.joints()}
        numbers = {node: number for number, node in enumerate(scene.source_order)}
        return {
            "file": str(path),
            **scene.facts,
            "fps": scene.fps,
            "size": scene.size(),
            "nodes": node_count,
            "meshes": len(meshes),
            "vertices": sum(len(mesh.positions) for mesh in meshes),
            "blend_shapes": sum(len(mesh.shapes) for mesh in meshes),
            "most_influences": max((mesh.skin.most_influences() for mesh in meshes if mesh.skin), default=0),
            "skeletons": [{"root": found[0].label, "joints": len(found)} for found in own_skeletons.values()],
            "humanoid": {role: node.label or numbers.get(node) for role, node in (scene.mapping or {}).items()},
            "body": character.plan and character.plan.facts(),
            "face": find_face(scene).facts(),
            "rest_pose": shape_of(measured(scene, scene.bind_pose())) if joints else None,
            "takes": [clip.summary(joints) for clip in scene.clips],
            "poses": [
                {"name": pose.name, "type": pose.pose_type, "measured": shape_of(measured(scene, pose_of(scene, pose)))}
                for pose in scene.poses
            ],
            "budget": _budget(character, project),
            "corrections": report.corrections,
            "warnings": report.warnings,
        }


def _budget(character: Character, project: Project) -> dict[str, Any]:
    clips = []
    for clip in character.scene.clips:  # they weigh nothing until they are played on a face
        clip.remove([EXPRESSION])
    if character.scene.clips and character.scene.nodes:
        examiner = MotionExaminer(character)
        clips = [clip_facts(examiner.probes.play(clip), examiner) for clip in character.scene.clips]
    return budget_of(character, project) | {"clips": clips}


def _has_humanoid_of_nulls(scene: Scene) -> bool:
    """Tells whether a scene's plain nodes make a humanoid. If so they stay joints, as when it is added as a clip."""
    declare_joints(scene)
    if find_humanoid(scene).roles:
        return True
    for node in scene.nodes:
        node.is_joint, node.bind = False, None
    return False
