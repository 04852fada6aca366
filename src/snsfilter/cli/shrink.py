"""`snsfilter shrink`: rewrite policies to fewer keys and combinations."""

from __future__ import annotations

import click

from snsfilter.base.errors import InputError, PolicyError
from snsfilter.base.text import listed
from snsfilter.cli.output import format_option, print_json
from snsfilter.cli.source_options import SourceOptions, source_options
from snsfilter.policy import check


@click.command("shrink", short_help="Rewrite policies to fewer keys and combinations.")
@click.argument("source")
@source_options
@format_option("json")
def command(source: str, source_options: SourceOptions, output_format: str) -> None:
    """Print each policy of SOURCE with fewer keys and combinations, and the same meaning.

    A policy may be over SNS's limits. No file is changed. The exit status is 1 when a policy still
    does not fit, and 2 when one is invalid or not fully known.
    """
    from snsfilter.analysis.rewrite.shrinking import shrink_checked
    from snsfilter.report.rewrites import shrink_json, shrink_text

    subscriptions = source_options.load_some(source)
    results, unchecked = {}, {}
    for each in subscriptions:
        try:
            if each.policy_text is not None:
                # An unknown scope raises.
                checked = each.filter.checked or check(each.policy_text, each.scope)
                results[each.name] = shrink_checked(checked)
        except PolicyError as error:
            cause = f"SNS would refuse it, and not for its size: {error}"
            unchecked[each.name] = str(InputError(cause, each.filter.span or each.span))
        except InputError as error:
            unchecked[each.name] = str(error)
    if unchecked and not results:
        raise InputError("\n".join(unchecked.values()))
    if output_format == "json":
        print_json(shrink_json(results, unchecked))
    else:
        click.echo(shrink_text(results, unchecked))
    if unchecked:
        raise InputError(f"could not check {listed(list(unchecked))}")
    if not all(shrunk.fits for shrunk in results.values()):
        raise SystemExit(1)
