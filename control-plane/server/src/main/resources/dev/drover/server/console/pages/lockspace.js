import {get, list, path} from '../api.js';
import {h, patch} from '../dom.js';
import {bytes, duration, number} from '../format.js';
import {ago, badge, clipped, detail, facts, heading, history, hostLink, observed, panel, table} from '../widgets.js';
import {concernsLeases, leaseTable} from './lockspaces.js';

export default function lockspace(page) {
  const route = path`lockspaces/${page.id}`;
  page.title(page.id);
  patch(page.root, heading(`Lockspace ${page.id}`));
  page.live(concernsLeases, async () => {
    const [lockspace, leases, events] = await Promise.all([get(route), list('leases'), list(`${route}/events`, {}, 1000)]);
    patch(page.root,
      heading(`Lockspace ${lockspace.name}`),
      h('div.columns',
        panel('Details', null, facts({
          'Path': lockspace.path,
          'Offset': number(lockspace.offsetBytes),
          'Geometry': `Sectors of ${bytes(lockspace.geometry.sectorBytes)}, for ${number(lockspace.geometry.mostHosts)} hosts`,
          'I/O timeout': `${lockspace.ioTimeoutSeconds} s`,
          'Watchdog': `${lockspace.watchdogSeconds} s`,
          'Takeover': lockspace.softwareFence ? 'The software fence is trusted' : 'Needs a watchdog',
          'Stale': lockspace.staleReason,
        })),
        panel('On the disk', lockspace.observedAt && h('span', 'Scanned ', ago(lockspace.observedAt)),
          table(lockspace.disk, host => host.hostId, [
            ['Host id', host => host.hostId, 'number'],
            ['State', host => badge(host.state)],
            ['Generation', host => host.generation, 'number'],
            ['Name', host => clipped(host.name), 'rest'],
          ], 'No member has scanned it.'))),
      panel('Members', null, table(lockspace.members, member => member.host, [
        ['Host', member => hostLink(member.host)],
        ['State', observed],
        ['Host id', member => member.hostId, 'number'],
        ['Generation', member => member.generation, 'number'],
        ['Renewal age', member => duration(member.renewalAgeMillis), 'number'],
        ['I/O', member => duration(member.ioMillis), 'number'],
        ['Fence', member => (member.watchdog ? 'watchdog' : 'software')],
        ['Reason', member => clipped(detail(member, member.reason)), 'rest'],
      ], 'No host has joined it.')),
      leaseTable(leases.items.filter(lease => lease.lockspace === lockspace.name)),
      history(events));
  });
}
