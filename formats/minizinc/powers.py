"""MiniZinc 2.6 is wrong on negative exponents, and no library can replace `pow` or `^`. So they are renamed."""

import re
from collections.abc import Iterator

from cpbenchy.formats.minizinc.syntax import COMMENT, KEYWORDS, STRING

_TOKEN = re.compile(rf"{COMMENT}|{STRING}|'[^'\n]*'|`\w+`|\^-1\s*(?=\()|\d+(?:\.\d+)?[eE][-+]?\d+|\w+|\.\.|::|<>|\S")
_MAY_BE_NEGATIVE_POWER = re.compile(r"\bpow\s*+\((?!\s*+[\d.]++\s*+,)|\^(?!\s*+\d|-1\s*+\()")
_OPENING, _CLOSING = ("(", "[", "{", "if"), (")", "]", "}", "endif")
# An operator in backticks binds more tightly than `^`. In these chains, that changes nothing but the first sign.
_PLAIN_CHAIN = re.compile(r"(-?)\^+-?")


def with_right_powers(text: str) -> str:
    if not _MAY_BE_NEGATIVE_POWER.search(text):
        return text
    tokens = [token for token in _TOKEN.finditer(text) if not token[0].startswith(("%", "/*"))]
    suspects = {token.start() for token in tokens if _MAY_BE_NEGATIVE_POWER.match(text, token.start())}
    names = {token.start(): "cpbenchy_pow" for token in tokens if token[0] == "pow" and token.start() in suspects}
    for chain in _chains(tokens):
        powers = [token.start() for token in chain if token[0] == "^"]
        if (shape := _PLAIN_CHAIN.fullmatch("".join(token[0] for token in chain))) and not suspects.isdisjoint(powers):
            names |= dict.fromkeys(powers, "`cpbenchy_signed_pow`" if shape[1] else "`cpbenchy_pow`")
    return _TOKEN.sub(lambda token: names.get(token.start(), token[0]), text)


def _chains(tokens: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    """The operators of each stretch in which all may bind as tightly as `^`, such as `-a ^ f(b + c) ^ 2`."""
    chains: list[list[re.Match[str]]] = [[]]  # one for each open bracket
    follows_operand = False
    for token in tokens:
        word = token[0]
        is_name = word not in KEYWORDS and (word[0].isalnum() or word[0] in "_'\"")
        is_operand = is_name or word in ("true", "false", "<>", *_CLOSING)
        if word in _OPENING:
            chains.append([])
        elif word in _CLOSING and len(chains) > 1:
            yield chains.pop()
        elif word in ("^", "default", "not") or word[0] == "`" or (word in ("-", "+") and not follows_operand):
            chains[-1].append(token)
        elif not is_operand and word not in (".", "::") and word[0] != "^":
            yield chains.pop()
            chains.append([])
        follows_operand = is_operand
    yield from chains
