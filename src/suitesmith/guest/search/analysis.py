"""All that is worked out about a module once, before each testable gets a process of its own."""

import ast
import builtins
import importlib
import math
import random

from ..protocol import Batch
from .classes import Classes
from .executor import Executor
from .givens import Surroundings
from .givens.base import Stage
from .givens.patches import watched_calls
from .goals import Ownership
from .guard import Guard, wall_clock
from .importing import ImportWatch
from .project import Project
from .reading import ProjectFacts
from .spans import Spans
from .supervising import Supervision
from .testables import Catalogue
from .tracing import Tracer
from .triggers import Triggers
from .variants import Mutant, Variants
from .waiting import stop_waits

_GRACE_SECONDS = 10.0


class Analysis:
    def __init__(self, request: Batch, watch: ImportWatch) -> None:
        self.request, self.options, self._watch = request, request.options, watch
        left = math.inf if request.seconds_left is None else request.seconds_left
        self.deadline = wall_clock() + left + _GRACE_SECONDS
        """When a search that has not ended by itself is stopped."""
        module, source = importlib.import_module(request.module), request.source
        self.tree, spans = ast.parse(source), Spans(source)
        self.spans = spans
        project = Project(module, watch.root)
        self.classes = Classes(project, ProjectFacts(project, self.tree))
        catalogue = Catalogue(self.classes, self.tree)
        self.everything = catalogue.testables(None)
        self.testables = catalogue.testables(request.function)
        self.mutants = [Mutant(*mutant) for mutant in request.mutants]
        self.tracer = Tracer(source, watched_calls(module))
        self.ownership = Ownership(self.testables, self.mutants, self.tracer.sites, spans)
        self._variants = Variants(module, source, self.tree, spans)
        self._triggers = Triggers(self.tree, self.tracer.sites, spans)

    def take_over(self, supervision: Supervision, folder: str) -> Executor:
        """Trace the module and watch its surroundings, for the rest of this process."""
        guard, tracer = Guard(self.classes.project.has_module, self.deadline), self.tracer
        stage = Stage(self.classes, guard, folder)
        around = Surroundings(stage, self._watch)
        vars(builtins).update(tracer.hooks(around.patches.on_watched_call))
        self._variants.install(tracer.tree)
        random.seed(0)
        guard.install()
        stop_waits(guard)
        return Executor(around, tracer, self._variants, self._triggers, self.mutants, supervision)
