# Pure functions from wheels, which are read as text and never installed.
sources:
  - kind: wheels
    pins:
      - astral==3.2
      - babel==2.19.0
      - boltons==26.2.0
      - convertdate==2.5.1
      - django==5.2.20
      - faker==40.83.0
      - fonttools==4.69.1
      - humanfriendly==10.1
      - humanize==4.17.0
      - inflection==0.6.1
      - ipython==9.19.1
      - isort==9.0.2
      - markdown==3.11.5
      - more-itertools==11.2.1
      - mpmath==1.4.1
      - netaddr==1.3.0
      - nltk==3.10.4
      - oauthlib==4.0.1
      - openpyxl==3.1.5
      - pycodestyle==2.15.0
      - pydash==8.1.0
      - pypdf==7.4.2
      - python-utils==5.0.0
      - rich==15.0.0
      - rsa==4.9.1
      - toolz==1.2.0
      - ubelt==1.4.3
      - werkzeug==3.1.9
filters:
  [licence, length, ascii_docstring, plain_arguments, mutants, importable, contaminated, duplicate, cap]
max_lines: 30
min_mutants: 8
per_repository: 6
shortest_first: true
benchmarks: []
overlap:
  ngram: 10
  jaccard: 0.85
  embedding: null
reserve: 90
test_size: 64
dev_size: 16
seed: 20260907
