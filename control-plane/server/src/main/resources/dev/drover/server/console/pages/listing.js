// What the lists of jobs and VMs share. The server filters and pages, so a list costs the same however long the history is.

import {list} from '../api.js';
import {h, patch} from '../dom.js';
import {isAtLeast} from '../session.js';
import {choice, heading, input, table} from '../widgets.js';

const ROWS = 50;

/** Text fields that set the page's parameters, beside any other controls. */
export function filters(page, names, ...controls) {
  function apply(event) {
    event.preventDefault();
    const values = [...new FormData(event.currentTarget)].map(([name, value]) => [name, value.trim()]);
    location.hash = page.with({...Object.fromEntries(values), cursor: null});
  }
  return h('form.filters', {onsubmit: apply, role: 'search'}, controls,
    names.map(name => input(name, {value: page.query[name], placeholder: name, 'aria-label': `Filter by ${name}`})),
    h('button', 'Filter'),
    names.some(name => page.query[name])
      && h('a', {href: page.with(Object.fromEntries([...names, 'cursor'].map(name => [name, null])))}, 'Clear'));
}

/** `groups` gives the states behind each choice. */
export function listing(page, {title, kind, create, groups, fields, query, columns, whenEmpty}) {
  page.title(title);
  const rows = h('section.panel');
  page.root.append(
    heading(title, h('div.buttons', isAtLeast('user') && h('a.button.action.primary', {href: `#/${kind}s/new`}, create))),
    filters(page, fields,
      choice(page, 'show', Object.keys(groups).map(name => [name, name])),
      !query?.order && choice(page, 'order', [['newest', 'newest'], ['oldest', 'oldest']])),
    rows);
  const {show = Object.keys(groups)[0], order = 'newest', cursor} = page.query;
  const asked = {...Object.fromEntries(fields.map(name => [name === 'name' ? 'nameContains' : name, page.query[name]])), state: groups[show], order, cursor, ...query};
  const filtered = cursor || page.query.show || fields.some(name => page.query[name]);
  page.live(event => event.kind === kind, async () => {
    const {items, next} = await list(`${kind}s`, asked, ROWS);
    patch(rows, table(items, item => item.id, columns, filtered ? 'Nothing matches.' : whenEmpty), pager(page, next));
  });
}

export const pager = (page, next) =>
  (next || page.query.cursor) && h('footer',
    page.query.cursor && h('a.button', {key: 'first', href: page.with({cursor: null})}, 'First page'),
    next && h('a.button', {key: 'next', href: page.with({cursor: next})}, 'Next page'));
