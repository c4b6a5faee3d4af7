// If the site's scripts take the page's text away, the page is shown again without them.
const WITHOUT_SCRIPTS = "sitecrawl-without-scripts";
const LOOK = 100, WATCH = 12_000, PATIENCE = 2500; // ms

const wordsIn = (root) => (root instanceof Text ? root.data : wordsOf(root, `${NO_TEXT}, a`)).match(/\p{L}+/gu) ?? [];
const sizeOf = (words) => [...words].reduce((size, word) => size + word.length, 0);

// Calls `use` with the words that the page was served with, even if a script has removed some while it was parsed.
function withServedWords(use) {
  const removed = [], note = (records) => removed.push(...records.flatMap((record) => [...record.removedNodes]));
  const observer = new MutationObserver(note);
  observer.observe(document, { subtree: true, childList: true });
  document.addEventListener("readystatechange", () => {
    note(observer.takeRecords());
    observer.disconnect();
    const parts = [document.body, ...removed].filter((node) => node instanceof Text || (node instanceof Element && !node.matches(NO_TEXT)));
    use(new Set(parts.flatMap(wordsIn)));
  }, { once: true });
}

function isWiped(served) {
  const now = new Set(document.body ? wordsIn(document.body) : []), whole = sizeOf(served);
  const kept = sizeOf([...served].filter((word) => now.has(word)));
  // A few words that give way to more were a placeholder.
  return kept < whole * 0.4 && whole > 20 && (whole > 150 || sizeOf(now) < whole);
}

function showWithoutScripts() {
  history.replaceState(WITHOUT_SCRIPTS, "");
  isLeaving = true;
  location.reload();
}

function watchText(served) {
  let hasChanged = true, looksWiped = 0;
  const observer = new MutationObserver(() => (hasChanged = true));
  observer.observe(document, { subtree: true, childList: true });
  const end = () => (clearInterval(timer), observer.disconnect());
  const timer = setInterval(() => {
    if (lastAct > 0 || performance.now() > WATCH) return end(); // what the reader does may replace the text
    if (loadsOpen || !(hasChanged || looksWiped)) return;
    [hasChanged, looksWiped] = [false, isWiped(served) ? looksWiped + 1 : 0];
    if (looksWiped > 1) end(), showWithoutScripts();
  }, LOOK);
}

// A script that waits for the network never lifts its preloader, and one that was not saved fades nothing in.
function liftWhatIsStuck() {
  showHiddenPage();
  if (lastAct < 0) removeCovers(isBlank);
  const late = new IntersectionObserver((entries) => {
    for (const { target } of entries.filter((entry) => entry.isIntersecting)) {
      setTimeout(() => wayOfHiding(target) === "faded" && fadeIn(target), PATIENCE / 2);
    }
  }, { rootMargin: "0px 0px -25%" });
  for (const [element, way] of unseen()) {
    if (way === "faded" && waitsToFadeIn(element) && proseOf(element).length > 20 && !element.closest(`${NO_PANEL}, [aria-hidden=true]`)) late.observe(element);
  }
}

function guardScripts() {
  loadFromTheCopy();
  mendMarkup();
  answerCalls();
  supplyWorkers();
  showSiteAddresses();
  keepHistory();
  guardNavigation();
  withServedWords(watchText);
  addEventListener("DOMContentLoaded", () => {
    watchAdditions();
    // An answer cannot be stored from file://, so each page would ask again.
    for (const delay of [0, 300, 1000, PATIENCE, 2 * PATIENCE]) setTimeout(() => document.body && lastAct < 0 && removeConsent(), delay);
    setTimeout(() => document.body && liftWhatIsStuck(), PATIENCE);
  });
}

function turnScriptsOff() {
  const policy = Object.assign(document.createElement("meta"), { httpEquiv: "Content-Security-Policy", content: "script-src 'none'" });
  document.head.append(policy);
  FILES.shards = 0; // they are scripts too
  revealWhenLoaded();
}

watchReader();
"rendered" in guard.dataset || history.state === WITHOUT_SCRIPTS ? turnScriptsOff() : guardScripts();
guard.remove(); // a framework expects the page as its server wrote it
