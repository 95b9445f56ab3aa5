# Pure functions from wheels, which are read as text and never installed.
sources:
  - kind: wheels
    pins: [
      absl-py==2.5.1, azure-cli-core==2.91.0, behave==1.3.3, blessed==1.52.0, bottle==0.13.4,
      chempy==0.10.2, cherrypy==18.10.0, coloraide==8.13.1, construct==2.10.70, dask==2026.8.0,
      djangorestframework==3.18.3, dpkt==1.9.8, eth-utils==6.0.0, ezdxf==1.4.5, fire==0.7.1,
      geopy==2.5.0, google-api-core==2.44.0, google-auth==2.62.2, haversine==2.9.0, holidays==0.108,
      inflect==7.6.0, keras==3.15.1, lark==1.3.1, mako==1.4.3, mercantile==1.2.1, mido==1.3.3,
      mistune==3.4.0, music21==10.5.1, nbconvert==7.17.2, nibabel==5.4.2, oletools==0.60.2,
      periodictable==2.1.0, pint==0.26.2, plotly==7.1.0, pydantic==2.14.3, pydicom==3.0.2,
      pyglet==2.1.19, pymodbus==3.16.1, pyomo==6.10.1, pyparsing==3.3.3, pytools==2026.1.1,
      rdflib==7.6.0, redis==8.1.0, robotframework==7.5, sacrebleu==2.6.0, scrapy==2.19.0,
      seaborn==0.13.2, skyfield==1.55, sphinx==9.2.0, sqlparse==0.6.1, svgpathtools==1.8.0,
      sympy==1.14.0, tabulate==0.10.0, tensorboard==2.21.0, textblob==0.20.1, textual==8.2.8,
      traitlets==5.16.1, transforms3d==0.4.2, trimesh==5.2.0, twisted==26.10.0,
      uncertainties==3.2.3, w3lib==2.5.0, wagtail==8.0.1, webob==1.8.11, xarray==2026.9.0,
      yapf==0.43.0
    ]
filters:
  [licence, length, ascii_docstring, plain_arguments, mutants, importable, contaminated, duplicate, cap]
max_lines: 30
min_mutants: 8
per_repository: 10
shortest_first: true
benchmarks: []
overlap:
  ngram: 10
  jaccard: 0.85
  embedding: null
reserve: 225
test_size: 200
dev_size: 60
seed: 20270101
