// What the pages of a job and of a VM share.

import {get, list, path} from '../api.js';
import {chart} from '../chart.js';
import {h, patch} from '../dom.js';
import {bytes, duration, moment, number} from '../format.js';
import {mayChange} from '../session.js';
import {empty, facts, heading, history, hostLink, observed, panel, table} from '../widgets.js';

const WAITING = ['queued', 'pending', 'held'];
const ON_A_HOST = ['running', 'suspended', 'migrating', 'stopping'];

/** A missing part is not worth the whole page: the work may have moved on between two requests. */
const optional = request => request.catch(() => null);

/** `aside` may take the load's place. `output` stays as it is from one load to the next, and `more` is drawn below it. */
export function workloadPage(page, {kind, noun, actions, details, aside, output, more, onLoad}) {
  const [above, below] = [h('div.stack', heading(`${noun} ${page.id}`)), h('div.stack')];
  page.title(`${noun} ${page.id}`);
  page.root.append(above, output, below);

  page.live(event => event.kind === kind && event.id.split('.')[0] === page.id.split('.')[0], async () => {
    const work = await get(path`${kind}s/${page.id}`);
    // The address may hold a name, which could come to mean other work.
    const route = path`${kind}s/${work.id}`;
    const waits = WAITING.includes(work.state) || work.counts?.queued > 0 || work.counts?.held > 0;
    const [events, why, slot] = await Promise.all([
      list(`${route}/events`, {}, 1000),
      waits && mayChange(work) && optional(get(`${route}/why`)),
      ON_A_HOST.includes(work.state) && work.slot && optional(get(`slots/${work.slot}`)),
    ]);
    patch(above,
      heading([`${noun} ${work.id} `, h('bdi', work.spec.name)], observed(work),
        h('div.buttons', mayChange(work) && actions(work, route))),
      h('div.columns',
        panel('Details', null, facts(details(work))),
        h('div.stack', aside?.(work) || (!waits && load(slot?.workload === `${kind}/${work.id}` && slot)), waits && whyItWaits(work, why))));
    patch(below, more?.(work, route), history(events));
    onLoad(work, route);
  });
}

function whyItWaits(work, why) {
  const reason = why?.reason ?? work.reason;
  return panel(work.counts ? 'Why members wait' : 'Why it waits', null,
    facts({
      'Reason': reason ?? (work.state === 'held' || work.counts?.held ? 'It is held.' : why ? 'It waits for its turn.' : 'Only its owner and operators are told.'),
      'Place in line': number(why?.placeInLine),
      'Estimated start': moment(why?.estimatedStartAt),
    }),
    why?.rulings?.length > 0 && table(why.rulings, ruling => ruling.cause, [
      ['Hosts', ruling => number(ruling.count), 'number'],
      ['Why not', ruling => ruling.cause, 'prose'],
      ['Such as', ruling => ruling.hosts.map(host => [hostLink(host), ' ']), 'prose'],
    ]));
}

function load(slot) {
  if (!slot?.samples?.length) {
    return panel('Load', null, empty(slot ? 'No sample has come yet.' : 'It is plotted while the work runs.'));
  }
  const to = Date.parse(slot.samples.at(-1).at);
  const from = Math.min(Date.parse(slot.samples[0].at), to - 60_000);
  const plot = (colour, label, name, scale) => [
    h('h3', label),
    chart({series: [{colour, label, points: slot.samples.map(sample => [Date.parse(sample.at), sample[name]])}], from, to, ...scale}),
  ];
  const unit = slot.memoryBytes > 1 << 30 ? 1 << 30 : 1 << 20;
  return panel('Load', slot.cpuSeconds != null && `${duration(slot.cpuSeconds * 1000)} of CPU time`, h('div.small-charts',
    plot('job', `CPUs: ${number(slot.load)} used, of ${number(slot.resources.cpus)}`, 'load', {least: slot.resources.cpus}),
    plot('vm', `Memory: ${bytes(slot.memoryBytes ?? 0)}`, 'memoryBytes', {least: unit, unit, format: bytes})));
}
