import pytest
from support import rigs
from support.characters import WALK_SPEED, Character
from support.converting import converted
from support.maths import degrees_apart
from support.places import validate
from support.retargeting import FRAMES, clip_file, onto, places


@pytest.mark.parametrize(("make", "root"), [(rigs.unreal, "root"), (rigs.smpl, "root"), (rigs.loose_feet, "Root")])
def test_root_motion(make, root, tmp_path):
    character, clip = Character(make(), 12), clip_file(tmp_path, turning=90)
    kept, removed, extracted = (
        onto(character, tmp_path, clip, root_motion=mode) for mode in ("keep", "remove", "extract")
    )
    validate(tmp_path / "out.glb")
    for frame in FRAMES:
        assert extracted.points("walk", frame / 30) == pytest.approx(kept.points("walk", frame / 30), abs=3e-4)
        assert places(removed, character, frame)["hips"][[0, 2]] == pytest.approx([0, 0], abs=1e-3)
    start, end = (extracted.named("walk", time)[root] for time in (0, 2))
    assert root in extracted.joints and end[:3, 3] == pytest.approx([0, 0, 2 * WALK_SPEED], abs=0.01)
    assert degrees_apart(start, end) == pytest.approx(90, abs=1)
    assert degrees_apart(*(removed.named("walk", time)[character.roles["hips"]] for time in (0, 2))) < 1


def test_a_library_with_root_motion_fits_a_character_that_has_no_clips(tmp_path):
    character = Character(rigs.smpl())
    library = onto(character, tmp_path, root_motion="extract", animations_only=True)
    bare = converted(tmp_path / "hero.gltf", name="bare.glb", root_motion="extract")
    assert "root" in bare.joints and (bare.names, bare.parents) == (library.names, library.parents)


@pytest.mark.parametrize("mode", ["extract", "remove"])
def test_root_motion_is_not_split_twice(mode, tmp_path):
    onto(Character(rigs.smpl()), tmp_path, clip_file(tmp_path, turning=90), root_motion=mode, stand="bind")
    converted(tmp_path / "out.glb", name="again.glb", root_motion=mode, stand="bind")
    assert (tmp_path / "again.glb").read_bytes() == (tmp_path / "out.glb").read_bytes()
