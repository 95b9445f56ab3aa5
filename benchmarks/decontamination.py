"""How many planted copies each layer catches, and how often it flags unrelated code.

The protected texts are functions of `algorithms`. Copies of them are disguised in several ways;
the unrelated functions come from seven other packages.
"""

import argparse
import random

from real_functions import (
    ALGORITHMS,
    OTHERS,
    edited,
    pure_functions,
    recommented,
    reformatted,
    renamed,
)

from suitesmith.corpus.markdown import table
from suitesmith.corpus.overlap.index import Embedding, Index, Overlap

LAYERS = ["ngram", "ast_hash", "ast_jaccard", "embedding"]
DISGUISES = {
    "renamed": renamed,
    "reformatted": reformatted,
    "re-commented": recommented,
    "all three": lambda source: reformatted(recommented(renamed(source))),
    "a statement added": edited,
    "all four": lambda source: reformatted(recommented(renamed(edited(source)))),
}


def shares(name, flagged):
    counts = [sum(layer in layers for layers in flagged) for layer in LAYERS]
    counts.append(sum(not layers.isdisjoint(LAYERS) for layers in flagged))
    return [name, len(flagged), *(f"{count / len(flagged):.1%}" for count in counts)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=100, help="of each kind")
    args = parser.parse_args()
    protected = pure_functions(ALGORITHMS)
    index = Index(protected, Overlap(embedding=Embedding()))
    originals = random.Random(0).sample(protected, args.copies)
    rows = []
    for name, disguise in DISGUISES.items():
        found = index.search([disguise(task.source) for task in originals])
        caught = [
            {match.layer for match in matches if match.id == task.id}
            for task, matches in zip(originals, found, strict=True)
        ]
        rows.append(shares(name, caught))
    found = index.search([task.source for task in pure_functions(OTHERS)])
    rows.append(shares("unrelated", [{match.layer for match in matches} for matches in found]))
    print(f"{len(protected)} protected functions\n")
    print(table(["Copies", "Rows", *LAYERS, "Any layer"], rows))


if __name__ == "__main__":
    main()
