"""numpy arrays. numpy is imported only if the code under test has imported it."""

from ..model.cases import Operation, Parameter, library_call
from ..model.shapes import Shape
from ..model.usage import ITEM, Usage
from .base import LibraryKind

_COST = 6


class Arrays(LibraryKind):
    classes = ("numpy.ndarray", "numpy.NDArray", "numpy.ArrayLike")

    def makers(self, name: str, shape: Shape) -> list[Operation]:
        vector, matrix = Usage().declare("list"), Usage().declare("list")
        vector.part(ITEM).declare("float", "int")
        matrix.part(ITEM).declare("list").lengths += [2, 2, 3]
        matrix.part(ITEM).part(ITEM).declare("float", "int")
        makers = [
            library_call("np.array({0})", "import numpy as np", Parameter("items", usage))
            for usage in (vector, matrix)
        ]
        for maker in makers:
            maker.cost = _COST
        return makers
