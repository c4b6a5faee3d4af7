// Keeps the first page up to date.

// Only what has changed is replaced, and never what holds the focus.
function renew(latest) {
  for (const part of document.querySelectorAll("[data-live]")) {
    const next = latest.getElementById(part.id);
    if (part.innerHTML !== next.innerHTML && !part.contains(document.activeElement)) {
      part.replaceChildren(...next.childNodes);
    }
  }
}

async function watch() {
  try {
    if (!document.hidden) {
      const response = await fetch("/progress");
      renew(new DOMParser().parseFromString(await response.text(), "text/html"));
    }
  } catch {
    const state = document.getElementById("state"), lost = "The server does not answer, or cannot read the crawl.";
    if (state.textContent !== lost) state.textContent = lost;
  }
  setTimeout(watch, 2000);
}

setTimeout(watch, 2000);
