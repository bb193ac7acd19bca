"""A program: `convert.py html|pdf URL` reads a document on stdin and prints its text."""

import sys
from contextlib import suppress

from core import UserError

MAX_MEMORY = 2 * 2**30


def _markdown(html: bytes, url: str) -> str:
    import trafilatura

    if (tree := trafilatura.load_html(html)) is None:  # a fragment, rather than a whole page
        return trafilatura.html2txt(b"<html><body>%s</body></html>" % html)
    title = " ".join((tree.findtext(".//title") or "").split())
    text = trafilatura.extract(tree, url=url, output_format="markdown", include_links=True)
    text = text or trafilatura.html2txt(html)
    return f"# {title}\n\n{text}" if text and title and not text.startswith("# ") else text


def _pdf(data: bytes) -> str:
    from core.data.attachments import pdf_text

    return pdf_text("That PDF", data)


def main(kind: str, url: str) -> int:
    if sys.platform == "linux":
        import resource

        with suppress(ValueError):  # the limit is lower already
            resource.setrlimit(resource.RLIMIT_DATA, (MAX_MEMORY, MAX_MEMORY))
    data = sys.stdin.buffer.read()
    try:
        text, code = _pdf(data) if kind == "pdf" else _markdown(data, url), 0
    except UserError as error:
        text, code = str(error), 1
    sys.stdout.buffer.write(text.encode(errors="replace"))
    return code


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
