// Keeps a page's `data-live` parts up to date, from the address in its `data-poll`.

// A part is compared with what the server last sent, since its reader may have opened something in it.
const parts = new Map([...document.querySelectorAll("[data-live]")].map((part) => [part, part.innerHTML]));

function renew(latest) {
  for (const [part, sent] of parts) {
    const next = latest.getElementById(part.id);
    if (!next || next.innerHTML === sent) continue;
    const focused = part.contains(document.activeElement) && document.activeElement;
    if (focused && !focused.id) continue; // it could not be found again
    parts.set(part, next.innerHTML);
    part.replaceChildren(...next.childNodes);
    if (focused) document.getElementById(focused.id)?.focus({ preventScroll: true });
  }
}

// The file that was asked for is fetched as soon as it is ready, and only once.
function fetchWanted() {
  const link = location.hash && document.getElementById(`get-${location.hash.slice(1)}`);
  if (!link?.download) return;
  history.replaceState(null, "", location.pathname);
  link.click();
}

async function watch() {
  try {
    if (!document.hidden) {
      const response = await fetch(document.body.dataset.poll);
      document.getElementById("lost").hidden = response.ok;
      if (response.ok) renew(new DOMParser().parseFromString(await response.text(), "text/html"));
      fetchWanted();
    }
  } catch {
    document.getElementById("lost").hidden = false;
  }
  setTimeout(watch, 1000);
}

setTimeout(watch, 500);
