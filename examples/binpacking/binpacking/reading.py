import re

import cpbenchy


def parse(text: str) -> tuple[int, list[int]]:
    """The capacity and the weights."""
    numbers = []
    for number, line in enumerate(text.splitlines(), 1):
        for word in line.partition("#")[0].split():
            if not re.fullmatch("0*[1-9][0-9]{0,8}", word):
                raise cpbenchy.FormatError(f"expected a positive integer below 10^9, found {word[:20]!r}", line=number)
            numbers.append(int(word))
    if len(numbers) < 3 or numbers[0] != len(numbers) - 2:
        raise cpbenchy.FormatError(f"expected a count, a capacity and that many weights, found {len(numbers)} numbers")
    return numbers[1], numbers[2:]
