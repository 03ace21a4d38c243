"""What an image's name says about it, by the conventions of Substance, Unity and Unreal."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import NamedTuple

# How each kind of image ends its name, with the words run together.
_ENDINGS = {
    "base_color": "basecolor basecolour albedo diffuse diffusecolor color colour col diff dif alb basemap maintex "
    "texture tex bc d",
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
_PREFIXES = {"t", "tx", "tex", "m", "mi", "mat", "mtl", "material", "sk", "skm", "sm"}
_SUFFIXES = {"mat", "mtl", "material", "sg", "shader", "shd", "inst", "geo", "mesh"}
_SIZE = re.compile(r"[_ .-](\d{1,2}k|256|512|1001|1024|2048|4096|8192)(?=$|[_ .-])", re.IGNORECASE)
_WORD_BREAKS = re.compile(r"(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|[\W_]+")
# What a program calls a material or a mesh that nobody has named.
_DEFAULT_NAME = re.compile(
    r"(default|material|mat|lambert|blinn|phong|(ai)?standardsurface|stingraypbs|noname|none|mesh|object|cube|plane|model)?"
    r"(material|mat)?\d*|\d+default"
)

Words = tuple[str, ...]


class ImageName(NamedTuple):
    subject: Words  # what the image is of
    kind: str | None  # None if its name does not say
    is_unreal: bool


def _words(text: str) -> Words:
    return tuple(word.casefold() for word in _WORD_BREAKS.split(text) if word)


def _bare(words: Words) -> Words:
    words = words[1:] if len(words) > 1 and words[0] in _PREFIXES else words
    return words[:-1] if len(words) > 1 and words[-1] in _SUFFIXES else words


def subject_of(name: str) -> Words:
    """A material's, mesh's or model's name, without its namespace, its clip, its copy number and its type."""
    return _bare(_words(re.sub(r"^.*[:|]|@.*$|\.\d{3}$", "", name)))


def says_nothing(subject: Words) -> bool:
    return bool(_DEFAULT_NAME.fullmatch("".join(subject)))


@lru_cache(maxsize=100_000)
def read_image_name(stem: str) -> ImageName:
    words = _words(_SIZE.sub("", stem))
    is_unreal = words[:1] == ("t",)
    for count in range(min(_LONGEST_ENDING + 1, len(words) - 1), 0, -1):
        ending = "".join(words[-count:])
        if kind := _KIND_OF.get(ending) or _KIND_OF.get(ending.removesuffix("map") if count > 1 else ""):
            return ImageName(_bare(words[:-count]), kind, is_unreal or ending == "occlusionroughnessmetallic")
    return ImageName(_bare(words), None, is_unreal)
