// @ts-check
// The types that several files share.

/**
 * An object of the API. docs/openapi.json has the fields of each.
 * @typedef {Record<string, any>} Item
 */

/**
 * What a page is given to draw itself with.
 * @typedef {object} Page
 * @property {HTMLElement} root
 * @property {string} id the second part of its address
 * @property {Record<string, string | undefined>} query
 * @property {AbortSignal} signal aborts when it is left
 * @property {(title: string) => void} title
 * @property {(changes: Record<string, string | null>) => string} with
 * @property {(concerns: (event: Item) => boolean, load: () => Promise<void>) => void} live
 */

/**
 * A table's column: its title, the cell of an item, and the cell's class.
 * @typedef {[string, (item: Item) => unknown, string?]} Column
 */

export {};
