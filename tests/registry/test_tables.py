"""The tables name code by strings, which neither the type checker nor the check of imports follows."""

from cpbenchy import registry
from cpbenchy.registry.formats import FORMATS
from cpbenchy.support.importing import imported


def test_the_code_of_each_row_exists():
    tables = registry.ENGINES, registry.OBSERVERS, registry.SCORINGS, registry.EXPERIMENT_PLUGINS
    references = [reference for table in tables for reference in table.values()]
    references += [registry.ENGINE_POLICY, registry.PART_SEARCH]
    references += [f"{command.module}:main" for command in registry.COMMANDS.values()]
    references += [f"{package}.submission:layout" for package in registry.competitions().values()]
    references += [field for row in FORMATS.values() for field in row if isinstance(field, str) and ":" in field]
    assert "cpbenchy.formats.dimacs.proofs:check_proof" in references
    for reference in references:
        assert imported(reference) is not None, reference
