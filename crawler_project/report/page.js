"use strict";
// Crawled text reaches the page only as text nodes, and as the href of an http(s) link.
const PAGE_SIZE = 50;
const LISTED_AT_ONCE = 3;
const LISTED_AT_A_TIME = 1000;
const LONG_TEXT = 24;
const HEADINGS = { url: "URL", urls: "URLs", content_type: "Type", inlinks: "In-links", elapsed: "Time" };

const byId = (id) => document.getElementById(id);
const { tables, pool } = JSON.parse(byId("data").textContent);
const number = (value) => value.toLocaleString("en");
let view;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function readable(url) {
  if (!url.includes("%")) return url;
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
  const isWeb = /^https?:\/\//.test(url);
  return element(isWeb ? "a" : "span", isWeb ? { href: url, target: "_blank", rel: "noreferrer" } : {}, readable(url));
}

function list(members) {
  const links = (from, count) => members.slice(from, from + count).map((member) => link(pool[member]));
  if (members.length <= LISTED_AT_ONCE) return element("div", {}, ...links(0, LISTED_AT_ONCE));
  const rest = element("div", {});
  const fill = () => {
    if (rest.scrollHeight - rest.scrollTop > 2 * rest.clientHeight) return;
    rest.append(...links(1 + rest.childElementCount, LISTED_AT_A_TIME));
  };
  rest.onscroll = fill;
  const more = element("summary", {}, `and ${number(members.length - 1)} more`);
  return element("div", {}, ...links(0, 1), element("details", { ontoggle: fill }, more, rest));
}

const DRAW = { url: link, urls: list, path: list, size, number, seconds: (value) => `${value.toFixed(3)} s` };

function cell(value, kind) {
  const className = kind === "text" && value?.length > LONG_TEXT ? "text long" : kind;
  return element("td", { className }, value === null ? "" : (DRAW[kind] ?? String)(value));
}

function searchable(text) {
  const shown = readable(text);
  return (shown === text ? text : `${text} ${shown}`).toLowerCase();
}

let poolTexts;
function filtered(table, words) {
  if (!words.length) return table.rows.slice();
  poolTexts ??= pool.map(searchable);
  table.texts ??= table.rows.map((row) => searchable(row.filter((value) => !Array.isArray(value)).join(" ")));
  const listed = (value, word) => Array.isArray(value) && value.some((member) => poolTexts[member].includes(word));
  return table.rows.filter((row, index) =>
    words.every((word) => table.texts[index].includes(word) || row.some((value) => listed(value, word))));
}

function compare(a, b) {
  if (a === null || b === null) return (a === null) - (b === null);
  if (Array.isArray(a)) return view.direction * (a.length - b.length);
  return view.direction * (a < b ? -1 : a > b ? 1 : 0);
}

function select() {
  view.rows = filtered(view.table, byId("filter").value.toLowerCase().split(/\s+/).filter(Boolean));
  if (view.direction) view.rows.sort((a, b) => compare(a[view.column], b[view.column]));
  draw(0);
}

function sortBy(column) {
  const largestFirst = ["number", "size", "seconds", "urls", "path"].includes(view.kinds[column]);
  view.direction = view.column === column ? -view.direction : largestFirst ? -1 : 1;
  view.column = column;
  [...byId("head").children].forEach((heading, index) =>
    heading.setAttribute("aria-sort", index !== column ? "none" : view.direction > 0 ? "ascending" : "descending"));
  select();
}

function draw(first) {
  const { rows, kinds, table } = view;
  const shown = rows.slice(first, first + PAGE_SIZE);
  view.first = first;
  byId("rows").replaceChildren(
    ...shown.map((row) => element("tr", {}, ...row.map((value, index) => cell(value, kinds[index])))));
  const range = `${number(first + 1)}–${number(first + shown.length)} of ${number(rows.length)}`;
  const omitted = table.omitted ? `; ${number(table.omitted)} more are only in the CSV files` : "";
  byId("range").textContent = (rows.length ? range : table.rows.length ? "No row matches" : "None found") + omitted;
  byId("previous").disabled = first === 0;
  byId("next").disabled = first + PAGE_SIZE >= rows.length;
}

function heading([name, kind], index) {
  const title = HEADINGS[name] ?? name[0].toUpperCase() + name.slice(1).replace("_", " ");
  return element("th", { className: kind, onclick: () => sortBy(index) }, element("button", {}, title));
}

function show(table) {
  view = { table, kinds: Object.values(table.about.columns) };
  for (const other of tables) other.tab.setAttribute("aria-pressed", other === table);
  byId("note").textContent = table.about.note;
  byId("head").replaceChildren(...Object.entries(table.about.columns).map(heading));
  byId("filter").value = "";
  select();
}

for (const table of tables) {
  const count = number(table.rows.length + table.omitted);
  table.tab = element("button", { onclick: () => show(table) }, table.about.title, element("small", {}, count));
  byId("tabs").append(table.tab);
  if (table.about.name === "broken") {
    Object.assign(byId("broken-count"), { textContent: count, className: table.rows.length ? "bad" : "" });
  }
}
byId("filter").oninput = select;
byId("previous").onclick = () => draw(view.first - PAGE_SIZE);
byId("next").onclick = () => draw(view.first + PAGE_SIZE);
show(tables.find((table) => table.rows.length) ?? tables[0]);
