# The validation and test splits of the corpus's own table.
frozen: ${corpus.sources[0]}
test_size: null
dev_size: null
