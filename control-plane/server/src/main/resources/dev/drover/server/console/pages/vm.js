// @ts-check
import {h} from '../dom.js';
import {bytes, count, moment} from '../format.js';
import {screenView} from '../screen.js';
import {mayChange, mayRead} from '../session.js';
import {terminalView} from '../terminal.js';
import {detail, hostLink} from '../widgets.js';
import {vmActions} from './vm-actions.js';
import {devices} from './vm-devices.js';
import {workloadPage} from './workload.js';

/** @import {Item, Page} from '../types.js' */

const LIVE = ['running', 'migrating', 'suspended', 'stopping'];

/** @param {Page} page */
export default function vm(page) {
  const screen = screenView(page.signal);
  const terminal = terminalView(page.signal);
  workloadPage(page, {
    kind: 'vm',
    noun: 'VM',
    actions: vmActions,
    details,
    aside: null,
    more: devices,
    output: h('div.columns', screen.element, terminal.element),
    onLoad(/** @type {Item} */ shown) {
      const live = mayChange(shown) && LIVE.includes(shown.state) && Boolean(shown.startedAt);
      screen.show(live && shown.id);
      terminal.show(mayRead(shown) && Boolean(shown.host) && shown.state !== 'deleted' && shown, live);
    },
  });
}

/** @param {Item} shown */
function details(shown) {
  const {spec, operation} = shown;
  const {machine, cpuModel, firmware, secureBoot, tpm, os} = spec.hardware ?? {};
  return {
    'Reason': detail({staleReason: shown.staleReason}, ['pending', 'held'].includes(shown.state) ? null : shown.reason),
    'Owner': shown.owner,
    'Account': spec.account,
    'Host': hostLink(shown.host),
    'Size': `${count(spec.cpus ?? 1, 'CPU')}, ${bytes(spec.memoryBytes)}`,
    'Hardware': [os, machine, cpuModel, firmware, secureBoot && 'Secure Boot', tpm && 'TPM'].filter(Boolean).join(', '),
    'Starts again': spec.restart,
    'Protected': spec.protect && 'It cannot be deleted or reverted.',
    'Requires': spec.requirements,
    'Leases': spec.leases?.map((/** @type {Item} */ use) => use.lease).join(', '),
    'Operation': operation && [operation.type, operation.subject, operation.state, operation.reason].filter(Boolean).join(', '),
    'Created': moment(shown.createdAt),
    'Started': moment(shown.startedAt),
  };
}
