source: subscriptions.json
tests:
  - name: a large order is checked for fraud
    attributes: {amount: 640, country: TH}
    to: [fraud-check]
    not_to: [on-call]

  - name: the partner gets German retail orders
    attributes: {country: DE, tags: [gift, express]}
    to: [partner-webhook]

  - name: the partner gets no business orders
    attributes: {country: DE, tags: [b2b]}
    not_to: [partner-webhook]

  - name: a small order from a gold customer
    message: {orderId: o-1047, customer: {tier: gold}}
    attributes: {amount: 89.9, country: US}
    only_to: [email, analytics, gold-customers]
