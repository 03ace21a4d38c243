"""Makes a written document smaller, as the options ask. Its nodes, names, tags and extensions stay."""

from __future__ import annotations

from collections.abc import Mapping

from ....animation.rounding import allows_byte_weights, rounding_within
from ....model.scene import Scene
from ....options import ExportOptions
from ....report import Report
from ..document import Document
from ..patch.pruning import remove_accessors, used_accessors
from ..safety import unknown_extensions
from .clips import compress_clips, shorten_nodes
from .meshes import compress_meshes
from .simplify import simplify
from .streams import Streams
from .unused import drop_unmoving_channels, drop_unread_attributes


def shrink(
    document: Document, scene: Scene, indices: Mapping[str, int], options: ExportOptions, report: Report
) -> None:
    if risky := unknown_extensions(document):
        report.warn("meshes-not-compressed", risky)
        return
    rounding, stale = rounding_within(scene, options.tolerance), used_accessors(document)
    errors = {(indices[node], path): error for (node, path), error in rounding.errors.items()}
    if options.drop_unused:
        drop_unread_attributes(document, report)
        if not options.keep_tracks:
            drop_unmoving_channels(document, errors)
    if options.max_triangles:
        simplify(document, options.max_triangles, report)
        stale |= used_accessors(document)
    if options.mesh_compression == "meshopt":
        compress_meshes(
            document, streams := Streams(document), rounding.share, allows_byte_weights(scene, rounding.tolerance)
        )
        compress_clips(document, streams, errors)
        shorten_nodes(document, errors)
        streams.close()
    remove_accessors(document, stale)
