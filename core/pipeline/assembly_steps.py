"""The steps that gather a character's files, decide their materials, and join them into one scene."""

from __future__ import annotations

from ..errors import at_key, naming
from ..godot.imported import take_project_materials
from ..model.scene import Scene
from ..recipes.recipe import Assembly
from ..rig.content import drop_hidden_meshes, drop_spare_lods
from .conversion import Conversion
from .steps import find_roles


def read_pieces(job: Conversion) -> None:
    """Reads the parts and props, and finds the meshes to drop among all files."""
    if job.recipe.assembly != Assembly():
        from ..assembly import assemble, dropping

        job.pieces = assemble.read_pieces(job.recipe.assembly, job.project, job.read)
        scenes = [job.scene, *(piece.scene for piece in job.pieces)]
        job.dropped = dropping.meshes_to_drop(scenes, job.recipe.assembly)


def take_godot_materials(job: Conversion) -> None:
    for scene, report in ((job.scene, job.report), *((piece.scene, piece.report) for piece in job.pieces)):
        take_project_materials(scene, job.project, report)


def decide_materials(job: Conversion) -> None:
    overrides, scenes = job.recipe.assembly.materials, [job.scene, *(piece.scene for piece in job.pieces)]
    if not (overrides or job.scene.linked_images or any(node.mesh for scene in scenes for node in scene.nodes)):
        return
    from ..materials import decide
    from ..materials.overrides import require_images, require_materials

    require_images(overrides, job.project)
    names = _material_names(scenes)
    decide.decide_materials(job.scene, job.project, job.report, overrides, job.dropped)
    for key, path, scene, report in job.pieces:
        with at_key(key), naming(path):
            unwanted = job.dropped | {node for node in scene.nodes if node.is_spare_lod}
            decide.decide_materials(scene, job.project, report, overrides, unwanted)
    require_materials(overrides, names | _material_names(scenes))


def _material_names(scenes: list[Scene]) -> dict[str, None]:
    return dict.fromkeys(each.name for scene in scenes for node in scene.nodes for each in node.materials if each)


def join_pieces(job: Conversion) -> None:
    if job.pieces or job.dropped:
        from ..assembly.assemble import assemble

        assemble(job.scene, job.recipe.assembly, job.pieces, job.dropped, lambda: find_roles(job), job.report)


def drop_unseen_meshes(job: Conversion) -> None:
    drop_spare_lods(job.scene)
    if job.options.drop_hidden:
        drop_hidden_meshes(job.scene, job.report)
