import {path} from '../api.js';
import {bytes, number} from '../format.js';
import {ago, clipped, detail, hostLink, link, observed} from '../widgets.js';
import {listing} from './listing.js';

const WAITING = 'pending,held';
const ACTIVE = 'preparing,starting,running,suspended,migrating,stopping';

export default function vms(page) {
  listing(page, {
    title: 'VMs',
    kind: 'vm',
    create: 'Create VMs',
    groups: {
      existing: `${WAITING},${ACTIVE},stopped,failed`,
      waiting: WAITING,
      active: ACTIVE,
      stopped: 'stopped',
      failed: 'failed',
      deleted: 'deleted',
    },
    fields: ['name', 'owner', 'account', 'host'],
    whenEmpty: 'There are no VMs.',
    columns: [
      ['Id', vm => link(path`vms/${vm.id}`, vm.id)],
      ['Name', vm => clipped(vm.spec.name)],
      ['State', observed],
      ['Owner', vm => vm.owner],
      ['Host', vm => hostLink(vm.host)],
      ['Image', vm => clipped(vm.spec.disks?.[0]?.image)],
      ['Address', vm => vm.nics[0]?.ip],
      ['CPUs', vm => number(vm.spec.cpus), 'number'],
      ['Memory', vm => bytes(vm.spec.memoryBytes), 'number'],
      ['Created', vm => ago(vm.createdAt), 'number'],
      ['Detail', vm => clipped(detail(vm, vm.reason)), 'rest'],
    ],
  });
}
