import {list, path} from '../api.js';
import {h, patch} from '../dom.js';
import {count, number} from '../format.js';
import {clipped, empty, heading, hostLink, legend, link, panel, table, tone, workLink} from '../widgets.js';
import {filters} from './listing.js';

const MOST_ROWS = 100;
const MOST_HOSTS = 100;
const MOST_LEASES = 200;

/** So that colour is not all that tells the states apart. */
const MARKS = {joined: '✓', joining: '↑', leaving: '↓', failed: '✕', left: '–'};

export const concernsLeases = event => event.kind === 'lockspace' || event.kind === 'membership';

const lockspaceLink = name => link(path`lockspaces/${name}`, name);

export default function lockspaces(page) {
  page.title('Lockspaces');
  const {name = '', host = ''} = page.query;
  const content = h('div.stack');
  page.root.append(heading('Lockspaces'), filters(page, ['name', 'host']), content);
  page.live(concernsLeases, async () => {
    const [all, leases] = await Promise.all([list('lockspaces'), list('leases')]);
    const found = all.items.filter(lockspace => lockspace.name.includes(name));
    patch(content,
      all.items.length
        ? grid(found, host)
        : panel('Members', null, empty('There are no lockspaces. Make one with ', h('code', 'drover lockspace create'), '.')),
      leaseTable(leases.items.filter(lease =>
        lease.lockspace.includes(name) && (!host || lease.holders.some(holder => holder.host.includes(host))))));
  });
}

function grid(lockspaces, hostFilter) {
  const allHosts = [...new Set(lockspaces.flatMap(({members}) => members.map(({host}) => host)))]
    .filter(host => host.includes(hostFilter))
    .sort(new Intl.Collator('en', {numeric: true}).compare);
  const hosts = allHosts.slice(0, MOST_HOSTS);
  const rows = lockspaces.slice(0, MOST_ROWS)
    .map(lockspace => ({...lockspace, byHost: new Map(lockspace.members.map(member => [member.host, member]))}));
  const cut = rows.length < lockspaces.length || hosts.length < allHosts.length;
  return panel('Members', [
    cut && `Part of ${count(lockspaces.length, 'lockspace')} on ${count(allHosts.length, 'host')}: filter for the rest`,
    legend([['good', 'joined (a number counts leases held)'], ['busy', 'joining or leaving'], ['warn', 'stale'], ['bad', 'failed'], ['idle', 'left']]),
  ], table(rows, row => row.name, [
    ['Lockspace', row => lockspaceLink(row.name)],
    ['Leases', row => number(row.leases), 'number'],
    ...hosts.map(host => [hostLink(host), row => seat(row.byHost.get(host)), hosts.length > 12 ? 'seat.turned' : 'seat']),
    ['Path', row => clipped(row.path), 'rest'],
  ], 'Nothing matches.'));
}

function seat(member) {
  if (!member) return null;
  const label = [`${member.host}: ${member.state}`, member.staleReason, member.reason, ...member.holdings.map(held => `${held.lease} for ${held.workload}`)]
    .filter(Boolean).join('\n');
  // A failure is the worse news, so it keeps its own mark.
  const stale = member.staleReason && member.state !== 'failed';
  return h(`span.mark.${stale ? 'warn' : tone(member.state)}`, {role: 'img', title: label, 'aria-label': label},
    stale ? '?' : (member.state === 'joined' && member.holdings.length) || MARKS[member.state]);
}

export function leaseTable(leases) {
  const shown = leases.toSorted((one, other) => other.holders.length - one.holders.length).slice(0, MOST_LEASES);
  const holder = ({workload, host, shared, staleReason}) =>
    h('div', workLink(workload), ' on ', hostLink(host), shared && ', shared', staleReason && h('small', ` (${staleReason})`));
  return panel('Leases', shown.length < leases.length && `${shown.length} of ${number(leases.length)}, those held first`,
    table(shown, lease => lease.name, [
      ['Lease', lease => link(path`lockspaces/${lease.lockspace}`, lease.name)],
      ['Held by', lease => (lease.holders.length ? lease.holders.map(holder) : h('small', 'nobody in this cluster'))],
      ['Offset', lease => number(lease.offsetBytes), 'number'],
      ['Path', lease => clipped(lease.path), 'rest'],
    ], 'No leases.'));
}
