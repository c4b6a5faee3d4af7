// The search of a mirror. search_index.py writes what it reads, and search/words.py divides text as `termsOf` does.
const AT_ONCE = 10, MOST_COMPLETIONS = 200, SNIPPET = 200;
const UNSPACED = "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ece\u1000-\u103f\u1780-\u17d3\u3041-\u309a\u309d-\u309f\u30a1-\u30fa\u30fc-\u30ff\u31f0-\u31ff"
  + "\u3005-\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\u{20000}-\u{323af}\u1100-\u11ff\u3131-\u318e\uac00-\ud7a3";
const WORD = new RegExp(`([${UNSPACED}]+)|\\b[cf](?:\\+\\+|#)|(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}_])+`, "giu");
const STROKED = { ø: "o", ł: "l", đ: "d", ı: "i", æ: "ae", œ: "oe", ß: "ss", ς: "σ", "+": "＋", "#": "＃" };

const loaded = new Map();
window.sitecrawl = { give: (value) => document.currentScript.give(value) };

function load(name) {
  const add = (give, onerror) => document.head.append(Object.assign(document.createElement("script"), { give, onerror, src: `@sitecrawl/search/${name}.js` }));
  return loaded.get(name) ?? loaded.set(name, new Promise(add)).get(name);
}

// The shard that has a value, given the first of each.
const shardOf = (firsts, value) => Math.max(firsts.findLastIndex((first) => first <= value), 0);
const folded = (word) =>
  word.normalize("NFKD").toLowerCase().replace(/[\u0300-\u036f\u0591-\u05bd\u064b-\u065f]/g, "").replace(/[øłđıæœßς+#]/g, (letter) => STROKED[letter]);
const simplified = (text, directory) => text.replace(/[\u3400-\u9fff]/g, (character) => directory.simplified[character] ?? character);

// Chinese has no spaces, so it is found by each pair of characters.
function termsOf(query, directory) {
  return [...new Set([...query.normalize("NFKC").matchAll(WORD)].flatMap(([word, run]) => {
    const characters = run ? [...simplified(run, directory)] : [];
    if (characters.length < 2) return characters[0] ?? folded(word);
    return characters.slice(1).map((character, place) => characters[place] + character);
  }))].slice(0, 30);
}

async function entriesFrom(prefix, directory) {
  const first = shardOf(directory.terms, prefix), last = Math.min(shardOf(directory.terms, `${prefix}\uffff`), first + 2);
  const shards = await Promise.all(directory.terms.slice(first, last + 1).map((_, n) => load(`terms-${first + n}`)));
  return shards.flat().filter(([term]) => term.startsWith(prefix));
}

const entryOf = async (term, directory) => (await load(`terms-${shardOf(directory.terms, term)}`)).find((entry) => entry[0] === term);

// The word and its stem. If no page has it so, the words that it begins, and the stem that begins it.
async function entriesOf(term, directory) {
  if (new RegExp(`^[${UNSPACED}]$`, "u").test(term)) return entriesFrom(term, directory);
  const known = async (terms) => (await Promise.all([...new Set(terms)].filter(Boolean).map((one) => entryOf(one, directory)))).filter(Boolean);
  const found = await known([term]);
  if (!found.length && /^[a-z]../.test(term)) {
    found.push(...(await entriesFrom(term, directory)).slice(0, MOST_COMPLETIONS), ...(await known(likelyStems(term))).slice(0, 1));
  }
  return [...found, ...(await known(found.map(([, stem]) => stem)))];
}

// The longest first.
function likelyStems(word) {
  const ending = /^(?:i?c?al)?(?:i[sz])?(?:at)?(?:e|y|ie|e[dr]|ing|ion|or|ive|ity|ly|ment|ness|[ai]ble|ful|ous|[ae]n(?:ce|t))?s?$/;
  const starts = [...word].map((_, cut) => word.slice(0, word.length - cut)).filter((start) => start.length > 2 && start !== word);
  return starts.filter((start) => ending.test(word.slice(start.length))).flatMap((start) => [start, `${start}e`, `${start}i`, start.replace(/(.)\1$/, "$1")]);
}

// By page, the score for one term.
function scoresOf(entries, count) {
  const weights = new Map();
  for (const [, , postings] of entries) {
    for (let place = 0, page = 0; place < postings.length; place += 2) {
      page += postings[place];
      weights.set(page, Math.max(weights.get(page) ?? 0, postings[place + 1]));
    }
  }
  const rarity = Math.log(1 + (count - weights.size + 0.5) / (weights.size + 0.5));
  return new Map([...weights].map(([page, weight]) => [page, weight * rarity]));
}

// The pages that have every term, the best first. If none has, those that have the most.
async function search(query, directory) {
  const terms = directory.terms.length ? termsOf(query, directory) : [], totals = new Map();
  const entries = await Promise.all(terms.map((term) => entriesOf(term, directory)));
  for (const scores of entries.map((found) => scoresOf(found, directory.count))) {
    for (const [page, score] of scores) totals.set(page, [(totals.get(page)?.[0] ?? 0) + 1, (totals.get(page)?.[1] ?? 0) + score]);
  }
  const ranked = [...totals].sort(([, a], [, b]) => b[1] - a[1]), whole = ranked.filter(([, [met]]) => met === terms.length);
  const marks = [...terms, ...entries.flat().map(([term]) => term).filter((term) => term.length > 2)];
  return { pages: (whole.length ? whole : ranked).map(([page]) => page), isLoose: !whole.length, marks };
}

const element = (name, properties, ...children) => {
  const made = Object.assign(document.createElement(name), properties);
  made.append(...children);
  return made;
};

// The stretch of a text that has the most of the query, with those words marked.
function snippet(text, marks, directory) {
  const escaped = [...new Set(marks)].sort((a, b) => b.length - a.length).map((mark) => mark.replace(/[^\p{L}\p{N}_]/gu, "."));
  const ways = escaped.map((mark) => (/^\w/.test(mark) ? `(?<![a-z0-9])${mark}[a-z]*` : mark));
  const found = [...simplified(text, directory).matchAll(new RegExp(`(?=(${ways.join("|")}))`, "giu"))].slice(0, 500);
  const near = (start) => found.filter(({ index }) => index >= start && index < start + SNIPPET * 0.7);
  const variety = (start) => new Set(near(start).map((match) => match[1].toLowerCase())).size;
  const best = found.reduce((place, { index }) => (variety(index) > variety(place) ? index : place), found[0]?.index ?? 0);
  const space = text.indexOf(" ", best - 40), start = best < 40 ? 0 : space >= 0 && space < best ? space + 1 : best - 20;
  const parts = [start ? "…" : ""], end = start + SNIPPET;
  let position = start;
  for (const { index, 1: word } of found.filter(({ index }) => index >= start && index < end)) {
    if (index + word.length <= position) continue;
    parts.push(text.slice(position, index), element("mark", {}, text.slice(Math.max(index, position), (position = index + word.length))));
  }
  return element("p", {}, ...parts, text.slice(position, end), end < text.length ? "…" : "");
}

async function resultFor(page, marks, directory) {
  const shard = shardOf(directory.pages, page), [href, url, title, text] = (await load(`pages-${shard}`))[page - directory.pages[shard]];
  return element("li", {}, element("a", { href: `./${href}` }, title || url), element("small", {}, url), snippet(text, marks, directory));
}

async function show(query) {
  const [status, list, more] = ["status", "results", "more"].map((id) => document.getElementById(id));
  try {
    const directory = await load("directory"), { pages, isLoose, marks } = await search(query, directory);
    const count = `${pages.length.toLocaleString("en")} ${pages.length === 1 ? "page" : "pages"}`;
    more.onclick = async () => {
      list.append(...(await Promise.all(pages.splice(0, AT_ONCE).map((page) => resultFor(page, marks, directory)))));
      more.hidden = !pages.length;
    };
    status.textContent = !pages.length ? "No page matches." : isLoose ? `No page has all of that. ${count} with a part of it:` : count;
    await more.onclick();
  } catch {
    status.textContent = "The index cannot be read. Keep the folder @sitecrawl beside this page, or export the mirror again.";
  }
}

const query = (new URLSearchParams(location.search).get("q") ?? "").trim();
document.querySelector("input").value = query;
if (query) (document.title = `${query} · ${document.title}`), show(query);
