"""The messages that the web app shows. `python -m tests.support.messages` brings the catalogues up to date."""

import polib
from babel.messages.extract import extract_from_dir

from crawler_project.report.kinds import AUDITED, BROKEN
from crawler_project.web.reasons import Reason
from tests.support.crawler import ROOT

CATALOGUES = sorted((ROOT / "crawler_project/serve/locales").glob("*.po"))
_METHODS = [("**.py", "python"), ("serve/**.html", "jinja2"), ("report/*.html", "jinja2")]
_KEYWORDS = {"_": None, "gettext": None, "deferred": None, "ngettext": (1, 2)}


def template():
    found = extract_from_dir(ROOT / "crawler_project", _METHODS, {"**.html": {"silent": "false"}}, _KEYWORDS)
    messages = [message for _, _, message, *_ in found]
    messages += [reason.meaning for reason in Reason]
    messages += [words for kind in (BROKEN, *AUDITED) for words in (kind.title, kind.note)]
    catalogue = polib.POFile()
    for message in dict.fromkeys(messages):
        if isinstance(message, str):
            catalogue.append(polib.POEntry(msgid=message))
        else:
            catalogue.append(polib.POEntry(msgid=message[0], msgid_plural=message[1], msgstr_plural={0: ""}))
    return catalogue


if __name__ == "__main__":
    for path in CATALOGUES:
        translated = polib.pofile(path, wrapwidth=120)
        translated.merge(template())
        translated[:] = [entry for entry in translated if not entry.obsolete]
        translated.save()
        print(f"{path.name}: {len(translated.untranslated_entries())} to translate")
