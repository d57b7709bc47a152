// Builds and updates elements. A string only ever becomes a text node or an attribute, so nobody's text becomes markup.

const SVG_TAGS = new Set(['svg', 'path']);
const HANDLERS = ['onclick', 'onchange', 'oninput', 'onsubmit'];

/** Control characters, and those that reorder the text around them. */
const UNSHOWN = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

export const plain = text => String(text).replace(UNSHOWN, '\ufffd');

/** h('td.number', {title: 'CPUs'}, 4). The attributes may be left out, and children that are null or false are. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split('.');
  const element = SVG_TAGS.has(tag)
    ? document.createElementNS('http://www.w3.org/2000/svg', tag)
    : document.createElement(tag);
  if (classes.length) element.classList.add(...classes);
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (value == null || value === false) continue;
    if (name === 'style') Object.assign(element.style, value);
    else if (name === 'key' || HANDLERS.includes(name)) element[name] = value;
    else element.setAttribute(name, value === true ? '' : plain(value));
  }
  element.append(...nodes(rest));
  return element;
}

function nodes(children) {
  return children
    .flat(Infinity)
    .filter(child => child != null && child !== false && child !== '')
    .map(child => (child instanceof Node ? child : document.createTextNode(plain(child))));
}

/**
 * Gives an element these children, keeping those that it has where it can, so that focus, selection and scrolling outlive
 * a refresh. One with a key is only ever matched with its like: a focused button never turns into another.
 */
export function patch(parent, ...children) {
  const wanted = nodes(children);
  const keys = new Set(wanted.map(node => node.key));
  const old = [...parent.childNodes];
  const keyed = new Map(old.filter(node => node.key).map(node => [node.key, node]));
  const loose = old.filter(node => !node.key);
  keyed.forEach((node, key) => keys.has(key) || node.remove());
  let at = parent.firstChild;
  for (const fresh of wanted) {
    const match = fresh.key ? keyed.get(fresh.key) : loose.shift();
    const node = match?.nodeName === fresh.nodeName ? update(match, fresh) : fresh;
    if (match && node !== match) {
      if (at === match) at = at.nextSibling;
      match.remove();
    }
    if (node === at) at = at.nextSibling;
    else parent.insertBefore(node, at);
  }
  loose.forEach(node => node.remove());
}

function update(node, fresh) {
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  for (const name of node.getAttributeNames()) {
    if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  }
  for (const {name, value} of fresh.attributes) {
    if (node.getAttribute(name) === value) continue;
    // The content security policy forbids setting the attribute, and allows the object model.
    if (name === 'style') node.style.cssText = fresh.style.cssText;
    else node.setAttribute(name, value);
  }
  HANDLERS.forEach(name => (node[name] = fresh[name]));
  patch(node, [...fresh.childNodes]);
  return node;
}
