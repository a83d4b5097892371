"""The files of the named benchmarks, which are downloaded or read from `STRKERNELS_DATA`, and never bundled."""

import logging
import os
from pathlib import Path
from typing import NamedTuple

from svm_core.errors import InputError


class Remote(NamedTuple):
    """A file, at `path` within the data folder, and where it is published."""

    path: str
    address: str
    sha256: str


_GITHUB = "https://raw.githubusercontent.com"
_SCOP = f"{_GITHUB}/liufule12/pse_n_gram/7dc15d514de8c863ce65e3a9ebaf9aaa3bee8978/data"
SCOP_SEQUENCES = Remote(
    "scop-1.53/scop.1.53.1e-25.fasta",
    f"{_SCOP}/scop.1.53.1e-25.fasta",
    "76db0c5b9b681ab499613eb4dd5b06c1681d64901d301a1e14c38fad85c3830a",
)
SCOP_MEMBERSHIP = Remote(
    "scop-1.53/all_seq_fam_membership.txt",
    f"{_SCOP}/all_seq_fam_membership.txt",
    "d7eed7231f4501a82cbccd3bd40fb059dc88fabc767bc8cf281419a1a7e490d9",
)
SCOP40 = Remote(
    "scop40/scop40_scopid.fa",
    f"{_GITHUB}/rcedgar/scop40c/2e1f5e4cb91c3b24031f7cb5b32a1c6ad59730fd/data/scop40_scopid.fa",
    "0c8f1e2de7518e98697c697dd4e21d3dc41f18cb2365a0a4e496ff131ca0ad0a",
)


def fetch(remote: Remote) -> Path:
    """The file with its checksum verified: from `STRKERNELS_DATA` if it is there, or else from the user's cache."""
    import pooch

    if (folder := os.environ.get("STRKERNELS_DATA")) and (given := Path(folder, remote.path)).is_file():
        if pooch.file_hash(str(given)) != remote.sha256:
            raise InputError(f"{given} is not the published file, by its checksum: replace it with {remote.address}")
        return given
    target, log = Path(pooch.os_cache("strkernels"), remote.path), pooch.get_logger()
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        return Path(pooch.retrieve(remote.address, f"sha256:{remote.sha256}", target.name, target.parent))
    except (OSError, ValueError) as error:
        cause = "its checksum is wrong" if "hash" in str(error) else type(error).__name__
        raise InputError(
            f"cannot download {remote.address} to {target.parent} ({cause}). Get it another way, save it as "
            f"{remote.path} in a folder, and set STRKERNELS_DATA to that folder"
        ) from error
    finally:
        log.setLevel(level)
