overlay: 1.1.0
info:
  title: A field of one customer's own, to apply after svix.yaml
  version: 1.0.0
actions:
  - target: $.components.schemas['ApplicationIn', 'ApplicationOut'].properties
    update:
      costCentre: { type: integer, format: int32 }
