"""An archive for the submission form."""

from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, placeholder_layout


def layout(track: Track) -> Layout:
    instructions = "Upload the archive with the form, and give the categories and the description as a PDF."
    return placeholder_layout(instructions)
