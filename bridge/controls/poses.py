"""Shows a reference pose on a control rig.

A stored pose says where the joints are, whatever the constraints do, and so it stays. A stand-in is shown for it.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import bpy
import numpy as np

from ...core.model.clip import Clip
from ...core.model.scene import Node, Scene
from ...core.report import Report
from ..data import store
from ..data.owners import Owner
from ..data.pose_actions import pose_type, posed_bases, posed_matrices
from .clips import bone_names, report_misses, solve, wire
from .keys import write_bases


def show_on_controls(armature: Any, action: Any, scene: Scene, owners: Mapping[Node, Owner], report: Report) -> None:
    """For a pose that is being previewed."""
    joints, posed = bone_names(armature, owners), posed_matrices(armature, posed_bases(armature, action))
    wiring = wire(armature, scene, joints, moved=joints, keeps_to_bones=True)
    wiring.rig.held = [bone for bone in wiring.bones.values() if bone not in wiring.rig.controls]
    bases, misses = solve(wiring, {name: posed[name][None] for name in joints.values()})
    report_misses(action.name, misses, report)
    bpy.data.batch_remove([each for each in bpy.data.actions if store.get(each, "shows") and not each.users])
    for bone, basis in bases.items():
        wiring.owners[bone].set_basis(basis[0])  # for the locked bones, which get no keys
    for binding in write_bases(Clip(f"{action.name} on controls"), np.zeros(1), bases, wiring.owners, 1, {}):
        store.put(binding.action, shows=action, pose_type=pose_type(action))
        binding.assign()
