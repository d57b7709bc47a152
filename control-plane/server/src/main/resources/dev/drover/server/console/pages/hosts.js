import {h, patch} from '../dom.js';
import {bytes, number} from '../format.js';
import {ago, badge, choice, clipped, heading, hostLink, legend, table} from '../widgets.js';
import {SHARES, cpuMeter, memoryMeter, readHosts, standing} from './host-map.js';
import {filters, pager} from './listing.js';

const ROWS = 100;

export const labels = host => Object.entries(host.labels).map(([key, value]) => `${key}=${value}`).join(' ');

export default function hosts(page) {
  page.title('Hosts');
  const {show = 'all', name = '', label = '', cursor = ''} = page.query;
  const rows = h('section.panel');
  page.root.append(
    heading('Hosts', h('div.buttons', legend(SHARES.slice(0, 2)))),
    filters(page, ['name', 'label'],
      choice(page, 'show', ['all', 'up', 'owner', 'draining', 'suspect', 'down', 'asleep'].map(one => [one, one]))),
    rows);
  page.live(event => event.kind === 'host' || event.kind === 'slot', async () => {
    const all = await readHosts();
    const found = all.filter(host =>
      (show === 'all' || standing(host) === show) && host.name.includes(name) && labels(host).includes(label) && host.name > cursor);
    patch(rows,
      table(found.slice(0, ROWS), host => host.name, [
        ['Name', host => hostLink(host.name)],
        ['State', host => badge(standing(host))],
        ['CPUs', host => `${number(host.allocated.cpus)} / ${number(host.capacity.cpus)}`, 'number'],
        ['', cpuMeter, 'gauge'],
        ['Memory', host => `${bytes(host.allocated.memoryBytes)} / ${bytes(host.capacity.memoryBytes)}`, 'number'],
        ['', memoryMeter, 'gauge'],
        ['VMs', host => host.vm.count, 'number'],
        ['Jobs', host => host.job.count, 'number'],
        ['Owner load', host => host.ownerLoad?.toFixed(2), 'number'],
        ['Heard', host => ago(host.observedAt), 'number'],
        ['Detail', host => clipped([host.reason, host.note, labels(host)].filter(Boolean).join(' · ')), 'rest'],
      ], all.length ? 'Nothing matches.' : 'No host has joined yet.'),
      pager(page, found.length > ROWS && found[ROWS - 1].name));
  });
}
