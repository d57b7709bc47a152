// @ts-check
// The fields that describe a new VM or a template, and the spec that they come to.
import {namesIn} from '../fields.js';

/** @import {Field} from '../fields.js' */
/** @import {Item} from '../types.js' */

export const CDS = namesIn('images', ({format}) => format === 'iso');

/** @type {Field[]} */
export const VM_FIELDS = [
  {name: 'image', label: 'Image', choices: namesIn('images', ({format, copies}) => !['iso', 'file'].includes(format) && copies !== 0)},
  {name: 'cdrom', label: 'CD', choices: CDS, hint: 'To install on a blank disk'},
  {name: 'sizeBytes', label: 'Disk size', kind: 'size', hint: 'Such as 20G. By default, the image\'s'},
  {name: 'cpus', label: 'CPUs', kind: 'decimal', usual: '1', hint: 'May be a fraction, such as 0.5'},
  {name: 'memoryBytes', label: 'Memory', kind: 'size', usual: '512M'},
  {name: 'datastore', label: 'Datastore', choices: namesIn('datastores', ({name}) => name !== 'local'), usual: 'local'},
  {name: 'network', label: 'Network', choices: namesIn('networks')},
  {name: 'firewall', label: 'Firewall', choices: namesIn('firewalls')},
  {name: 'account', label: 'Account', choices: namesIn('accounts'), usual: 'your default'},
  {name: 'hardware.os', label: 'System', choices: ['windows'], usual: 'linux'},
  {name: 'hardware.firmware', label: 'Firmware', choices: ['uefi'], usual: 'bios'},
  {name: 'cloudInit.sshKeys', label: 'SSH public keys', kind: 'keys', hint: 'What your .pub files hold, one a line'},
  {name: 'hardware.secureBoot', label: 'Secure Boot', kind: 'flag'},
  {name: 'hardware.tpm', label: 'A TPM', kind: 'flag'},
];

/** What is given replaces the template's. @param {Item} given @param {Item} [template] @returns {Item} */
export function vmSpec({image, cdrom, sizeBytes, network, firewall, hardware, cloudInit, ...rest}, template = {}) {
  const [first, ...others] = template.disks ?? [];
  const disk = {...first, ...(image && {image}), ...(sizeBytes && {sizeBytes})};
  const cards = network ? [{network, firewalls: template.nics?.[0]?.firewalls}] : template.nics;
  if (!disk.image && !disk.sizeBytes && !disk.volume) throw new Error('Image: Choose one, or give a disk size and a CD.');
  if (firewall && !cards?.length) throw new Error('Firewall: It needs a network. Choose one.');
  return {
    ...template,
    ...(rest.cpus && {vcpus: undefined}),
    ...rest,
    disks: [disk, ...others],
    cdroms: cdrom ? [{image: cdrom}] : template.cdroms,
    nics: cards?.map((/** @type {Item} */ card) => ({...card, ...(firewall && {firewalls: [firewall]})})),
    hardware: hardware ? {...template.hardware, ...hardware} : template.hardware,
    cloudInit: cloudInit ? {...template.cloudInit, ...cloudInit} : template.cloudInit,
  };
}
