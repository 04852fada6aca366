# The faults in these policies are deliberate: docs/debugging.md finds them.
- Name: tracking
  Protocol: sqs
  FilterPolicy:
    event: [{prefix: parcel.}]
- Name: refunds
  Protocol: sqs
  FilterPolicy:
    event: [parcel.canceled, parcel.lost]
- Name: customs
  Protocol: sqs
  FilterPolicy:
    destination: [CH, GB]
