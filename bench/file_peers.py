"""Count the deliveries of the `s3` workload's Firehose lines with other tools, on one core.

Each is given the policies already translated, reads only the four fields that they test, knows that
an event has one record, and checks none of Publish's rules.
"""

import os
import re

FIELDS = {
    "event": ("eventName",),
    "bucket": ("s3", "bucket", "name"),
    "key": ("s3", "object", "key"),
    "size": ("s3", "object", "size"),
}


def conditions(subscription):
    """Each field that the policy tests, with its alternatives as an operator and an operand."""
    for field, path in FIELDS.items():
        node = subscription["FilterPolicy"]["Records"]
        for step in path:
            node = node.get(step, {})
        if node:
            yield field, [("is", m) if isinstance(m, str) else (*m, *m.values()) for m in node]


def _pattern(wildcard):
    return "^" + ".*".join(part.replace(".", r"\.") for part in wildcard.split("*")) + "$"


def _spelt(subscription, spell):
    return " and ".join(
        "(" + " or ".join(spell[operator](field, operand) for operator, operand in others) + ")"
        for field, others in conditions(subscription)
    )


def with_duckdb(subscriptions, path):
    import duckdb

    spell = {
        "is": lambda field, text: f"{field} = '{text}'",
        "prefix": lambda field, text: f"starts_with({field}, '{text}')",
        "suffix": lambda field, text: f"ends_with({field}, '{text}')",
        "wildcard": lambda field, text: f"{field} glob '{text}'",
        "numeric": lambda field, test: f"{field}::bigint {test[0]} {test[1]}",
    }
    paths = ", ".join(f"'$.Records[0].{'.'.join(each)}'" for each in FIELDS.values())
    columns = ", ".join(f"found[{n}] as {field}" for n, field in enumerate(FIELDS, 1))
    counts = ", ".join(f"count_if({_spelt(each, spell)})" for each in subscriptions)
    query = f"""
        select {counts} from (select {columns} from (
            select json_extract_string(Message, [{paths}]) as found
            from read_ndjson(?, columns = {{Message: 'varchar'}})))"""
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    return lambda: list(connection.execute(query, [str(path)]).fetchone())


def with_polars(subscriptions, path):
    os.environ["POLARS_MAX_THREADS"] = "1"
    import polars as pl

    spell = {
        "is": lambda column, text: column == text,
        "prefix": lambda column, text: column.str.starts_with(text),
        "suffix": lambda column, text: column.str.ends_with(text),
        "wildcard": lambda column, text: column.str.contains(_pattern(text)),
        "numeric": lambda column, test: column > test[1],
    }
    inside = {"key": pl.String, "size": pl.Int64}
    s3 = pl.Struct({"bucket": pl.Struct({"name": pl.String}), "object": pl.Struct(inside)})
    event = pl.Struct({"Records": pl.List(pl.Struct({"eventName": pl.String, "s3": s3}))})
    first = pl.col("Message").str.json_decode(event).struct["Records"].list.first()
    columns = dict.fromkeys(FIELDS, pl.col("record"))
    for field, steps in FIELDS.items():
        for step in steps:
            columns[field] = columns[field].struct[step]
    counts = [
        pl.all_horizontal(
            pl.any_horizontal(spell[operator](pl.col(field), given) for operator, given in others)
            for field, others in conditions(each)
        )
        .sum()
        .alias(each["Name"])
        for each in subscriptions
    ]
    lines = pl.scan_ndjson(path, schema={"Message": pl.String})
    query = lines.select(record=first).select(**columns).select(counts)
    return lambda: list(query.collect().row(0))


def with_msgspec(subscriptions, path):
    from msgspec import defstruct, json

    def struct(**fields):
        return defstruct("Fields", list(fields.items()), gc=False)

    s3 = struct(bucket=struct(name=str), object=struct(key=str, size=int))
    names = {
        "line": json.Decoder(struct(Message=str)).decode,
        "body": json.Decoder(struct(Records=list[struct(eventName=str, s3=s3)])).decode,
    }

    def wildcard(field, text):
        names[name := f"fits_{len(names)}"] = re.compile(_pattern(text)).match
        return f"{name}({field})"

    spell = {
        "is": lambda field, text: f"{field} == {text!r}",
        "prefix": lambda field, text: f"{field}.startswith({text!r})",
        "suffix": lambda field, text: f"{field}.endswith({text!r})",
        "wildcard": wildcard,
        "numeric": lambda field, test: f"{field} {test[0]} {test[1]}",
    }
    steps = ["record = body(line(text).Message).Records[0]"]
    steps += [f"{field} = record.{'.'.join(each)}" for field, each in FIELDS.items()]
    steps += [f"if {_spelt(each, spell)}: counts[{n}] += 1" for n, each in enumerate(subscriptions)]
    loop = "def count(lines, counts):\n for text in lines:\n  " + "\n  ".join(steps)
    exec(loop + "\n return counts", names)

    def run():
        with open(path, "rb") as lines:
            return names["count"](lines, [0] * len(subscriptions))

    return run


PEERS = {"duckdb": with_duckdb, "polars": with_polars, "msgspec": with_msgspec}
