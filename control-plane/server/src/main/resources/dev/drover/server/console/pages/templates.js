// @ts-check
import {post} from '../api.js';
import {bytes, number} from '../format.js';
import {formButton} from '../forms.js';
import {isAtLeast, mayChange} from '../session.js';
import {clipped, link} from '../widgets.js';
import {collection, deleteButton, listed} from './collection.js';
import {VM_FIELDS, vmSpec} from './vm-spec.js';

/** @import {Field} from '../fields.js' */
/** @import {Item, Page} from '../types.js' */

/** @type {Field} */
const SHARED = {name: 'shared', label: 'Every user may see and use it', kind: 'flag'};

/** @param {Page} page */
export default function templates(page) {
  collection(page, {
    title: 'Templates',
    route: 'templates',
    whenEmpty: 'There are no templates. A template is a VM\'s description, kept to create more from.',
    buttons: isAtLeast('user') && formButton('Add', {
      subject: 'a template',
      fields: [{name: 'name', label: 'Name', required: true}, ...VM_FIELDS, ...(isAtLeast('operator') ? [SHARED] : [])],
      send: async ({name, shared, ...given}) => post('templates', {name, shared, spec: vmSpec(given)}),
    }),
    columns: [
      ['Owner', template => `${template.owner}${template.shared ? ', shared' : ''}`],
      ['CPUs', ({spec}) => number(spec.cpus), 'number'],
      ['Memory', ({spec}) => bytes(spec.memoryBytes), 'number'],
      ['Image', ({spec}) => clipped(spec.disks?.[0]?.image)],
      ['Networks', ({spec}) => clipped(listed(spec.nics?.map((/** @type {Item} */ card) => card.network), '')), 'rest'],
    ],
    actions: (template, route) => [
      isAtLeast('user') && link('vms/new', 'Create a VM', {template: template.name}),
      mayChange(template) && deleteButton(template, route, 'VMs that were made from it go on.'),
    ],
  });
}
