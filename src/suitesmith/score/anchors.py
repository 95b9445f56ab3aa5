"""Anchors: stored fingerprints by which a statement is found again after the code has changed."""

import builtins
from collections.abc import Iterator

from msgspec import Struct

from suitesmith.score.changes import Modules
from suitesmith.score.statements import ParsedModule, Statement, agreement, digest


class Anchor(Struct, frozen=True, array_like=True):
    """A statement's fingerprint. Users' files hold these, so no field may change its meaning."""

    shape: str
    """A digest of the statement's code, without the names."""
    names: str
    """The names in the statement. For a private file, a digest of the names and the scope."""
    surroundings: str
    """Digests of the code around the statement: see `Statement.surroundings`."""
    twins: int
    """How many statements in the file had the same code (its *twins*), this one included."""
    copies: int
    """How many of the twins also had the same scope and surroundings."""
    ordinal: int
    """This statement's index among the `copies`."""
    other_scopes: str
    """Digests of the other functions and classes that held a twin."""


def anchor_of(statement: Statement, *, private: bool) -> Anchor:
    shape, setting = digest(statement.code.shape), (statement.scope, statement.surroundings)
    twins = [other for other in statement.module.by_shape[shape] if other.code == statement.code]
    copies = [twin for twin in twins if (twin.scope, twin.surroundings) == setting]
    names = _hashed_names(statement) if private else " ".join(statement.code.names)
    others = " ".join(sorted({digest(t.scope)[:5] for t in twins if t.scope != statement.scope}))
    counts = len(twins), len(copies), copies.index(statement)
    return Anchor(shape, names, statement.surroundings, *counts, others)


def find_statement(anchor: Anchor, path: str, scope: str, modules: Modules) -> Statement | None:
    """Find the statement that was in `scope` of `path`. None if it is gone or is ambiguous."""
    home = modules.get(path)
    found = [*_lookalikes(anchor, home, modules)] if home else []
    has_its_scope = scope and home and any(other.scope == scope for other in home.statements)
    if len(found) < anchor.twins and not has_its_scope:
        word = (scope or anchor.names).replace(".", " ").partition(" ")[0]
        others = (other for other in modules.values() if other is not home and word in other.source)
        moved = (s for module in others for s in _lookalikes(anchor, module, modules))
        if moved_with_its_scope := [statement for statement in moved if statement.scope == scope]:
            return _best_match(anchor, scope, moved_with_its_scope, len(moved_with_its_scope))
    return _best_match(anchor, scope, found, anchor.twins)


def _best_match(anchor: Anchor, scope: str, found: list[Statement], twins: int) -> Statement | None:
    """Pick the best match in `found`, or None if unsure. `twins` is how many were expected."""
    likeness = {
        statement: (
            statement.scope == scope or anchor.names == _hashed_names(statement),
            *agreement(anchor.surroundings, statement.surroundings),
        )
        for statement in found
        if digest(statement.scope)[:5] not in anchor.other_scopes.split()
    }
    best = max(likeness.values(), default=(False, 0, 0))
    winners = [statement for statement, like in likeness.items() if like == best]
    rivals = [statement for statement, like in likeness.items() if like[:2] == best[:2]]
    # With fewer twins than before, this statement may be the deleted one. With a new twin in the
    # same block, the neighbours may point to the wrong one. In both cases, require an exact match.
    is_doubtful = len(found) < twins or (len(found) > twins and len(rivals) > 1)
    if is_doubtful and best != (True, *agreement(anchor.surroundings, anchor.surroundings)):
        return None
    return winners[anchor.ordinal] if 0 <= anchor.ordinal < len(winners) == anchor.copies else None


def _lookalikes(anchor: Anchor, module: ParsedModule, modules: Modules) -> Iterator[Statement]:
    """Yield the statements that have the anchor's code, apart from names that were renamed."""
    for statement in module.by_shape.get(anchor.shape, ()):
        if anchor.names == _hashed_names(statement) or _has_names(statement, anchor.names, modules):
            yield statement


def _has_names(statement: Statement, names: str, modules: Modules) -> bool:
    """Whether each name in `statement` equals the one in `names`, or could be a rename of it."""
    before = [name.split(".") for name in names.split()]
    now = [name.split(".") for name in statement.code.names]
    return [*map(len, now)] == [*map(len, before)] and all(
        was == name or _is_rename(was, name, statement if place == 0 else None, modules)
        for old, new in zip(before, now, strict=True)
        for place, (was, name) in enumerate(zip(old, new, strict=True))
    )


def _is_rename(was: str, name: str, user: Statement | None, modules: Modules) -> bool:
    """Whether `was` may have been renamed to `name`: it is gone, and the project defines `name`.

    `user` is the statement that uses the name, or None if the name is an attribute.
    """
    if user:
        bindings = (s.bound for s in user.module.mentioning(was) if s.holder is None)
        if was in user.local_names or any(was in bound for bound in bindings):
            return False
        if name in user.local_names:
            return True
        if hasattr(builtins, was):
            return False
    is_parameter = any(name in s.parameters for m in modules.values() for s in m.mentioning(name))
    return (is_parameter or _is_defined(name, modules)) and not _is_defined(was, modules)


def _is_defined(name: str, modules: Modules) -> bool:
    return any(
        name in module.name_parts or any(name in s.exported for s in module.mentioning(name))
        for module in modules.values()
    )


def _hashed_names(statement: Statement) -> str:
    return digest(" ".join([statement.scope, *statement.code.names]))
