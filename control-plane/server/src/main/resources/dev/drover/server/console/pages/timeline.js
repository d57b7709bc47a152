import {dispatches} from '../dispatches.js';
import {h, patch} from '../dom.js';
import {BACKLOG} from '../feed.js';
import {clock, count, duration, now, number, percent, sum} from '../format.js';
import {badge, choice, heading, hostLink, legend, panel, table, workLink} from '../widgets.js';
import {filters} from './listing.js';

const ROWS = 100;
const HOSTS = 10;
const COLOURS = {held: 'faint', queued: 'idle', placed: 'job', clone: 'amber', start: 'vm'};
const ON_HOST = ['placed', 'clone', 'start'];

const length = step => (step.to ?? Math.max(step.from, now())) - step.from;
const total = steps => sum(steps, length);
const took = steps => steps.length > 0 && duration(total(steps));

export default function timeline(page) {
  page.title('Timeline');
  const {kind = 'all', sort = 'latest', axis = 'length', wait = 'with', host} = page.query;
  const content = h('div.stack');
  page.root.append(
    heading('Dispatch timeline'),
    filters(page, ['host'],
      choice(page, 'kind', [['all', 'all'], ['vm', 'VMs'], ['job', 'jobs']]),
      choice(page, 'sort', [['latest', 'latest'], ['slowest', 'slowest']]),
      choice(page, 'axis', [['length', 'by length'], ['clock', 'by the clock']]),
      choice(page, 'wait', [['with', 'from the queue'], ['without', 'from placement']])),
    content);
  page.live(event => event.kind === 'job' || event.kind === 'vm', async () => {
    const all = dispatches()
      .filter(one => (kind === 'all' || one.kind === kind) && (!host || one.host === host))
      .map(one => ({...one, steps: one.steps.filter(step => wait === 'with' || ON_HOST.includes(step.name))}))
      .filter(one => one.steps.length);
    // What has reached a host comes first, or a long queue would be all that is shown.
    const measure = sort === 'slowest' ? one => total(one.steps) : one => one.steps.at(-1).from;
    const shown = all.sort((one, other) => !one.host - !other.host || measure(other) - measure(one)).slice(0, ROWS);
    patch(content, byHost(all), bars(shown, all.length, axis === 'clock'));
  });
}

function bars(shown, of, byClock) {
  const first = Math.min(...shown.map(one => one.steps[0].from));
  const offset = one => (byClock ? one.steps[0].from - first : 0);
  const span = Math.max(1, ...shown.map(one => offset(one) + total(one.steps)));
  const ticks = shown.length > 0 && h('div.ticks', [0, 0.25, 0.5, 0.75, 1].map(part =>
    h('span', byClock ? clock(first + part * span) : duration(part * span))));
  function bar(one) {
    const describe = step => `${step.name} ${duration(length(step))}`;
    return h('div.bar', {role: 'img', 'aria-label': one.steps.map(describe).join(', ')},
      h('i', {style: {width: percent(offset(one), span)}}),
      one.steps.map(step => h(`span.${COLOURS[step.name]}`, {title: describe(step), style: {width: percent(length(step), span)}})),
      one.outcome && h(one.outcome === 'failed' ? 'b.bad' : 'b.good'));
  }
  const key = legend([...Object.entries(COLOURS).map(([name, colour]) => [colour, name]), ['good', 'running']]);
  return panel('Dispatches', [of > shown.length && `${shown.length} of ${number(of)}`, key],
    table(shown, one => one.key, [
      ['Work', one => workLink(one.workload)],
      ['Host', one => hostLink(one.host)],
      ['Reached', one => badge(one.outcome ?? (one.host ? 'starting' : one.steps.at(-1).name))],
      ['Waited', one => took(one.steps.filter(step => !ON_HOST.includes(step.name))), 'number'],
      ['On the host', one => took(one.steps.filter(step => ON_HOST.includes(step.name))), 'number'],
      [ticks, bar, 'rest'],
    ], `Nothing was dispatched in the last ${number(BACKLOG)} events.`));
}

/** VMs and jobs apart, since a VM is always the slower. */
function byHost(all) {
  const groups = [...Map.groupBy(all.filter(one => one.host), one => `${one.kind} ${one.host}`)].map(([key, group]) => {
    const lengths = names => group
      .map(one => one.steps.filter(step => names.includes(step.name)))
      .filter(steps => steps.length)
      .map(total)
      .sort((one, other) => one - other);
    const median = (...names) => (sorted => sorted[Math.floor(sorted.length / 2)])(lengths(names));
    return {...group[0], key, count: group.length, median, typical: median(...ON_HOST), worst: lengths(ON_HOST).at(-1)};
  }).sort((one, other) => other.typical - one.typical);
  if (!groups.length) return null;
  const bar = group => h('div.bar', ON_HOST.filter(name => group.median(name) != null).map(name =>
    h(`span.${COLOURS[name]}`, {style: {width: percent(group.median(name), groups[0].typical)}})));
  return panel('Slowest hosts', 'The median of each step, from placed to running',
    table(groups.slice(0, HOSTS), group => group.key, [
      ['Host', group => hostLink(group.host)],
      ['Work', group => count(group.count, group.kind === 'vm' ? 'VM' : 'job')],
      ['Placed', group => duration(group.median('placed')), 'number'],
      ['Clone', group => duration(group.median('clone')), 'number'],
      ['Start', group => duration(group.median('start')), 'number'],
      ['Worst in all', group => duration(group.worst), 'number'],
      ['', bar, 'rest'],
    ]));
}
