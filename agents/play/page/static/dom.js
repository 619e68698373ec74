// Builds elements. Text always goes in as text, so a name can never become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Child[]} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.filter((child) => child instanceof Node || typeof child === "string"));
  return element;
}

/**
 * @template {Element} T
 * @param {T} element
 * @param {Attributes} attributes
 */
function withAttributes(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== false && value != null) element.setAttribute(name, value === true ? "" : String(value));
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElement(tag), attributes), ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * @param {Attributes} attributes
 * @param {(event: MouseEvent) => void} act
 * @param {Child[]} children
 */
export function button(attributes, act, ...children) {
  const element = html("button", { type: "button", ...attributes }, ...children);
  element.onclick = act;
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/** @param {string} key */
export const keyCap = (key) => html("kbd", { "aria-hidden": "true" }, key.toUpperCase());

/** @param {string} text For screen readers alone. */
export const unseen = (text) => html("span", { class: "unseen" }, text);

/** @param {string} text */
export const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @param {number} change In a chance, as signed percentage points. */
export const points = (change) => `${change <= -0.0005 ? "−" : "+"}${Math.abs(100 * change).toFixed(1)}`;

/**
 * As `fill`, but an element that is already in its place is kept and brought up to date. A button that was replaced
 * between a press and its release would lose the click, and the keyboard's focus with it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const fresh = [...html("div", {}, ...children).childNodes];
  const stale = [...parent.childNodes];
  for (const [index, node] of fresh.entries()) {
    const old = stale[index];
    if (old instanceof Element && node instanceof Element && old.tagName === node.tagName && old.id === node.id) {
      for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
      for (const { name, value } of node.attributes) old.setAttribute(name, value);
      if (old instanceof HTMLElement && node instanceof HTMLElement) old.onclick = node.onclick;
      update(old, ...node.childNodes);
    } else if (old) {
      old.replaceWith(node);
    } else {
      parent.append(node);
    }
  }
  for (const old of stale.slice(fresh.length)) old.remove();
}

/**
 * Change the panel of moves. If the button with the keyboard's focus goes, the panel takes it.
 * @param {(panel: HTMLElement) => void} change
 */
export function changePanel(change) {
  const panel = byId("panel");
  const hadFocus = panel.contains(document.activeElement);
  change(panel);
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}
