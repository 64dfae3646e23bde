"""Small Word, PDF and EPUB files, written to their specifications."""

import zipfile

_WORD = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)
SCAN = "q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 80> EI Q"


def write_zip(path, parts):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return path


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def para(*parts):
    return f"<w:p>{''.join(part if part.startswith('<') else run(part) for part in parts)}</w:p>"


def write_docx(path, body, **parts):
    """Each of `parts` is a file's name with its root element and content."""
    parts["document"] = "document", f"<w:body>{body}</w:body>"
    files = {
        f"word/{name}.xml": f"<w:{root} {_WORD}>{content}</w:{root}>"
        for name, (root, content) in parts.items()
    }
    return write_zip(path, files)


def write_epub(path, chapters, **more):
    """The manifest lists the chapters backwards, so that only the spine has their order."""
    names = range(len(chapters))
    items = "".join(
        f'<item id="c{n}" href="part%20{9 - n}.xhtml" media-type="application/xhtml+xml"/>'
        for n in reversed(names)
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in names)
    parts = {
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "book/a.opf": '<package xmlns="http://www.idpf.org/2007/opf"><metadata><creator '
        'xmlns="http://purl.org/dc/elements/1.1/">Nora Quill</creator></metadata>'
        f"<manifest>{items}</manifest><spine>{spine}</spine></package>",
    }
    for n, chapter in enumerate(chapters):
        parts[f"book/part {9 - n}.xhtml"] = (
            f"<html><head><title/></head><body>{chapter}</body></html>"
        )
    return write_zip(path, parts | more)


def draw(lines, x=72, y=700, size=10, turn="1 0 0 1"):
    """Return the commands that draw lines, one under the other."""
    lines = [lines] if isinstance(lines, str) else lines
    return " ".join(
        f"BT /F {size} Tf {turn} {x} {y - 1.2 * size * n} Tm ({line}) Tj ET "
        for n, line in enumerate(lines)
    )


def write_pdf(path, pages, trailer=""):
    """Each page is a string of commands. In them, \\256 is the ligature fi, and \\310 an umlaut."""
    kids = " ".join(f"{4 + 2 * n} 0 R" for n in range(len(pages)))
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]/MediaBox[0 0 612 792]>>",
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding"
        "<</Differences[174/fi 200/dieresis]>>>>",
    ]
    for n, page in enumerate(pages):
        objects += [
            f"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents {5 + 2 * n} 0 R>>",
            f"<</Length {len(page)}>>\nstream\n{page}\nendstream",
        ]
    content, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, item in enumerate(objects, 1):
        table += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{item}\nendobj\n"
    size = len(objects) + 1
    content += (
        f"xref\n0 {size}\n{table}trailer<</Size {size}/Root 1 0 R{trailer}>>\n"
        f"startxref\n{len(content)}\n%%EOF"
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode("latin-1"))
    return path
