// Runs in every rendered page before the page's own scripts, and offers `window.forage` to tab.py.
// No rule depends on it: a page that tampers with it can spoil only its own text.
(() => {
  const POLL_MS = 50;
  const MAX_BURST = 100;
  const MIN_ITEMS = 3;
  const NEW_TEXT_CHARS = 100;
  const MARGINS = "nav, aside, header, footer, [role=navigation]";
  const FACTS =
    "title, link[rel=canonical], meta[name=robots], meta[property^=article], script[type$='ld+json']";
  const LOAD_MORE = new RegExp(
    "^(?:(?:load|show|view|see) (?:\\d+ )?(?:more|older|earlier)|(?:more|older) (?:results|posts|articles|stories|items|news)" +
      "|(?:mehr|weitere)(?: \\S+)? (?:laden|anzeigen)|(?:voir|afficher|charger) (?:plus|davantage)" +
      "|(?:cargar|ver|mostrar|carregar) (?:más|mais)|(?:carica|mostra) altr[oie]|meer (?:laden|tonen)|(?:laad|toon) meer" +
      "|(?:visa|ladda) (?:fler|mer)|näytä lisää|(?:pokaż|załaduj|wczytaj) więcej|(?:načíst|zobrazit) další|daha fazla" +
      "|(?:показать|загрузить) (?:ещ[её]|больше)|(?:показати|завантажити) ще|(?:加载|載入|查看|显示)更多" +
      "|(?:もっと|さらに)(?:見る|表示|読み込む)|더 ?보기|(?:تحميل|عرض) المزيد)(?: \\S+){0,2}$",
    "i",
  );
  const own = {};
  for (const name of ["setTimeout", "setInterval", "clearTimeout", "fetch"])
    own[name] = window[name].bind(window);
  const replaceState = history.replaceState.bind(history);

  // Timers are watched, since a page that has one pending may not be done.
  const timers = new Map();
  for (const name of ["setTimeout", "setInterval"]) {
    window[name] = (callback, delay, ...values) => {
      if (typeof callback !== "function") return own[name](callback, delay);
      const id = own[name](() => {
        if (name === "setTimeout") timers.delete(id);
        callback.apply(window, values);
      }, delay);
      timers.set(id, Number(delay) || 0);
      return id;
    };
  }
  window.clearTimeout = window.clearInterval = (id) => {
    timers.delete(id);
    own.clearTimeout(id);
  };

  // A page that asks for a great many files at once is copying its site, as for a search box. None is sent.
  let burst = [];
  function unlessInBurst(send) {
    if (burst.push(send) > 1) return;
    queueMicrotask(() => {
      const sends = burst;
      burst = [];
      if (sends.length <= MAX_BURST) sends.forEach((each) => each());
    });
  }
  window.fetch = (...values) => new Promise((resolve) => unlessInBurst(() => resolve(own.fetch(...values))));
  const { open, send } = XMLHttpRequest.prototype;
  const blocking = new WeakSet();
  XMLHttpRequest.prototype.open = function (...values) {
    if (values.length > 2 && !values[2]) blocking.add(this);
    return open.apply(this, values);
  };
  XMLHttpRequest.prototype.send = function (body) {
    if (blocking.has(this)) return send.call(this, body);
    unlessInBurst(() => this.readyState === XMLHttpRequest.OPENED && send.call(this, body));
  };

  const shadowRoots = new Map();
  const { attachShadow } = Element.prototype;
  Element.prototype.attachShadow = function (options) {
    shadowRoots.set(this, attachShadow.call(this, options));
    return shadowRoots.get(this);
  };

  // The page's text, with all digits alike, so that a clock is no change.
  function text() {
    const roots = [document.body, ...shadowRoots.values()];
    return roots
      .map((root) => root?.textContent ?? "")
      .join("")
      .replace(/\d/g, "0");
  }

  // What the head says of this page in particular, and the runs of text outside the margins.
  const facts = () => [...document.querySelectorAll(FACTS)].map((element) => element.outerHTML);
  function runs() {
    const found = [];
    const skip = (node) =>
      node.matches?.(`${MARGINS}, script, style, noscript`)
        ? NodeFilter.FILTER_REJECT
        : NodeFilter.FILTER_ACCEPT;
    const walker = document.createTreeWalker(
      document.body,
      NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT,
      skip,
    );
    while (walker.nextNode()) if (walker.currentNode.data?.trim()) found.push(walker.currentNode.data.trim());
    return found;
  }
  const charsOf = (texts) => texts.reduce((sum, each) => sum + each.length, 0);

  let served = { chars: 0, facts: [] };
  let earlier = null;
  document.addEventListener("readystatechange", () => (served = { chars: text().length, facts: facts() }), {
    once: true,
  });

  // Have the running app's router show another URL, as the browser's Forward button would.
  function route(url) {
    earlier = {
      text: text(),
      runs: new Set(runs()),
      facts: facts().filter((fact) => !served.facts.includes(fact)),
    };
    if (url.includes("#") && url.split("#")[0] === location.href.split("#")[0]) return location.replace(url);
    replaceState(null, "", url);
    dispatchEvent(new PopStateEvent("popstate"));
  }

  // Tell whether the page before `route` is gone, so that none of it could be cited as this page's.
  function isReplaced() {
    const now = runs();
    const kept = now.filter((run) => earlier.runs.has(run));
    const keepsProse = kept.some((run) => run.length >= NEW_TEXT_CHARS);
    return (
      !keepsProse && 4 * charsOf(kept) < charsOf(now) && !facts().some((fact) => earlier.facts.includes(fact))
    );
  }

  // Wait until the text has stood still for longer than any pending timer takes, and return its length.
  // Only timers of up to `timerMs` count, or up to `maxMs` while an expected text has not come.
  async function settle({ quietMs, timerMs, maxMs, expectsText }) {
    const began = performance.now();
    let seen = text();
    let changed = began;
    for (;;) {
      await new Promise((resolve) => own.setTimeout(resolve, POLL_MS));
      const [now, current] = [performance.now(), text()];
      if (current !== seen || document.readyState === "loading") [seen, changed] = [current, now];
      const isAwaited =
        expectsText && (seen === earlier?.text || seen.length < served.chars + NEW_TEXT_CHARS);
      const limit = isAwaited ? maxMs : timerMs;
      const pending = Math.max(0, ...[...timers.values()].filter((delay) => delay <= limit));
      if (now - changed >= quietMs + pending || now - began >= maxMs) return seen.length;
    }
  }

  // The longest run of like elements outside the page's margins, such as the entries of an archive.
  function listing() {
    let best = { items: [], chars: 0 };
    for (const parent of document.querySelectorAll("body, body :has(> :nth-child(3))")) {
      if (parent.closest(MARGINS)) continue;
      const like = Map.groupBy(parent.children, (child) => child.localName + child.classList[0]);
      for (const items of like.values()) {
        if (items.length < MIN_ITEMS || items[0].matches("script, style, section, h2, h3")) continue;
        const isLinked = items.every((item) => item.matches("a[href], :has(a[href])"));
        if (!isLinked && items[0].matches("p")) continue;
        const lengths = items.map((item) => item.textContent.length);
        const chars = lengths.reduce((sum, length) => sum + length);
        if (chars > best.chars && 2 * Math.max(...lengths) <= chars) best = { items, chars };
      }
    }
    return best;
  }

  function loadsMore(element) {
    const label = (element.value || element.textContent).replace(/[^\p{L}\p{M}\d]+/gu, " ").trim();
    const leadsAway = element.matches("a[href]:not([href='#'], [href^='javascript:'])");
    const submits = element.form || element.closest("form");
    return (
      LOAD_MORE.test(label) && !leadsAway && !submits && !element.disabled && !element.closest("nav, aside")
    );
  }

  // On a listing, press "Load more" or scroll to the end, and tell whether either was done.
  function extend() {
    const { items, chars } = listing();
    if (!items.length) return false;
    const button = [...document.querySelectorAll("button, a, [role=button], input[type=button]")].findLast(
      loadsMore,
    );
    if (button) return (button.click(), true);
    // Scrolling past an article may load the next one, whose text would be cited as this page's.
    if (2 * chars < charsOf(runs())) return false;
    items.at(-1).scrollIntoView();
    scrollTo(0, document.documentElement.scrollHeight);
    document.dispatchEvent(new Event("scroll", { bubbles: true })); // a short page has nowhere to scroll
    return true;
  }

  // A copy of a node as it is shown, with shadow trees in place of their hosts' children.
  function flattened(node, inert) {
    const copy = inert.importNode(node, false);
    const shown = node.assignedNodes?.({ flatten: true }) ?? (shadowRoots.get(node) ?? node).childNodes;
    for (const child of shown) copy.append(flattened(child, inert));
    return copy;
  }

  // Stop the page's timers, and return up to `maxChars` of its HTML as it now stands.
  function html(maxChars) {
    timers.forEach((_, id) => clearTimeout(id));
    const inert = document.implementation.createHTMLDocument();
    const page = document.documentElement;
    const root = shadowRoots.size ? flattened(page, inert) : inert.importNode(page, true);
    root.querySelectorAll("noscript").forEach((element) => element.remove());
    // A hash router writes a link to a heading as "#/page?id=heading", which is no page of its own.
    for (const link of root.querySelectorAll("a[href^='#/'][href*='?']")) {
      const [path, query] = link.getAttribute("href").split("?");
      const place = [...new URLSearchParams(query).values()].join();
      if (path === (location.hash.split("?")[0] || "#/") && document.getElementById(place))
        link.setAttribute("href", `#${place}`);
    }
    if (!root.querySelector("base[href]")) {
      root
        .querySelector("head")
        ?.prepend(Object.assign(inert.createElement("base"), { href: document.baseURI }));
    }
    return root.outerHTML.slice(0, maxChars).toWellFormed();
  }

  const rename = (url) => replaceState(null, "", url);
  Object.defineProperty(window, "forage", { value: { settle, extend, html, route, isReplaced, rename } });
})();
