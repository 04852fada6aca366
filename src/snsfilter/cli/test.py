"""`snsfilter test`: run routing tests."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from snsfilter.base.files import check_output, replacing
from snsfilter.cli.output import format_option, print_json, remark
from snsfilter.cli.source_options import config_option


@click.command()
@click.argument(
    "files", nargs=-1, required=True, metavar="FILE...", type=click.Path(path_type=Path)
)
@click.option(
    "--junit",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the results to this file, as JUnit XML.",
)
@click.option("--env", "environment", metavar="NAME", help="Test this environment of each source.")
@config_option
@format_option("json")
def command(
    files: tuple[Path, ...],
    junit: Path | None,
    environment: str | None,
    config: Path | None,
    output_format: str,
) -> None:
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
    from snsfilter.report.routing_tests import results_json, results_junit, results_text
    from snsfilter.routing_tests import run_file
    from snsfilter.sources.config import read_config

    if junit:
        check_output(junit, files)
    settings = read_config(config) if config else None
    results = [result for file in files for result in run_file(file, remark, environment, settings)]
    if junit:
        junit.parent.mkdir(parents=True, exist_ok=True)
        with replacing(junit) as report:
            report.write(results_junit(results))
    if output_format == "json":
        print_json(results_json(results))
    else:
        click.echo(results_text(results))
    if any(result.failures for result in results):
        sys.exit(1)
