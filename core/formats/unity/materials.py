"""States a .mat as a source material, by the rules of its shader."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from ... import limits
from ...errors import TruePoseError
from ...model.material import Color, Material
from ...project.project import Project
from ...report import Report
from .built_in_shaders import built_in_surface
from .custom_shaders import custom_surface
from .graph_surface import graph_surface
from .pipeline_shaders import pipeline_surface
from .saved_material import ModelMaterials, read_saved_material
from .shader_graph import parse_graph
from .shader_inputs import ShaderInputs
from .shaderlab import parse_shader
from .surface import Surface, material_of
from .text import identity_of_lost

# In linear light, the greys that a .mat inherits from a model: Maya's, 3ds Max's and Blender's, each as Unity reads it
# with and without a conversion from sRGB. Whatever is lighter than the last is a white that waits for its texture.
_DEFAULT_GREYS, _SAME_GREY = (0.214, 0.305, 0.367, 0.4, 0.5, 0.588, 0.604, 0.64, 0.8), 0.005


def read_material(path: Path, project: Project, report: Report, in_model: ModelMaterials) -> Material:
    """Reads a .mat, and reports what it refers to in vain. If it is unreadable itself, the error gives the cause."""
    inputs = ShaderInputs(read_saved_material(path, project, report, in_model), path, project, report)
    shader = inputs.saved.shader
    if shader.is_built_in:
        surface = built_in_surface(shader.file_id, inputs)
    else:
        surface = pipeline_surface(shader.guid, inputs) or _project_surface(path, inputs, project, report)
    surface = surface or custom_surface(inputs, None)
    material = material_of(surface, path.stem, inputs.bump_depths)
    assert material.source
    tints = {"base_color": material.base_color, "emission": material.emission}
    for role, each in inputs.saved.inherited.items():
        material.source.maps.setdefault(role, replace(each, scale=tints.get(role, each.scale)))
    material.source.lacks_color = inputs.lacks_color and "base_color" not in material.source.maps
    material.is_color_chosen = not inputs.lacks_image and _is_chosen(material.base_color)
    if lost := list(dict.fromkeys(surface.lost)):
        listed = " or ".join(filter(None, (", ".join(lost[:-1]), lost[-1])))
        report.warn("unity-shader", [material.name], lost=listed, shader=surface.shader)
    return material


def _is_chosen(color: Color) -> bool:
    value = max(color)
    return value < _DEFAULT_GREYS[-1] and all(abs(value - grey) > _SAME_GREY for grey in _DEFAULT_GREYS)


def _project_surface(path: Path, inputs: ShaderInputs, project: Project, report: Report) -> Surface | None:
    """Evaluates a shader that lies in the project. None, with a warning, if it is not there or cannot be read."""
    guid = inputs.saved.shader.guid
    if not guid or (file := project.asset(path, guid)) is None:
        what = f"a shader ({identity_of_lost(guid, path, project)})"
        report.warn("unity-guid-missing", [path.stem], asset=path.name, what=what)
        return None
    try:
        if file.suffix.lower() == ".shader":
            return custom_surface(inputs, parse_shader(project.read(file, limits.META_BYTES)))
        if file.suffix.lower() == ".shadergraph":
            return graph_surface(parse_graph(project.read(file, limits.META_BYTES), file.stem), inputs)
    except TruePoseError as error:
        report.warn("unity-asset-unreadable", [file.name], cause=f"cannot be read ({error})")
        return None
    surface = custom_surface(inputs, None)  # a shader that an importer of its own generates
    surface.shader = file.stem
    return surface
