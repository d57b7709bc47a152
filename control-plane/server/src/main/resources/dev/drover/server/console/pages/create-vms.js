// @ts-check
import {get, path} from '../api.js';
import {namesIn} from '../fields.js';
import {createEach, pageForm} from '../forms.js';
import {VM_FIELDS, vmSpec} from './vm-spec.js';

/** @import {Progress} from '../forms.js' */
/** @import {Item, Page} from '../types.js' */

const MOST = 100;

/** @param {Page} page */
export default function createVms(page) {
  pageForm(page, {
    title: 'Create VMs',
    verb: 'Create',
    back: 'vms',
    create,
    fields: [
      {name: 'name', label: 'Name', hint: 'Several are numbered'},
      {name: 'count', label: 'How many', kind: 'whole', usual: '1'},
      {name: 'template', label: 'Template', choices: namesIn('templates'), hint: 'What you fill in below replaces its own'},
      ...VM_FIELDS,
      {name: 'held', label: 'Hold them until they are released', kind: 'flag'},
    ],
  });
}

/** @param {Item} given @param {Progress} progress */
async function create({name, count = 1, template, ...given}, progress) {
  if (count < 1 || count > MOST) throw new Error(`How many: Give a number from 1 to ${MOST}.`);
  const spec = vmSpec(given, template && (await get(path`templates/${template}`)).spec);
  const stem = name ?? spec.name;
  const specs = Array.from({length: count}, (unused, at) => ({...spec, name: stem && count > 1 ? `${stem}-${at + 1}` : stem}));
  const vm = await createEach(progress, 'vms', specs);
  return count > 1 || !vm ? 'vms' : path`vms/${vm.id}`;
}
