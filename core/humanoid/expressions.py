"""Finds expressions among blend shapes by their usual names, and turns clips from the one into the other."""

from __future__ import annotations

import re
import unicodedata

import numpy as np

from ..animation.motion import merge_times
from ..model.clip import Clip, Track, WeightChannel
from ..model.expression import GAZE_PRESETS, Expression, ShapeBind
from ..model.scene import Scene

# For each preset, the shapes that make it, best first: its own name, then VRoid's, visemes, MMD's and ARKit's.
_USUAL_SHAPES = {
    "aa": "aa fclmtha visemeaa vaa moutha a あ jawopen mouthopen",
    "ih": "ih fclmthi visemeih visemei vih mouthi i い mouthstretchleft+mouthstretchright",
    "ou": "ou fclmthu visemeou visemeu vou mouthu u う mouthpucker",
    "ee": "ee fclmthe visemee visemeee ve vee mouthe e え mouthlowerdownleft+mouthlowerdownright",
    "oh": "oh fclmtho visemeoh visemeo voh moutho o お mouthfunnel",
    "blink": "blink fcleyeclose eyesclosed eyeblink まばたき eyeblinkleft+eyeblinkright eyeblinkl+eyeblinkr "
    "blinkleft+blinkright blinkl+blinkr fcleyeclosel+fcleyecloser",
    "blinkLeft": "blinkleft blinkl fcleyeclosel eyeblinkleft eyeblinkl",
    "blinkRight": "blinkright blinkr fcleyecloser eyeblinkright eyeblinkr",
    "happy": "happy fclalljoy joy",
    "angry": "angry fclallangry",
    "sad": "sad fclallsorrow sorrow",
    "relaxed": "relaxed fclallfun fun",
    "surprised": "surprised fclallsurprised",
    "neutral": "neutral fclallneutral",
}
# A deformer's or a namespace's name, VRoid's model code, and Rocketbox's numbering.
_PREFIX = re.compile(r"^.*[.:|](?=\D)|^.*(?=fcl_)|^(ak|aa_vi)_\d+_")
_ON = 0.5  # a binary expression is on above this


def _spellings(name: str) -> list[str]:
    """The whole name in plain letters, and then without its prefix, unless that leaves only a side, as of Blink.L."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    whole, short = (re.sub(r"[\W_]+", "", each) for each in (folded, _PREFIX.sub("", _PREFIX.sub("", folded))))
    is_name = (len(short) > 1 and short not in ("left", "right")) or not short.isascii()
    return [whole or folded, short] if is_name else [whole or folded]


def _shapes_by_name(scene: Scene) -> dict[str, list[ShapeBind]]:
    wholes: dict[str, list[ShapeBind]] = {}
    shorts: dict[str, list[ShapeBind]] = {}
    for node in scene.nodes:
        for shape in node.mesh.shapes if node.mesh else []:
            for found, spelling in zip((wholes, shorts), _spellings(shape.name), strict=False):
                found.setdefault(spelling, []).append(ShapeBind(node.name, shape.name))
    return wholes | shorts


def usual_expressions(scene: Scene) -> dict[str, Expression]:
    """The presets that the scene's blend shapes can make. A shape counts on every mesh that has it."""
    shapes, found = _shapes_by_name(scene), {}
    for preset, choices in _USUAL_SHAPES.items():
        mixes = (choice.split("+") for choice in choices.split())
        if mix := next((mix for mix in mixes if all(name in shapes for name in mix)), None):
            found[preset] = Expression([bind for name in mix for bind in shapes[name]])
    return found


def play_expressions(scene: Scene, tracks: dict[str, Track]) -> tuple[list[WeightChannel], list[str]]:
    """The weights that these expressions give the scene's blend shapes, and the names of those that it lacks."""
    if not tracks:
        return [], []
    stated = {_spellings(name)[0]: expression for name, expression in scene.expressions.items() if expression.binds}
    known = {_spellings(name)[0]: expression for name, expression in usual_expressions(scene).items()}
    known |= {name: Expression(binds) for name, binds in _shapes_by_name(scene).items()} | stated
    parts: dict[tuple[str, str], list[tuple[Track, float]]] = {}
    lost = []
    for name, track in tracks.items():
        expression = next((known[spelling] for spelling in _spellings(name) if spelling in known), None)
        if expression is None:
            lost.append(name)
        else:
            played = _switched(track) if expression.is_binary else track
            for target, shape, weight in expression.binds:
                parts.setdefault((target, shape), []).append((played, weight))
    channels = []
    for key, own in parts.items():
        times = merge_times(track.times for track, _ in own)
        total = np.sum([weight * track.sample(times) for track, weight in own], axis=0)
        channels.append(WeightChannel(*key, Track(times, np.minimum(total, 1))))
    return channels, lost


def _switched(track: Track) -> Track:
    values, is_on = track.values[:, 0], track.values[:, 0] > _ON
    i = np.flatnonzero(is_on[1:] != is_on[:-1])
    crossings = track.times[i] + np.diff(track.times)[i] * (_ON - values[i]) / np.diff(values)[i]
    return Track.stepped(np.append(track.times[0], crossings), np.append(is_on[0], is_on[i + 1])[:, None] * 1.0)


def as_expressions(scene: Scene, clip: Clip) -> dict[str, Track]:
    """A clip's weights as expressions: the one that a shape makes alone, or else one of the shape's own name."""
    made_by: dict[tuple[str, str], tuple[str, float]] = {}
    for name, expression in (*scene.expressions.items(), *usual_expressions(scene).items()):
        if len({_spellings(bind.shape)[-1] for bind in expression.binds}) == 1 and name not in GAZE_PRESETS:
            for target, shape, weight in (bind for bind in expression.binds if bind.weight):
                made_by.setdefault((target, shape), (name, weight))
    found = dict(clip.expressions)
    for channel in clip.weights:
        name, weight = made_by.get((channel.target, channel.shape), (channel.shape, 1))
        if channel.track.values.any() and name not in GAZE_PRESETS:
            found.setdefault(name, Track(channel.track.times, np.clip(channel.track.values / weight, 0, 1)))
    return found
