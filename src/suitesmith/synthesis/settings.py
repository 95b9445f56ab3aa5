"""The settings of the loop and of the `synthesize` stage."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from suitesmith.corpus.sources.names import GitArgument, Pin
from suitesmith.lm.chat import Decoding, Positive
from suitesmith.mutants import Catalogue

Defect = Literal["error", "assertion", "coverage", "mutation"]


class Repairs(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """The defects that the model is asked to repair."""

    error: bool = True
    assertion: bool = True
    coverage: bool = True
    mutation: bool = True


class LoopSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    rounds: Annotated[int, Meta(ge=0)] = 5
    """The most rounds of repair after the first draft."""
    repairs: Repairs = Repairs()
    mend: bool = True
    """Pass each reply through the harness's `repair` level. The Repo-Smith paper does not."""
    whole_file: bool = False
    """Ask for the whole file each round, as Repo-Smith does, instead of only the changed tests."""
    reasoning: bool = True
    """Have the model condense its reasoning into one explanation of the final file."""
    catalogue: Catalogue = "default"
    max_mutants: Positive = 200
    """The most mutants for one file, spread evenly through it."""
    prefill: str = ""
    """Text that each reply with tests is made to start with, which helps a small model. `$module`
    is filled in, and so is `$function` in a round that focuses on a function."""
    decoding: Decoding = Decoding(max_new_tokens=4096, stop_at_fence=False)


class Git(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="git"):
    url: GitArgument
    revision: GitArgument = "HEAD"


class Local(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="local"):
    path: str
    """A folder, or a source distribution as `.tar.gz` or `.zip`."""


class Sdist(Struct, frozen=True, forbid_unknown_fields=True, tag_field="kind", tag="sdist"):
    pin: Pin


Repository = Git | Local | Sdist


class SynthesisSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    repositories: tuple[Repository, ...]
    held_out: tuple[Repository, ...] = ()
    """Repositories whose files become the evaluation pool. The teacher model never sees them."""
    files_per_repository: Positive | None = None
    """The most files to take from a repository: those with tests first, then the shortest."""
    max_lines: Positive = 400
    min_mutants: Positive = 1
    """Skip files with fewer mutants than this: they have too little behaviour to test."""
    perfect_only: bool = False
    """Keep only files whose tests all pass and score no lower than the developers' own."""
    trim: bool = False
    """In each row, keep only the tests that kill a mutant which no earlier test kills."""
    loop: LoopSettings = LoopSettings()
    unseen: Catalogue | None = None
    """Also score the first and last file on this catalogue's mutants that the loop never saw."""

    def __post_init__(self) -> None:
        everything = (*self.repositories, *self.held_out)
        if len(set(everything)) < len(everything):
            raise ValueError("a repository is named twice in `repositories` and `held_out`")
