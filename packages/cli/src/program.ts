import { Argument, Command, Option } from 'commander';
import { version } from '../../../package.json';
import { exitCodes } from './errors/exit-codes.ts';
import { paint } from './terminal/output.ts';

const json = ['--json', 'Print JSON'] as const;
const account = ['-a, --account <name>', 'Only this account'] as const;
const yes = ['-y, --yes', 'Do not ask for confirmation'] as const;
const apiKeyEnv = ['--api-key-env <variable>', 'The environment variable that holds the API key'] as const;
const auth = (): Option =>
  new Option('--auth <kind>', 'How agy signs in').choices(['api-key', 'login', 'enterprise', 'business']);

const exitHelp = `
${paint('bold', 'Exit codes:')}
  0  done           2  bad flag or config        4  not signed in
  1  failed         3  agy missing or too old    5  quota or limit reached`;

/** Each command's code is imported when it runs, so that none pays for the others. */
export function createProgram(): Command {
  const program = new Command('opencode-agy')
    .description("Set up and inspect Google's Antigravity CLI (agy) as a model in OpenCode.")
    .usage('<command> [options]')
    .version(version, '-v, --version', 'Print the version')
    .helpOption('-h, --help', 'Show help')
    .configureHelp({ styleTitle: (title) => paint('bold', title), subcommandTerm: (command) => command.name() })
    .configureOutput({ outputError: (text, write) => write(withoutValues(text)) })
    .showHelpAfterError('Add --help for usage and examples.')
    .exitOverride(({ exitCode }) => process.exit(exitCode && exitCodes.badInput));
  examples(program, ['setup', 'doctor', 'accounts add work --auth api-key --api-key-env WORK_KEY', 'stats --since 7d']);
  program.addHelpText('after', exitHelp);
  addSetUpCommands(program.commandsGroup('Set up:'));
  addGatewayCommands(program.commandsGroup('Other clients:'));
  addInspectCommands(program.commandsGroup('Inspect:'));
  addLimiterCommands(program.commandsGroup('Limiter:'));
  return program;
}

function addSetUpCommands(program: Command): void {
  const setup = program
    .command('setup')
    .description("Add the plugin to OpenCode's config, and sign in")
    .addOption(auth())
    .option(...apiKeyEnv)
    .option('--project', "Use this project's config instead of the global one")
    .addOption(new Option('--remove', 'Take the plugin out again').conflicts(['auth', 'apiKeyEnv']))
    .option('-y, --yes', 'Ask nothing, and replace agy-bridge-opencode if it is there')
    .action(async (flags) => (await import('./commands/setup.ts')).setup(flags));
  examples(setup, ['setup', 'setup --yes --api-key-env GEMINI_API_KEY', 'setup --project', 'setup --remove']);

  const doctor = program
    .command('doctor')
    .description('Find what is wrong, and how to fix it')
    .option('--live', 'Also test agy with a few short prompts, in a folder of its own')
    .option('--trace <file>', 'With --live: save a trace without content or secrets')
    .option(...account)
    .option(...yes)
    .option(...json)
    .action(async (flags) => (await import('./commands/doctor.ts')).doctor(flags));
  examples(doctor, ['doctor', 'doctor --live --account work --trace trace.json']);

  const sync = program
    .command('sync')
    .description("Copy OpenCode's MCP servers and skills into agy's own config")
    .option('--remove', 'Take out all that this command has put there')
    .option(...yes)
    .action(async (flags) => (await import('./commands/sync.ts')).sync(flags));
  examples(sync, ['sync', 'sync --yes', 'sync --remove']);

  addAccountCommands(program.command('accounts').description('Add, list, check and remove accounts'));
}

function addAccountCommands(accounts: Command): void {
  const load = () => import('./commands/accounts.ts');
  const add = accounts
    .command('add')
    .description('Add an account, picked in OpenCode as agy/<name>/<model>')
    .argument('<name>', 'Lower-case letters, digits, - and _')
    .addOption(auth())
    .option(...apiKeyEnv)
    .option('--base-url <url>', 'Another endpoint for the Gemini API')
    .option('--project <id>', 'With --auth business: the Google Cloud project that has the licence')
    .option('--location <location>', "With --auth business: the licence's location, such as global or us")
    .action(async (name, flags) => (await load()).add(name, flags));
  examples(add, [
    'accounts add work --api-key-env WORK_KEY',
    'accounts add corp --auth business --project acme --location us',
  ]);

  const list = accounts
    .command('list')
    .alias('ls')
    .description('List the accounts')
    .option(...json)
    .action(async (flags) => (await load()).list(flags));
  examples(list, ['accounts list --json']);

  const check = accounts
    .command('check')
    .description('Check that agy accepts each account, without calling a model')
    .argument('[name]', 'Only this account')
    .option(...json)
    .action(async (name, flags) => (await load()).check(name, flags));
  examples(check, ['accounts check', 'accounts check work']);

  const remove = accounts
    .command('remove')
    .description('Remove an account, with its sign-in and its agy conversations')
    .argument('<name>', 'The account')
    .option(...yes)
    .action(async (name, flags) => (await load()).remove(name, flags));
  examples(remove, ['accounts remove work --yes']);
  examples(accounts, ['accounts add work --api-key-env WORK_KEY', 'accounts list', 'accounts check work']);
}

