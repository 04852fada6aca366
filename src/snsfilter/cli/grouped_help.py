"""Help that lists a command's options under headings."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click


class GroupedCommand(click.Command):
    """`groups` has the options under each heading. The last heading takes all that are left."""

    def __init__(self, *arguments: Any, groups: Mapping[str, Sequence[str]], **others: Any) -> None:
        super().__init__(*arguments, **others)
        self._groups = groups

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        left = {
            max(each.opts, key=len): record
            for each in self.get_params(ctx)
            if isinstance(each, click.Option) and (record := each.get_help_record(ctx))
        }
        records = {title: list(map(left.pop, names)) for title, names in self._groups.items()}
        records[next(reversed(records))] += left.values()
        for title, rows in records.items():
            with formatter.section(title):
                formatter.write_dl(rows)
