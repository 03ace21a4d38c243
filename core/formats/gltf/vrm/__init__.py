"""VRM avatars and VRM Animation, which are glTF with an extension each."""
