- id: schemaferry
  name: schemaferry check
  description: Fails where a tool or a response schema cannot be compiled for a target without loss.
  # Not in `args`, which a project's own would replace. A later --fail-on wins.
  entry: schemaferry check --scan --fail-on lossy
  language: python
  files: (?i)\.(json|jsonl|ndjson|ya?ml)$
  # Limits that span a request need the files in one run.
  require_serial: true
