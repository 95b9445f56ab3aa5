# TestGenEvalLite: whole files, each in its repository at a commit (Jain et al., arXiv:2410.00752).
# The full set is kjain14/testgeneval. Give `revision` a commit of the data set to hold it still.
frozen:
  kind: table
  hub: kjain14/testgenevallite
  revision: main
  path: null
  host: https://github.com/
  columns: {source: code_src, repository: repo, commit: base_commit, file: code_file}
test_size: null
dev_size: null
