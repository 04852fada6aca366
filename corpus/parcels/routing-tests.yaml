# This fails until the policy of `refunds` is mended.
source: subscriptions.yaml
tests:
  - name: a cancelled parcel is refunded
    attributes: {event: parcel.cancelled}
    to: [refunds, tracking]
