- id: suitesmith
  name: suitesmith
  description: Fail if the tests miss a mutant of the staged code, or one that they used to catch.
  entry: suitesmith score --since HEAD --tracked-only --max-survivors 0
  language: python
  pass_filenames: false
  # Deleting a test or emptying a data file changes no Python file that pre-commit would list.
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0"
