import {action} from '../actions.js';
import {list} from '../api.js';
import {chart} from '../chart.js';
import {h, patch} from '../dom.js';
import {bytes, count, now, number, sum} from '../format.js';
import {isAtLeast} from '../session.js';
import {depthsSince, readScheduler, throughput, throughputKnownSince} from '../trends.js';
import {badge, choice, heading, legend, meter, panel} from '../widgets.js';
import {attention, readTroubles} from './attention.js';
import {hostMap, readHosts} from './host-map.js';
import {latest} from './latest.js';

const SPANS = [['5', '5 min'], ['15', '15 min'], ['60', '1 hour']];

export default function overview(page) {
  page.title('Overview');
  patch(page.root, heading('Overview'));
  const minutes = Number(SPANS.find(([value]) => value === page.query.minutes)?.[0] ?? SPANS[0][0]);
  page.live(() => true, async () => {
    const [hosts, scheduler, queues, troubles] =
      await Promise.all([readHosts(), readScheduler(), list('queues'), readTroubles()]);
    patch(page.root,
      heading('Overview', scheduler.paused && badge('paused'), h('div.buttons',
        choice(page, 'minutes', SPANS),
        isAtLeast('operator') && (scheduler.paused
          ? action('Resume the scheduler', '', 'scheduler/resume')
          : action('Pause the scheduler', '', 'scheduler/pause', 'Nothing more is placed until it is resumed. Running work goes on.')))),
      figures(hosts, scheduler, queues.items),
      h('div.columns.wide-first',
        h('div.stack', hostMap(hosts), depthChart(minutes), throughputChart(minutes)),
        h('div.stack', attention(hosts, scheduler, troubles), latest())));
  });
}

function figures(hosts, scheduler, queues) {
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
    figure('jobs?show=waiting', 'Waiting for a host', count(scheduler.waitingJobs, 'job'), `and ${count(scheduler.waitingVms, 'VM')}`));
}

const key = series => legend(series.map(({colour, label}) => [colour, label]));

function depthChart(minutes) {
  const to = now();
  const from = to - minutes * 60_000;
  const depths = depthsSince(from);
  const series = [
    {colour: 'vm', label: 'VMs waiting', points: depths.map(([time, , vms]) => [time, vms])},
    {colour: 'job', label: 'jobs waiting', points: depths.map(([time, jobs]) => [time, jobs])},
  ];
  const watchedBefore = depthsSince(from - 60_000).length > depths.length;
  return panel('Queue depth', [h('span', 'An array counts as 256 at most'), key(series)],
    chart({series, from, to, knownSince: watchedBefore ? from : depths[0]?.[0]}));
}

function throughputChart(minutes) {
  const column = minutes * 1000;
  const to = Math.ceil(now() / column) * column;
  const from = to - 60 * column;
  const series = [['job', 'succeeded', 'jobs succeeded'], ['bad', 'failed', 'failed'], ['vm', 'booted', 'VMs started']]
    .map(([colour, outcome, label]) => {
      const points = throughput(outcome, from, to, column);
      return {colour, points, label: `${number(sum(points, ([, value]) => value))} ${label}`};
    });
  return panel(`Throughput per ${minutes} s`, key(series), chart({series, from, to, column, knownSince: throughputKnownSince()}));
}
