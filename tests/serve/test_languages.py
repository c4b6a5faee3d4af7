"""Every message of the web app is translated."""

import re

import polib
import pytest

from tests.support.messages import CATALOGUES, template


@pytest.mark.parametrize("path", CATALOGUES, ids=lambda path: path.stem)
def test_a_catalogue_has_every_message_with_its_values_and_no_other(path):
    catalogue = polib.pofile(path)
    assert {entry.msgid for entry in catalogue.translated_entries()} == {entry.msgid for entry in template()}
    for entry in catalogue:
        texts = entry.msgid, entry.msgstr or entry.msgstr_plural[0]
        wanted, found = (sorted(re.findall(r"%(?:\(\w+\)[\d.]*\w)?", text)) for text in texts)
        assert wanted == found, entry.msgid
