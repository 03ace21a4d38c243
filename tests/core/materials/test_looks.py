import pytest
from support.look_cases import CASES
from support.looks import assert_looks
from support.places import validate
from support.viewer import Viewer
from truepose import api


def converted(name, folder):
    source, probes = CASES[name](folder)
    api.convert(source, folder / "a.glb")
    return folder / "a.glb", probes


@pytest.mark.parametrize("name", CASES)
def test_the_look_is_as_authored(name, tmp_path):
    output, probes = converted(name, tmp_path)
    assert_looks(Viewer(output), probes)


def test_every_look_is_valid_gltf(tmp_path_factory):
    validate(*(converted(name, tmp_path_factory.mktemp("look"))[0] for name in CASES))
