// @ts-check
// Copy buttons, sections that Back reopens, and updates in place that keep the reader's scroll, focus, selection and open details.

/**
 * Copies the text beside a button. Browsers offer the clipboard only on a secure page; elsewhere the text is
 * selected, to be copied by hand.
 * @param {HTMLElement} button
 */
async function copy(button) {
  const text = /** @type {HTMLElement} */ (button.previousElementSibling);
  const label = /** @type {Text} */ (button.firstChild);
  try {
    await navigator.clipboard.writeText(text.textContent ?? "");
    label.data = "Copied";
  } catch {
    getSelection()?.selectAllChildren(text);
    label.data = "Selected";
  }
  setTimeout(() => (label.data = "Copy"), 2000);
}

/**
 * Reports whether one node is a later version of the other.
 * @param {Node} shown
 * @param {Node} fresh
 * @returns {boolean}
 */
function corresponds(shown, fresh) {
  return shown.nodeName === fresh.nodeName && /** @type {Element} */ (shown).id === /** @type {Element} */ (fresh).id;
}

/**
 * Makes a node on the page like its fresh version, touching only what differs.
 * @param {Node} shown
 * @param {Node} fresh
 */
function patch(shown, fresh) {
  if (!(shown instanceof Element && fresh instanceof Element)) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.matches("form, button") || shown.isEqualNode(fresh)) return; // the first two hold the reader's state
  for (const name of shown.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) shown.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  }
  patchChildren(shown, fresh);
}

/**
 * @param {Element} shown
 * @param {Element} fresh
 */
function patchChildren(shown, fresh) {
  const wanted = [...fresh.childNodes].filter((node) => !isSpacing(node));
  const present = [...shown.childNodes].filter((node) => !isSpacing(node));
  let next = 0;
  for (const node of wanted) {
    const at = present.findIndex((old, i) => i >= next && corresponds(old, node));
    if (at < 0) {
      shown.insertBefore(node, present[next] ?? null).after(" ");
      continue;
    }
    while (next < at) present[next++].remove();
    patch(present[next++], node);
  }
  for (const old of present.slice(next)) old.remove();
}

/**
 * White space between elements is left alone: matched by mistake, it would take the elements before it away.
 * @param {Node} node
 * @returns {boolean}
 */
function isSpacing(node) {
  return node instanceof Text && node.data.trim() === "";
}

/** Fetches the page again and shows what has changed, or says that it cannot. */
async function refresh() {
  const patience = 30_000;
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(patience) });
    if (!response.ok) throw new Error(response.statusText);
    const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
    document.title = fresh.title;
    patch(document.body, fresh.body);
  } catch {
    document.querySelector("#offline")?.removeAttribute("hidden");
  }
}

/** Refreshes at the interval that the page asks for, while someone can see it. */
async function follow() {
  for (let interval; (interval = Number(document.body.dataset.refresh)) > 0; ) {
    await new Promise((resolve) => setTimeout(resolve, interval));
    if (document.hidden) {
      await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true }));
    }
    await refresh();
  }
}

/** Notes the open sections in the page's entry of the history, where Back and Reload find them. */
function noteOpenSections() {
  history.replaceState({ open: [...document.querySelectorAll("details[id][open]")].map(({ id }) => id) }, "");
}

for (const id of history.state?.open ?? []) document.getElementById(id)?.setAttribute("open", "");
document.addEventListener("toggle", noteOpenSections, { capture: true });
document.addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("[data-copy]");
  if (button instanceof HTMLElement) copy(button);
});
follow();
