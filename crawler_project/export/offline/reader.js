// What the reader has done, by which the guard tells a script that serves the reader from one that acts unasked.
const MOMENT = 1500; // ms after a click or a key in which a script acts for the reader
const SCROLLING_KEYS = /^(?:Page(?:Up|Down)|Arrow(?:Up|Down)|Home|End|Tab|Shift|Control|Alt|Meta| )$/;

const reader = {
  actedAt: -Infinity,
  target: null,
  hasUsedAControl: false,
  get hasActed() {
    return performance.now() - this.actedAt < MOMENT;
  },
};

function noteAct({ isTrusted, target, key }) {
  if (!isTrusted || !(target instanceof Element)) return;
  const isControl = target.closest("a, button, input, select, textarea, label, summary, [onclick], [role=button], [role=tab]");
  if (!isControl && SCROLLING_KEYS.test(key)) return;
  Object.assign(reader, { actedAt: performance.now(), target });
  reader.hasUsedAControl ||= Boolean(isControl || key) || getComputedStyle(target).cursor === "pointer";
}

function watchReader() {
  for (const type of ["click", "keydown", "change", "touchend"]) addEventListener(type, noteAct, true);
}

// A page with next to no text is there to send its reader on.
const onlyLeadsOn = () => document.readyState !== "loading" && (!document.body || lettersOf(document.body).length < 80);

function tell(words, href) {
  const note = document.createElement("div"), link = Object.assign(document.createElement("a"), { textContent: href ?? "" });
  note.style.cssText = `all:initial;position:fixed;z-index:2147483647;left:12px;bottom:12px;max-width:80vw;padding:10px 14px;
    border-radius:8px;font:14px/1.4 system-ui,sans-serif;overflow-wrap:anywhere;color:#fff;background:#1d2430`;
  link.style.cssText = "all:unset;text-decoration:underline;cursor:pointer";
  if (href) link.href = href;
  Object.assign(note, { role: "status" }).append(`${words} `, link);
  document.documentElement.append(note);
  if (!onlyLeadsOn()) setTimeout(() => note.remove(), 8000);
}
