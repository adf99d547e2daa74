"""Sphinx's settings for the site, which `python run.py docs` builds."""

import re
import shutil

import rarescore
from rarescore.results.result import Result

project = "rarescore"
release = rarescore.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.autosummary", "sphinx.ext.napoleon"]
templates_path = ["_templates"]
exclude_patterns = ["_templates"]
smartquotes_action = "D"  # dashes only: quotes stay as the product prints them
myst_heading_anchors = 4

default_role = "literal"
autodoc_typehints = "none"  # each docstring says in words what its parameters take
autodoc_member_order = "groupwise"
napoleon_use_ivar = True
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"rarescore {release}"
html_static_path = ["_static"]
html_css_files = ["site.css"]
html_show_copyright = False
html_copy_source = False


def add_navigation(app, name, source):
    """Make the sidebar from the lists in index.md, which so stays plain Markdown."""
    if name != "index":
        return
    for part in source[0].split("\n## ")[1:]:
        links = re.findall(r"^- \[(.+?)\]\((.+?)\.(?:md|rst)\)", part, re.M)
        lines = [":hidden:", f":caption: {part.splitlines()[0]}", ""]
        lines += [f"{title} <{page}>" for title, page in links]
        source[0] += "\n```{toctree}\n" + "\n".join(lines) + "\n```\n"


def hide_constructors(app, kind, name, member, options, signature, returns):
    """A result is only ever returned, so its constructor means nothing to a reader."""
    return ("", None) if kind == "class" and issubclass(member, Result) else None


def setup(app):
    # Sphinx writes a page there for each name, and would keep those of names that are gone.
    shutil.rmtree(app.srcdir / "api", ignore_errors=True)
    app.connect("autodoc-process-signature", hide_constructors)
    app.connect("source-read", add_navigation)
