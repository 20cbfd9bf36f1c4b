predicate fzn_lex_lesseq_bool(array [int] of var bool: x :: promise_ctx_antitone,
    array [int] of var bool: y :: promise_ctx_monotone);
