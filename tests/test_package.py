import cpbenchy


def test_a_star_import_gives_the_public_names():
    names = {}
    exec("from cpbenchy import *", names)
    assert names["Observer"] is cpbenchy.Observer
    assert {"FormatError", "Instance", "Limits", "Loader", "Problem", "RunSpec", "Unsupported", "hookimpl"} < set(names)
