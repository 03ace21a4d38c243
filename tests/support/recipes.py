"""Writes a recipe, builds it, and opens the result."""

from truepose import api

from .viewer import Viewer


def recipe_file(folder, text="", character="hero.fbx", output="build/hero.glb", name="hero.toml"):
    """`text` goes on from the [character] table."""
    (folder / name).write_text(f'version = 1\noutput = "{output}"\n[character]\nfile = "{character}"\n{text}')
    return folder / name


def built(folder, text="", **settings):
    report = api.build(recipe_file(folder, text, **settings))
    return Viewer(folder / "build" / "hero.glb"), report


def clip(name, **settings):
    """Values are TOML."""
    return f'[[clip]]\nname = "{name}"\n' + "".join(f"{key} = {value}\n" for key, value in settings.items())
