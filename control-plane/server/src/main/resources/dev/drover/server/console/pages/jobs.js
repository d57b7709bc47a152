import {path} from '../api.js';
import {bytes, duration, now, number} from '../format.js';
import {ago, clipped, detail, hostLink, link, observed} from '../widgets.js';
import {listing} from './listing.js';

export const runTime = job =>
  job.startedAt && duration((job.finishedAt ? Date.parse(job.finishedAt) : now()) - Date.parse(job.startedAt));

export const memberCounts = job =>
  job.counts && Object.entries(job.counts).filter(([, n]) => n).map(([state, n]) => `${number(n)} ${state}`).join(', ');

export default function jobs(page) {
  const {array, host, show = 'all'} = page.query;
  listing(page, {
    title: array ? `Members of job ${array}` : 'Jobs',
    kind: 'job',
    create: 'Submit a job',
    groups: {
      all: null,
      waiting: 'queued,held',
      active: 'starting,running,suspended,stopping',
      succeeded: 'succeeded',
      failed: 'failed',
      cancelled: 'cancelled',
    },
    fields: ['name', 'owner', 'account', 'queue', 'host'],
    // Members that have never had a host are listed only by rising index.
    query: {brief: true, array, ...(array && {order: 'oldest', unplaced: !host && ['all', 'waiting', 'cancelled'].includes(show)})},
    whenEmpty: array ? 'It has no members.' : 'No job has been submitted yet.',
    columns: [
      ['Id', job => link(path`jobs/${job.id}`, job.id)],
      ['Name', job => clipped(job.spec.name)],
      ['State', observed],
      ['Owner', job => job.owner],
      ['Queue', job => job.spec.queue ?? 'default'],
      ['Host', job => hostLink(job.host)],
      ['CPUs', job => number(job.spec.cpus * (job.spec.tasks?.count ?? 1)), 'number'],
      ['Memory', job => job.spec.memoryBytes > 0 && bytes(job.spec.memoryBytes), 'number'],
      ['Submitted', job => ago(job.submittedAt), 'number'],
      ['Ran for', runTime, 'number'],
      ['Detail', job => clipped(detail(job, [memberCounts(job), job.reason].filter(Boolean).join('; '))), 'rest'],
    ],
  });
}
