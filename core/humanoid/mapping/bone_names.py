"""What a bone's name says about it. Names are evidence only: the hierarchy has to agree."""

from __future__ import annotations

import re
from enum import StrEnum, auto
from functools import lru_cache

from ...model.roles import Finger
from ...names.sides import sides_in
from ...names.spelling import words_of


class Hint(StrEnum):
    """Something that a bone's name suggests."""

    UPPER_ARM = auto()
    COLLAR = auto()
    LOWER_ARM = auto()
    HAND = auto()
    PALM = auto()
    HIP = auto()
    UPPER_LEG = auto()
    LOWER_LEG = auto()
    FOOT = auto()
    TOES = auto()
    HEAD = auto()
    JAW = auto()
    EYE = auto()
    FINGER = auto()
    THUMB = auto()
    INDEX = auto()
    MIDDLE = auto()
    RING = auto()
    LITTLE = auto()
    TAIL = auto()
    END = auto()  # a marker at the end of a bone
    HELPER = auto()  # a twist joint or a control
    LEFT = auto()
    RIGHT = auto()


ARM_HINTS = (Hint.UPPER_ARM, Hint.LOWER_ARM, Hint.HAND)
LEG_HINTS = (Hint.UPPER_LEG, Hint.LOWER_LEG, Hint.FOOT)
FINGER_HINTS = {finger: Hint[finger.name] for finger in Finger}
ANY_FINGER = frozenset({Hint.FINGER, *FINGER_HINTS.values()})
LIMB_PARTS = frozenset({Hint.COLLAR, Hint.HIP, *ARM_HINTS, *LEG_HINTS})

# An arm or a leg with no word for its upper or lower half may be either.
_EITHER_HALF = r"(?<!fore )(?<!lower )(?<!low )(?<!lo )(?<!upper )(?<!up )\b{}\b(?! (up|low))"
_ARM, _LEG = _EITHER_HALF.format("arm"), _EITHER_HALF.format("leg")
_LONE_SIDE = re.compile(r" (?:l|r|left|right)\b")
_WORDS = {
    Hint.UPPER_ARM: rf"upper ?arm|up ?arm|\barm up|shldr|humerus|bicep|shoulder|腕|{_ARM}",
    Hint.COLLAR: r"shoulder|clavicle|collar",
    Hint.LOWER_ARM: rf"fore ?arm|lower ?arm|low? ?arm|\barm low|elbow|radius|ひじ|肘|{_ARM}",
    Hint.HAND: r"hand\b|wrist|palm|\bfist\b|手首",
    Hint.PALM: r"palm|carpal|in ?hand|middle hand",
    Hint.HIP: r"\bhip\b",
    Hint.UPPER_LEG: rf"thigh|upper ?leg|up ?leg|\bleg up|femur|\bhip\b|足(?!首|先)|{_LEG}",
    Hint.LOWER_LEG: rf"calf|shin|knee|lower ?leg|low? ?leg|\bleg low|tibia|ひざ|膝|{_LEG}",
    Hint.FOOT: r"foot|ankle|足首",
    Hint.TOES: r"\btoe|\bball\b|つま先",
    Hint.HEAD: r"head\b|頭",
    Hint.JAW: r"jaw|顎|あご",
    Hint.EYE: r"eye\b(?! ?(lid|brow|blink|lash|target|aim))|目",
    Hint.FINGER: r"finger",
    Hint.THUMB: r"thumb|親指",
    Hint.INDEX: r"index|人指|人差",
    Hint.MIDDLE: r"middle|\bmid\b|中指",
    Hint.RING: r"\bring\b(?! pinky)|薬指",
    Hint.LITTLE: r"pinky|little|小指",
    Hint.TAIL: r"(?<!pony )\btail\b",
    Hint.END: r"\b(end|nub|tip|top|leaf|site)\b|先$",
    Hint.HELPER: r"twist|\broll\b|\bik\b|ctrl|control|\bpole\b|target|share|捩",
}
_PATTERNS = {hint: re.compile(pattern) for hint, pattern in _WORDS.items()}


@lru_cache(maxsize=4096)
def name_hints(name: str) -> frozenset[Hint]:
    """Gives everything that a name could mean: "leg" is a thigh in one rig and a shin in the next."""
    words = _LONE_SIDE.sub("", words_of(name))  # "arm_L_upper" reads as "arm upper"
    return frozenset(
        (*(hint for hint, pattern in _PATTERNS.items() if pattern.search(words)), *map(Hint, sides_in(name)))
    )
