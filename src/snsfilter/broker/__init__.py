"""SNS and SQS without a wire: topics, queues and their storage, on a clock that is given."""
