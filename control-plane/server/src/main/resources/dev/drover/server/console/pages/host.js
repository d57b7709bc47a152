import {action} from '../actions.js';
import {get, list, path, post} from '../api.js';
import {h, patch} from '../dom.js';
import {age, bytes, duration, number} from '../format.js';
import {formButton} from '../forms.js';
import {isAtLeast} from '../session.js';
import {ago, badge, clipped, detail, facts, heading, history, link, observed, panel, table, workLink} from '../widgets.js';
import {standing} from './host-map.js';
import {labels} from './hosts.js';

export default function host(page) {
  const route = path`hosts/${page.id}`;
  page.title(page.id);
  patch(page.root, heading(`Host ${page.id}`));
  page.live(event => event.host === page.id, async () => {
    const [host, slots, events] =
      await Promise.all([get(route), list('slots', {host: page.id}, 1000), list(`${route}/events`, {}, 1000)]);
    patch(page.root,
      heading(`Host ${host.name}`, badge(standing(host)), h('div.buttons', isAtLeast('operator') && actions(host, route))),
      h('div.columns', panel('Now', null, facts(present(host))), panel('Machine', null, facts(machine(host)))),
      panel('Slots',
        [slots.next && `The first ${slots.items.length}`, link('jobs', 'Its jobs', {host: host.name}), link('vms', 'Its VMs', {host: host.name})],
        table(slots.items, slot => slot.id, [
          ['Slot', slot => slot.id],
          ['State', observed],
          ['Activity', slot => slot.activity],
          ['Work', slot => slot.workload && workLink(slot.workload)],
          ['CPUs', slot => number(slot.resources.cpus), 'number'],
          ['Load', slot => slot.workload && number(slot.load), 'number'],
          ['Memory', slot => bytes(slot.resources.memoryBytes), 'number'],
          ['In use', slot => bytes(slot.memoryBytes), 'number'],
          ['For', slot => slot.since && age(slot.since), 'number'],
          ['Reason', slot => clipped(detail(slot, slot.reason)), 'rest'],
        ], 'It has no slots.')),
      history(events));
  });
}

function actions({name, state, draining, declaredOff, failing, note}, route) {
  return [
    (state === 'asleep' || state === 'down') && action('Wake', name, `${route}/wake`),
    (draining || failing.length > 0) && action('Resume', name, `${route}/resume`),
    !draining && formButton('Drain', {
      subject: name,
      warning: 'It gets no more work. Its VMs are migrated to other hosts at once, with their local disks. Its jobs are left to finish.',
      fields: [{name: 'deadlineSeconds', label: 'Evict what is left after', kind: 'duration', usual: 'never'}],
      send: drain => post(`${route}/drain`, drain),
    }),
    formButton('Note', {subject: `on ${name}`, fields: [{name: 'text', label: 'Note'}], present: {text: note}, send: ({text}) => post(`${route}/note`, {text: text ?? ''})}),
    state === 'down' && !declaredOff && action('Declare off', name, `${route}/declare-off`,
      'Do this only once you know that it has no power. Its work may then start elsewhere, and a VM that still ran on it would ruin its disks.'),
  ];
}

const present = host => ({
  'Reason': host.reason,
  'Note': host.note,
  'CPUs': `${number(host.allocated.cpus)} of ${number(host.capacity.cpus)} allocated`,
  'Memory': `${bytes(host.allocated.memoryBytes)} of ${bytes(host.capacity.memoryBytes)} allocated`,
  'GPUs': host.capacity.gpus > 0 && `${host.allocated.gpus} of ${host.capacity.gpus} allocated`,
  'Load': host.totalLoad != null && `${number(host.totalLoad)} in all, ${number(host.ownerLoad ?? 0)} the owner's`,
  'Keyboard idle': host.keyboardIdleSeconds != null && duration(host.keyboardIdleSeconds * 1000),
  'Heard': ago(host.observedAt),
  'Round trip': duration(host.linkRttMillis),
  'Set aside': host.setAside.join(', '),
});

const machine = host => ({
  'Processors': `${host.processors.cores} cores, ${host.processors.threads} threads`,
  'VMs': host.runsVms ? host.accelerator : (host.whyNoVms ?? 'It runs none.'),
  'Bridges': host.vmSupport.bridges.join(', '),
  'Datastores': Object.keys(host.vmSupport.datastores).join(', '),
  'Labels': labels(host),
  'Policy': host.policy,
  'Tracking': host.tracking,
  'Not enforced': host.notEnforced.join(', '),
  'Agent': host.agentVersion,
});
