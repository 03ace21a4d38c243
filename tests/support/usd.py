"""Small USD stages, as text."""

_IDENTITY = "((1,0,0,0),(0,1,0,0),(0,0,1,0),(0,0,0,1))"


def write_stage(path, body, header=""):
    path.write_text(f'#usda 1.0\n(\nupAxis = "Y"\nmetersPerUnit = 1\n{header}\n)\n{body}\n')
    return path


def swinging_joint(path, skeleton=""):
    """The second of two joints turns 160 degrees about Z, on two keys that are 20 frames apart."""
    body = f"""def SkelRoot "root" {{
        def Skeleton "rig" (prepend apiSchemas = ["SkelBindingAPI"]) {{
            uniform token[] joints = ["j0", "j0/j1"]
            uniform matrix4d[] restTransforms = [{_IDENTITY}, {_IDENTITY}]
            rel skel:animationSource = </root/swing>
            {skeleton}
        }}
        def SkelAnimation "swing" {{
            uniform token[] joints = ["j0/j1"]
            float3[] translations = [(0, 1, 0)]
            quatf[] rotations.timeSamples = {{0: [(1, 0, 0, 0)], 20: [(0.17364818, 0, 0, 0.98480775)]}}
            half3[] scales = [(1, 1, 1)]
        }}
    }}"""
    return write_stage(path, body, "startTimeCode = 0\nendTimeCode = 20")
