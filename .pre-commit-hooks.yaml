- id: sorryless
  name: sorryless ci
  description: Stops a commit that adds a hole or an axiom, breaks a proof or changes a statement.
  entry: sorryless ci
  language: python
  pass_filenames: false
  require_serial: true
  files: (\.lean|\.md|\.tex|lakefile\.toml|lake-manifest\.json|lean-toolchain|sorryless\.(toml|lock))$
