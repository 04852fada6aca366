"""Entries of a subscriptions file, and the arguments of a guess."""

FIFO_TOPIC = "arn:aws:sns:us-east-1:123456789012:orders.fifo"


def plain(name="all", protocol="sqs", **fields):
    return {"Name": name, **({"Protocol": protocol} if protocol else {}), **fields}


def on_attributes(name="attributes", protocol="sqs", **fields):
    return plain(name, protocol, FilterPolicy={"kind": ["a"]}, **fields)


def on_body(name="body", protocol="sqs", **fields):
    return on_attributes(name, protocol, FilterPolicyScope="MessageBody", **fields)


def several(count, make, **fields):
    return [make(f"{make.__name__}-{number}", **fields) for number in range(count)]


def guess(messages, size, *others):
    return ["--monthly-messages", messages, "--message-bytes", size, *others]


def costs(result):
    return {line["name"]: line["usd"] for line in result["lines"]}
