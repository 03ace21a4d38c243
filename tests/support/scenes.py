"""Short ways into the core."""

import numpy as np
from truepose.core.animation.motion import sample_poses
from truepose.core.formats.reading import read_source
from truepose.core.options import ReadOptions
from truepose.core.report import Report


def read(path, report=None, **options):
    return read_source(path, ReadOptions(**options), Report() if report is None else report)


def worlds_at(scene, time=None, clip=0):
    """By label."""
    pose = None if time is None else sample_poses(scene, scene.clips[clip], np.array([time], float))[0]
    return {node.label: world for node, world in zip(scene.nodes, scene.worlds(pose), strict=True)}


def points_at(scene, time=None):
    pose = None if time is None else sample_poses(scene, scene.clips[0], np.array([time], float))[0]
    return np.concatenate([points for _, points in scene.surfaces(scene.worlds(pose))])
