"""The other jars that Java loads with a jar."""

import os
import re
import zipfile
from urllib.parse import unquote


def class_path_of(jar: str) -> list[str]:
    """The files that its manifest names."""
    try:
        with zipfile.ZipFile(jar) as archive:
            manifest = archive.read("META-INF/MANIFEST.MF")
    except (OSError, KeyError, zipfile.BadZipFile):
        return []
    text = os.fsdecode(re.sub(rb"\r?\n ", b"", manifest))  # a line that starts with a space continues the one before
    entries = " ".join(re.findall(r"^Class-Path: (.*)", text, re.M | re.I)).split()
    folder = os.path.dirname(os.path.realpath(jar))
    paths = (os.path.normpath(os.path.join(folder, unquote(entry.removeprefix("file:")))) for entry in entries)
    return list(filter(os.path.isfile, paths))
