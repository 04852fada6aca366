"""`snsfilter rule`: describe lint's rules."""

from __future__ import annotations

import click


@click.command()
@click.argument("name", required=False)
@click.option("--all", "every", is_flag=True, help="Describe every rule.")
def command(name: str | None, every: bool) -> None:
    """Describe the lint rule called NAME, or list the rules."""
    from snsfilter.linter.rules import all_rules, rule_called
    from snsfilter.report import lint_rules

    if name is not None and every:
        raise click.UsageError("give either NAME or --all")
    if name is not None:
        click.echo(lint_rules.description(rule_called(name.lower())))
    else:
        click.echo((lint_rules.page if every else lint_rules.listing)(all_rules().values()))
