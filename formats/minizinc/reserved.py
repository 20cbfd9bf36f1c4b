"""The identifiers that a FlatZinc file cannot give to a variable."""

from cpbenchy.formats.minizinc.syntax import KEYWORDS

# The program `minizinc` reads a FlatZinc file together with its standard library, which declares these.
_DECLARED = """add_to_output annotated_expression anti_first_fail array_check_form bounds bounds_propagation
cache_result complete ctx_mix ctx_neg ctx_pos ctx_root debug_mode dom_w_deg domain domain_change_constraint
domain_propagation empty_annotation first_fail impact indomain indomain_interval indomain_max indomain_median
indomain_middle indomain_min indomain_random indomain_reverse_split indomain_split indomain_split_random input_order
is_defined_var is_reverse_map largest max_regret maybe_partial most_constrained mzn_absent_zero mzn_break_here
mzn_check_var mzn_ignore_redundant_constraints mzn_ignore_symmetry_breaking_constraints mzn_internal_representation
mzn_min_version_required mzn_opt_annotate_defines_var mzn_opt_only_range_domains mzn_rhs_from_assignment
mzn_was_undefined no_cse no_output occurrence outdomain_max outdomain_median outdomain_min outdomain_random
output_only output_var promise_ctx_antitone promise_ctx_monotone promise_total restart_none smallest value_propagation
var_is_introduced"""
# Gecode's library declares more, and the last three are keywords of its parser.
_OF_GECODE = """activity_max activity_min activity_size_max activity_size_min afc_max afc_min afc_size_max afc_size_min
random show show_cond variant_record"""

RESERVED = KEYWORDS | {*_DECLARED.split(), *_OF_GECODE.split(), "infinity"}
