"""What an edit does to the bill, as the lines and fields that a diff adds."""

from __future__ import annotations

from collections.abc import Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from snsfilter.report.numbers import dollars

if TYPE_CHECKING:
    from snsfilter.cost.edits import BillChange


def bill_fields(changes: Sequence[BillChange]) -> dict[str, Any]:
    """The headline is that of the environment where it is largest: they share no traffic."""
    amounts = [each.monthly_usd for each in changes if each.monthly_usd is not None]
    largest = max(amounts, key=abs, default=Decimal(0))
    return {
        "monthly_change_usd": float(largest) if len(amounts) == len(changes) else None,
        "monthly_changes": [
            {
                "environment": each.environment,
                "usd": None if each.monthly_usd is None else float(each.monthly_usd),
                "notes": list(each.notes),
            }
            for each in changes
        ],
    }


def bill_sentences(
    changes: Sequence[BillChange] | None,
) -> list[tuple[str, str | None, Sequence[str]]]:
    """Each sentence, with the environments that it holds for if some differ, and its notes."""
    alike: dict[tuple[str, tuple[str, ...]], list[str]] = {}
    if changes is not None and not changes:
        return [(_sentence(Decimal(0)), None, ())]
    for each in changes or ():
        alike.setdefault((_sentence(each.monthly_usd), each.notes), []).append(each.environment)
    return [
        (sentence, ", ".join(environments) if len(alike) > 1 else None, notes)
        for (sentence, notes), environments in alike.items()
    ]


def _sentence(usd: Decimal | None) -> str:
    if usd is None:
        return "the change to the SNS bill cannot be priced"
    if not usd:
        return "the SNS bill does not change"
    return f"the SNS bill {'rises' if usd > 0 else 'falls'} by {dollars(abs(usd))} a month"
