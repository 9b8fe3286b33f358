"""A MkDocs hook. The manual links to files of the repository, so the site gets a page for each of those."""

import posixpath
import re

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files, InclusionLevel
from mkdocs.structure.pages import Page

from tools.manual import DOCS, ROOT

_LINK = re.compile(r"\]\((\.\./[^)#]+)")


def _file_outside(page: File, link: str) -> str | None:
    path = ((DOCS / page.src_uri).parent / link).resolve()
    return None if path.is_relative_to(DOCS) else path.relative_to(ROOT).as_posix()


def _page_name(path: str) -> str:
    return f"source/{path.lstrip('.')}.md"


def on_files(files: Files, config: MkDocsConfig) -> Files:
    pages = files.documentation_pages()
    linked = {_file_outside(page, link) for page in pages for link in _LINK.findall(page.content_string)}
    for path in filter(None, linked):
        listing = f"# {path}\n\n````{(ROOT / path).suffix[1:]}\n{(ROOT / path).read_text()}````\n"
        files.append(File.generated(config, _page_name(path), content=listing, inclusion=InclusionLevel.NOT_IN_NAV))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    def redirect(link: re.Match[str]) -> str:
        path = _file_outside(page.file, link[1])
        folder = posixpath.dirname(page.file.src_uri) or "."
        return link[0] if path is None else f"]({posixpath.relpath(_page_name(path), folder)}"

    return markdown if page.file.generated_by else _LINK.sub(redirect, markdown)
