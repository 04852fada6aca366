- id: snsfilter
  name: snsfilter lint
  description: Check Amazon SNS subscription filter policies as SNS would.
  entry: snsfilter lint .
  language: python
  # An edit to a variable or an included file can break a policy that is written somewhere else,
  # so the hook reads the whole repository.
  pass_filenames: false
  files: |
    (?ix)\.(
      tf|tofu|tfvars|tfstate|hcl|json|ya?ml|template|cfn|toml  # sources and settings
      |tftpl|tpl|tmpl|j2|txt|policy                            # what they include
      |[cm]?[jt]s|py|go|java|kt|cs|rb|sh|ps1                   # programs, which are noted as unread
    )$
