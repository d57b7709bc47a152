// What surrounds every page: the bar, the outage banner, the theme and the keys.

import {ask} from './actions.js';
import {on} from './bus.js';
import {h, patch} from './dom.js';
import {connection} from './feed.js';
import {clock, moment} from './format.js';
import {session} from './session.js';
import {facts} from './widgets.js';

const SECTIONS = [
  ['', 'Overview'], ['jobs', 'Jobs'], ['vms', 'VMs'], ['timeline', 'Timeline'],
  ['hosts', 'Hosts'], ['lockspaces', 'Lockspaces'], ['usage', 'Sharing'],
];
/** The pages of the sections that have several. */
const TABS = [
  [['vms', 'VMs'], ['images', 'Images'], ['volumes', 'Volumes'], ['networks', 'Networks'], ['firewalls', 'Firewalls'], ['templates', 'Templates']],
  [['usage', 'Usage'], ['accounts', 'Accounts'], ['queues', 'Queues'], ['reservations', 'Reservations'], ['licences', 'Licences']],
];
const THEMES = ['auto', 'light', 'dark'];
const THEME_KEY = 'drover.theme';

let shown = {};

export function showShell(changes) {
  shown = {...shown, ...changes};
  const {user} = session;
  const lost = Boolean(user && connection.lostAt);
  const theme = localStorage.getItem(THEME_KEY) ?? THEMES[0];
  document.documentElement.dataset.theme = theme;
  document.body.classList.toggle('lost', lost);
  document.title = `${lost ? '(no server) ' : ''}${shown.title} · Drover`;
  const tabs = user && TABS.find(group => group.some(([address]) => address === shown.section));
  const links = (pages, current) => pages.map(([address, label]) => h('a', {href: `#/${address}`, 'aria-current': address === current && 'page'}, label));
  patch(document.getElementById('tabs'), tabs && links(tabs, shown.section));
  patch(document.getElementById('bar'),
    h('a.brand', {href: '#/'}, h('img', {src: '/console/icon.svg', alt: ''}), 'Drover'),
    h('nav', user && links(SECTIONS, tabs?.[0][0] ?? shown.section)),
    user && [
      h(`span.badge.${lost ? 'bad' : connection.live ? 'good' : 'idle'}`, {key: 'feed', id: 'feed'},
        lost ? 'offline' : connection.live ? 'live' : 'connecting'),
      h('span.who', {key: 'who', title: `Signed in until ${moment(session.login.expiresAt)}`}, user.name, h('small', user.role)),
      h('button', {key: 'keys', onclick: showKeys}, 'Keys'),
    ],
    h('button', {key: 'theme', onclick: () => nextTheme(theme)}, `Theme: ${theme}`),
    user && h('button', {key: 'out', onclick: shown.signOut}, 'Sign out'));
  patch(document.getElementById('outage'), lost && [
    h('strong', `No answer from the server since ${clock(connection.lostAt)}. `),
    connection.cause ?? 'Running work goes on without it.',
    ' What you see is from before then. The console keeps trying.',
  ]);
}

function nextTheme(theme) {
  localStorage.setItem(THEME_KEY, THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length]);
  showShell();
}

function showKeys() {
  const keys = {
    '1 to 7': 'Go to a section',
    'j, k': 'The next row, or the one before',
    'Enter': 'Open it',
    '/': 'Filter',
    'n': 'Submit a job or create VMs, from their list',
    'Esc': 'Leave a field or a dialog',
  };
  ask('Keys', facts(keys), ['button', 'Close']);
}

function moveRow(by) {
  const rows = [...document.querySelectorAll('main tbody tr, main a.host')].filter(row => row.matches('a, :has(a)'));
  const row = rows[Math.max(0, rows.findIndex(one => one.contains(document.activeElement)) + by)];
  (row?.querySelector('a') ?? row)?.focus();
}

const KEYS = {
  'j': () => moveRow(1),
  'k': () => moveRow(-1),
  '/': () => document.querySelector('.filters input')?.focus(),
  'n': () => document.querySelector('a.primary')?.click(),
  '?': showKeys,
  ...Object.fromEntries(SECTIONS.map(([address], at) => [at + 1, () => (location.hash = `#/${address}`)])),
};

addEventListener('keydown', event => {
  if (event.ctrlKey || event.metaKey || event.altKey || !session.user || document.querySelector('dialog')) return;
  if (event.target.closest('.screen, .terminal-place')) return;
  if (event.target.matches('input, textarea, select')) {
    if (event.key === 'Escape') event.target.blur();
  } else if (KEYS[event.key]) {
    event.preventDefault();
    KEYS[event.key]();
  }
});

on('connection', () => showShell());
