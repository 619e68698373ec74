// Builds elements and formats numbers. Text always goes in as text, so a player's name can never become markup.
//
// A child or an attribute that is false, null or undefined is left out. So `isBest && html("b", {}, "Best")` is an
// element that is there only if `isBest` holds.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/**
 * Replaces the children of an element, and returns the element.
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
    if (value === false || value === null || value === undefined) continue;
    element.setAttribute(name, value === true ? "" : String(value));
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
  const element = withAttributes(document.createElement(tag), attributes);
  return fill(element, ...children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  const element = withAttributes(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes);
  return fill(element, ...children);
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
export const dialogById = (id) => /** @type {HTMLDialogElement} */ (byId(id));

/**
 * The picture of the key that presses a button.
 * @param {string} key
 */
export const keyCap = (key) => html("kbd", { "aria-hidden": "true" }, key.toUpperCase());

/**
 * A paragraph in small, grey type.
 * @param {string} text
 */
export const quiet = (text) => html("p", { class: "quiet" }, text);

/** @param {string} text */
export const forScreenReaders = (text) => html("span", { class: "unseen" }, text);

/** @param {string} text */
export const capitalised = (text) => text.charAt(0).toUpperCase() + text.slice(1);

/** @param {number} number */
export const withCommas = (number) => number.toLocaleString("en");

/** @param {number} share */
export const percent = (share) => `${(100 * share).toFixed(1)}%`;

/**
 * Writes a change in a chance with its sign, such as +7.2%. A change that rounds to zero gets a plus.
 * @param {number} change
 */
export function signedPercent(change) {
  const sign = change <= -0.0005 ? "−" : "+";
  return sign + percent(Math.abs(change));
}

/**
 * Gives an element new children as `fill` does, but keeps each old child that is of the same kind as its successor.
 * A button that was replaced between a press and its release would lose the click, and the keyboard's focus too.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function update(parent, ...children) {
  const newNodes = [...html("div", {}, ...children).childNodes];
  const oldNodes = [...parent.childNodes];
  for (const [index, node] of newNodes.entries()) {
    const old = oldNodes[index];
    if (!old) {
      parent.append(node);
    } else if (old instanceof Element && node instanceof Element && isSameKind(old, node)) {
      copyInto(old, node);
    } else {
      old.replaceWith(node);
    }
  }
  for (const old of oldNodes.slice(newNodes.length)) old.remove();
}

/**
 * @param {Element} first
 * @param {Element} second
 */
const isSameKind = (first, second) => first.tagName === second.tagName && first.id === second.id;

/**
 * Gives an element the attributes, the click handler and the content of a model.
 * @param {Element} element
 * @param {Element} model
 */
function copyInto(element, model) {
  for (const name of element.getAttributeNames()) {
    if (!model.hasAttribute(name)) element.removeAttribute(name);
  }
  for (const { name, value } of model.attributes) element.setAttribute(name, value);
  if (element instanceof HTMLElement && model instanceof HTMLElement) element.onclick = model.onclick;
  update(element, ...model.childNodes);
}

/**
 * Changes the panel of moves. If that removes the button with the keyboard's focus, the panel takes the focus.
 * @param {(panel: HTMLElement) => void} change
 */
export function changePanel(change) {
  const panel = byId("panel");
  const hadFocus = panel.contains(document.activeElement);
  change(panel);
  if (hadFocus && !panel.contains(document.activeElement)) panel.focus({ preventScroll: true });
}
