"""Decides the materials of a character and its pieces, with a recipe's overrides."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping

from ..errors import TruePoseError
from ..materials.decide import decide_materials, override_decided
from ..materials.overrides import images_of
from ..materials.search import is_image_file
from ..materials.udim import without_tile
from ..model.scene import Node, Scene
from ..names import suggestion
from ..recipe import MaterialOverride, Recipe
from ..report import Report


def material_names(scene: Scene) -> list[str]:
    return list(dict.fromkeys(each.name for node in scene.nodes if node.mesh for each in node.materials if each))


def finish_materials(scene: Scene, recipe: Recipe, unwanted: Collection[Node], report: Report) -> list[str]:
    """Gives the names that an override could have had. The `unwanted` meshes are about to be dropped."""
    overrides, names = recipe.assembly.materials, material_names(scene)
    if not scene.origin:
        undecided = {each.name for node in scene.nodes for each in node.materials if each and each.source}
        decide_materials(scene, scene.source_files[0], recipe.read_options, report, overrides, unwanted)
        # What remains are such materials as were made just now, for meshes that had none.
        overrides = {name: each for name, each in overrides.items() if not undecided & {name, without_tile(name)}}
    wanted, missing = [node for node in scene.nodes if node not in unwanted], _missing_images(scene.nodes)
    override_decided(wanted, overrides, report)
    report.withdraw("texture-missing", missing - _missing_images(wanted))
    return names + material_names(scene)


def _missing_images(nodes: Iterable[Node]) -> set[str]:
    """A glTF's, which its reader has warned of."""
    materials = {each for node in nodes for each in node.materials if each}
    return {
        image.name for each in materials for texture in each.textures.values() if not (image := texture.image).content
    }


def require_images(overrides: Mapping[str, MaterialOverride]) -> None:
    for name, override in overrides.items():
        for role, path in images_of(override).items():
            if not is_image_file(path):
                cause = "this is not an image" if path.exists() else "there is no such file"
                raise TruePoseError(f"materials.{name}.{role}: {path}: {cause}")


def require_materials(overrides: Iterable[str], known: Collection[str]) -> None:
    for name in overrides:
        if name not in known:
            raise TruePoseError(f"materials.{name}: there is no material '{name}'{suggestion(name, known)}")
