"""Compares the public Rust API and the program's flags with their snapshot.

It reads rustdoc's pages, since they show what the facade re-exports as a user meets it.
With UPDATE_EXPECT set, it rewrites the snapshot.
"""

import difflib
import html
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PAGES = ROOT / "target/doc/pixgraph"
PROGRAM = ROOT / "target/debug/pixgraph"
SNAPSHOT = ROOT / "tests/promises/api.txt"

# What follows these headings comes from other crates.
FOREIGN = re.compile(r'<h2 id="(?:blanket-implementations|deref-methods)')
DECLARATION = re.compile(r'<pre class="rust item-decl">(.*?)</pre>', re.DOTALL)
HEADER = re.compile(r'<h([34]) class="code-header">(.*?)</h\1>', re.DOTALL)
# Traits that the compiler derives, but for `Send` and `Sync`. They come and go with its version.
UNPROMISED = re.compile(r"(Freeze|Unpin|UnwindSafe|StructuralPartialEq|TrivialClone) for")


def plain(markup: str) -> str:
    """The text on one line, whichever way rustdoc wrapped it."""
    markup = re.sub(r"<summary.*?</summary>|ⓘ", "", markup).replace("<div", " <div")
    markup = markup.replace("</div>", " ")
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())
    return text.replace("( ", "(").replace(", )", ")").replace(", }", " }").rstrip(",")


def members(page: str) -> Iterator[str]:
    """The declaration, each method, and each trait. A trait fixes its own methods."""
    yield from map(plain, DECLARATION.findall(page))
    in_trait = False
    for level, markup in HEADER.findall(page):
        line = plain(markup)
        if level == "3" and line.startswith("impl"):
            in_trait = " for " in line
            if in_trait and not UNPROMISED.search(line):
                yield line
        elif level == "4" and line.startswith(("type ",) if in_trait else ("pub ", "fn ")):
            yield line


def library() -> Iterator[str]:
    items = re.findall(r'<li><a href="([^"]*)">([^<]*)</a>', (PAGES / "all.html").read_text())
    for link, name in sorted(items, key=lambda item: item[1]):
        if link.endswith(".html"):
            page = FOREIGN.split((PAGES / link).read_text())[0]
            # `f16` is the type of the crate `half`, which has its own promises.
            lines = ["half::f16"] if name == "f16" else sorted(set(members(page)))
            yield from (f"{name}: {line}" for line in lines)


def help_of(*command: str) -> str:
    return subprocess.check_output([PROGRAM, *command, "-h"], text=True)


def program() -> Iterator[str]:
    commands = help_of().split("Commands:\n")[1].split("\n\n")[0]
    for command in sorted(set(re.findall(r"^  (\w+)", commands, re.MULTILINE)) - {"help"}):
        arguments = re.findall(r"^ {2,6}([-<\[]\S*(?: \S+)*)", help_of(command), re.MULTILINE)
        yield from (f"pixgraph {command} {argument}" for argument in sorted(arguments))


def main() -> int:
    found = [f"{line}\n" for line in (*library(), *program())]
    if "UPDATE_EXPECT" in os.environ:
        SNAPSHOT.write_text("".join(found))
    promised = SNAPSHOT.read_text().splitlines(keepends=True)
    if found == promised:
        return 0
    sys.stdout.writelines(difflib.unified_diff(promised, found, "promised", "found", n=0))
    print("A line that goes breaks users. To accept new ones: UPDATE_EXPECT=1 .ci/run docs api")
    return 1


if __name__ == "__main__":
    sys.exit(main())
