"""What can be checked without running Lamina: that some test answers for each block, and links."""

import re
from collections import Counter

import pytest
from pages import PAGES, ROOT, blocks, prose, read

# Lamina's tests run all that lies here, or the library that is built from it.
RUN_FILES = r"docs/examples/|tests/|lib\w+/src/"


def lines_of(text):
    return "".join(f"\n{' '.join(line.split())}" for line in text.splitlines()) + "\n"


def check_excerpt(block):
    """Each paragraph stands in the file, and in this order. Indentation may differ."""
    assert re.match(RUN_FILES, block.detail), f"no test runs {block.detail}"
    rest = lines_of(read(block.detail))
    for paragraph in block.code.split("\n\n"):
        _, found, after = rest.partition(lines_of(paragraph))
        assert found, f"{block.detail} lacks these lines, or has them earlier:\n{paragraph}"
        rest = f"\n{after}"


@pytest.mark.parametrize("block", [block for page in PAGES for block in blocks(page)], ids=str)
def test_block_is_run_or_says_why_not(block):
    match block.language, block.mark:
        case "ruby" | "racket", mark:
            assert mark is None, "the binding's tests run every such block"
        case "pycon" | "console", None:
            assert block.code.startswith(">>> " if block.language == "pycon" else "$ ")
        case "pycon", "needs":
            assert block.detail == "gpu"
        case _, "excerpt":
            check_excerpt(block)
        case _, "run by":
            assert block.page in read(block.detail)
        case _:
            assert block.mark == "not run", "nothing runs it; see docs/development.md#the-manual"


@pytest.mark.parametrize("page", PAGES)
def test_no_code_escapes_the_fences(page):
    assert not re.findall(r"```|~~~|\n\n {4,}\S.*", prose(page))


def anchors(page):
    """As GitHub makes them of headings."""
    seen = Counter()
    for heading in re.findall(r"^#+ (.*)", prose(page), re.M):
        slug = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


def links(page):
    """The file and the anchor of each link within the project."""
    text = re.sub(r"`[^`\n]*`", "code", prose(page))
    for target in re.findall(r"\]\((?!\w+:)([^)]*)\)", text):
        name, _, anchor = target.partition("#")
        yield ((ROOT / page).parent / name).resolve() if name else ROOT / page, anchor


@pytest.mark.parametrize("page", PAGES)
def test_links_resolve(page):
    for path, anchor in links(page):
        assert path.exists()
        assert not anchor or anchor in list(anchors(path)), path


@pytest.mark.parametrize("page", PAGES[1:])
def test_the_readme_leads_to(page):
    assert ROOT / page in {path for path, _ in links("README.md")}


def test_some_page_leads_to_every_example():
    linked = {path for page in PAGES for path, _ in links(page)}
    assert [path.name for path in ROOT.glob("docs/examples/*.*") if path not in linked] == []