function addGatewayCommands(program: Command): void {
  const launch = program
    .command('launch')
    .description('Run Claude Code, Codex or pi with agy as its model')
    .addArgument(new Argument('<client>', 'The client').choices(['claude', 'codex', 'pi']))
    .argument('[arguments...]', 'After --, for the client')
    .option('-m, --model <id>', 'The model, by default the first that agy lists')
    .option('--log <file>', 'Append a line for each request')
    .showHelpAfterError("The client's own options go after --. Add --help for usage and examples.")
    .action(async (client, args, flags) => (await import('./commands/launch.ts')).launch(client, args, flags));
  examples(launch, ['launch claude', 'launch codex --model gemini-3.8-flash -- exec "Fix the tests"']);

  const serve = program
    .command('serve')
    .description("Serve agy on 127.0.0.1, in Anthropic's and OpenAI's APIs")
    .option('-p, --port <number>', 'The port, or 0 for a free one', '8417')
    .action(async (flags) => (await import('./commands/serve.ts')).serve(flags));
  examples(serve, ['serve', 'serve --port 9000']);
}

function addInspectCommands(program: Command): void {
  const models = program
    .command('models')
    .description('List the models, as OpenCode names them')
    .option(...account)
    .option('--refresh', 'Ask agy now, instead of using a list from the last day')
    .addOption(new Option('--config', 'Print the fragment for provider.agy.models').conflicts('json'))
    .option(...json)
    .action(async (flags) => (await import('./commands/models.ts')).models(flags));
  examples(models, ['models', 'models --account work --refresh', 'models --config']);

  const usage = program
    .command('usage')
    .description("Show each account's quota, or what it has cost today")
    .option(...account)
    .option('--cached', 'Show the last reading, without asking agy')
    .option(...json)
    .action(async (flags) => (await import('./commands/usage.ts')).usage(flags));
  examples(usage, ['usage', 'usage --cached --json']);

  const stats = program
    .command('stats')
    .description('Sum up requests, tokens, cost and speed')
    .option('--all', "Add use outside the plugin, from agy's transcripts")
    .option('-m, --model <glob>', 'Only these models')
    .option(...account)
    .option('-s, --since <period>', 'Only the last 24h, 7d and so on, or from a date such as 2027-01-31')
    .option(...json)
    .action(async (flags) => (await import('./commands/stats.ts')).stats(flags));
  examples(stats, ['stats --since 7d', 'stats --all', "stats --model 'claude-*' --account work"]);

  addConversationCommands(
    program.command('conversations').description("Find, read, export and import agy's conversations"),
  );
}

function addConversationCommands(conversations: Command): void {
  const load = () => import('./commands/conversations.ts');
  const id = ['<id>', 'A conversation id, or its start'] as const;
  const list = conversations
    .command('list')
    .alias('ls')
    .description('List them, newest first')
    .argument('[words...]', 'Only those with all these words in their title, prompts or answers')
    .option('-f, --folder <path>', 'Only those in this folder or below it')
    .option(...account)
    .option('-n, --limit <count>', 'How many to list, or 0 for all', '20')
    .option(...json)
    .action(async (words, flags) => (await load()).list(words, flags));
  examples(list, ['conversations list', 'conversations list flaky test --folder .']);

  const show = conversations
    .command('show')
    .description('Read one in the terminal')
    .argument(...id)
    .action(async (start) => (await load()).show(start));
  examples(show, ['conversations show 3d32d4d1 | less']);

  const save = conversations
    .command('export')
    .description('Print one as Markdown or JSON, with its steps and tokens')
    .argument(...id)
    .option(...json)
    .action(async (start, flags) => (await load()).exportOne(start, flags));
  examples(save, ['conversations export 3d32d4d1 > chat.md', 'conversations export 3d32d4d1 --json']);

  const bring = conversations
    .command('import')
    .description('Make one a chat in OpenCode, whose next message continues it')
    .argument(...id)
    .option(...json)
    .action(async (start, flags) => (await load()).importOne(start, flags));
  examples(bring, ['conversations import 3d32d4d1']);
  examples(conversations, ['conversations list --folder .', 'conversations import 3d32d4d1']);
}

function addLimiterCommands(program: Command): void {
  const load = () => import('./commands/limiter.ts');
  const status = program
    .command('status')
    .description('Show running and queued turns, limits and the breaker')
    .option(...account)
    .option(...json)
    .action(async (flags) => (await load()).status(flags));
  examples(status, ['status', 'status --account work --json']);

  const reset = program
    .command('reset')
    .description('Close the breaker, and forget that a quota was spent')
    .option(...account)
    .option(...json)
    .action(async (flags) => (await load()).reset(flags));
  examples(reset, ['reset', 'reset --account work']);
}

/** Commander quotes the value of a bad flag, which may be a key. */
const withoutValues = (error: string): string =>
  error.replace(/(unknown option '[^=']*)=.*'/, "$1'").replace(/argument '.*' is invalid/, 'has an invalid value');

function examples(command: Command, lines: string[]): void {
  const shown = lines.map((line) => `  $ opencode-agy ${line}`);
  command.addHelpText('after', ['', paint('bold', 'Examples:'), ...shown].join('\n'));
}
