"""What an image's name says about it, by the conventions of Substance, Unity and Unreal."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

from .image_files import IMAGE_SUFFIXES

# How each kind of image ends its name, with the words run together.
_ENDINGS = {
    "base_color": "basecolor basecolour albedo diffuse diffusecolor color colour col diff dif alb basemap maintex "
    "texture tex dff bc d",
    "base_color_with_alpha": "albedotransparency basecoloropacity basecoloralpha albedoalpha diffusealpha",
    "opacity": "opacity alpha cutout",
    "normal": "normal normals norm nor nrm nml n",
    "normal_opengl": "normalopengl normalgl normalogl norgl nrmgl ngl",
    "normal_directx": "normaldirectx normaldx nordx nrmdx ndx",
    "height": "height bump",
    "roughness": "roughness rough rgh r",
    "gloss": "glossiness gloss smoothness",
    "metallic": "metallic metalness metal met m",
    "metallic_smoothness": "metallicsmoothness metallicgloss metalsmooth",
    "mask_map": "maskmap",
    "orm": "occlusionroughnessmetallic orm arm",
    "occlusion": "ambientocclusion occlusion mixedao ao occ",
    "emission": "emission emissive emissivecolor emit glow e",
    "specular": "specular spec specularsmoothness",
}
_KIND_OF = {ending: kind for kind, endings in _ENDINGS.items() for ending in endings.split()}
_LONGEST_ENDING = 3  # words
# These are also a side, a sex, a limb or a stuff, as in Eye_R, Hero_M, Hero_Arm and Sword_Metal.
_DOUBTFUL_ENDINGS = {"r", "m", "e", "arm", "metal", "met", "glow", "height", "alpha"}
# These say the kind as a first word too, as in AlbedoGolem.
_BEGINNINGS = {"albedo", "diffuse", "basecolor", "normal", "roughness", "metallic", "ao", "occlusion", "emission"}
_PREFIXES = {"t", "tx", "tex", "m", "mi", "mat", "mtl", "material", "sk", "skm", "sm"}
_SUFFIXES = {"mat", "mtl", "material", "sg", "shader", "shd", "inst", "geo", "mesh", "rig", "rigged", "skeletal"}
_SUFFIXES |= {"model", "final", "finished"}
_SIZE = re.compile(r"[_ .-](\d{1,2}k|256|512|1001|1024|2048|4096|8192)(?=$|[_ .-])", re.IGNORECASE)
_WORD_BREAKS = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+")
# What a program calls a material or a mesh that nobody has named.
_DEFAULT_NAME = re.compile(
    r"(default|material|mat|lambert|blinn|phong|(ai)?standardsurface|stingraypbs|noname|none|mesh|object|cube|plane|model)?"
    r"(material|mat)?\d*|\d+default"
)
# Blender 2.7 joins the name of a material to that of the image on its faces.
_WITH_IMAGE = re.compile(r".*__(.+)[_.](?:png|tga|jpe?g|tiff?|bmp|psd|dds)(?:[_.]\d{3})?", re.IGNORECASE)

# Parts and stuffs that most characters have, so that an image of such a name could be anyone's.
_COMMON_WORDS = re.compile(
    "(skin|body|head|face|hair|eye|(eye)?brow|(eye)?lash|beard|teeth|tongue|mouth|lip|hand|arm|leg|foot|feet|torso|"
    "upper|lower|top|bottom|left|right|tail|wing|fur|cloth|clothing|outfit|shirt|pants|dress|shoe|boot|hat|helmet|"
    "glove|belt|cape|armou?r|weapon|sword|shield|metal|wood|leather|fabric|main|base|atlas|uv|character|char|map|"
    r"image|img|untitled)(e?s)?\d*|\d+"
)

Words = tuple[str, ...]


class ImageName(NamedTuple):
    subject: Words  # what the image is of
    kind: str | None  # None if its name does not say
    is_unreal: bool = False
    is_doubtful: bool = False  # whether the word for its kind could mean something else


def _words(text: str) -> Words:
    return tuple(word.casefold() for word in _WORD_BREAKS.split(text) if word)


def _bare(words: Words) -> Words:
    words = words[1:] if len(words) > 1 and words[0] in _PREFIXES else words
    while len(words) > 1 and words[-1] in _SUFFIXES:
        words = words[:-1]
    return words


def subject_of(name: str) -> Words:
    """Gives the words of a material's, mesh's or model's name, without its namespace, clip, copy number and type."""
    return _bare(_words(re.sub(r"^.*[:|]|@.*$|\.\d{3}$", "", name)))


def image_named_in(material: str) -> str | None:
    """Gives the stem of the image that a material's name ends with."""
    return match[1] if (match := _WITH_IMAGE.fullmatch(material)) else None


def image_key(name: str) -> str:
    """Spells an image's name alike in any letter case and format, and with the number that Blender gives a copy."""
    stem = re.sub(r"\.\d{3}$", "", name.casefold())
    while stem.endswith(IMAGE_SUFFIXES):
        stem = stem.rpartition(".")[0]
    return re.sub(r"[\s_-]+", "_", stem)


def is_common_name(stem: str) -> bool:
    """Tells whether any model might have an image of this name, such as Diffuse, Skin or Material_Normal."""
    return "".join(_words(stem)).rstrip("0123456789") in _KIND_OF or is_common(read_image_name(stem).subject)


def is_common(subject: Words) -> bool:
    return says_nothing(subject) or all(map(_COMMON_WORDS.fullmatch, subject))


def says_nothing(subject: Words) -> bool:
    return bool(_DEFAULT_NAME.fullmatch("".join(subject)))


@lru_cache(maxsize=100_000)
def read_image_name(stem: str) -> ImageName:
    words = _words(_SIZE.sub("", stem))
    is_unreal = words[:1] == ("t",)
    for count in range(min(_LONGEST_ENDING + 1, len(words) - 1), 0, -1):
        ending = "".join(words[-count:])
        if kind := _KIND_OF.get(ending) or _KIND_OF.get(ending.removesuffix("map") if count > 1 else ""):
            is_unreal |= ending == "occlusionroughnessmetallic"
            return ImageName(_bare(words[:-count]), kind, is_unreal, ending in _DOUBTFUL_ENDINGS)
    if len(words) > 1 and words[0] in _BEGINNINGS:
        return ImageName(_bare(words[1:]), _KIND_OF[words[0]], is_doubtful=words[0] == "normal")
    return ImageName(_bare(words), None, is_unreal)
