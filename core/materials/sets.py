"""Sets of images that are named after a material or a model."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..model.material import WHITE, Channel, ImageReference, Map, Role
from ..project.image_names import ImageName, Words, image_named_in, is_common, read_image_name, says_nothing, subject_of
from ..project.rings import USUAL_FOLDERS, ImageFolder, Ring
from ..project.search import ImageFinder, format_rank
from ..report import listing

_MOST_RINGS = 4  # up to two folders above the model's: a name alone is too little to go on further off
_NEAR_RINGS = 3  # up to one folder above, as from Models to Textures
_MOST_MESH_NAMES = 4
# Beyond the model's own folder, one that is called Images holds pictures of every sort.
_TEXTURE_FOLDERS = {*USUAL_FOLDERS, "materials", "skins"} - {"images"}

_ANY = ImageReference(())
_COLOR = Map(_ANY, is_srgb=True)


def _inverted(channel: Channel) -> Map:
    return Map(_ANY, channel, scale=(-1, -1, -1), bias=WHITE)


# What each kind of image holds. Where two hold the same, the earlier one wins.
KINDS: dict[str, dict[Role, Map]] = {
    "base_color": {"base_color": _COLOR},
    "base_color_with_alpha": {"base_color": _COLOR, "opacity": Map(_ANY, "a")},
    "opacity": {"opacity": Map(_ANY, "alpha_or_grey")},
    "normal_opengl": {"normal": Map(_ANY)},
    "normal_directx": {"normal": Map(_ANY, scale=(1, -1, 1))},
    "height": {"bump": Map(_ANY)},
    "roughness": {"roughness": Map(_ANY, "grey")},
    "gloss": {"roughness": _inverted("grey")},
    "metallic": {"metallic": Map(_ANY, "grey")},
    "metallic_smoothness": {"metallic": Map(_ANY, "r"), "roughness": _inverted("a")},
    "mask_map": {"metallic": Map(_ANY, "r"), "occlusion": Map(_ANY, "g"), "roughness": _inverted("a")},
    "orm": {"occlusion": Map(_ANY, "r"), "roughness": Map(_ANY, "g"), "metallic": Map(_ANY, "b")},
    "occlusion": {"occlusion": Map(_ANY, "grey")},
    "emission": {"emission": _COLOR},
    "specular": {"specular": Map(_ANY, "grey")},
}


def maps_of(kind: str, path: Path) -> dict[Role, Map]:
    return {role: replace(held, image=ImageReference((str(path),))) for role, held in KINDS[kind].items()}


@dataclass(frozen=True)
class _Candidate:
    path: Path
    name: ImageName
    is_near: bool  # enough for a common word, such as "skin", to mean this model's


class _Index:
    def __init__(self, folders: list[tuple[ImageFolder, bool]], pack: Collection[str]) -> None:
        """`pack` has the words of the model's path, which a publisher may have put before its images' names."""
        self.by_subject: dict[str, list[_Candidate]] = {}
        self.by_ending: dict[str, list[_Candidate]] = {}
        self.colors_by_first_word: dict[str, list[_Candidate]] = {}
        for folder, is_near in folders:
            for file in (file for files in folder.images.values() for file in files):
                candidate = _Candidate(folder.path / file, name := read_image_name(file.rpartition(".")[0]), is_near)
                self.by_subject.setdefault("".join(name.subject), []).append(candidate)
                for first in range(len(name.subject)) if is_near else ():
                    self.by_ending.setdefault("".join(name.subject[first:]), []).append(candidate)
                    if name.subject[first] not in pack:
                        break
                if name.subject and (name.kind or "base_color").startswith("base_color"):
                    self.colors_by_first_word.setdefault(name.subject[0], []).append(candidate)


class SetFinder:
    """A finder of texture sets by name. A set counts only if its name is plainly that of the material or the model."""

    def __init__(self, finder: ImageFinder, materials: Collection[str]) -> None:
        """`materials` has the names of all of the model's materials."""
        self._named = {"".join(each) for each in map(subject_of, materials) if not says_nothing(each)}
        self._finder, self._model = finder, subject_of(finder.source.stem)
        self._indices: dict[int, _Index] = {}

    def find(
        self, material: str, meshes: Sequence[str], wanted: Collection[Role], *, takes_model_set: bool, lost: str = ""
    ) -> dict[Role, Map]:
        """Finds the maps of those wanted roles that a set has.

        `takes_model_set` allows the model's or a mesh's. `lost` is the name of a colour image that was not found.
        """
        if not self._finder.project.options.texture_search:
            return {}
        own, owners = subject_of(material), [self._model, *map(subject_of, meshes[:_MOST_MESH_NAMES])]
        subjects = [owner + own for owner in owners] + [own]
        if takes_model_set:
            subjects += [*owners[1:], self._model]
            folder = subject_of(self._finder.source.parent.name)  # as for maria/scene.gltf, with the mesh Maria_Body
            subjects += [folder] * (not is_common(folder) and all(own[: len(folder)] == folder for own in owners[1:]))
        if image := image_named_in(material):
            subjects.insert(0, read_image_name(image).subject)
        subjects = [subject for subject in subjects if not says_nothing(subject)]
        of_meshes = [each for each in owners[1:] if takes_model_set and each in subjects and each != own]
        for index in self._nearest_first():
            for subject in (*subjects, *[own] * bool(own and says_nothing(own))):
                # Meshes that share a material, and each have a set, are rivals.
                alike = {"".join(each) for each in (of_meshes if subject in of_meshes else [subject])}
                found = [each for key in sorted(alike) for each in index.by_subject.get(key, ())]
                found = [each for each in found if self._is_texture(each)]
                is_plain = not all(each.name.is_doubtful for each in found)
                if is_plain and (maps := self._choose(material, found, wanted)) is not None:
                    return maps
            if "base_color" in wanted and len(variants := self._variants(index, subjects, own)) > 1:
                self._warn_of_choice(material, variants)
                return {}
        return self._renamed(material, read_image_name(Path(lost).stem).subject, wanted)

    def _renamed(self, material: str, lost: Words, wanted: Collection[Role]) -> dict[Role, Map]:
        """Finds a lost image's set under another ending or after its pack's name, as Pack_Hero_D is for Hero_Color."""
        for index in () if is_common(lost) else self._nearest_first():
            found = [each for each in index.by_ending.get("".join(lost), ()) if self._is_texture(each)]
            if (
                any(not each.name.is_doubtful for each in found)
                and (maps := self._choose(material, found, wanted)) is not None
            ):
                return maps
        return {}

    def _nearest_first(self) -> Iterator[_Index]:
        for i, ring in zip(range(_MOST_RINGS), self._finder.rings(), strict=False):
            if i not in self._indices:
                pack = {word for name in self._finder.source.parts[-_MOST_RINGS:] for word in subject_of(name)}
                self._indices[i] = _Index([(each, self._is_near(each, ring, i)) for each in _guessable(ring)], pack)
            yield self._indices[i]

    def _is_near(self, folder: ImageFolder, ring: Ring, number: int) -> bool:
        is_own = self._finder.is_named_after_model(folder.path.parts[len(ring.top.parts) :] if ring.top else ())
        return (number < _NEAR_RINGS or is_own) and self._finder.is_plainly_ours(folder, ring)

    def _is_texture(self, candidate: _Candidate) -> bool:
        """Tells whether an image may be a texture.

        One whose name says no kind must lie in a folder of textures, or with the model without being its preview.
        One that is named after a default material, such as lambert1, must lie in a folder of this model's images.
        """
        if is_common(candidate.name.subject) and not candidate.is_near:
            return False
        if says_nothing(candidate.name.subject):
            return bool(candidate.name.kind) and self._is_own_folder(candidate.path.parent)
        if candidate.name.kind or any(part.casefold() in _TEXTURE_FOLDERS for part in candidate.path.parts[-3:-1]):
            return True
        is_preview = "".join(candidate.name.subject) == "".join(self._model)
        return not is_preview and candidate.path.is_relative_to(self._finder.source.parent)

    def _is_own_folder(self, folder: Path) -> bool:
        """Tells whether a folder is named after the model, or has the set of another of its materials."""
        if folder != self._finder.source.parent and self._finder.is_named_after_model([folder.name]):
            return True
        sets = (index.by_subject.get(name, ()) for index in self._indices.values() for name in self._named)
        return any(each.path.parent == folder and each.name.kind for images in sets for each in images)

    def _variants(self, index: _Index, subjects: list[Words], material: Words) -> list[Path]:
        """Finds colour variants, such as Hero_Red and Hero_Blue for Hero.

        MetalBar is no variant of a material Metal.
        """
        found = {
            each.path.with_suffix(""): each.path
            for subject in subjects
            for each in index.colors_by_first_word.get(subject[0], ())
            if each.name.subject[: len(subject)] == subject and self._is_texture(each)
            if each.name.kind or subject != material or subject == self._model
        }
        return list(found.values())

    def _choose(self, material: str, found: list[_Candidate], wanted: Collection[Role]) -> dict[Role, Map] | None:
        """Chooses a map for each wanted role. Gives None if no image is of use, and no maps if there are rivals."""
        is_directx = any(each.name.is_unreal for each in found)
        if any(each.name.kind in ("normal_opengl", "normal_directx") for each in found):
            found = [each for each in found if each.name.kind != "normal"]  # Substance writes its raw channel too
        by_kind: dict[str, list[Path]] = {}
        for path, name in ((each.path, each.name) for each in sorted(found, key=lambda each: format_rank(each.path))):
            kind = f"normal_{'directx' if is_directx else 'opengl'}" if name.kind == "normal" else name.kind or ""
            known = by_kind.setdefault(kind, [])
            if not self._finder.is_image(path):
                continue
            is_repeat = any(
                p.with_suffix("") == path.with_suffix("") or self._finder.are_copies(p, path) for p in known
            )
            known += [] if is_repeat else [path]
        by_kind["base_color"] = by_kind.get("base_color") or by_kind.get("", [])
        maps: dict[Role, Map] = {}
        used: list[list[Path]] = []
        for kind in (kind for kind in KINDS if by_kind.get(kind) and not (kind == "height" and "normal" in maps)):
            if new := {
                role: held
                for role, held in maps_of(kind, by_kind[kind][0]).items()
                if role in wanted and role not in maps
            }:
                maps |= new
                used.append(by_kind[kind])
        if rivals := [path for paths in used if len(paths) > 1 for path in paths]:
            self._warn_of_choice(material, rivals)
            return {}
        if maps:
            images = listing((self._finder.shown(paths[0]) for paths in used), most=len(KINDS))
            self._finder.report.correct(f"Attached textures to the material '{material}' by their names: {images}")
        return maps or None

    def _warn_of_choice(self, material: str, paths: list[Path]) -> None:
        names = sorted(map(self._finder.shown, paths))
        self._finder.report.warn("texture-set-ambiguous", names, about=[material], material=material)


def _guessable(ring: Ring) -> list[ImageFolder]:
    """Gives the folders in which a name alone is enough to take an image for a texture of this model."""
    return [folder for folder in ring.folders if not (folder.is_of_another_model or folder.is_flat_art)]
