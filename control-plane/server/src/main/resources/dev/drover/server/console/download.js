// @ts-check
// Saves what a route gives as a file. A plain link could not carry the token.
import {notify} from './actions.js';
import {open} from './api.js';
import {h} from './dom.js';

/** @param {string} route @param {Record<string, string>} query @param {string} name */
export async function download(route, query, name) {
  notify(`Fetching ${name}. Keep this tab open.`);
  const address = URL.createObjectURL(await (await open(route, /** @type {{}} */ ({query}))).blob());
  /** @type {HTMLElement} */ (h('a', {href: address, download: name})).click();
  setTimeout(() => URL.revokeObjectURL(address), 600_000);
}
