# Evidence: docs.adyen.com/development-resources/api-idempotency, and the Checkout document, v72. It is
# tested against a mock of that page, and not against Adyen.
#
# Limits:
# - Each of Adyen's regional endpoints has its own keys. Resolve a write at the one that it went to.
# - Adyen asks for a retry only with `transient-error: true`. Where the header is absent, as in a
#   gateway's own reply, the status or the code below decides, and the key makes the retry safe.
overlay: 1.1.0
info:
  title: Surefoot's declarations for Adyen's Checkout API
  version: 1.0.0
actions:
  - target: $
    update:
      x-surefoot:
        package: { name: adyen }
        errors:
          code: /errorCode
          retry_header: transient-error
          codes:
            # A 422 or a 409: a request with this key has run or is running.
            "704": { role: in-progress, retryable: true }
  # The page promises keys on POST, and the document lists the header on all but one. Keys belong to
  # the company account. Editions of the page differ on how long they last; 7 days is the least.
  - target: $.paths.*[?@.parameters[?@['$ref'] == '#/components/parameters/Idempotency-Key']]
    update:
      x-surefoot:
        idempotency: { header: Idempotency-Key, retention: 7d }
  # Raw card data must stay out of journals and errors. An operation that can take it is therefore
  # journalled without its body, and is resolved by calling it again with its key.
  - target: $.components.schemas[?@.properties.cvc].properties['cvc', 'number']
    update: { format: password }
