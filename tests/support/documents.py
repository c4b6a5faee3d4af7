"""The smallest files of each document format."""

import io
import zipfile

OOXML = "http://schemas.openxmlformats.org"
RELATION = f"{OOXML}/officeDocument/2006/relationships"
ABOUT = '<m xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:title>预算</dc:title><dc:creator>Ann</dc:creator>{}</m>'


def zipped(members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return packed.getvalue()


def pdf_text(*lines):
    """A page's content. Chinese is set in a standard font that is not embedded."""
    shown = (
        f"/F1 10 Tf ({line}) Tj" if line.isascii() else f"/F2 10 Tf <{line.encode('utf-16-be').hex()}> Tj"
        for line in lines
    )
    return f"BT 12 TL 20 720 Td {' T* '.join(shown)} ET"


PDF_PICTURE = "100 0 0 100 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G ID x EI"


def pdf(*pages, heading="", trailer="", fonts="", catalog="", page="", more=()):
    """`heading` is an entry of the outline, for the first page. `more` objects are numbered on after the pages'."""
    fonts += (
        "/F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/F2<</Type/Font/Subtype/Type0/BaseFont/STSong-Light"
        "/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/STSong-Light"
        "/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"
    )
    objects = [
        f"<</Type/Catalog/Pages 2 0 R/Outlines<</First 3 0 R>>{catalog}>>",
        f"<</Type/Pages/Kids[{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}]/Count {len(pages)}>>",
        f"<</Title({heading})/Dest[5 0 R/Fit]>>",
        "<</Author(Ann)/CreationDate(D:20310405120000Z)>>",
    ]
    for content in pages:
        resources = f"/Resources<</Font<<{fonts}>>>>{page}"
        objects.append(f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents {len(objects) + 2} 0 R{resources}>>")
        objects.append(f"<</Length {len(content)}>>\nstream\n{content}\nendstream")
    objects += more
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, value in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{value}\nendobj\n"
    end = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R/Info 4 0 R{trailer}>>\nstartxref\n{len(body)}\n%%EOF\n"
    return (body + table + end).encode()


def relationships(**targets):
    """Each value is a kind and a part."""
    entries = (
        f'<Relationship Id="{key}" Type="{RELATION}/{kind}" Target="{to}"/>' for key, (kind, to) in targets.items()
    )
    return f'<Relationships xmlns="{OOXML}/package/2006/relationships">{"".join(entries)}</Relationships>'


def docx(body, **parts):
    """Each of `parts` is the kind of a relation, and its content. The relation's id is its kind."""
    word = f"{OOXML}/wordprocessingml/2006/main"
    spaces = f'xmlns="{word}" xmlns:w="{word}" xmlns:r="{RELATION}"'
    return zipped({
        "_rels/.rels": relationships(r1=("officeDocument", "word/document.xml")),
        "word/document.xml": f"<document {spaces}><body>{body}</body></document>",
        "word/_rels/document.xml.rels": relationships(**{kind: (kind, f"{kind}.xml") for kind in parts}),
        **{f"word/{kind}.xml": f"<part {spaces}>{content}</part>" for kind, content in parts.items()},
        "docProps/core.xml": ABOUT.format(""),
    })  # fmt: skip


def pptx(first, second, notes):
    """The slides are stored in the opposite order."""
    return zipped({
        "ppt/presentation.xml":
            f'<p xmlns:r="{RELATION}"><sldIdLst><sldId id="1" r:id="b"/><sldId r:id="a"/></sldIdLst></p>',
        "ppt/_rels/presentation.xml.rels": relationships(a=("slide", "slides/1.xml"), b=("slide", "/ppt/slides/2.xml")),
        "ppt/slides/2.xml": f'<sld xmlns="urn:slide">{first}</sld>',
        "ppt/slides/1.xml": f'<sld xmlns="urn:slide">{second}</sld>',
        "ppt/slides/_rels/1.xml.rels": relationships(n=("notesSlide", "../notes.xml")),
        "ppt/notes.xml": f"<notes>{notes}</notes>",
    })  # fmt: skip


def opendocument(body, manifest="", styles=""):
    return zipped({
        "content.xml": f'<content xmlns="urn:office">{styles}<body>{body}</body></content>',
        "meta.xml": ABOUT.format(""),
        "META-INF/manifest.xml": f"<manifest>{manifest}</manifest>",
    })  # fmt: skip


def epub(*chapters, encrypted="font.otf"):
    items = "".join(f'<item id="c{n}" href="c%20{n}.xhtml"/>' for n in range(len(chapters)))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    page = "<?xml version='1.0'?><html><head><title/></head><body>{}</body></html>"
    return zipped({
        "META-INF/container.xml": '<container><rootfile full-path="book/a.opf"/></container>',
        "META-INF/encryption.xml": f'<encryption><CipherReference URI="{encrypted}"/></encryption>',
        "book/a.opf": ABOUT.format(f"<manifest>{items}</manifest><spine>{spine}</spine>"),
        **{f"book/c {n}.xhtml": page.format(chapter) for n, chapter in enumerate(chapters)},
    })  # fmt: skip
