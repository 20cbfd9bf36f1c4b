"""An archive for the submission form."""

from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, placeholder_layout


def layout(track: Track) -> Layout:
    return placeholder_layout("Upload the archive with the form, and give the categories and the description as a PDF.")
