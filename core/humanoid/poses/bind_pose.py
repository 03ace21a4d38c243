"""Makes a humanoid's T-, A- or I-pose its bind pose."""

from __future__ import annotations

from ...animation.motion import pose_of
from ...model.scene import Scene
from ...report import Advice, Report
from ...rig.rebind import rebind, rebound_meshes
from .labels import POSE_TYPES, label_faults
from .reference import generated_pose, is_humanoid, measured


def choose_bind_pose(scene: Scene, letter: str | None, report: Report) -> None:
    """A pose that the scene has, if its label is true, wins over a generated one."""
    if letter is None:
        return
    if not is_humanoid(scene):
        _warn("the skeleton is not a humanoid", report, Advice("If it is one, state its bones with {}", "mapping_file"))
        return
    if scene.faces_backward:
        _warn("a VRM 0.x avatar must rest facing -Z", report)
        return
    kind = POSE_TYPES[letter]
    stated = (pose_of(scene, clip) for clip in scene.poses if clip.pose_type == kind)
    pose = next((pose for pose in stated if not label_faults(kind, measured(scene, pose))), None)
    pose = generated_pose(scene, kind) if pose is None else pose
    if any(node.mesh and node.mesh.is_compressed for node in rebound_meshes(scene, pose)) or (
        scene.nodes_must_stay and not scene.is_avatar
    ):
        _warn(scene.nodes_must_stay or "its meshes are compressed", report)
    else:
        rebind(scene, pose)


def _warn(reason: str, report: Report, advice: Advice | None = None) -> None:
    report.warn(f"The bind pose was not changed, because {reason}", code="bind-pose-kept", advice=advice)
