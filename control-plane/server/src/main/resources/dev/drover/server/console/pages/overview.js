import {action} from '../actions.js';
import {get, list} from '../api.js';
import {h, patch} from '../dom.js';
import {bytes, count, number, sum} from '../format.js';
import {isAtLeast} from '../session.js';
import {queueChart, throughputChart} from '../trends.js';
import {badge, choice, heading, meter, panel} from '../widgets.js';
import {attention, readTroubles} from './attention.js';
import {hostMap, readHosts} from './host-map.js';
import {latest} from './latest.js';

const SPANS = [['5', '5 min'], ['15', '15 min'], ['60', '1 hour']];

export default function overview(page) {
  page.title('Overview');
  patch(page.root, heading('Overview'));
  const minutes = Number(SPANS.find(([value]) => value === page.query.minutes)?.[0] ?? SPANS[0][0]);
  page.live(() => true, async () => {
    const [hosts, scheduler, trends, queues, troubles] =
      await Promise.all([readHosts(), get('scheduler'), get('trends'), list('queues'), readTroubles()]);
    patch(page.root,
      heading('Overview', scheduler.paused && badge('paused'), h('div.buttons',
        choice(page, 'minutes', SPANS),
        isAtLeast('operator') && (scheduler.paused
          ? action('Resume the scheduler', '', 'scheduler/resume')
          : action('Pause the scheduler', '', 'scheduler/pause', 'Nothing more is placed until it is resumed. Running work goes on.')))),
      figures(hosts, trends.queue.at(-1), queues.items),
      h('div.columns.wide-first',
        h('div.stack', hostMap(hosts), queueChart(trends, minutes), throughputChart(trends, minutes)),
        h('div.stack', attention(hosts, scheduler, troubles), latest())));
  });
}

function figures(hosts, waiting, queues) {
  const up = hosts.filter(host => host.state === 'up');
  const [cpus, memory] = ['cpus', 'memoryBytes']
    .map(name => ({given: sum(up, host => host.allocated[name]), all: sum(up, host => host.capacity[name])}));
  const figure = (address, label, value, note, gauge) =>
    h('a.panel.figure', {href: `#/${address}`}, h('span', label), h('div', h('strong', value), h('small', note)), gauge);
  const partial = hosts.some(host => host.unsorted > 0);
  function stale(kind) {
    const slots = sum(hosts, host => host[kind].stale);
    return slots > 0 && `${number(slots)} stale`;
  }
  return h('div.figures',
    figure('hosts', 'Hosts up', number(up.length), `of ${number(hosts.length)}`),
    figure('hosts', 'CPUs allocated', number(cpus.given, 1), `of ${number(cpus.all, 1)}`,
      meter(cpus.all, [['busy', cpus.given]], 'CPUs allocated')),
    figure('hosts', 'Memory allocated', bytes(memory.given), `of ${bytes(memory.all)}`,
      meter(memory.all, [['busy', memory.given]], 'Memory allocated')),
    figure('vms?show=active', 'VMs on hosts', number(sum(hosts, host => host.vm.count)), [partial && 'or more', stale('vm')].filter(Boolean).join(', ')),
    figure('jobs?show=active', 'Jobs running', number(sum(queues, queue => queue.running)), stale('job')),
    figure('jobs?show=waiting', 'Waiting for a host', count(waiting.jobs, 'job'), `and ${count(waiting.vms, 'VM')}`));
}
