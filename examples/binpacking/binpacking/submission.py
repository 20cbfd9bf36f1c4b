from cpbenchy.rules import Track
from cpbenchy.submission.layout import Layout, script


def layout(track: Track) -> Layout:
    return Layout(
        files={"pack.sh": script("pack.sh INSTANCE", '-- "$1"')},
        instructions="Send the archive to the organisers, who call `pack.sh INSTANCE`.",
        calls={"{top}/pack.sh {instance}": None},
        engines=["ortools"],
    )
