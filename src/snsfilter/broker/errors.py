"""The refusals that SQS uses most."""

from snsfilter.sns import RequestError


def invalid_value(message: str) -> RequestError:
    return RequestError(message, "InvalidParameterValue")


def invalid_parameter(name: str, value: object, reason: str) -> RequestError:
    return invalid_value(f"Value {value} for parameter {name} is invalid. Reason: {reason}.")


def missing_parameter(name: str) -> RequestError:
    return RequestError(f"The request must contain the parameter {name}.", "MissingParameter")
