"""Amounts and shares as people read them."""

from __future__ import annotations

from decimal import ROUND_HALF_UP, Decimal, localcontext


def dollars(amount: Decimal) -> str:
    """To the cent, but an amount below one never looks like zero."""
    if 0 < amount < Decimal("0.01"):
        return f"${figure(amount, digits=2)}"
    with localcontext(rounding=ROUND_HALF_UP):
        return f"${amount:,.2f}"


def percent(share: Decimal) -> str:
    """Only all is 100%, and only none is 0%."""
    if Decimal("0.9995") <= share < 1:
        return ">99.9%"
    if 0 < share < Decimal("0.001"):
        return "<0.1%"
    return f"{share:.1%}".replace(".0%", "%")


def figure(number: Decimal, digits: int = 3) -> str:
    """With at least `digits` that count, and no exponent."""
    places = max(0, digits - 1 - number.adjusted()) if number else 0
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text
