import {action} from '../actions.js';
import {path, post, send} from '../api.js';
import {h} from '../dom.js';
import {bytes, count, duration, moment, number, sum} from '../format.js';
import {formButton} from '../forms.js';
import {logView} from '../log.js';
import {isAtLeast, mayRead} from '../session.js';
import {badge, choice, detail, hostLink, link, meter, panel, standingOf, table, tone} from '../widgets.js';
import {runTime} from './jobs.js';
import {workloadPage} from './workload.js';

const LIVE = ['queued', 'held', 'starting', 'running', 'suspended'];

const CHANGES = [
  {name: 'walltimeSeconds', label: 'Walltime', kind: 'duration', usual: 'as it is'},
  {name: 'cpus', label: 'CPUs', kind: 'decimal', usual: 'as they are'},
  {name: 'memoryBytes', label: 'Memory', kind: 'size', usual: 'as it is'},
  {name: 'queue', label: 'Queue', usual: 'as it is'},
];

export default function job(page) {
  const streams = choice(page, 'stream', [['stdout', 'stdout'], ['stderr', 'stderr']]);
  const log = logView(page.signal);
  const output = panel('Output', [log.status, streams], log.text);
  output.hidden = true;
  workloadPage(page, {
    kind: 'job',
    noun: 'Job',
    actions,
    details,
    aside: job => job.counts && members(job),
    output,
    onLoad(job, route) {
      streams.hidden = !job.spec.stderr;
      // Between attempts it has no host, and shows the last one's output.
      output.hidden = !(mayRead(job) && !job.counts && job.attempt > 0);
      if (!output.hidden) log.show(`${route}/logs`, {stderr: page.query.stream === 'stderr'}, [job.attempt, job.host, job.startedAt]);
    },
  });
}

function actions({id, state, spec, counts}, route) {
  const offer = (label, warning) => action(label, `job ${id}`, `${route}/${label.toLowerCase()}`, warning);
  return [
    (state === 'queued' || counts?.queued > 0) && offer('Hold'),
    (state === 'held' || counts?.held > 0) && offer('Release'),
    LIVE.includes(state) && formButton('Change', {subject: `job ${id}`, fields: CHANGES, send: change => post(`${route}/alter`, change)}),
    state === 'running' && !counts && isAtLeast('operator') && offer('Suspend'),
    state === 'suspended' && isAtLeast('operator') && offer('Resume'),
    (state === 'failed' || counts?.failed > 0) && state !== 'cancelled'
      && action('Run again', counts ? `the failed members of job ${id}` : `job ${id}`, () => send('POST', `${route}/requeue`, {query: {failed: true}})),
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
    'Reason': detail(job, ['queued', 'held'].includes(standingOf(job)) ? null : job.reason),
    'Exit code': job.exitCode,
    'Indices': job.counts && spec.array?.indices,
    'Array': array && link(path`jobs/${array}`, array),
    'Owner': job.owner,
    'Account': spec.account,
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
    'Warnings': spec.origin?.warnings?.map(warning => h('div', warning)),
    'Directory': spec.workDir,
    'Program': program && h('pre', program),
  };
}
