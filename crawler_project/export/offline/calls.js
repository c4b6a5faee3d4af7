// Answers the calls of the site's scripts, and starts their workers, from the copy.
const calls = { refusedAt: -Infinity, onRefusal() {} };

// It fails as a call does when there is no network. Kiwix's search box has a call of its own.
async function answerTo(method = "GET", address) {
  await null; // what a script does right after it has called is no reply to a failure
  try {
    if (!/^(?:GET|HEAD)$/i.test(method)) throw new TypeError("An offline copy sends nothing");
    return await contentOf(address);
  } catch (error) {
    const response = isWeb(location) && /^\/suggest\?/.test(address) && (await nativeFetch(address));
    if (response?.ok) return response.blob();
    if (siteUrl(address)?.host === here.host) calls.refusedAt = performance.now(); // else it only reported the visit
    calls.onRefusal();
    throw error;
  }
}

function answerCalls() {
  window.fetch = async (input, options) => {
    const address = `${input.url ?? input}`;
    if (address && needsNoFile(address)) return nativeFetch(input, options);
    const content = await answerTo(options?.method ?? input.method, address);
    return Object.defineProperty(new Response(content), "url", { value: siteUrl(address).href });
  };
  // A call is opened again when its answer is ready. A synchronous one cannot wait for that.
  const waiting = new WeakMap(), { open } = XMLHttpRequest.prototype;
  wrap(XMLHttpRequest.prototype, "open", (native, call, [method, given, isAsync = true]) => {
    const address = `${given}`, isOurs = !(address && needsNoFile(address));
    waiting.set(call, isOurs && isAsync && [method, address]);
    native.call(call, "GET", isOurs ? (knownFile(address)?.href ?? NOWHERE) : address, isAsync);
  });
  wrap(XMLHttpRequest.prototype, "send", (native, call) => {
    if (!waiting.get(call)) return native.call(call);
    answerTo(...waiting.get(call)).then(URL.createObjectURL, () => NOWHERE).then((url) => {
      if (call.readyState !== call.OPENED) return;
      open.call(call, "GET", url);
      native.call(call);
    });
  });
  navigator.sendBeacon = () => true;
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) delete window[name]; // no policy stops these
}

// No worker starts from a file. This one starts at once, gets its script by message, and keeps the other messages till then.
function startWorker() {
  const early = [];
  self.sitecrawl = { at: (owner) => owner, as: (value) => value };
  addEventListener("message", function wait(event) {
    event.stopImmediatePropagation();
    if (!event.data?.sitecrawlSource) return early.push(event);
    removeEventListener("message", wait);
    (0, eval)(event.data.sitecrawlSource);
    for (const { data, ports } of early) dispatchEvent(new MessageEvent("message", { data, ports }));
  });
}

function supplyWorkers() {
  window.Worker = class extends Worker {
    constructor(address, options) {
      if (needsNoFile(`${address}`)) return super(address, options);
      super(URL.createObjectURL(new Blob([`(${startWorker})()`], { type: "text/javascript" })));
      const start = async (content) => this.postMessage({ sitecrawlSource: await content.text() });
      contentOf(`${address}`).then(start, () => this.dispatchEvent(new Event("error")));
    }
  };
}
