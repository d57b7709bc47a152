// The pieces that pages are made of.

import {path, withQuery} from './api.js';
import {h} from './dom.js';
import {age, moment, percent, words} from './format.js';

const TONES = {
  good: 'running up joined live active',
  done: 'succeeded',
  busy: 'preparing starting stopping migrating joining leaving claimed',
  warn: 'held suspended suspect preempting owner draining paused fail',
  bad: 'failed down dead',
};

export const tone = state => Object.keys(TONES).find(name => TONES[name].split(' ').includes(state)) ?? 'idle';

export const badge = state => h(`span.badge.${tone(state)}`, state);

/** An array that has started stays `running`, even while none of its members is. */
export const standingOf = ({state, counts}) =>
  (state === 'running' && counts && !counts.starting && !counts.running && ['queued', 'held', 'suspended'].find(one => counts[one])) || state;

/** The state of something that a host reports. One that may be out of date says so, with the cause in its tooltip. */
export const observed = work =>
  (work.staleReason ? h('span.badge.warn', {title: work.staleReason}, `${work.state}, stale`) : badge(standingOf(work)));

/** The detail of a row, led by why it may be out of date. */
export const detail = ({staleReason}, rest) =>
  (staleReason && !rest?.includes(staleReason) ? [staleReason, rest].filter(Boolean).join('; ') : rest);

export const link = (address, text, query = {}) => h('a', {href: withQuery(`#/${address}`, query)}, text);

export const hostLink = name => name && link(path`hosts/${name}`, name);

/** For `job/41` or `vm/7`. */
export function workLink(workload) {
  const [kind, id] = workload.split('/');
  return link(path`${kind}s/${id}`, `${kind === 'vm' ? 'VM' : 'job'} ${id}`);
}

export const input = (name, attributes) => h('input', {name, autocomplete: 'off', spellcheck: 'false', ...attributes});

export const ago = time => time && h('time', {datetime: time, title: moment(time)}, `${age(time)} ago`);

/** One line, with the rest in its tooltip. */
export const clipped = text => text && h('span.clipped', {title: text}, text);

export const empty = (...text) => h('p.empty', text);

export const heading = (title, ...beside) => h('div.heading', h('h1', title), beside);

export const panel = (title, aside, ...content) =>
  h('section.panel', {key: title}, h('header', h('h2', title), h('div.aside', aside)), content);

export const legend = entries => h('span.legend', entries.map(([colour, label]) => h(`span.${colour}`, label)));

/** Parts are [colour, amount]. */
export const meter = (whole, parts, label) =>
  h('span.meter', {role: 'img', 'aria-label': label, title: label},
    parts.map(([colour, amount]) => h(`span.${colour}`, {style: {width: percent(amount, whole)}})));

/** Links of which one is chosen, each setting one parameter of the page. The first is the default. */
export const choice = (page, name, options) =>
  h('span.choice', options.map(([value, label]) =>
    h('a', {
      href: page.with({[name]: value, cursor: null}),
      'aria-current': (page.query[name] ?? options[0][0]) === value && 'true',
    }, label)));

export const facts = entries =>
  h('dl.facts', Object.entries(entries)
    .filter(([, value]) => value != null && value !== false && value.length !== 0)
    .map(([name, value]) => h('div', {key: name}, h('dt', name), h('dd', value))));

/** Columns are [title, cell of an item, class]. */
export function table(items, keyOf, columns, whenEmpty) {
  if (!items.length) return empty(whenEmpty);
  const cell = (tag, kind) => (kind ? `${tag}.${kind}` : tag);
  return h('div.scroller', h('table',
    h('thead', h('tr', columns.map(([title, , kind]) => h(cell('th', kind), {scope: 'col'}, title)))),
    h('tbody', items.map(item =>
      h('tr', {key: String(keyOf(item))}, columns.map(([, show, kind]) => h(cell('td', kind), show(item))))))));
}

export const history = ({items, next}) =>
  panel('History', next && `The first ${items.length} events`,
    table(items.toReversed(), event => event.position, [
      ['Time', event => moment(event.at)],
      ['Event', event => words(event.type)],
      ['State', event => badge(event.state)],
      ['Host', event => hostLink(event.host)],
      ['By', event => event.by],
      ['Reason', event => event.reason, 'prose'],
    ], 'Nothing has happened yet.'));
