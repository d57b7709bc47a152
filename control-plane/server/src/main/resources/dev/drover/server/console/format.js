// Numbers and times as people read them.

let skew = 0;

/** Ages are reckoned by the server's clock. Its Date header has only whole seconds, so a small difference is ignored. */
export function setClock(serverTime) {
  const ahead = serverTime + 500 - Date.now();
  skew = Math.abs(ahead) > 3000 ? ahead : 0;
}

export const now = () => Date.now() + skew;

export const number = (value, digits = 2) => value?.toLocaleString('en', {maximumFractionDigits: digits});

export const count = (n, noun) => `${number(n)} ${noun}${n === 1 ? '' : 's'}`;

export const percent = (part, whole) => `${whole > 0 ? Math.max(0, Math.min(100, (100 * part) / whole)).toFixed(2) : 0}%`;

export const sum = (items, of) => items.reduce((total, item) => total + (of(item) ?? 0), 0);

export function bytes(value) {
  if (value == null) return null;
  const power = Math.max(0, Math.min(5, Math.floor(Math.log2(value) / 10)));
  return `${number(value / 1024 ** power, 1)} ${['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'][power]}`;
}

export function duration(millis) {
  if (millis == null) return null;
  if (millis < 1000) return `${Math.max(0, Math.round(millis))} ms`;
  if (millis < 10_000) return `${number(millis / 1000, 1)} s`;
  const seconds = Math.floor(millis / 1000);
  const [minutes, hours, days] = [60, 3600, 86_400].map(unit => Math.floor(seconds / unit));
  if (days) return `${days} d ${hours % 24} h`;
  if (hours) return `${hours} h ${minutes % 60} min`;
  return minutes ? `${minutes} min ${seconds % 60} s` : `${seconds} s`;
}

/** In its largest unit only. */
export function age(time) {
  const seconds = Math.max(0, Math.floor((now() - new Date(time)) / 1000));
  const [size, unit] = [[86_400, 'd'], [3600, 'h'], [60, 'min']].find(([size]) => seconds >= size) ?? [1, 's'];
  return `${Math.floor(seconds / size)} ${unit}`;
}

export const clock = time => new Date(time).toLocaleTimeString('en-GB');

export const moment = time => time && `${new Date(time).toLocaleDateString('sv')} ${clock(time)}`;

/** cloneStarted as "clone started". */
export const words = name => name.replace(/[A-Z]/g, letter => ` ${letter.toLowerCase()}`);
