# ULT-Lite's 200 functions (Huang et al., arXiv:2508.00408). Its tests are not read.
frozen:
  kind: table
  url: https://raw.githubusercontent.com/huangd1999/UnLeakedTestBench/d992b2d9/datasets/ULT_Lite.jsonl
  path: null
  columns: {id: [task_id, id], function: [func_name, function], source: [code, source]}
imports:
  - import os
  - import re
  - import math
  - import random
  - import string
  - import warnings
  - import datetime
  - import traceback
  - import pytest
  - import numpy
  - import numpy as np
  - import pandas
  - import pandas as pd
  - from typing import Any
  - from typing import Callable
  - from typing import Dict
  - from typing import FrozenSet
  - from typing import Generator
  - from typing import Iterable
  - from typing import List
  - from typing import Optional
  - from typing import Sequence
  - from typing import Set
  - from typing import Tuple
  - from typing import Union
test_size: null
dev_size: null
