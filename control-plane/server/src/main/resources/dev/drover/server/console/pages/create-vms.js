import {list, path, post} from '../api.js';
import {h, patch} from '../dom.js';
import {MIB, amount, checkbox, field, form, input, numeric, options, scaled} from '../form.js';
import {heading} from '../widgets.js';

export default function createVms(page) {
  page.title('Create VMs');
  const image = h('select', {name: 'image', required: true, autofocus: true});
  const network = h('select', {name: 'network'});
  page.root.append(heading('Create VMs'), form(page, {verb: 'Create', back: 'vms', create},
    field('Image', image, 'Add one with drover image add'),
    field('Name', input('name'), 'Several are numbered'),
    field('How many', amount('count', {value: 1, min: 1, max: 100, step: 1, required: true})),
    field('CPUs', amount('cpus', {placeholder: 1}), 'May be a fraction'),
    field('Memory, MiB', amount('memory', {placeholder: 512})),
    field('Network', network),
    field('SSH public keys', h('textarea', {name: 'keys', rows: 3, spellcheck: 'false'}), 'One a line, for cloud-init'),
    checkbox('held', 'Hold them until they are released')));
  page.live(() => false, async () => {
    const [images, networks] = await Promise.all([list('images'), list('networks')]);
    patch(image, images.items.map(({name, copies}) =>
      h('option', {key: name, value: name}, copies === 0 ? `${name} (missing: no server that is up has its bytes)` : name)));
    patch(network, h('option', {value: ''}, 'none'), options(networks.items.map(({name}) => name)));
  });
}

async function create(values, key) {
  const count = Number(values.count);
  let vm;
  for (let made = 0; made < count; made++) {
    try {
      vm = await post('vms', {
        name: values.name && (count > 1 ? `${values.name}-${made + 1}` : values.name),
        disks: [{image: values.image}],
        cpus: numeric(values.cpus),
        memoryBytes: scaled(values.memory, MIB),
        nics: values.network && [{network: values.network}],
        cloudInit: values.keys && {sshKeys: values.keys.trim().split(/\s*\n\s*/)},
        held: Boolean(values.held),
      }, `${key}-${made}`);
    } catch (failure) {
      throw made ? new Error(`${failure.message} ${made} of ${count} were created. With nothing changed, Create makes only the rest.`) : failure;
    }
  }
  return count > 1 ? 'vms' : path`vms/${vm.id}`;
}
