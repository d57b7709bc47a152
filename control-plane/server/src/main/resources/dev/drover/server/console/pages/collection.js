// @ts-check
// What the lists of named things share, such as images and queues.
import {action} from '../actions.js';
import {list, send} from '../api.js';
import {h, patch} from '../dom.js';
import {count} from '../format.js';
import {heading, table} from '../widgets.js';
import {filters} from './listing.js';

/** @import {Column, Item, Page} from '../types.js' */

const MOST_ROWS = 200;

/**
 * @typedef {object} Collection
 * @property {string} title
 * @property {string} route
 * @property {string} whenEmpty
 * @property {Column[]} columns after the name
 * @property {unknown} buttons those that make more, as far as the user may
 * @property {(item: Item, route: string) => unknown} actions the same for one of them
 */

/** @param {Page} page @param {Collection} about */
export function collection(page, {title, route, whenEmpty, columns, buttons, actions}) {
  page.title(title);
  const rows = h('section.panel');
  const part = (page.query.name ?? '').toLowerCase();
  page.root.append(heading(title, h('div.buttons', buttons)), filters(page, ['name']), rows);
  page.live(event => event.kind === 'rules', async () => {
    const found = (await list(route)).items.filter(item => item.name.toLowerCase().includes(part));
    /** @type {Column[]} */
    const all = [
      ['Name', item => h('bdi.clipped', {title: item.name}, item.name)],
      ...columns,
      ['', item => h('div.buttons', actions(item, `${route}/${encodeURIComponent(item.name)}`)), 'last'],
    ];
    patch(rows,
      table(found.slice(0, MOST_ROWS), (/** @type {Item} */ item) => `${item.owner}/${item.name}`, all, part ? 'Nothing matches.' : whenEmpty),
      found.length > MOST_ROWS && h('footer', `The first ${MOST_ROWS} of ${count(found.length, 'row')}. Filter for the rest.`));
  });
}

/** @type {(item: Item, route: string, warning: string) => Element} */
export const deleteButton = (item, route, warning) =>
  action('Delete', item.name, () => send('DELETE', route, {query: {owner: item.owner}}), warning);

/** @type {(names: string[] | undefined, otherwise: string) => string} */
export const listed = (names, otherwise) => names?.join(', ') || otherwise;

export const WHO = 'Users, @groups or account:NAME, with commas between';
