// @ts-check
// What can be done to a whole VM.
import {action, notify} from '../actions.js';
import {get, path, post} from '../api.js';
import {download} from '../download.js';
import {namesIn} from '../fields.js';
import {formButton} from '../forms.js';
import {isAtLeast} from '../session.js';

/** @import {Field} from '../fields.js' */
/** @import {Item} from '../types.js' */

export const AT_REST = ['stopped', 'failed'];

/** Waits for the operation that a request began, and throws if it fails. @param {Promise<Item>} request */
async function finished(request) {
  let vm = await request;
  const number = vm.operation?.number;
  while (number && vm.operation.number === number && !['succeeded', 'failed'].includes(vm.operation.state)) {
    vm = await get(path`vms/${vm.id}/wait`, {operation: number, timeoutSeconds: 20});
  }
  if (number && vm.operation.number === number && vm.operation.state === 'failed') {
    throw new Error(`VM ${vm.id}: ${vm.operation.type} failed: ${vm.operation.reason}.`);
  }
  return vm;
}

/** Returns once it is accepted, and tells later if it fails. @param {Promise<Item>} request */
export async function operate(request) {
  const vm = await request;
  if (vm.operation?.state !== 'failed') finished(request).catch(failure => notify(failure.message, 'bad'));
}

/** @param {Item} vm @param {string} route */
export function vmActions(vm, route) {
  const {id, state, spec} = vm;
  const subject = `VM ${id}`;
  const hasDisks = ['running', 'suspended', ...AT_REST].includes(state) && Boolean(vm.host);

  /** @type {(label: string, states: string[], warning?: string) => unknown} */
  const offer = (label, states, warning) => states.includes(state) && action(label, subject, `${route}/${label.toLowerCase()}`, warning);

  async function backUp() {
    notify(`Backing up ${subject}. Keep this tab open.`);
    const done = await finished(post(`${route}/backups`));
    await download(`${route}/backups/${done.operation.number}`, {}, `${spec.name ?? id}.backup`);
  }

  return [
    offer('Hold', ['pending']),
    offer('Release', ['held']),
    offer('Start', AT_REST),
    offer('Suspend', ['running']),
    offer('Resume', ['suspended']),
    offer('Reboot', ['running'], 'The guest is shut down, and boots again.'),
    offer('Stop', ['pending', 'preparing', 'starting', 'running', 'suspended'], 'The guest is shut down. Its disks are kept.'),
    [...AT_REST, 'held'].includes(state) && formButton('Resize', {
      subject,
      fields: [
        {name: 'cpus', label: 'CPUs', kind: 'decimal'},
        {name: 'vcpus', label: 'Processors that the guest sees', kind: 'whole', usual: spec.vcpus === Math.ceil(spec.cpus) ? 'the CPUs, rounded up' : `${spec.vcpus}, as now`},
        {name: 'memoryBytes', label: 'Memory', kind: 'size'},
      ],
      present: {...spec, vcpus: null},
      send: sizes => post(`${route}/resize`, sizes),
    }),
    hasDisks && (!AT_REST.includes(state) || spec.datastore === 'local') && formButton('Migrate', {
      subject,
      warning: 'Its local disks are copied along.',
      fields: [{name: 'host', label: 'To', usual: 'any host', choices: namesIn('hosts', host => host.runsVms && host.name !== vm.host)}],
      send: ({host}) => operate(post(`${route}/migrate`, {host, withDisks: true})),
    }),
    hasDisks && action('Back up', subject, backUp, 'All its disks are saved as one file, which drover vm restore takes.'),
    state !== 'deleted' && formButton('Change', {subject, fields: settings(vm), present: {...spec, owner: vm.owner}, send: given => change(vm, route, given)}),
    !spec.protect && state !== 'deleted' && offer('Delete', [state], 'The guest is killed, and its own disks are removed for good. Its volumes stay.'),
  ];
}

/** @type {(vm: Item) => Field[]} */
const settings = vm => [
  {name: 'name', label: 'Name', usual: 'as it is'},
  {name: 'restart', label: 'Start it again', choices: ['never', 'on-failure', 'always'], required: true},
  ...(isAtLeast('operator') && AT_REST.includes(vm.state) ? [{name: 'owner', label: 'Owner', required: true}] : []),
  {name: 'protect', label: 'Protect it from being deleted or reverted', kind: 'flag'},
];

/** @type {(vm: Item, route: string, given: Item) => Promise<unknown>} */
const change = (vm, route, {owner, protect, ...rest}) =>
  post(`${route}/alter`, {...rest, protect: Boolean(protect), owner: owner === vm.owner ? undefined : owner});
