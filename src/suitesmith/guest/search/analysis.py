"""Analysis of a module, shared by the searches of its functions, classes and methods."""

import ast
import builtins
import importlib
import math
import random

from ..protocol import Batch
from .choose.slips import swapped_aggregates
from .goals import Ownership
from .infer.classes import Classes
from .infer.reading import ProjectFacts
from .infer.testables import Catalogue
from .model.project import LoadedProject
from .model.spans import Spans
from .run.executor import Executor
from .run.givens import Surroundings
from .run.givens.base import GivenContext
from .run.givens.patches import watched_calls
from .run.guard import Guard, wall_clock
from .run.importing import ImportWatch
from .run.supervising import Supervision
from .run.tracing import Tracer
from .run.triggers import Triggers
from .run.variants import SourceEdit, Variants
from .run.waiting import detect_endless_waits

_GRACE_SECONDS = 10.0


class Analysis:
    def __init__(self, request: Batch, watch: ImportWatch) -> None:
        self.request, self.options, self._watch = request, request.options, watch
        left = math.inf if request.seconds_left is None else request.seconds_left
        self.deadline = wall_clock() + left + _GRACE_SECONDS
        """The `wall_clock` time at which any search that is still running is stopped."""
        module, source = importlib.import_module(request.module), request.source
        self.tree, spans = ast.parse(source), Spans(source)
        self.spans = spans
        project = LoadedProject(module, watch.root)
        self.classes = Classes(project, ProjectFacts(project, self.tree))
        catalogue = Catalogue(self.classes, self.tree)
        self.everything = catalogue.testables(None)
        """All the module's functions, classes and methods, even if the request names just one."""
        self.testables = catalogue.testables(request.function)
        self.mutants = [SourceEdit(*mutant) for mutant in request.mutants]
        if self.options.for_people and not self.options.kills_only:
            self.mutants += swapped_aggregates(self.tree, spans)
        self.tracer = Tracer(source, watched_calls(module))
        self.ownership = Ownership(self.testables, self.mutants, self.tracer.sites, spans)
        self._variants = Variants(module, source, self.tree, spans)
        self._triggers = Triggers(self.tree, self.tracer.sites, spans)

    def make_executor(self, supervision: Supervision, folder: str) -> Executor:
        """Instrument the module and install the hooks, which stay until this process ends."""
        guard, tracer = Guard(self.classes.project.has_module, self.deadline), self.tracer
        context = GivenContext(self.classes, guard, folder)
        surroundings = Surroundings(context, self._watch)
        vars(builtins).update(tracer.hooks(surroundings.patches.on_watched_call))
        self._variants.install(tracer.tree)
        random.seed(0)
        guard.install()
        detect_endless_waits(guard)
        return Executor(
            surroundings, tracer, self._variants, self._triggers, self.mutants, supervision
        )
