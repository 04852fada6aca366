"""An estimate as one page that needs no other file, script or network."""

from __future__ import annotations

import html
import re
from base64 import b64encode
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template
from typing import assert_never

from snsfilter.base.secrets import masked
from snsfilter.base.text import printable
from snsfilter.cost import Estimate
from snsfilter.cost.topics import WholeBill
from snsfilter.report.blocks import Block, Bullets, Code, Section, TableBlock
from snsfilter.report.cost.charts import Chart, charts
from snsfilter.report.cost.sections import of_topic, of_topics, short_name

_BEFORE_CHARTS = 3
"""The headline, what to do, and the subscriptions."""


def page(estimate: Estimate, source: str) -> str:
    """A topic that has no name goes by its source's."""
    blocks = list(map(_block, of_topic(estimate)))
    blocks[_BEFORE_CHARTS:_BEFORE_CHARTS] = map(_figure, charts(estimate))
    return _page(short_name(estimate) if estimate.scenario.topic.name else source, blocks)


def whole_page(bill: WholeBill) -> str:
    names = ", ".join(short_name(each) for each in bill.estimates[:5])
    more = f" and {len(bill.estimates) - 5:,} more" if bill.estimates[5:] else ""
    return _page(names + more, list(map(_block, of_topics(bill))))


def _page(subject: str, blocks: Sequence[str]) -> str:
    template = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
    title = _text(f"SNS cost of {subject}")
    return template.substitute(title=title, headline=blocks[0], content="\n".join(blocks[1:]))


def _block(block: Block) -> str:
    match block:
        case str():
            return f"<p>{_prose(block)}</p>"
        case TableBlock():
            return _table(block)
        case Bullets(items):
            return "\n".join(["<ul>", *(f"<li>{_prose(item)}</li>" for item in items), "</ul>"])
        case Code(text):
            return f"<pre>{_text(text)}</pre>"
        case Section(title, blocks, is_folded):
            outer, heading = ("details", "summary") if is_folded else ("section", "h2")
            start = f"<{outer}><{heading}>{_text(title)}</{heading}>"
            return "\n".join([start, *map(_block, blocks), f"</{outer}>"])
        case _:
            assert_never(block)


def _table(table: TableBlock) -> str:
    """On a narrow screen a row becomes a card, in which each cell shows its `data-label`."""
    attributes = [
        f' data-label="{_text(heading)}"' + (' class="number"' if heading in table.numbers else "")
        for heading in table.headings
    ]

    def row(tag: str, cells: Iterable[str]) -> str:
        pairs = zip(attributes, cells, strict=True)
        return f"<tr>{''.join(f'<{tag}{a}>{_prose(cell)}</{tag}>' for a, cell in pairs)}</tr>"

    rows = "\n".join(row("td", cells) for cells in table.rows)
    return f"<table>\n<thead>{row('th', table.headings)}</thead>\n{rows}\n</table>"


def _figure(chart: Chart) -> str:
    # As an image, an SVG keeps its ids and styles to itself, and can run nothing.
    source = "data:image/svg+xml;base64," + b64encode(chart.svg).decode()
    image = f'<img alt="{_text(chart.title)}" src="{source}">'
    figure = f"<figure>{image}<figcaption>{_text(chart.caption)}</figcaption></figure>"
    return f"<section><h2>{_text(chart.title)}</h2>\n{figure}\n</section>"


def _prose(text: str) -> str:
    return re.sub("`([^`]+)`", r"<code>\1</code>", _text(text))


def _text(text: str) -> str:
    return html.escape(printable(masked(text)))
