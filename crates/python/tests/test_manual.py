"""The Python examples in the README and the docs. Those of one page share their names."""

import re
import shutil
import subprocess
import sys

import pytest
from conftest import GRAPHS, ROOT

BLOCK = re.compile(r"^```python\n(.*?)^```$", re.DOTALL | re.MULTILINE)
PAGES = [*ROOT.glob("*.md"), *sorted(ROOT.glob("docs/*.md"))]


def examples(page):
    return BLOCK.findall(page.read_text(encoding="utf-8"))


@pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda page: page.name)
def test_the_examples_of_a_page_run(page, tmp_path):
    shutil.copytree(GRAPHS, tmp_path / "graphs")
    script = tmp_path / "examples.py"
    script.write_text("\n".join(examples(page)), encoding="utf-8")
    subprocess.run([sys.executable, script], cwd=tmp_path, check=True)
