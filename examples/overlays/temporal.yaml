overlay: 1.1.0
info:
  title: Surefoot's declarations for Temporal's HTTP API
  version: 1.0.0
actions:
  - target: $
    update:
      x-surefoot:
        package: { name: temporal }
        # The key applies to each write whose body has the field. A 409 is "already started", which
        # is about the workflow's id and not the key.
        idempotency: { body: /requestId, conflict: ordinary }
  - target: $.paths.*[?@.operationId == 'QueryWorkflow' || @.operationId == 'FetchWorkerConfig']
    update:
      x-surefoot: { kind: query }
