// Canvases and blobs exist only in the tab's memory, so the copy gets them as data: URLs.
const MOST_EMBEDDED = 24_000_000; // characters in one DOM
const BLOB = /blob:(?:https?:\/\/[^/\s"')]+|null)\/[0-9a-f-]{36}/g;

const blobs = new Map(); // the data: URL of each that was read, or null

function readBlob(url) {
  const call = new XMLHttpRequest();
  call.open("GET", url, false);
  call.overrideMimeType("text/plain; charset=x-user-defined"); // each byte becomes one character
  call.send();
  if (call.responseText.length > MOST_EMBEDDED) return null;
  const bytes = call.responseText.replace(/[^\0-\x7f]/g, (byte) => String.fromCharCode(byte.charCodeAt(0) & 0xff));
  const type = call.getResponseHeader("Content-Type")?.match(/^[\w.+-]+\/[\w.+-]+/)?.[0];
  return `data:${type ?? "application/octet-stream"};base64,${btoa(bytes)}`;
}

// Null if the page may not read it itself, as when a canvas has another site's image.
function ifReadable(read) {
  try {
    return read();
  } catch {
    return null;
  }
}

function blobData(url) {
  if (!blobs.has(url)) blobs.set(url, ifReadable(() => readBlob(url)));
  return blobs.get(url);
}

// The canvas stays a canvas, so that the page's styles still place it. Without scripts it has no size of its own.
function paint(copy, canvas) {
  const { width, height, display, backgroundImage } = getComputedStyle(canvas);
  if (!canvas.offsetWidth || !canvas.width || !canvas.height) return;
  const picture = ifReadable(() => canvas.toDataURL());
  if (!picture) return;
  const box = `display:${display === "inline" ? "inline-block" : display};width:${width};height:${height}`;
  const below = backgroundImage === "none" ? "" : `,${backgroundImage}`;
  const background = `background-image:url(${picture})${below};background-size:100% 100%;background-repeat:no-repeat`;
  // Without scripts a browser would show the canvas's fallback content over the picture.
  restyled(copy, `${box};${background};background-origin:content-box;content-visibility:hidden`);
}

// What does not fit is left out, since a DOM that is too large would be lost whole.
function embedPictures(root) {
  let room = MOST_EMBEDDED;
  for (const canvas of root.querySelectorAll("canvas[style]")) {
    if ((room -= canvas.getAttribute("style").length) < 0) canvas.removeAttribute("style");
  }
  const embedded = (text) =>
    text.replace(BLOB, (url) => {
      const data = room > 0 && blobData(url);
      return data && (room -= data.length) > 0 ? data : url;
    });
  for (const name of ["src", "srcset", "poster", "style", "href"]) {
    for (const element of root.querySelectorAll(`[*|${name}*="blob:"]:not(a, script, iframe)`)) {
      for (const attribute of element.attributes) {
        if (attribute.localName === name) attribute.value = embedded(attribute.value);
      }
    }
  }
  for (const style of root.querySelectorAll("style")) style.textContent = embedded(style.textContent);
}

// Puts the page back to its top, uncovers it, and waits for the images that scrolling did not bring.
async function prepareScreenshot() {
  for (const element of document.querySelectorAll("*")) {
    if (element.scrollTop) element.scrollTo({ top: 0, behavior: "instant" });
  }
  reveal();
  await Promise.allSettled([...document.images].map((image) => Object.assign(image, { loading: "eager" }).decode()));
}
