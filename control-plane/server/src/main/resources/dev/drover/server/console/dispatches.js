// Folds the feed into dispatches: each is one journey of a job or a VM from the queue to running, or to its failure.

import {on} from './bus.js';

const MOST = 2000;
const MOST_STEPS = 50;
const WAITING = {queued: 'queued', pending: 'queued', held: 'held'};
const STEP_AFTER = {placed: 'placed', cloneStarted: 'clone', cloneFinished: 'start'};
const OVER = ['running', 'succeeded', 'failed', 'cancelled', 'stopped', 'deleted'];

/** By `job/41` or `vm/7`. */
const underWay = new Map();
let finished = [];

on('gap', () => {
  underWay.clear();
  finished = [];
});

on('event', event => {
  if (event.kind !== 'job' && event.kind !== 'vm') return;
  const workload = `${event.kind}/${event.id}`;
  const step = WAITING[event.state] ?? (event.kind === 'job' && event.type === 'placed' ? 'start' : STEP_AFTER[event.type]);
  if (step && !underWay.has(workload)) {
    if (underWay.size >= MOST) forgetOne();
    underWay.set(workload, {key: event.position, workload, kind: event.kind, steps: []});
  }
  const dispatch = underWay.get(workload);
  if (!dispatch) return;
  const last = dispatch.steps.at(-1);
  // Some times are the host's and some the server's, so one may seem to come before the last.
  const time = Math.max(Date.parse(event.at), last?.from ?? 0);
  if (step && step !== last?.name) {
    if (last) last.to = time;
    dispatch.steps = [...dispatch.steps.slice(-MOST_STEPS), {name: step, from: time}];
    dispatch.host = WAITING[event.state] ? null : event.host;
  } else if (!step && OVER.includes(event.state)) {
    underWay.delete(workload);
    last.to = time;
    // What never had a host is an array, or was cancelled in the queue.
    if (dispatch.host) finished.push({...dispatch, outcome: event.state});
    if (finished.length > MOST) finished.shift();
  }
});

/** One that still waits, if there is one: a long queue must not push out what is on its way to a host. */
function forgetOne() {
  for (const [workload, dispatch] of underWay) {
    if (!dispatch.host) return underWay.delete(workload);
  }
  return underWay.delete(underWay.keys().next().value);
}

/** The last step of one that is under way has no end. */
export const dispatches = () => [...finished, ...underWay.values()];
