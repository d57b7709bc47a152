import {action, notify} from '../actions.js';
import {path, post} from '../api.js';
import {h} from '../dom.js';
import {input} from '../form.js';
import {bytes, count, moment} from '../format.js';
import {mayChange} from '../session.js';
import {detail, hostLink} from '../widgets.js';
import {workloadPage} from './workload.js';

export default function vm(page) {
  const keyboard = typing(path`vms/${page.id}/console-input`);
  workloadPage(page, {
    kind: 'vm',
    noun: 'VM',
    actions,
    details,
    logTitle: 'Serial console',
    logFooter: keyboard,
    output: (vm, route) => vm.state !== 'deleted' && [`${route}/console-log`, {}],
    onLoad: vm => (keyboard.hidden = !(mayChange(vm) && vm.state === 'running')),
  });
}

function typing(route) {
  const line = input('line', {placeholder: 'Type a line for the guest', 'aria-label': 'A line for the guest'});
  const type = text => post(route, {base64: btoa(String.fromCharCode(...new TextEncoder().encode(text)))})
    .catch(failure => notify(failure.message, 'bad'));
  function onsubmit(event) {
    event.preventDefault();
    type(`${line.value}\r`);
    line.value = '';
  }
  return h('form.typing', {onsubmit}, line,
    h('button.action', 'Send'),
    h('button.action', {type: 'button', onclick: () => type('\x03')}, 'Ctrl-C'));
}

function actions({id, state, spec}, route) {
  const offer = (label, states, warning) =>
    states.includes(state) && action(label, `VM ${id}`, `${route}/${label.toLowerCase()}`, warning);
  return [
    offer('Hold', ['pending']),
    offer('Release', ['held']),
    offer('Start', ['stopped', 'failed']),
    offer('Suspend', ['running']),
    offer('Resume', ['suspended']),
    spec.datastore !== 'local' && offer('Migrate', ['running'], 'The guest moves to a host that the scheduler chooses.'),
    offer('Reboot', ['running'], 'The guest is shut down, and boots again.'),
    offer('Stop', ['pending', 'preparing', 'starting', 'running', 'suspended'], 'The guest is shut down. Its disks are kept.'),
    state !== 'deleted' && offer('Delete', [state], 'The guest is killed, and its disks are removed for good.'),
  ];
}

function details(vm) {
  const {spec, operation} = vm;
  const lines = (items, show) => items?.map(item => h('div', show(item).filter(Boolean).join(', ')));
  return {
    'Reason': detail(vm, ['pending', 'held'].includes(vm.state) ? null : vm.reason),
    'Owner': vm.owner,
    'Host': hostLink(vm.host),
    'Size': `${count(spec.cpus ?? 1, 'CPU')}, ${bytes(spec.memoryBytes)}`,
    'Disks': lines(spec.disks, disk => [disk.image ?? (disk.swap ? 'swap' : 'blank'), bytes(disk.sizeBytes), disk.readOnly && 'read-only']),
    'Datastore': spec.datastore,
    'Network': lines(vm.nics, nic => [`${nic.ip} on ${nic.network}`, nic.mac]),
    'Requires': spec.requirements,
    'Leases': spec.leases?.map(use => use.lease).join(', '),
    'Snapshots': lines(vm.snapshots, snapshot => [snapshot.name, moment(snapshot.takenAt)]),
    'Operation': operation && [operation.type, operation.subject, operation.state, operation.reason].filter(Boolean).join(', '),
    'Created': moment(vm.createdAt),
    'Started': moment(vm.startedAt),
  };
}
