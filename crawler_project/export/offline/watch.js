// Watches what the site's scripts do to the page. If they take its text away, it is shown again without them.
const WITHOUT_SCRIPTS = "sitecrawl-without-scripts";
const LOOK = 100, WATCH = 12_000, PATIENCE = 2500; // ms
const PAGED = "thead ~ tbody"; // a script may show a few of a table's rows at a time

const sizeOf = (words) => words.reduce((size, word) => size + word.length, 0);

// The words of some nodes, without those of links and with them. A menu may outlast an article, and a list is all links.
function wordsIn(nodes) {
  const parts = nodes.filter((node) => node instanceof Text || (node instanceof Element && !node.matches(`${NO_TEXT}, tr`)));
  const words = (leftOut) => parts.flatMap((node) => (node instanceof Text ? node.data : wordsOf(node, leftOut)).match(/\p{L}+/gu) ?? []);
  return [words(`${NO_TEXT}, ${PAGED}, a`), words(`${NO_TEXT}, ${PAGED}`)];
}

// Calls `use` with the words that the page was served with, even if a script has removed some while it was parsed.
function withServedWords(use) {
  const removed = [], note = (records) => removed.push(...records.flatMap((record) => [...record.removedNodes]));
  const observer = new MutationObserver(note);
  observer.observe(document, { subtree: true, childList: true });
  document.addEventListener("readystatechange", () => {
    note(observer.takeRecords());
    observer.disconnect();
    use(wordsIn([document.body, ...removed]));
  }, { once: true });
}

function isWiped(before) {
  return wordsIn([document.body]).some((now, way) => {
    const present = new Set(now), whole = sizeOf(before[way]), kept = sizeOf(before[way].filter((word) => present.has(word)));
    const wasPlaceholder = whole <= 20 || (whole <= 150 && sizeOf(now) >= whole);
    return kept < whole * 0.4 && !wasPlaceholder;
  });
}

function showWithoutScripts() {
  history.replaceState(WITHOUT_SCRIPTS, "");
  leave(() => location.reload());
}

// It looks twice, since a framework may empty the page for a moment.
function watchText(served) {
  let hasChanged = true, looksWiped = 0;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(document, { subtree: true, childList: true });
  const timer = setInterval(() => {
    if (!loadsOpen && (hasChanged || looksWiped)) [hasChanged, looksWiped] = [false, isWiped(served) ? looksWiped + 1 : 0];
    if (looksWiped < 2 && !reader.hasUsedAControl && performance.now() < WATCH) return;
    clearInterval(timer);
    observer.disconnect();
    if (looksWiped >= 2 && !reader.hasUsedAControl) showWithoutScripts();
  }, LOOK);
}

// At any time, a failed call may put an error in the place of the page, or over it.
function watchRefusals() {
  let before = null;
  const look = () => {
    if (isWiped(before) && !reader.hasActed) showWithoutScripts();
    else if (!reader.hasUsedAControl) removeCovers((cover) => !cover.querySelector("input"));
    before = null;
  };
  calls.onRefusal = () => {
    if (before || !document.body) return;
    before = wordsIn([document.body]);
    setTimeout(look, 3 * LOOK);
  };
}

// A script that waits for the network never lifts its preloader, and one that was not saved fades nothing in.
function liftWhatIsStuck() {
  showHiddenPage();
  if (!reader.hasUsedAControl) removeCovers(isBlank);
  removeDrawnCovers();
  const late = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      setTimeout(() => wayOfHiding(target) === "faded" && fadeIn(target), PATIENCE / 2);
    }
  }, { rootMargin: "0px 0px -25%" });
  for (const [element, way] of unseen()) {
    const isText = way === "faded" && proseOf(element).length > 20 && !element.closest(`${NO_PANEL}, [aria-hidden=true]`);
    if (isText && waitsToFadeIn(element) && !MESSAGE_OR_SLIDE.test(namesOf(element))) late.observe(element);
  }
}

function guardScripts() {
  loadFromTheCopy();
  mendMarkup();
  answerCalls();
  supplyWorkers();
  holdLoadEvents();
  guardMoves();
  guardLinks();
  withServedWords(watchText);
  watchRefusals();
  addEventListener("DOMContentLoaded", () => {
    watchAdditions();
    // An answer cannot be stored from file://, so each page would ask again.
    const dismiss = () => document.body && !reader.hasUsedAControl && removeConsent();
    for (const delay of [0, 300, 1000, PATIENCE, 2 * PATIENCE]) setTimeout(dismiss, delay);
    setTimeout(() => document.body && liftWhatIsStuck(), PATIENCE);
  });
}

function turnScriptsOff() {
  const policy = Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy", content: "script-src 'none'" });
  document.head.append(policy);
  FILES.shards = 0; // they are scripts too
  watchReader();
  addEventListener("submit", onSubmit);
  revealWhenLoaded();
}

if ("rendered" in guard.dataset || history.state === WITHOUT_SCRIPTS) turnScriptsOff();
else guardScripts();
guard.remove(); // a framework expects the page as its server wrote it
