from pathlib import Path

import pytest
from truepose.api import ExportOptions, ReadOptions, TruePoseError


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("poses", ("TPose",)),
        ("stand", "t"),
        ("bone_names", "Humanoid"),
        ("draft", "2027"),
        ("root_motion", "Extract"),
        ("tolerance", -1),
        ("tolerance", float("nan")),
        ("max_influences", 0),
    ],
)
def test_a_wrong_choice_is_refused_by_name(name, value):
    with pytest.raises(TruePoseError, match=name):
        ExportOptions(**{name: value})


def test_paths_may_be_text():
    options = ExportOptions(clip_files=["a", Path("b")], mapping_file="m.json")
    assert (options.clip_files, options.mapping_file) == ((Path("a"), Path("b")), Path("m.json"))
    assert ReadOptions(texture_folders="maps").texture_folders == (Path("maps"),)


def test_a_unit_goes_by_its_name_as_on_the_command_line():
    assert ReadOptions(source_unit="cm").source_unit == 0.01
    with pytest.raises(TruePoseError, match="source_unit must be a length in metres or one of mm, cm"):
        ReadOptions(source_unit="cubit")


def test_a_blank_author_is_none_at_all():
    assert not ExportOptions(vrm_author=" ").vrm_author
