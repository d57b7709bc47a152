import js from '@eslint/js';
import globals from 'globals';

const CONSOLE = 'control-plane/server/src/main/resources/dev/drover/server/console';

/** These are older than this check. */
const UNCHECKED = [
  '{actions,api,bus,chart,dispatches,dom,feed,format,live,log,main,session,shell,widgets}.js',
  'pages/{attention,host,host-map,hosts,job,jobs,latest,listing,lockspace,lockspaces,overview,timeline,usage,vms,workload}.js',
];

export default [
  {ignores: ['**/target/', ...UNCHECKED.map(files => `${CONSOLE}/${files}`)]},
  js.configs.recommended,
  {files: [`${CONSOLE}/**`], languageOptions: {globals: globals.browser}},
  {files: ['it-tests/**'], languageOptions: {globals: globals.node}},
];
