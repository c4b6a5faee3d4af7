"""Seed tables, recipes and CONFIG files as people have them."""

import pytest

from crawler_project.config.profiles import read_config
from crawler_project.config.seed_file import read_seeds

SEEDS = ("https://a.test/", "https://b.test/")


def save(folder, text, name="file", encoding="utf-8"):
    (folder / name).write_text(text, encoding)
    return folder / name


@pytest.mark.parametrize("text", [
    "Name,URL\nA,https://a.test/\nNone yet,\nNode.js,\nB,b.test\n",
    "名称;网址\n一;\n二;\n三;\n四;\n甲;a.test\n乙;b.test",
    "URL\tName\na.test\tA\n\tNone yet\nb.test\tB",
    "No. #1,https://a.test/\nNone yet,\nB,https://b.test/",
    '"Site\nname",URL,Note\n"A\n\n# ""one""",https://a.test/,"see\nhttps://c.test/"\nIssue #3,https://b.test/,',
    'URL,Note\n"https://a.test/\n",5" disks\nhttps://b.test/,3" disks',
    'URL\n"https://a.test/\nhttps://b.test/"',
    '# "a\na.test\n\tb.test # b", https://c.test/\n',
])  # fmt: skip
def test_a_seed_table_with_gaps_and_line_breaks_is_read(tmp_path, text):
    assert read_seeds(save(tmp_path, text)) == SEEDS


def test_a_bad_cell_is_refused_with_its_own_line(tmp_path):
    with pytest.raises(ValueError, match=r"line 4: .*to come"):
        read_seeds(save(tmp_path, 'Name,URL\n"A\nB",a.test\nC,to come'))


@pytest.mark.parametrize(("text", "advice"), [
    (r'OUTPUT_DIR = "C:\Users\ann"', "line 1: .*single quotes"),
    (r'OUTPUT_DIR = "D:\资料"', "line 1: .*single quotes"),
    (r'OUTPUT_DIR = "D:\temp\"', "line 1: .*single quotes"),
    (r'seeds_file = "C:\temp\new.txt"', "SEEDS_FILE .*single quotes"),
    ('[EXTRACT]\n标题 = "h1"', 'line 2: .*write "标题"'),
    ('[RECORDS]\nfields = {a = "b", sku编号 = "h1"}', 'line 2: .*write "sku编号"'),
    ('RECORDS.fields.价格 = "b"', 'write "价格"'),
    ("SEEDS = “a.test”", "English keyboard"),
])  # fmt: skip
def test_config_says_how_to_write_it(tmp_path, text, advice):
    with pytest.raises(ValueError, match=advice):
        read_config(save(tmp_path, text))


@pytest.mark.parametrize(("name", "text", "encoding"), [
    ("recipe.json", '{"each": "li", "fields": {"名称": "b"}}', "utf-16"),
    ("recipe.toml", 'each = "li"\n[fields]\n"名称" = "b"', "utf-8-sig"),
    ("shop.toml", 'MAX_DEPTH = 1\n[RECORDS]\neach = "li"\n[RECORDS.fields]\n"名称" = "b"', "utf-8"),
])  # fmt: skip
def test_records_may_name_a_file_and_the_folder_keeps_what_it_held(crawl, serve, name, text, encoding):
    site, file = serve({"/": "<li><b>Tea</b>"}), save(crawl.work, text, name, encoding)
    rows = [{"url": site.url(), "名称": "Tea"}]
    crawl(site, RECORDS=name)
    assert crawl.command("export", "records", "-", RECORDS=name).json_lines() == rows
    file.unlink()
    assert crawl.command("export", "records", "-").json_lines() == rows
    assert f"cannot read {name}" in crawl.command("export", "records", "-", RECORDS=name, status=2).log
