// @ts-check
import {notify} from '../actions.js';
import {path, post} from '../api.js';
import {h, patch} from '../dom.js';
import {namesIn} from '../fields.js';
import {createEach, pageForm} from '../forms.js';

/** @import {Field} from '../fields.js' */
/** @import {Progress} from '../forms.js' */
/** @import {Item, Page} from '../types.js' */

const MOST_BYTES = 700 * 1024;

/** @type {Field[]} */
const FIELDS = [
  {name: 'text', label: 'Script', kind: 'script', required: true, hint: 'Commands, a script with #SBATCH or #PBS lines, or an HTCondor file'},
  {name: 'file', label: 'Or read it from a file', kind: 'file'},
  {name: 'directory', label: 'Directory', hint: 'The full path in which you would run sbatch or qsub'},
  {name: 'name', label: 'Name', hint: 'This and the fields below replace what the script says'},
  {name: 'queue', label: 'Queue', choices: namesIn('queues'), usual: 'default'},
  {name: 'account', label: 'Account', choices: namesIn('accounts'), usual: 'your default'},
  {name: 'array.indices', label: 'Array', hint: 'Such as 1-100, or 1-100%10 for ten at a time'},
  {name: 'cpus', label: 'CPUs', kind: 'decimal', hint: 'May be a fraction, such as 0.5'},
  {name: 'memoryBytes', label: 'Memory', kind: 'size', hint: 'Such as 2G'},
  {name: 'gpus', label: 'GPUs', kind: 'whole'},
  {name: 'walltimeSeconds', label: 'Walltime', kind: 'duration', hint: 'Such as 1h30m'},
  {name: 'requirements', label: 'Requirements'},
  {name: 'rerunnable', label: 'It may be stopped and run again', kind: 'flag'},
  {name: 'held', label: 'Hold it until it is released', kind: 'flag'},
];

/** @param {string} text */
function arraySpec(text) {
  const [, indices, most] = /^([^%]+)(?:%([1-9]\d{0,8}))?$/.exec(text) ?? [];
  if (!indices) throw new Error(`Array: '${text}' cannot be read. Write it like 1-100, or 1-100%10 for ten at a time.`);
  return {indices, maxRunning: most && Number(most)};
}

/** @param {Page} page */
export default function submitJob(page) {
  const warned = h('div.warnings', {role: 'alert'});
  /** The warnings that have been shown. */
  let seen = '[]';
  /** A file's bytes, which need not be UTF-8, until its text is edited. @type {Item | null} */
  let upload = null;

  /** @param {Item} given @param {Progress} progress */
  async function create({text, directory, array, ...options}, progress) {
    const {specs, warnings} = await post('job-files', {
      ...(upload ?? {text}),
      directory,
      options: {...options, file: undefined, array: array && arraySpec(array.indices)},
    });
    patch(warned, warnings.length > 0 && [
      h('strong', 'Nothing is submitted yet. Read these, and press Submit again to go on.'),
      h('ul', warnings.map((/** @type {string} */ warning) => h('li', warning))),
    ]);
    if (warnings.length && JSON.stringify(warnings) !== seen) {
      seen = JSON.stringify(warnings);
      return null;
    }
    const job = await createEach(progress, 'jobs', specs);
    return specs.length > 1 || !job ? 'jobs' : path`jobs/${job.id}`;
  }

  const form = pageForm(page, {title: 'Submit a job', verb: 'Submit', back: 'jobs', fields: FIELDS, create});
  form?.querySelector('.problem')?.before(warned);
  form?.text.addEventListener('input', () => (upload = null));
  form?.file.addEventListener('change', async () => {
    /** @type {File | undefined} */
    const file = form.file.files[0];
    if (!file) return;
    if (file.size > MOST_BYTES) {
      form.file.value = '';
      notify(`${file.name} is too large for a script. Choose another file.`, 'bad');
      return;
    }
    form.text.value = await file.text();
    form.dispatchEvent(new Event('input'));
    upload = {name: file.name, base64: btoa(Array.from(new Uint8Array(await file.arrayBuffer()), byte => String.fromCharCode(byte)).join(''))};
  });
}
