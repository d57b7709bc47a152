import {list} from '../api.js';
import {h, patch} from '../dom.js';
import {bytes, now, number, sum} from '../format.js';
import {choice, heading, legend, link, meter, panel, table} from '../widgets.js';

const PERIODS = [['30', '30 days'], ['7', '7 days'], ['1', 'today'], ['all', 'all time']];
const MOST_USERS = 500;

const hours = value => value.toLocaleString('en', {minimumFractionDigits: 2, maximumFractionDigits: 2});
const within = (used, limit, show) => (limit == null ? show(used) : `${show(used)} / ${show(limit)}`);
const userLink = ({user}) => link('jobs', user, {owner: user});

export default function usage(page) {
  page.title('Usage');
  const days = Number(page.query.days ?? PERIODS[0][0]);
  const content = h('div.stack');
  page.root.append(heading('Usage', h('div.buttons', choice(page, 'days', PERIODS))), content);
  page.live(event => event.kind === 'rules', async () => {
    const from = days > 0 ? new Date(now() - (days - 1) * 86_400_000).toISOString().slice(0, 10) : null;
    const [spent, quotas] = await Promise.all([list('usage', {by: 'user,kind', from}), list('quotas', {}, MOST_USERS)]);
    patch(content, byUser(spent.items, from), panel('Held now, and quotas', null,
      table(quotas.items.filter(quota => quota.user !== 'default'), quota => quota.user, [
        ['User', userLink],
        ['CPUs', quota => within(quota.allocated.cpus, quota.spec.cpus, number), 'number'],
        ['Memory', quota => within(quota.allocated.memoryBytes, quota.spec.memoryBytes, bytes), 'number'],
        ['VMs', quota => within(quota.vms, quota.spec.vms, number), 'number'],
        ['Share', quota => quota.spec.share, 'number'],
        ['Recent CPU hours', quota => hours(quota.recentCpuHours), 'number'],
        ['', () => null, 'rest'],
      ], 'Nobody holds anything.')));
  });
}

function byUser(spent, from) {
  const users = [...Map.groupBy(spent, row => row.user)]
    .map(([user, rows]) => ({user, of: (name, kind) => sum(rows, row => (!kind || row.kind === kind ? row[name] : 0))}))
    .sort((one, other) => other.of('allocatedCpuHours') - one.of('allocatedCpuHours'))
    .slice(0, MOST_USERS);
  const column = (title, name) => [title, user => hours(user.of(name)), 'number'];
  return panel('By user', [from && `Since ${from}, UTC`, legend([['vm', 'VMs'], ['job', 'jobs']])],
    table(users, ({user}) => user, [
      ['User', userLink],
      column('CPU hours given', 'allocatedCpuHours'),
      column('CPU hours used', 'usedCpuHours'),
      column('GiB hours', 'memoryGibHours'),
      column('GPU hours', 'gpuHours'),
      ['', user => meter(users[0].of('allocatedCpuHours'),
        ['vm', 'job'].map(kind => [kind, user.of('allocatedCpuHours', kind)]), 'CPU hours given'), 'rest'],
    ], 'Nothing ran in this period.'));
}
