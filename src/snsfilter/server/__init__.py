"""A local SNS and SQS endpoint."""
