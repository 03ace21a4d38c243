"""What a bone's name says about it. Names are evidence only: the hierarchy has to agree."""

from __future__ import annotations

import os
import re
import unicodedata
from functools import lru_cache

_PARTS = {
    "UpperArm": r"upper ?arm|up ?arm|shldr|humerus|bicep|(?<!fore )(?<!lower )(?<!low )\barm\b|shoulder|腕",
    "collar": r"shoulder|clavicle|collar",
    "LowerArm": r"fore ?arm|lower ?arm|low ?arm|elbow|ひじ|肘",
    "Hand": r"hand\b|wrist|palm|手首",
    "palm": r"palm|carpal|in ?hand",
    "UpperLeg": r"thigh|upper ?leg|up ?leg|femur|(?<!lower )(?<!low )\bleg\b|\bhip\b|足(?!首|先)",
    "LowerLeg": r"calf|shin|knee|lower ?leg|low ?leg|(?<!upper )(?<!up )\bleg\b|ひざ|膝",
    "Foot": r"foot|ankle|足首",
    "head": r"head\b|頭",
    "jaw": r"jaw|顎|あご",
    "Eye": r"eye\b(?! ?(lid|brow|blink|lash|target|aim))|目",
    "Thumb": r"thumb|親指",
    "Index": r"index|人指|人差",
    "Middle": r"middle|\bmid\b|中指",
    "Ring": r"\bring\b(?! pinky)|薬指",
    "Little": r"pinky|little|小指",
    "end": r"\b(end|nub|tip|top|leaf|site)\b|先$",
    "helper": r"twist|\broll\b|\bik\b|ctrl|control|\bpole\b|target|share|捩",
    "left": r"\b(l|left|lf|lft)\b|左",
    "right": r"\b(r|right|rt|rgt)\b|右",
}
_PATTERNS = {part: re.compile(pattern) for part, pattern in _PARTS.items()}
_WORD_BREAKS = re.compile(r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\d)(?=\D)|[\W_]+")


def without_namespace(name: str) -> str:
    return re.split(r"[:|]", name)[-1]


@lru_cache(maxsize=4096)
def parts_named(name: str) -> frozenset[str]:
    """Every part that a name could mean: "leg" is a thigh in one rig and a shin in the next."""
    words = _WORD_BREAKS.sub(" ", unicodedata.normalize("NFKC", without_namespace(name))).lower().strip()
    return frozenset(part for part, pattern in _PATTERNS.items() if pattern.search(words))


@lru_cache(maxsize=8)
def spellings(names: tuple[str, ...]) -> list[list[str]]:
    """A skeleton's names without their namespace, and then without each prefix that most of them share."""
    plain = [without_namespace(name) for name in names]
    ordered, found = sorted(plain), [plain]
    span = max(len(ordered) * 3 // 4, 1)
    shared = max(
        (os.path.commonprefix([a, b]) for a, b in zip(ordered, ordered[span:], strict=False)), key=len, default=""
    )
    found += [[name.removeprefix(shared[:size]) for name in plain] for size in range(1, len(shared) + 1)]
    return [[re.sub(r"[\W_]+", "", name).casefold() or name for name in spelling] for spelling in found]
