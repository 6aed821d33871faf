// This folder runs in the browser, as it is, so its types are in comments.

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
 * Gives `parent` one copy of a template for each item. An item keeps its element, and so its focus.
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
  let place = parent.firstElementChild;
  for (const item of items) {
    const element = kept.get(keyOf(item)) ?? document.importNode(blank, true);
    element.dataset.key = keyOf(item);
    fill(element, item);
    if (element === place) place = element.nextElementSibling;
    else parent.insertBefore(element, place);
  }
}
