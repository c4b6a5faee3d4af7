"""A mirror's own search, from file://."""

import pytest
from playwright.sync_api import expect

from tests.support.mirror import Mirror, article, tab_at
from tests.support.server import Reply, page

PAGES = {
    "/firing": article("<p>Firing the glazes takes pg_dump, replication, a café.</p>", "Firing").replace("</main>", ""),
    "/kiln": article("", "Kiln <img src=x onerror=alert(1)>"),
    "/tea": Reply("<title>茶</title><p>龙井茶产于杭州，C++ 与此无关。</p>".encode("gbk"), "text/html; charset=gbk"),
    "/remark": "<title>Remark</title><main>Ash, and more words</main><aside>Lime lime lime</aside>",
    "/lime": "<title>Stone</title><main>Lime is burnt for a day or two, and then slaked</main>",
    "/well": "<title>井</title><p>這口井有龍紋。</p>",
}
FILLER = {
    f"/f/{n}": f"<title>Filler {n}</title><p>common {' '.join(f'w{n}x{k}' for k in range(400))}</p>" for n in range(40)
}
FOUND = {
    "glaze": ["Firing"], "glazing": ["Firing"], "GLAZ": ["Firing"], "dump": ["Firing"],
    "replicate": ["Firing"], "cafe": ["Firing"],
    "kilns": ["Kiln <img src=x onerror=alert(1)>", "Firing"], "celadon takes": ["Firing"], "w39x399": ["Filler 39"],
    "龙井": ["茶"], "龍井茶": ["茶"], "龙纹": ["井"], "井": ["井", "茶"], "c++": ["茶"], "杭州 zebra": ["茶"],
    "lime": ["Stone", "Remark"], "zebra": [], "(*": [],
}  # fmt: skip


@pytest.mark.browser
def test_it_finds_pages_and_loads_little_of_its_index(crawl, serve):
    mirror = Mirror(crawl, serve({"/": page(*PAGES, *FILLER, title="Home"), **PAGES, **FILLER}))
    with tab_at((mirror.root / "index.html").as_uri()) as tab:
        assert tab.get_by_role("link").first.inner_text() == "Home"
        loaded = []
        tab.on("request", lambda request: loaded.append(request.url))
        for query, titles in FOUND.items():
            loaded.clear()
            tab.fill("input", query)
            with tab.expect_navigation():
                tab.press("input", "Enter")
            expect(tab.get_by_role("status")).to_contain_text("page")
            expect(tab.locator("#results a")).to_have_text(titles)
            assert sum("terms-" in url for url in loaded) < len(list(mirror.root.glob("*/search/terms-*")))
        tab.goto((mirror.root / "search.html").as_uri() + "?q=common")
        expect(tab.locator("#results mark")).to_have_text(["common"] * 10)
        tab.click("#more")
        expect(tab.locator("#results a")).to_have_count(20)
        tab.locator("#results a").first.click()
        expect(tab.locator("p")).to_contain_text("common")
