// What an operator should look at now, the worst first.

import {get, list, path} from '../api.js';
import {h} from '../dom.js';
import {age, count, now} from '../format.js';
import {empty, hostLink, link, panel, workLink} from '../widgets.js';

const MOST = 8;
const FEW = 3;
const MOST_ROUNDS = 5;
const LONG_WAIT = 5 * 60_000;

export async function readTroubles() {
  const [failedJobs, failedVms, queued, pending, lockspaces, images, unplaceable] = await Promise.all([
    readFailedJobs(),
    get('vms', {state: 'failed', order: 'newest', limit: FEW}),
    get('jobs', {state: 'queued', brief: true, limit: 200}),
    get('vms', {state: 'pending', limit: 1}),
    list('lockspaces', {}, 500),
    list('images', {}, 500),
    readUnplaceable(),
  ]);
  return {failedJobs, failedVms, queued, pending, lockspaces, images, unplaceable};
}

/** The few that failed last. The server lists by id, so each further round asks only for those that failed no earlier than these. */
async function readFailedJobs() {
  const query = {state: 'failed', finishedWithinSeconds: 3600, order: 'newest', brief: true};
  const latest = ({items}) => items.toSorted((one, other) => Date.parse(other.finishedAt) - Date.parse(one.finishedAt)).slice(0, FEW);
  const first = await get('jobs', {...query, limit: FEW});
  let page = first;
  for (let round = 0; page.next && round < MOST_ROUNDS; round++) {
    page = await get('jobs', {...query, since: latest(page).at(-1)?.finishedAt, limit: 200});
  }
  return {items: latest(page), next: first.next};
}

async function readUnplaceable() {
  const {work} = await get('scheduler/unplaceable');
  return Promise.all(work.slice(0, FEW).map(async name => [name.split('/')[0], await get(name.replace('/', 's/'))]));
}

/** Since when it could have started. One that waits for other jobs is doing as it was told. */
const dueAt = (work, since) => (work.spec.dependencies?.length ? Infinity : Math.max(Date.parse(work[since]), Date.parse(work.spec.notBefore) || 0));

export function attention(hosts, scheduler, troubles) {
  const items = [...find(hosts, scheduler, troubles)].sort(([one], [other]) => (other === 'bad') - (one === 'bad'));
  return panel('Needs attention', items.length > MOST && `${MOST} of ${items.length}`,
    items.length
      ? h('ul.attention', items.slice(0, MOST).map(([tone, what, why]) =>
        h(`li.${tone}`, h('div.clipped', what), why && h('small.clipped', {title: why}, why))))
      : empty('Nothing needs attention.'));
}

const named = (kind, work) => [workLink(`${kind}/${work.id}`), work.spec.name && [' ', h('bdi.clipped.short', work.spec.name)]];

function* find(hosts, scheduler, {failedJobs, failedVms, queued, pending, lockspaces, images, unplaceable}) {
  if (scheduler.paused) yield ['warn', 'The scheduler is paused', 'Nothing is placed until it is resumed.'];
  for (const host of hosts) {
    const it = what => [hostLink(host.name), ` ${what}`];
    if (host.state === 'down') yield ['bad', it('is down'), host.reason];
    else if (host.state === 'suspect') yield ['warn', it('is not answering'), host.reason];
    else if (host.hypervisorFault) yield ['bad', it('cannot reach its libvirtd'), host.reason];
    else if (host.failing.length) yield ['bad', it('keeps failing to launch work'), host.reason];
    else if (host.draining) yield ['warn', it('is draining'), host.note];
    else if (host.slowLink) yield ['warn', it('has a slow link')];
  }
  for (const member of lockspaces.items.flatMap(lockspace => lockspace.members)) {
    if (member.state !== 'failed') continue;
    yield ['bad', [hostLink(member.host), ' has failed in ', link(path`lockspaces/${member.lockspace}`, member.lockspace)], member.reason];
  }
  for (const image of images.items) {
    if (image.copies === 0) yield ['bad', ['The image ', h('bdi', image.name), ' is missing'], image.reason];
  }
  for (const vm of failedVms.items) yield ['bad', [named('vm', vm), ' has failed'], vm.reason];
  if (failedVms.next) yield ['bad', link('vms', `Over ${count(FEW, 'VM')} have failed`, {show: 'failed'})];
  for (const [kind, work] of unplaceable) yield ['warn', [named(kind, work), ' can never start as the cluster stands'], work.reason];
  for (const [kind, waiting, since] of [['job', queued.items, 'submittedAt'], ['vm', pending.items, 'createdAt']]) {
    // One that has run before has not been waiting since it was made.
    const work = waiting.find(one => !one.startedAt && !one.attempt && now() - dueAt(one, since) > LONG_WAIT
      && !unplaceable.some(([other, {id}]) => other === kind && id === one.id));
    if (work) yield ['warn', [named(kind, work), ` has waited ${age(dueAt(work, since))}`], work.reason];
  }
  for (const job of failedJobs.items) yield ['warn', [named('job', job), ` failed ${age(job.finishedAt)} ago`], job.reason];
  if (failedJobs.next) yield ['warn', link('jobs', `Over ${count(FEW, 'job')} failed in the last hour`, {show: 'failed'})];
}
