"""Pairing the statements of two revisions, through moves, renames and reformatting."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from suitesmith.score.statements import ParsedModule, Statement, StatementCode, agreement


def pair_statements(
    old: Sequence[ParsedModule], new: Sequence[ParsedModule]
) -> dict[Statement, Statement]:
    """Map each statement of `new` to the same statement in `old`, if any, one to one."""
    renames = _Renames(old, new)
    pairs: dict[Statement, Statement] = {}

    def unpaired(key: Callable[[Statement], Hashable]) -> Iterator[list[list[Statement]]]:
        """Group the unpaired statements by `key`, each group as `[old ones, new ones]`."""
        taken = {*pairs, *pairs.values()}
        groups: defaultdict[Hashable, list[list[Statement]]] = defaultdict(lambda: [[], []])
        for side, modules in enumerate((old, new)):
            for statement in (s for module in modules for s in module.statements):
                if statement not in taken:
                    groups[key(statement)][side].append(statement)
        return iter(groups.values())

    # This pass pairs nearly all statements, which leaves few for the quadratic last pass.
    for olds, news in unpaired(lambda s: (s.path, s.scope, s.code, s.surroundings)):
        pairs.update(zip(news, olds, strict=False))
    for olds, news in unpaired(lambda s: (s.scope, s.code, s.surroundings)):
        if len(olds) == len(news):
            pairs.update(zip(news, olds, strict=True))
    for olds, news in unpaired(renames.masked):
        options = [(before, now) for before in olds for now in news if renames.explain(before, now)]
        used = set()
        for before, now in sorted(options, key=lambda pair: _likeness(*pair), reverse=True):
            if now not in pairs and before not in used:
                pairs[now] = before
                used.add(before)
    return pairs


def _likeness(old: Statement, new: Statement) -> tuple[int, ...]:
    """A sort key that is higher the more likely `old` and `new` are the same statement."""
    same = agreement(old.surroundings, new.surroundings)
    return old.scope == new.scope, *same, old.code == new.code, old.path == new.path


class _Renames:
    """Guesses renames: `a` may have become `b` if a definition of `a` is gone and `b` is new."""

    def __init__(self, old: Sequence[ParsedModule], new: Sequence[ParsedModule]) -> None:
        before, now = Counter(_definitions(old)), Counter(_definitions(new))
        lost = Counter(name for _, name in (before - now).elements())
        gained = Counter(name for _, name in (now - before).elements())
        self._lost, self._gained = set(lost - gained), set(gained - lost)
        self._changed, self._moved = self._lost | self._gained, set(lost & gained)

    def masked(self, statement: Statement) -> StatementCode:
        """The statement's code, with `?` for each name that may have been renamed."""
        names = []
        for parts in self._names(statement):
            hidden = ["?" if part in self._changed else part for part in parts]
            if parts[0] in statement.local_names:
                hidden[0] = "?"
            names.append(".".join(hidden))
        return statement.code._replace(names=tuple(names))

    def explain(self, old: Statement, new: Statement) -> bool:
        """Whether renames explain all differences between statements that `masked` makes equal."""
        variables, others = set(), set()
        for before, now in zip(self._names(old), self._names(new), strict=True):
            pairs = list(zip(before, now, strict=True))
            if before[0] in old.local_names:
                variables.add(pairs.pop(0))
            others.update(pairs)
        lost, gained = old.local_names - new.local_names, new.local_names - old.local_names
        return (
            len(variables) == len(dict(variables)) == len({name for _, name in variables})
            and all(was == name or (was in lost and name in gained) for was, name in variables)
            and all(was == to or (was in self._lost and to in self._gained) for was, to in others)
        )

    def _names(self, statement: Statement) -> Iterator[list[str]]:
        """Split each name at its dots. If `tax` has moved, `prices.tax` counts as `tax`."""
        for name in statement.code.names:
            parts = name.split(".")
            moved = [place for place, part in enumerate(parts) if part in self._moved]
            is_global = parts[0] and parts[0] not in statement.local_names
            yield parts[moved[0] :] if moved and is_global else parts


def _definitions(modules: Iterable[ParsedModule]) -> Iterator[tuple[str, str]]:
    """Yield `(path, name)` for each name that other code may use. Parameters get no path."""
    for module in modules:
        if module.statements:
            yield from ((module.path, name) for name in module.name_parts)
        for statement in module.statements:
            yield from ((module.path, name) for name in statement.exported)
            yield from (("", name) for name in statement.parameters)
