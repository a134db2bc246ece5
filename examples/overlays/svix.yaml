# Evidence: the open-source server at commit 4fc0cfb8 of github.com/svix/svix-webhooks, in
# server/svix-server/src/core/idempotency.rs. It is tested against a mock of that file's rule. The
# hosted service may differ.
#
# Limits:
# - A running request locks its key for only 5 seconds. If one takes longer and its connection breaks
#   meanwhile, the retry can run beside it. Give a message an `eventId`, which must be unique.
# - A server that is run with no cache ignores keys. Do not use this overlay with one.
overlay: 1.1.0
info:
  title: Surefoot's declarations for Svix's API
  version: 1.0.0
actions:
  - target: $
    update:
      x-surefoot:
        package:
          name: svix
          client: Svix
          error: SvixError
          env: { credential: SVIX_AUTH_TOKEN, base_url: SVIX_SERVER_URL }
          environments:
            eu: https://api.eu.svix.com
            us: https://api.us.svix.com
            ca: https://api.ca.svix.com
            au: https://api.au.svix.com
            in: https://api.in.svix.com
        exclude: { internal: true }
  # The key itself is found in the document. Svix honours it only on POST, so it is not declared at
  # the root, where it would apply to PATCH as well.
  - target: $.paths.*[?@.parameters[?@.name == 'idempotency-key']]
    update:
      x-surefoot:
        idempotency:
          header: idempotency-key
          retention: 12h
          # The record is found by a hash of the key, the URL and the whole Authorization header.
          scope: credential
          # A second copy waits for the first and never gets a 409, which is about an id in use.
          conflict: ordinary
          # That wait ends with the lock, and the second copy then runs.
          overlap: false
  - target: $.paths.*[?match(@.operationId, 'v1.endpoint.(recover|replay-missing|bulk-replay)')]
    update:
      x-surefoot:
        long_running:
          poll: background_task.get
          lifecycle:
            state: /status
            result: /data
            states:
              running: { to: [finished, failed] }
              finished: { terminal: true, succeeded: true }
              failed: { terminal: true }
