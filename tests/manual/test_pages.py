"""Keeps the manual's code the same as that of programs which the tests run, and its links alive."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
PROGRAMS = [*ROOT.glob("examples/**/*.*"), *ROOT.glob("tests/manual/*.*")]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
SUFFIXES = {"cpp": ".cpp", "c": ".c", "fortran": ".f90"}
# tests/python and tests/install run these straight from their page.
OWN_PAGES = {"python": "python.md", "cmake": "install.md"}

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def without_blanks(text):
    return "".join(text.split())


def is_excerpt(code, program):
    """An empty line in `code` may stand for lines that it leaves out."""
    text = without_blanks(program.read_text())
    return all(without_blanks(paragraph) in text for paragraph in code.split("\n\n"))


@each_page
def test_code_is_run(page):
    for language, code in BLOCK.findall(page.read_text()):
        if language in SUFFIXES:
            programs = [program for program in PROGRAMS if program.suffix == SUFFIXES[language]]
            assert any(is_excerpt(code, program) for program in programs), f"not in examples/ or tests/manual/:\n{code}"
        else:
            assert language in ("sh", "text") or OWN_PAGES.get(language) == page.name, f"no test runs:\n{code}"


def prose_of(page):
    return BLOCK.sub("", page.read_text())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", prose_of(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose_of(page)):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors_of(target), f"{target.name} has no heading #{anchor}"


def test_the_readme_leads_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []
