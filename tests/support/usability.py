"""Checks of a page at a phone's width, and by keyboard."""

LIST_CONTROLS = """scope => {
    const kinds = 'a[href], button, input, select, textarea, summary, [tabindex="0"]';
    const controls = document.querySelectorAll(`${scope} :is(${kinds})`);
    const skipped = ':disabled, [type=radio]:not(:checked)';
    window.missed = new Set([...controls].filter(e => e.checkVisibility() && !e.matches(skipped)));
    return missed.size;
}"""
STRIKE_FOCUSED = """() => {
    const e = document.activeElement;
    const name = e.ariaLabel || e.textContent.trim() || e.labels?.length || e.querySelector('img')?.alt;
    if (name && getComputedStyle(e).outlineStyle != 'none') missed.delete(e);
    return missed.size;
}"""
# What scrolls by itself, such as a row of tabs, may be wider than the screen.
CUT_OFF = """scope => [...document.querySelectorAll(`${scope}, ${scope} *`)].filter(e => {
    const style = getComputedStyle(e), box = e.getBoundingClientRect();
    if (!e.checkVisibility() || box.width <= 1 || e.closest('#tabs, .wide, pre')) return false;
    if (e.matches('input') || style.textOverflow == 'ellipsis') return false;
    return box.right > 390.5 || box.left < 0 || (style.overflowX != 'visible' && e.scrollWidth > e.clientWidth + 1);
}).map(e => e.outerHTML.slice(0, 120))"""


def missed_by_keyboard(tab, scope):
    """The controls that Tab does not reach, that do not show the focus, or that have no name."""
    for _ in range(tab.evaluate(LIST_CONTROLS, scope) + 30):
        tab.keyboard.press("Tab")
        if not tab.evaluate(STRIKE_FOCUSED):
            break
    return tab.evaluate("[...missed].map(e => e.outerHTML.slice(0, 120))")
