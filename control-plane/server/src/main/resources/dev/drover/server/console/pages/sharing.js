// @ts-check
// Accounts, queues, reservations and licences.
import {post, send} from '../api.js';
import {namesIn} from '../fields.js';
import {bytes, count, duration, moment, number} from '../format.js';
import {formButton} from '../forms.js';
import {isAtLeast} from '../session.js';
import {badge, clipped, link, workLink} from '../widgets.js';
import {WHO, collection, deleteButton, listed} from './collection.js';

/** @import {Field} from '../fields.js' */
/** @import {Item, Page} from '../types.js' */

/** @type {Field} */
const NAME = {name: 'name', label: 'Name', required: true};

/** @type {Field[]} */
const ACCOUNT = [
  {name: 'parent', label: 'Parent', choices: namesIn('accounts')},
  {name: 'share', label: 'Share', kind: 'whole', usual: '1'},
  {name: 'members', label: 'Members', kind: 'names', hint: 'Users or @groups, with commas between'},
  {name: 'budgetHours', label: 'Budget, in hours', kind: 'decimal'},
  {name: 'budgetPeriod', label: 'Budget renewed each', choices: ['month', 'year'], usual: 'never'},
  {name: 'limits.cpus', label: 'Most CPUs', kind: 'decimal'},
  {name: 'limits.memoryBytes', label: 'Most memory', kind: 'size'},
  {name: 'limits.gpus', label: 'Most GPUs', kind: 'whole'},
];

/** @type {Field[]} */
const QUEUE = [
  {name: 'priority', label: 'Priority', kind: 'whole', usual: '0'},
  {name: 'users', label: 'Who may use it', kind: 'names', usual: 'everyone', hint: WHO},
  {name: 'maxRunning', label: 'Most running jobs', kind: 'whole'},
  {name: 'maxRunningPerUser', label: 'Most for one user', kind: 'whole'},
  {name: 'defaults.walltimeSeconds', label: 'Usual walltime', kind: 'duration'},
  {name: 'limits.walltimeSeconds', label: 'Longest walltime', kind: 'duration'},
  {name: 'limits.cpus', label: 'Most CPUs of a job', kind: 'decimal'},
  {name: 'limits.memoryBytes', label: 'Most memory of a job', kind: 'size'},
  {name: 'preemptible', label: 'Its jobs give way to other work', kind: 'flag'},
];

/** @type {Field[]} */
const RESERVATION = [
  {name: 'start', label: 'Start', kind: 'time', required: true},
  {name: 'durationSeconds', label: 'Duration', kind: 'duration', required: true, hint: 'Such as 4h'},
  {name: 'repeat', label: 'Repeat', choices: ['daily', 'weekly'], usual: 'never'},
  {name: 'hosts', label: 'Hosts', kind: 'names', hint: 'With commas between'},
  {name: 'cpus', label: 'Or so many CPUs', kind: 'decimal'},
  {name: 'allHosts', label: 'Or all hosts', kind: 'flag'},
  {name: 'accounts', label: 'For the accounts', kind: 'names'},
  {name: 'users', label: 'For the users', kind: 'names'},
  {name: 'maintenance', label: 'For maintenance: VMs are moved off', kind: 'flag'},
];

/** @type {Field} */
const COUNT = {name: 'count', label: 'How many', kind: 'whole', required: true};

/** @type {(subject: string, route: string, fields: Field[], more?: Item) => unknown} */
const createButton = (subject, route, fields, more) => isAtLeast('operator')
  && formButton('Create', {subject, fields: [NAME, ...fields], send: (spec, key) => post(route, {...spec, ...more}, key)});

/** @type {(item: Item, route: string, fields: Field[]) => Element} */
const changeButton = (item, route, fields) =>
  formButton('Change', {subject: item.name, fields, present: item.spec, send: change => post(`${route}/alter`, change)});

/** @type {(used: number, most: number | undefined) => string} */
const outOf = (used, most) => (most == null ? number(used) : `${number(used)} / ${number(most)}`);

