// @ts-check
// Images and volumes.
import {action} from '../actions.js';
import {post, send} from '../api.js';
import {download} from '../download.js';
import {namesIn} from '../fields.js';
import {bytes} from '../format.js';
import {formButton} from '../forms.js';
import {isAtLeast, mayChange} from '../session.js';
import {clipped, hostLink, link, workLink} from '../widgets.js';
import {WHO, collection, deleteButton, listed} from './collection.js';

/** @import {Item, Page} from '../types.js' */

/** @param {Item} given */
const upload = ({file, name}) => send('POST', 'images', {query: {name}, body: file, signal: null});

/** @param {Page} page */
export const images = page => collection(page, {
  title: 'Images',
  route: 'images',
  whenEmpty: 'There are no images. Add a cloud image or an installer\'s ISO.',
  buttons: isAtLeast('user') && formButton('Add', {
    subject: 'an image',
    warning: 'Keep this open until the file has been sent.',
    fields: [
      {name: 'name', label: 'Name', required: true},
      {name: 'file', label: 'File', kind: 'file', required: true, hint: 'qcow2, raw or ISO. For a VMDK or a VHDX, use drover image add'},
    ],
    send: upload,
  }),
  columns: [
    ['Format', image => image.format],
    ['Size', image => bytes(image.sizeBytes), 'number'],
    ['As a disk', image => bytes(image.virtualSizeBytes), 'number'],
    ['Owner', image => image.owner],
    ['Shared with', image => clipped(listed(image.users, image.shared ? 'everyone' : 'nobody'))],
    ['Detail', image => clipped(image.reason), 'rest'],
  ],
  actions: (image, route) => isAtLeast('user') && [
    link('vms/new', 'Create a VM', {[image.format === 'iso' ? 'cdrom' : 'image']: image.name}),
    action('Download', image.name, () => download(`${route}/content`, {owner: image.owner}, `${image.name}.${image.format}`)),
    mayChange(image) && [
      formButton('Share', {
        subject: image.name,
        fields: [{name: 'users', label: 'With', kind: 'names', usual: 'everyone', hint: WHO}],
        present: image,
        send: ({users}) => send('POST', `${route}/share`, {query: {owner: image.owner}, body: users ? {users} : undefined}),
      }),
      (image.shared || image.users?.length > 0) && action('Unshare', image.name, () => send('POST', `${route}/unshare`, {query: {owner: image.owner}})),
      deleteButton(image, route, 'It is removed for good. One that a VM uses is refused.'),
    ],
  ],
});

/** @param {Page} page */
export const volumes = page => collection(page, {
  title: 'Volumes',
  route: 'volumes',
  whenEmpty: 'There are no volumes. A volume is a disk that outlives the VMs that it is attached to.',
  buttons: isAtLeast('user') && formButton('Create', {
    subject: 'a volume',
    fields: [
      {name: 'name', label: 'Name', required: true},
      {name: 'sizeBytes', label: 'Size', kind: 'size', required: true, hint: 'Such as 100G'},
      {name: 'datastore', label: 'Datastore', choices: namesIn('datastores', ({name}) => name !== 'local'), usual: 'local'},
    ],
    send: spec => post('volumes', spec),
  }),
  columns: [
    ['Size', volume => bytes(volume.sizeBytes), 'number'],
    ['Owner', volume => volume.owner],
    ['Datastore', volume => volume.datastore],
    ['Host', volume => hostLink(volume.host)],
    ['Attached to', volume => volume.vm && workLink(`vm/${volume.vm}`), 'rest'],
  ],
  actions: (volume, route) => mayChange(volume) && !volume.vm && deleteButton(volume, route, 'Its data is removed for good.'),
});
