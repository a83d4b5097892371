"""The manual's examples run as written, and its links and names are real."""

import re
import shlex
from pathlib import Path

import pytest

import strkernels as sk
import svm_core

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# Other pages' commands name the reader's own files, and the language model's example needs a download.
COMMANDS_RUN = ("classifying", "explaining", "domains")
PYTHON_NOT_RUN = ("sensitivity",)


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python") and p.stem not in PYTHON_NOT_RUN], ids=lambda p: p.stem
)
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "example"}
    for block in blocks(page, "python"):
        exec(block, names)


@pytest.mark.parametrize("name", COMMANDS_RUN)
def test_command_examples(name, command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(ROOT / "docs" / f"{name}.md", "sh")).splitlines():
        status, _, notes = command(
            *(ROOT / word if word.startswith("datasets/") else word for word in shlex.split(line)[1:])
        )
        assert status == 0, notes


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    assert [name for name in (*sk.__all__, *svm_core.__all__) if not re.search(rf"`(svm_core\.)?{name}\b", page)] == []
