// @ts-check
// A VM's disks, CDs, cards and snapshots, with what can be done to each.
import {action} from '../actions.js';
import {post, send} from '../api.js';
import {h} from '../dom.js';
import {namesIn} from '../fields.js';
import {bytes, moment} from '../format.js';
import {formButton} from '../forms.js';
import {mayChange} from '../session.js';
import {clipped, panel, table} from '../widgets.js';
import {AT_REST, operate} from './vm-actions.js';
import {CDS} from './vm-spec.js';

/** @import {Column, Item} from '../types.js' */

/** @param {Item} vm @param {string} route */
export function devices(vm, route) {
  const may = mayChange(vm) && ['running', 'held', ...AT_REST].includes(vm.state);
  return vm.state !== 'deleted' && h('div.columns',
    h('div.stack', disks(vm, route, may), drives(vm, route, may)),
    h('div.stack', cards(vm, route, may), snapshots(vm, route, may || (mayChange(vm) && vm.state === 'suspended'))));
}

/** @type {(items: Item[], columns: Column[], actions: false | ((item: Item) => unknown), whenEmpty: string) => Element} */
const rows = (items, columns, actions, whenEmpty) => table(items, (/** @type {Item} */ item) => item.mac ?? item.number,
  [...columns, ['', (/** @type {Item} */ item) => actions && h('div.buttons', actions(item)), 'last']], whenEmpty);

/** @type {(items: Item[] | undefined) => Item[]} */
const numbered = items => (items ?? []).map((item, number) => ({number, ...item}));

/** @typedef {(vm: Item, route: string, may: boolean) => Element} Part */

/** @type {Part} */
const disks = (vm, route, may) => panel('Disks', [
  `In ${vm.spec.datastore}`,
  may && formButton('Attach', {
    subject: 'a disk',
    fields: [
      {name: 'sizeBytes', label: 'A new disk of this size', kind: 'size'},
      {name: 'volume', label: 'Or a volume', choices: namesIn('volumes', volume => volume.owner === vm.owner && !volume.vm)},
    ],
    async send(disk, key) {
      if (Object.keys(disk).length !== 1) throw new Error('Give a size or choose a volume, but not both.');
      await operate(post(`${route}/disks`, disk, key));
    },
  }),
  may && vm.host && formButton('Move', {
    subject: 'its disks',
    warning: 'A running VM migrates to another host as they move.',
    fields: [{name: 'datastore', label: 'To the datastore', required: true, choices: namesIn('datastores', ({name}) => name !== vm.spec.datastore)}],
    send: move => operate(post(`${route}/move`, move)),
  }),
], rows(numbered(vm.spec.disks), [
  ['Disk', disk => disk.number],
  ['Holds', disk => clipped(disk.volume ? `volume ${disk.volume}` : (disk.image ?? (disk.swap ? 'swap' : 'data')))],
  ['Size', disk => bytes(disk.sizeBytes) ?? 'the image\'s', 'number'],
], may && (disk => [
  formButton('Grow', {
    subject: `disk ${disk.number}`,
    fields: [{name: 'diskSizeBytes', label: 'New size', kind: 'size', required: true}],
    send: size => operate(post(`${route}/resize`, {disk: disk.number, ...size})),
  }),
  AT_REST.includes(vm.state) && formButton('Save', {
    subject: `disk ${disk.number} as an image`,
    fields: [{name: 'image', label: 'Name', required: true}],
    send: name => operate(post(`${route}/save-disk`, {disk: disk.number, ...name})),
  }),
  disk.number > 0 && action(disk.volume ? 'Detach' : 'Delete', `disk ${disk.number}`,
    () => operate(send('DELETE', `${route}/disks/${disk.number}`, {query: {delete: !disk.volume}})),
    disk.volume ? 'Unmount it in the guest first. Its data stays.' : 'Its data is removed for good.'),
]), 'It has no disks.'));

/** @type {(vm: Item, route: string, may: boolean) => unknown} */
function drives(vm, route, may) {
  const known = numbered(vm.spec.cdroms);
  /** @type {(drive: Item, cd: Item) => Promise<void>} */
  const set = (drive, cd) => operate(send('PUT', `${route}/cdroms/${drive.number}`, {body: cd}));
  // Only a VM that is not running can be given a drive.
  const shown = known.length || !may || vm.state === 'running' ? known : [{number: 0}];
  return shown.length > 0 && panel('CDs', null, rows(shown, [
    ['Drive', drive => drive.number],
    ['Holds', drive => clipped(drive.image ?? 'nothing')],
  ], may && (drive => [
    formButton('Insert', {subject: 'a CD', fields: [{name: 'image', label: 'CD', required: true, choices: CDS}], send: cd => set(drive, cd)}),
    drive.image && action('Eject', drive.image, () => set(drive, {})),
  ]), ''));
}

/** @type {Part} */
const cards = (vm, route, may) => panel('Network cards', may && [
  formButton('Attach', {
    subject: 'a card',
    fields: [
      {name: 'network', label: 'Network', required: true, choices: namesIn('networks')},
      {name: 'ip', label: 'Address', usual: 'any that is free'},
    ],
    send: (card, key) => operate(post(`${route}/nics`, card, key)),
  }),
  vm.nics.length > 0 && formButton('Set firewalls', {
    fields: [{name: 'firewalls', label: 'Firewalls', kind: 'lines', usual: 'none', hint: 'One name a line. All its cards get these'}],
    present: {firewalls: [...new Set(vm.spec.nics.flatMap((/** @type {Item} */ card) => card.firewalls ?? []))]},
    send: ({firewalls}) => operate(send('PUT', `${route}/firewalls`, {body: {firewalls: firewalls ?? []}})),
  }),
], rows(vm.nics.map((/** @type {Item} */ nic, /** @type {number} */ at) => ({...vm.spec.nics[at], ...nic})), [
  ['Network', card => clipped(card.network)],
  ['Address', card => card.ip],
  ['MAC', card => card.mac],
  ['Firewalls', card => clipped(card.firewalls?.join(', '))],
], may && (card => action('Detach', `the card on ${card.network}`, () => operate(send('DELETE', `${route}/nics/${card.mac}`)),
  'Its address is given up.')), 'It has no cards.'));

/** @type {Part} */
const snapshots = (vm, route, may) => panel('Snapshots', may && vm.host && formButton('Take', {
  subject: 'a snapshot',
  warning: 'It holds the VM\'s own disks, and not its memory or its volumes.',
  fields: [{name: 'name', label: 'Name', required: true}],
  send: snapshot => operate(post(`${route}/snapshots`, snapshot)),
}), rows(vm.snapshots, [
  ['Name', snapshot => clipped(snapshot.name)],
  ['Taken', snapshot => moment(snapshot.takenAt)],
], may && (({name}) => {
  const own = `${route}/snapshots/${encodeURIComponent(name)}`;
  return [
    action('Revert', `to ${name}`, () => operate(post(`${own}/revert`)), 'All that was written since is lost. A running guest is killed, and boots again.'),
    action('Delete', `snapshot ${name}`, () => operate(send('DELETE', own)), 'The disks stay as they are.'),
  ];
}), 'It has no snapshots.'));
