// Each host, with how its CPUs are shared between VMs, jobs and its owner.

import {list, path} from '../api.js';
import {h} from '../dom.js';
import {bytes, count, number} from '../format.js';
import {badge, empty, legend, meter, panel, tone} from '../widgets.js';

const MOST_SLOTS = 5000;
const MOST_CARDS = 36;
const MOST_CELLS = 2000;

/** Adds to each host what its VMs and its jobs hold. On a very large cluster the rest is `unsorted`. */
export async function readHosts() {
  const [hosts, slots] = await Promise.all([list('hosts'), list('slots', {}, MOST_SLOTS)]);
  const none = () => ({count: 0, stale: 0, cpus: 0, memoryBytes: 0});
  const byName = new Map(hosts.items.map(host => [host.name, {...host, vm: none(), job: none()}]));
  for (const slot of slots.items) {
    const share = slot.workload && byName.get(slot.host)?.[slot.workload.split('/')[0]];
    if (!share) continue;
    share.count++;
    if (slot.staleReason) share.stale++;
    share.cpus += slot.resources.cpus;
    share.memoryBytes += slot.resources.memoryBytes;
  }
  return [...byName.values()].map(host =>
    ({...host, unsorted: slots.next ? Math.max(0, host.allocated.cpus - host.vm.cpus - host.job.cpus) : 0}));
}

/** The one word that matters most. */
export const standing = host =>
  host.state !== 'up' ? host.state : host.draining ? 'draining' : host.ownerPresent ? 'owner' : 'up';

const ownerLoad = host => (host.state === 'up' ? (host.ownerLoad ?? 0) : 0);

export const cpuMeter = host =>
  meter(host.capacity.cpus, [['vm', host.vm.cpus], ['job', host.job.cpus], ['idle', host.unsorted]],
    `Of ${count(host.capacity.cpus, 'CPU')}, VMs hold ${number(host.vm.cpus)} and jobs ${number(host.job.cpus)}`);

export const memoryMeter = host =>
  meter(host.capacity.memoryBytes, [['vm', host.vm.memoryBytes], ['job', host.job.memoryBytes]],
    `${bytes(host.allocated.memoryBytes)} of ${bytes(host.capacity.memoryBytes)} allocated`);

const ownerMeter = host => meter(host.capacity.cpus, [['amber', ownerLoad(host)]], `Owner load ${number(ownerLoad(host))}`);

export const SHARES = [['vm', 'VMs'], ['job', 'jobs'], ['amber', 'owner load']];

export function hostMap(hosts) {
  const shown = hosts.slice(0, MOST_CELLS);
  return panel('Hosts', [shown.length < hosts.length && `The first ${number(MOST_CELLS)}`, legend(SHARES)],
    !hosts.length ? empty('No host has joined. Run ', h('code', 'drover host invite'), ' to add one.')
      : hosts.length <= MOST_CARDS ? h('div.map', shown.map(card)) : h('div.map.dense', shown.map(cell)));
}

const card = host =>
  h(`a.host.${tone(standing(host))}`, {key: host.name, href: path`#/hosts/${host.name}`},
    h('div.name', h('strong.clipped', host.name), badge(standing(host))),
    h('div.gauges',
      'CPUs', cpuMeter(host), h('span', `${number(host.allocated.cpus, 1)} / ${number(host.capacity.cpus, 1)}`),
      'Memory', memoryMeter(host), h('span', bytes(host.allocated.memoryBytes)),
      'Owner', ownerMeter(host), h('span', ownerLoad(host).toFixed(1))),
    h('small', `${count(host.vm.count, 'VM')} · ${count(host.job.count, 'job')}`));

function cell(host) {
  const label = `${host.name}: ${standing(host)}, ${count(host.vm.count, 'VM')}, ${count(host.job.count, 'job')}`;
  return h(`a.host.${tone(standing(host))}`, {key: host.name, href: path`#/hosts/${host.name}`, title: label, 'aria-label': label},
    cpuMeter(host), ownerMeter(host));
}
