import {action} from '../actions.js';
import {path} from '../api.js';
import {h} from '../dom.js';
import {bytes, count, duration, moment, number, sum} from '../format.js';
import {badge, choice, detail, hostLink, link, meter, panel, table, tone} from '../widgets.js';
import {runTime} from './jobs.js';
import {workloadPage} from './workload.js';

const LIVE = ['queued', 'held', 'starting', 'running', 'suspended'];

export default function job(page) {
  const streams = choice(page, 'stream', [['stdout', 'stdout'], ['stderr', 'stderr']]);
  workloadPage(page, {
    kind: 'job',
    noun: 'Job',
    actions,
    details,
    aside: job => job.counts && members(job),
    logTitle: 'Output',
    logControls: streams,
    output: (job, route) => !job.counts && [`${route}/logs`, {stderr: page.query.stream === 'stderr'}],
    onLoad: job => (streams.hidden = !job.spec.stderr),
  });
}

function actions({id, state, spec, counts}, route) {
  const offer = (label, warning) => action(label, `job ${id}`, `${route}/${label.toLowerCase()}`, warning);
  return [
    state === 'queued' && offer('Hold'),
    state === 'held' && offer('Release'),
    state === 'running' && !counts && spec.rerunnable && offer('Requeue', 'It is stopped, and runs again from its start.'),
    LIVE.includes(state) && offer('Cancel', `It ends${counts ? ', with all its members,' : ''} and cannot be resumed.`),
  ];
}

function members(array) {
  const counts = Object.entries(array.counts).filter(([, n]) => n);
  const all = sum(counts, ([, n]) => n);
  return panel('Members', link('jobs', 'List them', {array: array.id}),
    table(counts, ([state]) => state, [
      ['State', ([state]) => badge(state)],
      ['Members', ([, n]) => number(n), 'number'],
      ['', ([state, n]) => meter(all, [[tone(state), n]], `${number(n)} of ${number(all)}`), 'rest'],
    ]));
}

const quoted = word => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function details(job) {
  const {spec} = job;
  const program = spec.script ?? spec.command?.map(quoted).join(' ');
  const array = job.id.includes('.') && job.id.split('.')[0];
  return {
    'Reason': detail(job, ['queued', 'held'].includes(job.state) ? null : job.reason),
    'Exit code': job.exitCode,
    'Indices': job.counts && spec.array?.indices,
    'Array': array && link(path`jobs/${array}`, array),
    'Owner': job.owner,
    'Queue': spec.queue ?? 'default',
    'Host': (job.hosts ?? [job.host]).filter(Boolean).map(host => [hostLink(host), ' ']),
    'Attempt': job.attempt > 1 && job.attempt,
    'Asks for': [
      spec.cpus && count(spec.cpus, 'CPU'),
      spec.memoryBytes && bytes(spec.memoryBytes),
      spec.gpus && count(spec.gpus, 'GPU'),
      spec.tasks ? `in ${spec.tasks.count} tasks` : spec.nodes > 1 && `on each of ${spec.nodes} hosts`,
      spec.walltimeSeconds && `for ${duration(spec.walltimeSeconds * 1000)}`,
    ].filter(Boolean).join(', '),
    'Requires': spec.requirements,
    'Leases': spec.leases?.map(use => use.lease).join(', '),
    'Submitted': moment(job.submittedAt),
    'Started': moment(job.startedAt),
    'Finished': moment(job.finishedAt),
    'Ran for': runTime(job),
    'Used': job.usage && `${duration(job.usage.cpuSeconds * 1000)} of CPU time, and at most ${bytes(job.usage.maxMemoryBytes)}`,
    'Directory': spec.workDir,
    'Program': program && h('pre', program),
  };
}
