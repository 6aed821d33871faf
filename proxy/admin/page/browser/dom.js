// This folder runs in the browser, as it is, so its types are in comments.
/** @import { Toned } from '../overview-types.ts' */

/**
 * @param {string} selector
 * @param {ParentNode} within
 */
export function find(selector, within = document) {
  return /** @type {HTMLElement} */ (within.querySelector(selector));
}

/**
 * Leaves unchanged text alone, so that a selection survives and a screen reader does not repeat it.
 * @param {HTMLElement} element
 * @param {string} text
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {HTMLElement} element
 * @param {Toned} toned
 */
export function setToned(element, { text, tone }) {
  setText(element, text);
  element.dataset.tone = tone ?? '';
}

/**
 * Gives `parent` one copy of a template for each item. An item keeps its element. Within an element of the class
 * `held` it also keeps its place, and new items go last.
 * @template T
 * @param {HTMLElement} parent
 * @param {string} template Its selector.
 * @param {readonly T[]} items
 * @param {(item: T) => string} keyOf
 * @param {(element: HTMLElement, item: T) => void} fill
 */
export function showList(parent, template, items, keyOf, fill) {
  const blank = find('*', /** @type {HTMLTemplateElement} */ (find(template)).content);
  const keys = new Set(items.map(keyOf));
  /** @type {Map<string | undefined, HTMLElement>} */
  const kept = new Map();
  for (const child of /** @type {HTMLElement[]} */ (Array.from(parent.children))) {
    if (keys.has(child.dataset.key ?? '')) kept.set(child.dataset.key, child);
    else child.remove();
  }
  const isHeld = parent.closest('.held') !== null;
  let place = parent.firstElementChild;
  for (const item of items) {
    const element = kept.get(keyOf(item)) ?? document.importNode(blank, true);
    element.dataset.key = keyOf(item);
    fill(element, item);
    if (isHeld) {
      if (!element.parentNode) parent.append(element);
    } else if (element === place) place = element.nextElementSibling;
    else parent.insertBefore(element, place);
  }
}