/** @param {Page} page */
export const accounts = page => collection(page, {
  title: 'Accounts',
  route: 'accounts',
  whenEmpty: 'There are no accounts, so every user may run work, and shares are by user.',
  buttons: createButton('an account', 'accounts', ACCOUNT),
  columns: [
    ['Parent', ({spec}) => spec.parent],
    ['Share', ({spec}) => spec.share ?? 1, 'number'],
    ['CPUs', ({spec, use}) => use && outOf(use.allocated.cpus, spec.limits?.cpus), 'number'],
    ['Jobs', ({name, use}) => use && link('jobs', number(use.jobs), {account: name}), 'number'],
    ['VMs', ({name, use}) => use && link('vms', number(use.vms), {account: name}), 'number'],
    ['Hours spent', ({spec, use}) => use && outOf(use.spentHours, spec.budgetHours), 'number'],
    ['Members', ({spec}) => clipped(listed(spec.members, '')), 'rest'],
  ],
  actions: (account, route) => isAtLeast('operator')
    && [changeButton(account, route, ACCOUNT), deleteButton(account, route, 'Its past usage stays in the reports.')],
});

/** @param {Page} page */
export const queues = page => collection(page, {
  title: 'Queues',
  route: 'queues',
  whenEmpty: 'There are no queues.',
  buttons: createButton('a queue', 'queues', QUEUE),
  columns: [
    ['Priority', ({spec}) => spec.priority ?? 0, 'number'],
    ['Waiting', ({name, waiting}) => link('jobs', number(waiting), {queue: name, show: 'waiting'}), 'number'],
    ['Running', ({name, spec, running}) => link('jobs', outOf(running, spec.maxRunning), {queue: name, show: 'active'}), 'number'],
    ['A job may have', ({spec: {limits = {}}}) => listed([
      limits.cpus && count(limits.cpus, 'CPU'), bytes(limits.memoryBytes), limits.walltimeSeconds && duration(limits.walltimeSeconds * 1000),
    ].filter(Boolean), 'any size')],
    ['For', ({spec}) => clipped(listed(spec.users, spec.users ? 'operators' : 'everyone')), 'rest'],
  ],
  actions: (queue, route) => isAtLeast('operator')
    && [changeButton(queue, route, QUEUE), queue.name !== 'default' && deleteButton(queue, route, 'One that has jobs is refused.')],
});

/** @param {Page} page */
export const reservations = page => collection(page, {
  title: 'Reservations',
  route: 'reservations',
  whenEmpty: 'There are no reservations.',
  buttons: createButton('a reservation', 'reservations', RESERVATION, {timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone}),
  columns: [
    ['State', ({state}) => badge(state)],
    ['From', ({from}) => moment(from)],
    ['Until', ({until}) => moment(until)],
    ['Repeats', ({spec}) => spec.repeat],
    ['Of', ({spec}) => clipped(spec.cpus ? count(spec.cpus, 'CPU') : listed(spec.hosts, 'all hosts'))],
    ['For', ({spec}) => clipped(listed([...spec.accounts ?? [], ...spec.users ?? []], 'maintenance'))],
    ['Conflicts', ({conflicts}) => conflicts?.slice(0, 5).map((/** @type {string} */ work) => [workLink(work), ' ']), 'rest'],
  ],
  actions: (reservation, route) => isAtLeast('operator') && deleteButton(reservation, route, 'Its hosts are open to all work again.'),
});

/** @param {Page} page */
export const licences = page => collection(page, {
  title: 'Licences and resources',
  route: 'resources',
  whenEmpty: 'There are no licences, and no host has a resource of its own.',
  buttons: createButton('a licence', 'resources', [COUNT]),
  columns: [
    ['Of', ({scope}) => (scope === 'host' ? 'hosts' : 'the cluster')],
    ['In use', ({name, used, count: all}) => (name === 'scratch' ? `${bytes(used)} / ${bytes(all)}` : outOf(used, all)), 'number'],
    ['Held by', ({holders}) => holders?.slice(0, 8).map((/** @type {string} */ work) => [workLink(work), ' ']), 'rest'],
  ],
  actions: (pool, route) => isAtLeast('operator') && pool.scope !== 'host' && [
    formButton('Change', {subject: pool.name, fields: [COUNT], present: pool, send: given => send('PUT', route, {body: {name: pool.name, ...given}})}),
    deleteButton(pool, route, 'One that work holds or waits for is refused.'),
  ],
});
