"""`snsfilter tree`."""

from __future__ import annotations

import click

from snsfilter.cli.output import format_option, print_json
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.report.tree import as_dot, as_text
from snsfilter.tree.build import build_trees
from snsfilter.tree.outline import outline


@click.command()
@click.argument("source")
@source_options
@format_option("dot", "json")
def command(source: str, source_options: SourceOptions, output_format: str) -> None:
    """Show the decision tree that a topic's policies compile to.

    A message takes every edge that it satisfies. `--format dot` is for Graphviz.
    """
    subscriptions = source_options.load_topic(source)
    names = [subscription.name for subscription in subscriptions]
    unfiltered = [each.name for each in subscriptions if each.policy is None]
    built = build_trees(subscription.policy for subscription in subscriptions)
    trees = {str(scope): outline(tree, names) for scope, tree in built.items()}
    if output_format == "json":
        print_json({"unfiltered": unfiltered, "trees": trees})
    else:
        draw = as_dot if output_format == "dot" else as_text
        click.echo("\n".join(draw(trees, unfiltered)))
