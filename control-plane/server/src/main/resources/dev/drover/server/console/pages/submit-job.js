import {list, path, post} from '../api.js';
import {h, patch} from '../dom.js';
import {MIB, amount, checkbox, field, form, input, numeric, options, scaled} from '../form.js';
import {heading} from '../widgets.js';

export default function submitJob(page) {
  page.title('Submit a job');
  const queue = h('select', {name: 'queue'});
  page.root.append(heading('Submit a job'), form(page, {verb: 'Submit', back: 'jobs', create},
    field('Commands', h('textarea', {name: 'program', rows: 6, required: true, autofocus: true, spellcheck: 'false'}),
      'Run by sh, unless the first line starts with #!'),
    field('Name', input('name')),
    field('Queue', queue),
    field('Array', input('array', {placeholder: 'such as 1-100'})),
    field('CPUs', amount('cpus'), 'May be a fraction'),
    field('Memory, MiB', amount('memory')),
    field('GPUs', amount('gpus', {step: 1})),
    field('Walltime, minutes', amount('walltime')),
    field('Directory', input('workDir')),
    field('Requirements', input('requirements')),
    checkbox('held', 'Hold it until it is released')));
  page.live(event => event.kind === 'rules', async () => {
    const names = (await list('queues')).items.map(({name}) => name);
    patch(queue, options(names.sort((one, other) => (other === 'default') - (one === 'default'))));
  });
}

async function create(values, key) {
  const program = (values.program ?? '').replaceAll('\r\n', '\n');
  const job = await post('jobs', {
    ...(program.startsWith('#!') ? {script: program} : {command: ['sh', '-c', program]}),
    name: values.name,
    queue: values.queue,
    array: values.array && {indices: values.array},
    cpus: numeric(values.cpus),
    memoryBytes: scaled(values.memory, MIB),
    gpus: numeric(values.gpus),
    walltimeSeconds: scaled(values.walltime, 60),
    workDir: values.workDir,
    requirements: values.requirements,
    held: Boolean(values.held),
  }, key);
  return path`jobs/${job.id}`;
}
