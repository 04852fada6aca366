- id: snsfilter
  name: snsfilter lint
  description: Check Amazon SNS subscription filter policies as SNS would.
  entry: snsfilter lint .
  language: python
  # An edit to a variable or an included file can break a policy that is written somewhere else,
  # so the hook reads the whole repository.
  pass_filenames: false
  files: (?i)\.(tf|tofu|tfvars|tftpl|tpl|json|ya?ml|template|cfn|toml)$
