predicate fzn_lex_lesseq_int(array [int] of var int: x :: promise_ctx_antitone,
    array [int] of var int: y :: promise_ctx_monotone);
