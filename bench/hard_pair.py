"""Two legal policies that are the same, but only a search of a million states can show it."""

_PAIRS = list(zip("abcdefghijklmnopqrst", "ABCDEFGHIJKLMNOPQRST", strict=True))


def _excluding(repeats: int) -> dict[str, object]:
    """The patterns with a repeated letter add nothing, since the plain ones cover them."""
    patterns = [f"*{first * times}*{second}*" for first, second in _PAIRS for times in (1, repeats)]
    return {"k": [{"anything-but": {"wildcard": patterns}}]}


OLD, NEW = _excluding(2), _excluding(3)
