"""Paired statistics between two runs on one pool."""

from msgspec import Struct

from suitesmith.analysis import tables, wording
from suitesmith.analysis.settings import StatsSettings
from suitesmith.analysis.stats.contrasts import contrasts, primary_metric
from suitesmith.analysis.stats.records import Column, Contrast, ScoreTable, seeds_by_arm
from suitesmith.errors import InputError


class ComparedRun(Struct, frozen=True):
    """One side of a comparison: a whole run, or one of its arms."""

    name: str
    scores: ScoreTable
    arm: str | None = None

    @property
    def arms(self) -> list[str]:
        return list(seeds_by_arm(self.scores.arms))

    def seeds(self, arm: str) -> list[dict[str, Column]]:
        """List the arm's columns for each training seed. An `arm/seed-N` gives only that seed."""
        known = {name: [name] for name in self.scores.arms} | seeds_by_arm(self.scores.arms)
        if arm not in known:
            raise InputError(f"{self.name} has no arm `{arm}`; its arms are: {', '.join(known)}")
        return [self.scores.arms[name] for name in known[arm]]


class RunComparison(Struct, frozen=True, kw_only=True):
    settings: StatsSettings
    primary: str
    functions: int
    families: int
    contrasts: list[Contrast]
    unchanged: list[str]
    """Arms with the same figures in both runs. Testing them would inflate Holm's correction."""
    only_in: dict[str, list[str]] = {}
    """Maps each run's name to its arms that the other run lacks."""


def compare(old: ComparedRun, new: ComparedRun, settings: StatsSettings) -> RunComparison:
    """Compare `new` minus `old`, on the arms in their `arm` fields, or else on all shared arms."""
    _check_same_pool(old, new)
    arms: dict[str, list[dict[str, Column]]] = {}
    pairs, unchanged = [], []
    for old_arm, new_arm in _arm_pairs(old, new):
        before, after = old.seeds(old_arm), new.seeds(new_arm)
        pair = f"{new.name}:{new_arm}", f"{old.name}:{old_arm}"
        arms |= {pair[0]: after, pair[1]: before}
        if old_arm == new_arm and before == after:
            unchanged.append(new_arm)
        else:
            pairs.append(pair)
    primary = primary_metric([seeds[0] for seeds in arms.values()], settings)
    families = new.scores.families
    no_model = [f"{side.name}:{arm}" for side in (old, new) for arm in side.scores.no_model]
    found = contrasts(arms, pairs, families, settings, no_model=no_model)
    only_in = {}
    if not (old.arm or new.arm):
        for side, other in (old, new), (new, old):
            only_in[side.name] = [arm for arm in side.arms if arm not in other.arms]
    return RunComparison(
        settings=settings,
        primary=primary,
        functions=len(families),
        families=len(set(families)),
        contrasts=tables.main_contrasts(found, primary, settings.level),
        unchanged=unchanged,
        only_in={name: names for name, names in only_in.items() if names},
    )


def describe(comparison: RunComparison) -> str:
    """Render the table of differences, then a sentence for each contrast on the primary metric."""
    lines = []
    if comparison.contrasts:
        sample = wording.sample(comparison.functions, comparison.families)
        lines += [tables.differences(comparison.contrasts).markdown(), ""]
        lines += [f"Paired on {sample}. {wording.method(comparison.settings)}", ""]
    lines += [wording.sentence(c) for c in comparison.contrasts if c.metric == comparison.primary]
    if comparison.unchanged:
        lines.append(f"The same in both: {wording.names(*comparison.unchanged)}.")
    for run, arms in comparison.only_in.items():
        lines.append(
            f"Only in {run}: {wording.names(*arms)}. Name two arms to compare one of those."
        )
    return "\n".join(lines)


def _arm_pairs(old: ComparedRun, new: ComparedRun) -> list[tuple[str, str]]:
    if named := old.arm or new.arm:
        return [(old.arm or named, new.arm or named)]
    if shared := [(arm, arm) for arm in new.arms if arm in old.arms]:
        return shared
    raise InputError(
        "the runs share no arm, so name one of each, as in "
        f"{old.name}:{old.arms[0]} {new.name}:{new.arms[0]}"
    )


def _check_same_pool(old: ComparedRun, new: ComparedRun) -> None:
    a, b = old.scores, new.scores
    if a.ids != b.ids:
        raise InputError(
            f"{old.name} and {new.name} ran on different pools: of their {len(a.ids)} and "
            f"{len(b.ids)} functions, they share {len({*a.ids} & {*b.ids})}"
        )
    for problem, ours, theirs in (
        ("ran on different pools: the source", a.sources, b.sources),
        ("ran on different pools: the family", a.families, b.families),
        ("were scored differently: the set of mutants", a.mutants, b.mutants),
    ):
        for id, first, second in zip(a.ids, ours, theirs, strict=True):
            if first != second:
                raise InputError(f"{old.name} and {new.name} {problem} of {id} differs")
