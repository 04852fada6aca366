"""`snsfilter lint`."""

from __future__ import annotations

import sys
from functools import partial
from typing import TYPE_CHECKING

import click
from msgspec.structs import replace

from snsfilter.base.text import counted
from snsfilter.cli.message_options import MessageOptions, message_options
from snsfilter.cli.output import format_option, print_json, remark
from snsfilter.cli.source_options import (
    SourceOptions,
    exclude_option,
    source_options,
)

if TYPE_CHECKING:
    from snsfilter.linter import Findings
    from snsfilter.replay import Job, Tally


@click.command("lint")
@click.argument("sources", metavar="SOURCE...", nargs=-1, required=True, type=click.Path())
@source_options
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option(
    "--require-checked",
    is_flag=True,
    help="Fail if anything was unresolved or skipped, or no policy was found.",
)
@click.option("--ignore", multiple=True, metavar="RULE", help="Switch a rule off. Can be repeated.")
@exclude_option
@click.option(
    "--samples",
    multiple=True,
    metavar="MESSAGES",
    help="Also check the policies against these messages. Can be repeated.",
)
@click.option(
    "--known-values",
    multiple=True,
    metavar="KEY=FILE",
    help="Check the values of KEY against a list with one on each line. Can be repeated.",
)
@message_options
@format_option("json", "sarif", "github")
def command(
    sources: tuple[str, ...],
    source_options: SourceOptions,
    strict: bool,
    require_checked: bool,
    ignore: tuple[str, ...],
    exclude: tuple[str, ...],
    samples: tuple[str, ...],
    known_values: tuple[str, ...],
    message_options: MessageOptions,
    output_format: str,
) -> None:
    """Say what SNS would refuse, and what looks wrong.

    SOURCE is a folder or file of Terraform, CloudFormation, SAM, CDK output or Serverless
    Framework code, AWS CLI output, a subscriptions file or a bare policy. Every environment is
    checked, unless --env names one. Exits with 1 if there is an error.
    """
    from snsfilter.linter import Severity, lint
    from snsfilter.sources.caveats import unused

    findings = lint(
        sources,
        scope=source_options.scope,
        variables=source_options.variables,
        var_files=source_options.var_files,
        topics=source_options.topics,
        environment=source_options.environment,
        ignore=ignore,
        exclude=exclude,
        config=source_options.config,
        endpoint_url=source_options.endpoint_url,
        samples=partial(_replay, samples, message_options) if samples else None,
        known_values=_known_values(known_values) if known_values else None,
        max_message_size=message_options.max_size,
    )
    _print(findings, output_format)
    for caveat in unused(findings.unused_variables):
        remark(caveat)
    if output_format == "text" and not findings and not any(findings.policies.values()):
        remark("found no filter policy; a file that holds only a policy is read when you name it")
    failing = (Severity.ERROR, Severity.WARNING) if strict else (Severity.ERROR,)
    is_incomplete = require_checked and not findings.all_checked
    if is_incomplete:
        remark(f"`--require-checked` fails: {_gaps(findings)}")
    if is_incomplete or any(finding.severity in failing for finding in findings):
        sys.exit(1)


def _gaps(findings: Findings) -> str:
    unknown = findings.policies["partial"] + findings.policies["unresolved"]
    gaps = [f"{counted(unknown, 'policy', 'policies')} not fully known"] * bool(unknown)
    gaps += [f"{counted(findings.unread, 'file or block', 'files or blocks')} not read"] * bool(
        findings.unread
    )
    return ", and ".join(gaps) or "no policy was found"


def _replay(samples: tuple[str, ...], options: MessageOptions, job: Job) -> Tally:
    from snsfilter.cli.replaying import replay

    reader, parts = options.open(samples, job.fanout.subscriptions)
    return replay(replace(job, reader=reader), parts)


def _known_values(assignments: tuple[str, ...]) -> dict[str, list[str]]:
    from snsfilter.linter.evidence.known_values import read_known_values

    known: dict[str, list[str]] = {}
    for assignment in assignments:
        key, _, file = assignment.partition("=")
        if not key or not file:
            raise click.UsageError(f"--known-values takes KEY=FILE, not {assignment!r}")
        known.setdefault(key, []).extend(read_known_values(file))
    return known


def _print(findings: Findings, output_format: str) -> None:
    from snsfilter.report import github, lint_json, lint_text

    match output_format:
        case "json":
            print_json(lint_json.document(findings))
        case "sarif":
            from snsfilter.report import sarif  # It is slow to import.

            print_json(sarif.document(findings))
        case "github":
            click.echo(github.render(findings))
        case _:
            click.echo(lint_text.render(findings))
