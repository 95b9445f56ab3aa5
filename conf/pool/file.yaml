# A finished pool, taken as it is. Without a `split` column, every row is a test row.
frozen:
  kind: table
  path: ???
  columns: {}
test_size: null
dev_size: null
