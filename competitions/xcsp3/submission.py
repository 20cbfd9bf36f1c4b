"""An archive for the registration site."""

from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, placeholder_layout


def layout(track: Track) -> Layout:
    instructions = "Upload the archive on the registration site, and name the tracks in its description."
    return placeholder_layout(instructions)._replace(packages=["lxml"])
