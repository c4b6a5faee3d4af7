// RENDER_CLICK: turns the pages of a list whose pager submits a form, as ASP.NET's does.
// The browser never leaves the page. The form goes as a script's call, which the policy on POSTs judges, and the
// answer takes the place of what differs. press.js then keeps the earlier rows, as after any press.
const NEXT_PAGE = words("next page", "下一?[页頁]", "[后後][页頁]");
const PAGER_LABEL = /^\P{L}*(?:next|next page|older|下一?[页頁]|[后後][页頁])?\P{L}*$/iu; // or a number, or an arrow
const OF_A_PAGER = /pager|paging|paginat|page\$|(?:go|to|turn|change|next)_?page/i;
const ROWS = "a, li, tr, p, dd, dt";
let formsOpen = 0;

// For `auto`. "Next" alone also leads through a slide show or an order, so it must stand in a pager.
// And the next page of a questionnaire sends its answers.
function pagers() {
  const isInPager = (e) => OF_A_PAGER.test(`${e.cloneNode().outerHTML} ${e.parentElement?.className}`);
  const turns = (e) => says(NEXT_PAGE, labelOf(e)) || (/^\W*next\W*$|^[>›»]$/i.test(labelOf(e)) && isInPager(e));
  const asks = (e) => (e.closest("form") ?? document).querySelector("textarea, input[type=radio], input[type=file]");
  return everywhere("a").filter((e) => turns(e) && !leadsAway(e) && !asks(e));
}

// `last` is the press under way, from press.js.
async function sendForPager(form) {
  // A field named "action" or "method" hides the property of that name.
  const attribute = (name) => Element.prototype.getAttribute.call(form, name) ?? "";
  if (!last || last.hasSent || !last.label || !PAGER_LABEL.test(last.label)) return;
  last.hasSent = true;
  const url = new URL(attribute("action"), document.baseURI);
  const fields = new URLSearchParams([...new FormData(form)].filter(([, value]) => typeof value === "string"));
  if (attribute("method").toLowerCase() !== "post") return notePage(Object.assign(url, { search: fields }).href);
  if (url.origin !== location.origin) return;
  formsOpen++;
  try {
    const answer = await fetch(url, { method: "POST", body: fields });
    const html = new TextDecoder(document.characterSet).decode(await answer.arrayBuffer());
    if (answer.ok) update(document.body, new DOMParser().parseFromString(html, "text/html").body, form);
  } catch {} // the crawl has noted why it failed
  formsOpen--;
}

// Makes `old` like `fresh`. The form itself stays, since the page's scripts hold on to it.
function update(old, fresh, form) {
  const [ours, theirs] = [[...old.childNodes], [...fresh.childNodes]];
  const isAligned = ours.length === theirs.length && ours.every((node, n) => node.nodeName === theirs[n].nodeName);
  if (!isAligned) {
    const place = [...old.querySelectorAll("form")].indexOf(form);
    const twin = fresh.querySelectorAll("form")[place];
    if (twin) {
      update(form, twin, form);
      twin.replaceWith(form);
    }
    return old.replaceChildren(...fresh.childNodes);
  }
  for (const [n, node] of ours.entries()) {
    if (node.isEqualNode(theirs[n])) continue;
    const isBox = node instanceof Element && node.firstElementChild && !node.matches(ROWS) && !hasTwin(node);
    if (node.contains(form) || isBox) update(node, theirs[n], form);
    else node.replaceWith(theirs[n]);
  }
}

const hasTwin = (e) => [e.previousElementSibling, e.nextElementSibling].some((other) => other?.className && other.className === e.className);

addEventListener("sitecrawl-submit", (event) => sendForPager(event.target), true);
addEventListener("submit", (event) => sendForPager(event.target), true);
