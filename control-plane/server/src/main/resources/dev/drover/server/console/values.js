// @ts-check
// Reads what people type as the CLI reads it. Each reader throws an error that says what to write instead.

const AMOUNT = String.raw`(\d{1,9}(?:\.\d{1,9})?)`;
const WITH_UNITS = new RegExp(`^(?:${['d', 'h', 'm', 's', 'ms'].map(unit => AMOUNT + unit).join(')?(?:')})?$`, 'i');
const UNIT_SECONDS = [86_400, 3600, 60, 1, 0.001];

/** @type {(text: string, fault: string, remedy: string) => never} */
const refuse = (text, fault, remedy) => {
  throw new Error(`'${text.slice(0, 60)}' ${fault}. ${remedy}`);
};

/** @param {string} text @param {string} what */
const unitless = (text, what) => (/^[\d.:]+$/.test(text) ? 'has no unit, so it is ambiguous' : `is not ${what}`);

/** In bytes. @param {string} text */
export function size(text) {
  const [, amount, unit] = /^(\d+(?:\.\d+)?|\.\d+) ?(?:b|([kmgtp])i?b?)$/i.exec(text) ?? [];
  const bytes = Math.ceil(Number(amount) * 1024 ** (unit ? 'kmgtp'.indexOf(unit.toLowerCase()) + 1 : 0));
  return Number.isSafeInteger(bytes) ? bytes : refuse(text, unitless(text, 'a size'), 'Write a size like 512M, 1.5GiB or 4gb.');
}

/** In whole seconds. @param {string} text */
export function duration(text) {
  const clock = /^(\d{1,6}):([0-5]?\d):([0-5]?\d)$/.exec(text);
  const parts = clock ? ['0', ...clock.slice(1)] : WITH_UNITS.exec(text)?.slice(1);
  return parts
    ? Math.ceil(parts.reduce((millis, part, at) => millis + Math.round(Number(part ?? 0) * UNIT_SECONDS[at] * 1000), 0) / 1000)
    : refuse(text, unitless(text, 'a duration'), 'Write a duration like 90s, 1h30m or 01:30:00.');
}

/** @param {string} text */
export const decimal = text =>
  (/^(\d{1,9}(\.\d{1,9})?|\.\d{1,9})$/.test(text) ? Number(text) : refuse(text, 'is not a number', 'Write one like 2 or 0.5.'));

/** @param {string} text */
export const whole = text => (/^-?\d{1,9}$/.test(text) ? Number(text) : refuse(text, 'is not a whole number', 'Use only digits.'));

/** Only a group's name may have a space in it. @param {string} text */
export const names = text => text.split(/[,\n]/).map(name => name.trim()).filter(Boolean)
  .map(name => (/^[^@].*\s|\s@/.test(name) ? refuse(name, 'is not one name', 'Put commas between names.') : name));

/** @param {string} text */
export const lines = text => text.split('\n').map(line => line.trim()).filter(line => line && !line.startsWith('#'));

/** @param {string} text */
export function sshKeys(text) {
  if (text.includes('PRIVATE KEY')) throw new Error('That is a private key. Paste the public one, whose file ends in .pub.');
  return lines(text).map(key =>
    (/(^|\s)(ssh|ecdsa|sk)-\S+\s+AAAA[\w+/=]+/.test(key) ? key : refuse(key, 'is not a public key', 'Paste what the .pub file holds.')));
}

/** Of a field for a date and a time, which is in the browser's zone. @param {string} text */
export const time = text => new Date(text).toISOString();

/** As `size` reads it back, with nothing rounded. @param {number} bytes */
export function exactSize(bytes) {
  const power = [4, 3, 2, 1].find(one => bytes > 0 && bytes % 1024 ** one === 0) ?? 0;
  return `${bytes / 1024 ** power}${'BKMGT'[power]}`;
}

/** The same for `duration`. @param {number} seconds */
export function exactDuration(seconds) {
  const at = UNIT_SECONDS.findIndex(unit => (seconds || 1) % unit === 0);
  return `${seconds / UNIT_SECONDS[at]}${'dhms'[at]}`;
}
