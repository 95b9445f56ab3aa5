"""Reading signatures and annotations that may use names imported only under `TYPE_CHECKING`.

From Python 3.14, annotations are evaluated when they are read, which raises `NameError` for such a
name. They are then read as text, as under `from __future__ import annotations`.
"""

import inspect
import sys
from collections.abc import Mapping
from typing import Any


def parameters_of(target: Any) -> Mapping[str, inspect.Parameter]:
    try:
        return inspect.signature(target).parameters
    except NameError:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.signature(target, annotation_format=Format.STRING).parameters
        raise


def annotations_of(owner: Any) -> dict[str, Any]:
    """The annotations of a function, or of a class without its bases."""
    try:
        return inspect.get_annotations(owner)
    except NameError:
        if sys.version_info >= (3, 14):
            from annotationlib import Format

            return inspect.get_annotations(owner, format=Format.STRING)
        raise
