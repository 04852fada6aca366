"""The error with which SNS or SQS answers a request."""


class ApiError(Exception):
    """`code` is the Query protocol's. The SQS wire knows what JSON clients call each one."""

    def __init__(self, code: str, message: str, status: int = 400) -> None:
        super().__init__(code, message, status)
        self.code = code
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


def invalid_value(message: str) -> ApiError:
    return ApiError("InvalidParameterValue", message)


def invalid_parameter(name: str, value: object, reason: str) -> ApiError:
    return invalid_value(f"Value {value} for parameter {name} is invalid. Reason: {reason}.")


def missing_parameter(name: str) -> ApiError:
    return ApiError("MissingParameter", f"The request must contain the parameter {name}.")
