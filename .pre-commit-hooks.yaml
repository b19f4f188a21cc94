- id: gmlint
  name: gmlint
  description: Reports weakened tests, stubs, swallowed errors, hedges and secrets that the change introduces.
  entry: gmlint pre-commit
  language: python
  # The change is checked as a whole, also when it only deletes files.
  pass_filenames: false
  always_run: true
  # Warnings do not fail the hook, and pre-commit would otherwise hide them.
  verbose: true
  stages: [pre-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
