"use strict";
// Crawled text reaches the page only as text nodes, and as the href of an http(s) link.
const PAGE_SIZE = 50;
const LISTED_AT_ONCE = 3;
const LISTED_AT_A_TIME = 1000;
const LONG_TEXT = 24;
const IN_WORDS = ["kind", "change", "state", "how", "ends"]; // columns
const ROOT = document.body.dataset.root; // of the server's pages, if it is served
const SERVED = ROOT !== undefined;

const byId = (id) => document.getElementById(id);
const { tables, pool, spellings, words } = JSON.parse(byId("data").textContent);
const spelt = new Map(spellings); // the URLs whose queries are not in UTF-8
const number = (value) => value.toLocaleString("en");
let view;

function said(message, values = {}) {
  return (Object.hasOwn(words, message) ? words[message] : message).replace(/%\((\w+)\)s/g, (all, name) => values[name] ?? all);
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function readable(url) {
  if (!url.includes("%")) return url;
  if (spelt.has(url)) return spelt.get(url);
  return url.replace(/(?:%[89a-f][0-9a-f])+/gi, (escaped) => {
    try {
      const text = decodeURIComponent(escaped);
      return /[\p{C}\p{Z}]/u.test(text) ? escaped : text;
    } catch {
      return escaped;
    }
  });
}

function size(bytes) {
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), 4);
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

function link(url) {
  if (!/^https?:\/\//.test(url)) return element("span", {}, readable(url));
  if (!SERVED) return element("a", { href: url, target: "_blank", rel: "noreferrer" }, readable(url));
  return element("a", { href: `${ROOT}/copy?url=${encodeURIComponent(url)}` }, readable(url));
}

function subject(url) {
  if (!SERVED || !/^https?:\/\//.test(url)) return link(url);
  const why = element("a", { className: "why", href: `${ROOT}/why?url=${encodeURIComponent(url)}` }, said("why"));
  return element("span", {}, link(url), " ", why);
}

// A URL, or a link: its page, its text, the URL that it names if that redirects, and its lines.
function member(value) {
  const [page, text, linked, place] = [value].flat().map((index) => pool[index]);
  const remarks = [text && `“${text}”`, linked && said("linked as %(url)s", { url: readable(linked) }), place].filter(Boolean);
  return element("div", {}, link(page), ...remarks.flatMap((remark) => [" ", element("small", {}, remark)]));
}

function list(members) {
  const some = (from, count) => members.slice(from, from + count).map(member);
  if (members.length <= LISTED_AT_ONCE) return element("div", {}, ...some(0, LISTED_AT_ONCE));
  const rest = element("div", {});
  const fill = () => {
    if (rest.scrollHeight - rest.scrollTop > 2 * rest.clientHeight) return;
    rest.append(...some(1 + rest.childElementCount, LISTED_AT_A_TIME));
  };
  rest.onscroll = fill;
  const more = element("summary", {}, said("and %(count)s more", { count: number(members.length - 1) }));
  return element("div", {}, ...some(0, 1), element("details", { ontoggle: fill }, more, rest));
}

const WRITE = { size, number, seconds: (value) => `${value.toFixed(3)} s` };
const age = (value) =>
  value === "new" ? element("span", { className: "new" }, said(value)) : said("known since %(date)s", { date: value.slice(-10) });
const DRAW = { ...WRITE, age, url: subject, urls: list, path: list, links: list };

const writer = (column) => WRITE[view.kinds[column]] ?? (IN_WORDS.includes(view.names[column]) ? said : String);

function cell(value, index) {
  const kind = view.kinds[index];
  const className = kind === "text" && value?.length > LONG_TEXT ? "text long" : kind;
  const made = element("td", { className }, value === null ? "" : (DRAW[kind] ?? writer(index))(value));
  if (value !== null) made.dataset.label = view.titles[index];
  return made;
}

function searchable(text) {
  const shown = readable(text);
  return (shown === text ? text : `${text} ${shown}`).toLowerCase();
}

let poolTexts;
function filtered(table, words) {
  if (!words.length) return table.rows.slice();
  poolTexts ??= pool.map(searchable);
  // What a cell shows, not the number behind it.
  const shown = (value, index) => (value === null || Array.isArray(value) ? "" : writer(index)(value));
  table.texts ??= table.rows.map((row) => row.map(shown).map(searchable).join(" "));
  const has = (value, word) => (Array.isArray(value) ? listed(value, word) : poolTexts[value]?.includes(word));
  const listed = (value, word) => Array.isArray(value) && value.some((part) => has(part, word));
  return table.rows.filter((row, index) =>
    words.every((word) => table.texts[index].includes(word) || row.some((value) => listed(value, word))));
}

function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  if (Array.isArray(a)) return view.direction * (a.length - b.length);
  return view.direction * (a < b ? -1 : a > b ? 1 : 0);
}

function isLinkedFromFolder(row) {
  return row[view.kinds.indexOf("links")]?.some(([page]) => pool[page].startsWith(view.folder));
}

function select() {
  view.rows = filtered(view.table, byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean));
  if (view.folder) view.rows = view.rows.filter(isLinkedFromFolder);
  if (view.direction) view.rows.sort((a, b) => compare(a[view.column], b[view.column]));
  draw(0);
}

