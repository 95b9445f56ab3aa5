"""Exporting a run's adapter or curated rows, with their card, as a folder ready for the Hub."""

import shutil
import tempfile
from pathlib import Path

from suitesmith.corpus.export import export_parquet
from suitesmith.errors import InputError
from suitesmith.pipeline import layout
from suitesmith.pipeline.provenance import digest
from suitesmith.pipeline.summary import read
from suitesmith.records.manifest import Manifest

CURATED = "curated"
_CARDS = layout.REPORT / "cards"


def export(name: str, folder: Path) -> None:
    """Export the adapter `name`, or the rows if it is `curated`. `folder` is created atomically."""
    cards = {card.name: card for card in sorted(_CARDS.glob("adapters/*"))}
    if (_CARDS / CURATED).exists():
        cards.setdefault(CURATED, _CARDS / CURATED)
    if not cards:
        raise InputError("there is no finished run here with a card; try `dvc repro` or `dvc pull`")
    if name not in cards:
        raise InputError(f"the run has no `{name}` to export; it has: {', '.join(cards)}")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} is not empty; name a new folder")
    is_adapter = cards[name].parent.name == "adapters"
    source = layout.ADAPTERS / name if is_adapter else layout.rows(layout.CURATION[-1]).parent
    digests = read(cards[name] / "manifest.json", Manifest).outputs
    if not source.exists() or digests.get(str(source)) != digest(source):
        raise InputError(f"{source} is not what its card describes; run `dvc repro` first")

    folder.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.absolute().parent, suffix=".partial") as scratch:
        draft = Path(shutil.copytree(cards[name], Path(scratch, "export")))
        if is_adapter:  # Export the lowest-numbered seed, which the card describes.
            first = next(iter(layout.seed_folders(source).values()))
            shutil.copytree(first, draft, dirs_exist_ok=True)
        else:
            export_parquet(source / "rows.jsonl", draft / "data", credit=True)
        draft.replace(folder)
