"""The demo's data: ten Pfam families that ship with the package."""

from pathlib import Path

from strkernels.files.training import LabelledRecords, read_labelled


def demo_folder() -> Path:
    """The folder of the demo families, one FASTA file each. A wheel carries it; a checkout has it in datasets/."""
    installed = Path(__file__).parent / "pfam-demo"
    return installed if installed.is_dir() else Path(__file__).parents[1] / "datasets" / "pfam-demo"


def demo_families() -> LabelledRecords:
    """747 protein domains, labelled by family."""
    return read_labelled(demo_folder())
