"""An estimate as one page that needs no other file, script or network."""

from __future__ import annotations

import html
import re
from base64 import b64encode
from collections.abc import Iterable
from pathlib import Path
from string import Template
from typing import assert_never

from snsfilter.base.text import printable
from snsfilter.cost import Estimate
from snsfilter.report.cost_charts import Chart, charts
from snsfilter.report.cost_sections import Block, Bullets, Code, Table, headline, sections


def page(estimate: Estimate) -> str:
    first, *others = (
        _section(title, map(_block, blocks)) for title, blocks in sections(estimate).items()
    )
    figures = (_section(chart.title, [_figure(chart)]) for chart in charts(estimate))
    template = Template(Path(__file__).with_name("cost_page.html").read_text("utf-8"))
    topic = next((each.topic for each in estimate.topic.subscriptions if each.topic), None)
    return template.substitute(
        title=_text(f"SNS cost of {topic.rpartition(':')[2]}" if topic else "SNS cost estimate"),
        headline=_table(headline(estimate)),
        content="\n".join([first, *figures, *others]),
    )


def _section(title: str, parts: Iterable[str]) -> str:
    return "\n".join(["<section>", f"<h2>{_text(title)}</h2>", *parts, "</section>"])


def _block(block: Block) -> str:
    match block:
        case str():
            return f"<p>{_prose(block)}</p>"
        case Table():
            return _table(block)
        case Bullets(items):
            return "\n".join(["<ul>", *(f"<li>{_prose(item)}</li>" for item in items), "</ul>"])
        case Code(text):
            return f"<pre>{_text(text)}</pre>"
        case _:
            assert_never(block)


def _table(table: Table) -> str:
    classes = [' class="number"' if each in table.numbers else "" for each in table.headings]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(classes, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{c}>{_text(cell)}</{tag}>' for c, cell in pairs)}</tr>"

    rows = "\n".join([row("th", table.headings), *(row("td", cells) for cells in table.rows)])
    return f'<div class="scrolls"><table>\n{rows}\n</table></div>'


def _figure(chart: Chart) -> str:
    # As an image, an SVG keeps its ids and styles to itself, and can run nothing.
    source = "data:image/svg+xml;base64," + b64encode(chart.svg).decode()
    image = f'<img alt="{_text(chart.title)}" src="{source}">'
    return f"<figure>{image}<figcaption>{_text(chart.caption)}</figcaption></figure>"


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", _text(text))


def _text(text: str) -> str:
    return html.escape(printable(text))
