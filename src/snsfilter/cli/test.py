"""`snsfilter test`: run routing tests."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from snsfilter.base.files import check_output, replacing
from snsfilter.cli.output import format_option, print_json, remark


@click.command()
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results to this file, as JUnit XML.",
)
@format_option("json")
def command(files: tuple[Path, ...], junit: Path | None, output_format: str) -> None:
    """Run routing tests kept beside the infrastructure code.

    Each FILE is YAML like this. Exits with 1 if a test fails.

    \b
      source: template.yaml
      tests:
        - name: a large order is checked
          message: {customer: {tier: basic}}
          attributes: {amount: 640, country: TH}
          to: [fraud-check]
          not_to: [gold-customers]
    """
    from snsfilter.report.routing_tests import outcomes_json, outcomes_junit, outcomes_text
    from snsfilter.routing_tests import run_file

    if junit:
        check_output(junit, files)
    outcomes = [outcome for file in files for outcome in run_file(file, remark)]
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        with replacing(junit) as report:
            report.write(outcomes_junit(outcomes))
    if output_format == "json":
        print_json(outcomes_json(outcomes))
    else:
        click.echo(outcomes_text(outcomes))
    if any(outcome.failures for outcome in outcomes):
        sys.exit(1)
