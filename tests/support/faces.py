"""A made-up humanoid with blend shapes."""

import numpy as np

from . import rigs
from .characters import A_POSE, Character


def talking(shapes, keyed=None):
    """`keyed` gives some shapes a weight, in percent, at 0 and 1 second."""
    character = Character(rigs.smpl(), seed=4, rest=A_POSE)
    fbx = character.fbx()
    layer = fbx.take("talk", 0, 1) if keyed else None
    for name in shapes:
        slider = fbx.slider(character.geometry, name, {100: np.full((8, 3), 0.01)})
        if name in (keyed or {}):
            fbx.animate(layer, slider, "DeformPercent", [0, 1], DeformPercent=keyed[name])
    return fbx
