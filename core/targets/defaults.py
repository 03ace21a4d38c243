"""The options that a target implies, where the user has not stated them."""

from __future__ import annotations

from dataclasses import replace

from ..options import ExportOptions
from ..report import Advice, Report

_WEB_TEXTURE_SIZE = 2048  # every WebGL 2 device takes this, and one such texture fills 21 MB with its mipmaps
_WEB_INFLUENCES = 4  # three.js reads no more, and gltfpack keeps no more


def with_target_defaults(options: ExportOptions, report: Report) -> ExportOptions:
    if options.target == "web":
        return replace(
            options,
            max_texture_size=options.max_texture_size or _WEB_TEXTURE_SIZE,
            image_format=options.image_format or "webp",
            mesh_compression=options.mesh_compression or "meshopt",
            max_influences=options.max_influences or _WEB_INFLUENCES,
        )
    if options.target == "godot":
        if options.mesh_compression == "meshopt":
            advice = Advice("{} was not used", "mesh_compression")
            report.warn("Godot cannot read compressed meshes", code="godot-compression", advice=advice)
        # Godot knows no tags, and would list each pose as a clip.
        return replace(options, mesh_compression="none", write_poses=options.write_poses and bool(options.poses))
    return options