function sortBy(column) {
  const largestFirst = ["number", "size", "seconds", "urls", "path", "links"].includes(view.kinds[column]);
  sort(column, view.column === column ? -view.direction : largestFirst ? -1 : 1);
  remember();
}

function sort(column, direction) {
  Object.assign(view, { column, direction });
  [...byId("head").children].forEach((heading, index) =>
    heading.setAttribute("aria-sort", index !== column ? "none" : view.direction > 0 ? "ascending" : "descending"));
  select();
}

function draw(first) {
  const { rows, table } = view;
  const shown = rows.slice(first, first + PAGE_SIZE);
  view.first = first;
  byId("rows").replaceChildren(...shown.map((row) => element("tr", {}, ...row.map(cell))));
  const range = said("%(first)s–%(last)s of %(count)s", {
    first: number(first + 1), last: number(first + shown.length), count: number(rows.length),
  });
  const omitted = table.omitted ? said("; %(count)s more are only in the CSV files", { count: number(table.omitted) }) : "";
  byId("range").textContent = (rows.length ? range : said(table.rows.length ? "No row matches" : "None found")) + omitted;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= rows.length;
}

function turnTo(first) {
  draw(first);
  remember();
  reveal();
}

function reveal() {
  byId("findings").focus({ preventScroll: true });
  byId("findings").scrollIntoView();
}

function heading(title, index) {
  return element("th", { className: view.kinds[index], onclick: () => sortBy(index) }, element("button", {}, title));
}

function show(table, filter = "", folder = "") {
  const { columns, note, headings } = table.about;
  view = { table, folder, kinds: Object.values(columns), names: Object.keys(columns), titles: headings };
  for (const other of tables) other.tab.setAttribute("aria-pressed", other === table);
  byId("tabs").scrollLeft += table.tab.getBoundingClientRect().left - innerWidth / 3; // on a phone they are one row
  byId("note").textContent = folder ? said("Only what is linked from %(folder)s", { folder: readable(folder) }) : note;
  byId("head").replaceChildren(...view.titles.map(heading));
  byId("filter").value = filter;
  select();
}

// The address holds the view, so that a reload, a shared link and Back come to the same rows.
function remember() {
  const { name, columns } = view.table.about;
  const sorted = view.direction && `${view.direction < 0 ? "-" : ""}${Object.keys(columns)[view.column]}`;
  const state = { tab: name, in: view.folder, filter: byId("filter").value, sort: sorted, from: view.first };
  history.replaceState(null, "", `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`);
}

function recall() {
  const state = new URLSearchParams(location.hash.slice(1));
  const named = tables.find((table) => table.about.name === state.get("tab"));
  show(named ?? tables.find((table) => table.rows.length) ?? tables[0], state.get("filter") ?? "", state.get("in") ?? "");
  const sorted = state.get("sort") ?? "";
  const column = Object.keys(view.table.about.columns).indexOf(sorted.replace(/^-/, ""));
  if (column >= 0) sort(column, sorted.startsWith("-") ? -1 : 1);
  const first = Number(state.get("from"));
  if (Number.isInteger(first) && first > 0 && first < view.rows.length) draw(first);
}

for (const table of tables) {
  const count = number(table.rows.length + table.omitted);
  const onclick = () => {
    show(table);
    remember();
  };
  table.tab = element("button", { onclick }, table.about.title, element("small", {}, count));
  if (table.rows.length || !table.about.optional) byId("tabs").append(table.tab);
  if (table.about.name === "broken") {
    Object.assign(byId("broken-count"), { textContent: count, className: table.rows.length ? "bad" : "" });
  }
}
byId("broken-count").onclick = () => setTimeout(reveal);
byId("structure").onclick = (event) => {
  if (event.target.closest("a")) setTimeout(reveal);
};
byId("filter").oninput = () => {
  select();
  remember();
};
byId("previous").onclick = () => turnTo(view.first - PAGE_SIZE);
byId("next").onclick = () => turnTo(view.first + PAGE_SIZE);
onhashchange = recall;
recall();
