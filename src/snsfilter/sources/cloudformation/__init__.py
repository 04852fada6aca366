"""CloudFormation and SAM templates, which are also what the CDK writes."""
