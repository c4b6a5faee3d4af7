// The page as a reader has it, as HTML that stands without its scripts.

function rulesOf(sheet) {
  try {
    return [...sheet.cssRules].map((rule) => rule.cssText).join("\n").replaceAll("</", "<\\/");
  } catch {
    return "";
  }
}

// A shadow root's styles are its own; @scope keeps them to their host.
const scoped = (css) => `@scope { ${css.replace(/:host(?:\(([^)]*)\))?/g, ":scope$1")} }`;

function appendStyles(copy, root, wrap = String) {
  for (const sheet of root.adoptedStyleSheets) {
    copy.appendChild(copy.ownerDocument.createElement("style")).textContent = wrap(rulesOf(sheet));
  }
}

// Copies a node into `inert`, with shadow roots in place of their hosts' children and slots filled.
// It has what scrolling and pressing took away, unless `how.asShown`. `how.copies` learns the copy of each node.
function flattened(node, inert, depth, how = {}) {
  const copy = inert.importNode(node, node.localName === "template");
  how.copies?.set(node, copy);
  if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "template") return copy;
  if (node.localName === "noscript") return copy; // where scripts run, its markup is text that no reader sees
  if (node.localName === "canvas") paint(copy, node);
  if (node.localName === "style") {
    // Libraries of styles add rules that never show in the element's text.
    const css = node.textContent.trim() ? node.textContent : rulesOf(node.sheet);
    copy.textContent = node.getRootNode() instanceof ShadowRoot ? scoped(css) : css;
    return copy;
  }
  const written = node.localName === "iframe" && !/^https?:/.test(node.src) && depth < 3 && node.contentDocument;
  if (written?.body?.hasChildNodes()) copy.setAttribute("srcdoc", serialised(written, depth + 1));
  const assigned = node.localName === "slot" ? node.assignedNodes() : [];
  if (node.shadowRoot) appendStyles(copy, node.shadowRoot, scoped);
  if (!how.asShown) addReplaced(node, copy);
  const rows = !how.asShown && gatheredRows(node);
  if (rows) restyled(copy, "padding-block:0;transform:none");
  for (const row of rows || []) copy.append(row);
  for (const child of rows ? [] : assigned.length ? assigned : (node.shadowRoot ?? node).childNodes) {
    copy.append(flattened(child, inert, depth, how));
  }
  return copy;
}

function serialised(page, depth) {
  const root = flattened(page.documentElement, document.implementation.createHTMLDocument(), depth);
  const head = root.querySelector("head") ?? root;
  appendStyles(head, page);
  embedPictures(root);
  for (const meta of root.querySelectorAll('meta[charset], meta[http-equiv="content-type" i]')) meta.remove();
  if (!depth && page.baseURI.split("#")[0] !== firstAddress && !root.querySelector("base[href]")) {
    head.prepend(Object.assign(root.ownerDocument.createElement("base"), { href: page.baseURI.split("#")[0] }));
  }
  head.prepend(root.ownerDocument.createElement("meta"));
  head.firstChild.setAttribute("charset", "utf-8");
  for (const link of root.querySelectorAll("a[href]")) {
    const href = link.getAttribute("href");
    // A query goes out in the page's encoding, which the copy no longer has.
    if (page.characterSet !== "UTF-8" && /\?.*[^\0-\x7f]/.test(href)) link.setAttribute("href", resolved(page, href));
    else if (isDocsify) link.setAttribute("href", withAnchor(href));
  }
  return (page.compatMode === "CSS1Compat" ? "<!DOCTYPE html>" : "") + root.outerHTML;
}

const firstAddress = location.href.split("#")[0];
const resolved = (page, href) => Object.assign(page.createElement("a"), { href }).href;
// docsify writes a heading's anchor as a query.
const withAnchor = (href) => (isDocsify ? href.replace(/^([^#]*#[^?#]*)\?id=/, "$1#") : href);

function snapshot() {
  return { html: serialised(document, 0) };
}
