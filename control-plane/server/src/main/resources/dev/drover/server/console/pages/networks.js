// @ts-check
// Networks and firewalls.
import {post, send} from '../api.js';
import {number} from '../format.js';
import {formButton} from '../forms.js';
import {isAtLeast, mayChange} from '../session.js';
import {clipped} from '../widgets.js';
import {WHO, collection, deleteButton, listed} from './collection.js';

/** @import {Field} from '../fields.js' */
/** @import {Item, Page} from '../types.js' */

/** @type {Field} */
const USERS = {name: 'users', label: 'Who may use it', kind: 'names', hint: `${WHO}. * is everyone`};

/** @type {Field} */
const RULES = {name: 'allow', label: 'What may come in', kind: 'lines', hint: 'One rule a line, such as tcp:80,443 or tcp:22@10.0.0.0/8'};

/** @param {Item} spec */
const carrier = spec => (spec.nat ? 'NAT' : spec.vlan ? `VLAN ${spec.vlan} on ${spec.uplink}` : `bridge ${spec.bridge}`);

/** @param {Page} page */
export const networks = page => collection(page, {
  title: 'Networks',
  route: 'networks',
  whenEmpty: 'There are no networks. One behind NAT needs nothing prepared.',
  buttons: isAtLeast('operator') && formButton('Create', {
    subject: 'a network',
    warning: 'Choose NAT, or give a bridge, or give an uplink and a VLAN.',
    fields: [
      {name: 'name', label: 'Name', required: true},
      {name: 'nat', label: 'Behind NAT on each host', kind: 'flag'},
      {name: 'bridge', label: 'Bridge', hint: 'One that the hosts have'},
      {name: 'uplink', label: 'Uplink', hint: 'The hosts\' interface, for a VLAN'},
      {name: 'vlan', label: 'VLAN', kind: 'whole'},
      {name: 'firstIp', label: 'First address'},
      {name: 'lastIp', label: 'Last address'},
      {name: 'prefixLength', label: 'Prefix length', kind: 'whole', usual: '24'},
      {name: 'gateway', label: 'Gateway'},
      {name: 'dns', label: 'Name servers', kind: 'names'},
      USERS,
      {name: 'dhcp', label: 'Serve the addresses by DHCP', kind: 'flag'},
      {name: 'unmanaged', label: 'Unmanaged: Drover gives out no addresses', kind: 'flag'},
    ],
    send: (spec, key) => post('networks', spec, key),
  }),
  columns: [
    ['On', ({spec}) => carrier(spec)],
    ['Addresses', ({spec}) => (spec.unmanaged ? 'unmanaged' : `${spec.firstIp} to ${spec.lastIp}`)],
    ['Leased', network => !network.spec.unmanaged && `${number(network.leased)} / ${number(network.addresses)}`, 'number'],
    ['DHCP', ({spec}) => (spec.dhcp || spec.nat ? 'yes' : 'no')],
    ['For', ({spec}) => clipped(listed(spec.users, spec.unmanaged ? 'operators' : 'everyone')), 'rest'],
  ],
  actions: (network, route) => isAtLeast('operator') && [
    formButton('Set users', {
      subject: `of ${network.name}`,
      fields: [{...USERS, required: true}],
      present: network.spec,
      send: users => post(`${route}/set-users`, users),
    }),
    deleteButton(network, route, 'One that a VM is on is refused.'),
  ],
});

/** @param {Page} page */
export const firewalls = page => collection(page, {
  title: 'Firewalls',
  route: 'firewalls',
  whenEmpty: 'There are no firewalls, so everything reaches every VM.',
  buttons: isAtLeast('user') && formButton('Create', {
    subject: 'a firewall',
    fields: [
      {name: 'name', label: 'Name', required: true},
      RULES,
      ...(isAtLeast('operator') ? [/** @type {Field} */ ({name: 'shared', label: 'Every user may use it', kind: 'flag'})] : []),
    ],
    send: spec => post('firewalls', {allow: [], ...spec}),
  }),
  columns: [
    ['Owner', firewall => `${firewall.owner}${firewall.shared ? ', shared' : ''}`],
    ['VMs', firewall => `${firewall.vms}${firewall.outdatedVms ? `, ${firewall.outdatedVms} with older rules` : ''}`, 'number'],
    ['Lets in', firewall => clipped(firewall.allow.join('  ') || 'nothing'), 'rest'],
  ],
  actions: (firewall, route) => mayChange(firewall) && [
    formButton('Change', {
      subject: firewall.name,
      warning: 'Running VMs get the new rules at once.',
      fields: [RULES],
      present: firewall,
      send: ({allow}) => send('POST', `${route}/alter`, {query: {owner: firewall.owner}, body: {allow: allow ?? []}}),
    }),
    deleteButton(firewall, route, 'One that a VM is behind is refused.'),
  ],
});
