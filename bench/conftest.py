"""Collect the benchmarks' figures, and print them as tables at the end of the run."""

from collections import defaultdict

import pytest
from rich.console import Console
from rich.table import Table

_TABLES = defaultdict(lambda: defaultdict(dict))


@pytest.fixture
def record(benchmark):
    """`record(table, row, column=figure, ...)`. The figures also go into `--benchmark-json`."""

    def add(table, row, **figures):
        benchmark.extra_info.update(figures)
        _TABLES[table][row].update(figures)

    return add


def pytest_collection_modifyitems(items):
    """The engine goes first: in a used heap, its messages would be partly scattered."""
    items.sort(key=lambda item: item.path.name != "test_engine.py")


def _cell(figure):
    if isinstance(figure, float):
        return f"{figure:,.0f}" if figure >= 100 else f"{figure:.2f}"
    return str(figure)


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary():
    for title, rows in _TABLES.items():
        columns = list(dict.fromkeys(column for row in rows.values() for column in row))
        table = Table("", *(column.replace("_", " ") for column in columns), box=None)
        for name, row in rows.items():
            table.add_row(name, *(_cell(row.get(column, "")) for column in columns))
        Console(width=160).print(f"\n{title}", table, highlight=False)
