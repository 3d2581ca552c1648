// DOM helpers. Strings become text nodes or attribute values, and are never parsed as HTML.

/**
 * Keys that start with `on` are event listeners, keys that start with `--` are CSS variables, and other keys
 * are attributes.
 * @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function createElement(tag, attributes = {}, ...children) {
  return initializeElement(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function createSvgElement(tag, attributes = {}, ...children) {
  return initializeElement(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces the children of `parent`. Flattens nested arrays, and skips falsy values other than 0.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function setChildren(parent, ...children) {
  const fragment = document.createDocumentFragment();
  /** @param {Child} child */
  const appendChild = (child) => {
    if (Array.isArray(child)) child.forEach(appendChild);
    else if (child instanceof Node) fragment.append(child);
    else if (child || child === 0) fragment.append(String(child));
  };
  appendChild(children);
  parent.replaceChildren(fragment);
}

/**
 * Starts a browser download of `blob` under the name `fileName`.
 * @param {string} fileName
 * @param {Blob} blob
 */
export function downloadBlob(fileName, blob) {
  const href = URL.createObjectURL(blob);
  createElement("a", { href, download: fileName }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/**
 * @template {HTMLElement | SVGElement} ElementType
 * @param {ElementType} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function initializeElement(element, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(key.slice("on".length), value);
    else if (key.startsWith("--")) element.style.setProperty(key, String(value));
    else if (key.startsWith("aria-") && typeof value === "boolean") element.setAttribute(key, String(value));
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : String(value));
  }
  setChildren(element, children);
  return element;
}
