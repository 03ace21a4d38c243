"""What recording 1,000 objects adds to a frame, writing the file included: python benchmarks/polling.py"""

from __future__ import annotations

import statistics
import tempfile
from pathlib import Path

import bpy
from measuring import seconds, use_one_core
from truepose.bridge.record.session import Session
from truepose.core.recording.thresholds import Thresholds
from truepose.core.report import Report

OBJECTS, FRAMES = 1000, 200


def milliseconds(moving: int, path: Path) -> float:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    scene = bpy.context.scene
    for number in range(OBJECTS):
        obj = bpy.data.objects.new(f"object{number}", None)
        scene.collection.objects.link(obj)
        for frame in (0, FRAMES) if number < moving else ():
            obj.location = obj.rotation_euler = frame / 10, number, frame / 20
            obj.keyframe_insert("location", frame=frame)
            obj.keyframe_insert("rotation_euler", frame=frame)
    session, spans = Session(scene, Thresholds(), path, Report()), []
    for frame in range(FRAMES):
        scene.frame_set(frame)
        spans.append(seconds(lambda time=frame / 24: session.poll(time)))
    session.close()
    return 1000 * statistics.median(spans)


if __name__ == "__main__":
    use_one_core()
    with tempfile.TemporaryDirectory() as folder:
        for count in (0, 100, OBJECTS):
            print(f"{count} of {OBJECTS} moving: {milliseconds(count, Path(folder, f'{count}.tprec')):.2f} ms a frame")
