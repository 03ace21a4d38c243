"""Long takes are worked on in batches, which must not show in the result."""

import numpy as np
import pytest
from support.fbx import Fbx
from support.large_fbx import long_take
from support.maths import peak_bytes
from support.scenes import read, value_at
from truepose.core import limits
from truepose.core.animation.reduce import reduce_clips
from truepose.core.errors import TruePoseError
from truepose.core.formats.fbx import take_curves
from truepose.core.maths import arrays


@pytest.fixture
def small_batches(monkeypatch):
    def shrink():
        for module in (arrays, take_curves):
            monkeypatch.setattr(module, "BATCH", 4000)

    return shrink


def reduced(path):
    scene = read(path)
    reduce_clips(scene, scene.clips, None)
    return list(scene.clips[0].tracks.values())


def test_batches_give_the_same_tracks(small_batches, tmp_path):
    path = long_take(10, 12, "TRS").write(tmp_path / "a.fbx")
    whole = reduced(path)
    small_batches()
    for a, b in zip(whole, reduced(path), strict=True):
        assert np.array_equal(a.times, b.times) and np.allclose(a.values, b.values)


@pytest.mark.slow
def test_memory_stays_near_the_size_of_the_file_and_its_tracks(small_batches, tmp_path):
    path = long_take(20, 60, "TRS").write(tmp_path / "a.fbx")
    small_batches()
    peak = peak_bytes(reduced, path)
    assert peak < 26 * (20 * 120 * 60 * 9)  # bytes for each key, at which ten minutes of 110 bones fit in 2 GB


def test_a_long_track_stays_within_its_tolerance_at_a_lone_spike(tmp_path):
    fbx, times = Fbx(), np.arange(5000) / 30
    fbx.animate(
        fbx.take("t", 0, times[-1]),
        fbx.model("a"),
        "T",
        times,
        X=times / 100 + 0.01 * np.exp(-(((times - 77) / 0.3) ** 2)),
    )
    scene = read(fbx.write(tmp_path / "a.fbx"))
    exact = scene.clips[0].track("a", "translation")
    reduce_clips(scene, scene.clips, 1e-3)
    track = scene.clips[0].track("a", "translation")
    assert len(track.times) < 20 and np.abs(value_at(track, exact.times) - exact.values).max() < 1e-3


def test_only_curves_that_move_count_towards_the_key_limit(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MOVING_KEYS", 5000)
    assert read(long_take(1, 10, "R").write(tmp_path / "a.fbx")).clips
    with pytest.raises(TruePoseError, match="number of keys is 10,800"):
        read(long_take(1, 10, "TRS").write(tmp_path / "a.fbx"))


def test_one_long_curve_that_drives_very_many_nodes_is_refused(tmp_path):
    fbx, frames = Fbx(), np.arange(100_000)
    layer, models = fbx.take("t", 0, 4000), [fbx.model("m") for _ in range(1000)]
    fbx.animate(layer, models[0], "T", frames / 30, X=frames)
    for model in models[1:]:
        fbx.connect(models[-1] + 1, model, "Lcl Translation")  # the curve node is the next object
    with pytest.raises(TruePoseError, match="keys to sample is 100,000,000"):
        read(fbx.write(tmp_path / "a.fbx"))


def test_baked_tracks_share_one_list_of_times(tmp_path):
    tracks = [*read(long_take(1, 10, "TRS").write(tmp_path / "a.fbx")).clips[0].tracks.values()]
    assert len(tracks) == 30 and all(track.times is tracks[0].times for track in tracks)
