// @ts-check
// Puts the server's refusals, which are worded for the CLI and the API, in the words of the screen.
import {exactDuration, exactSize} from './values.js';

/** @import {Field} from './fields.js' */

/** Remedies that name a command or a flag, and what does the same here. One that only the CLI can do stays. @type {[RegExp, string][]} */
const REMEDIES = [
  [/with drover image add(?:, or see drover image list)?/, 'on the page of images'],
  [/\b([Ss]ee) drover (account|firewall|host|image|network|queue|reservation|volume) (?:list(?: --user [^\s,]+)?|show \S+(?=\.))/g, '$1 the page of $2s'],
  [/See drover resource list/, 'See the page of licences'],
  [/, or see drover datastore list/, ', or choose another datastore'],
  [/See drover datastore list/, 'Choose another datastore'],
  [/Change it with drover \w+ set/, 'Choose another name, or press Change beside it'],
  [/with drover vm disk detach/, 'on the page of that VM'],
  [/Run drover vm set \S+ --protect false/, 'Press Change, and take its protection off'],
  [/run drover vm set \S+ --protect false/, 'press Change, and take its protection off'],
  [/run drover quota set \S+ --[\w-]+/, 'raise the quota'],
  [/Give --account, or run drover account set ACCOUNT --add-members (\S+)\./, 'Choose an account, or add $1 to the members of one.'],
  [/Give --hosts, --all-hosts or --cpus/, 'Fill in one of them'],
  [/Give cpus, vcpus, memoryBytes or diskSizeBytes/, 'Fill in a field'],
  [/Give rerunnable \(--rerunnable\)/, 'Tick rerunnable'],
  [/; drover expr eval tries one out/, ''],
];

/** A word in a list such as "one of bridge, nat and vlan". Elsewhere it may be plain English, or the name of a queue. */
const LISTED = /(?<=(?:\b(?:Give|Tick|one of|number of|and|or|not)|,) )\w+(?=[,.](?: |$)| (?:or|and|go|is) )/g;

/** @param {string} message @param {Field[]} fields */
export function inTheirWords(message, fields) {
  const text = REMEDIES.reduce((sofar, [theirs, ours]) => sofar.replace(theirs, ours), message)
    .replace(/(?<=at least )(\d+) bytes/, (all, digits) => exactSize(Number(digits)))
    .replace(LISTED, word => fields.filter(({name}) => name === word).map(({label}) => `"${label}"`)[0] ?? word);
  return withLabel(text, fields);
}

/** A refusal of one field begins with the API's name for it, and gives its limits in bytes or seconds. @param {string} message @param {Field[]} fields */
function withLabel(message, fields) {
  const [named] = /^[\w.]*/.exec(message) ?? [''];
  // A form with no field for vCPUs gets them from its CPUs.
  const last = named === 'vcpus' ? 'cpus' : named.split('.').at(-1);
  const field = fields.find(({name}) => name === named) ?? fields.find(({name}) => name.split('.').at(-1) === last);
  if (!field) return message;
  const show = field.kind === 'size' ? exactSize : field.kind === 'duration' ? exactDuration : String;
  return field.label + message.slice(named.length).replace(/(?<![\w.'])\d+(?![\w']|\.\d)/g, digits => show(Number(digits)));
}
