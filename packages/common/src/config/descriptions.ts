// What each config key means, for the reference and the sample configs. No program loads this file.
import type { masterShape } from './master.ts';
import type { minionShape } from './minion.ts';

export type ConfigKey = keyof typeof masterShape | keyof typeof minionShape;

/** A sentence and, for a key whose default shows nothing of its form, an example as YAML. */
export type KeyDescription = string | readonly [meaning: string, example: string];

/** Every key, by topic. A topic has the keys of both daemons. */
export const KEY_DESCRIPTIONS = {
  'Identity and connection': {
    master:
      "The master's name or address, or HOST:PORT. With a list, the minion tries each in turn.",
    master_finger: [
      "The master's fingerprint, from `brine-key -F`. Without it, the minion trusts the first master that it meets.",
      'THE_FINGERPRINT',
    ],
    master_port: "The master's port for enrolment.",
    master_type:
      '`disable` runs the minion with no master, on the trees of its own host. `str`, `failover` and `distributed` all try a list of masters in turn.',
    random_master: 'Try a list of masters in a random order.',
    master_shuffle: 'An older name for `random_master`.',
    acceptance_wait_time:
      'Seconds between tries after the master has refused this minion. A key that is accepted connects at once.',
    id: [
      "A minion's name in the fleet. Without it, the minion takes the `minion_id` file, or else the host's name. On a master, it is the name under which orchestration runs.",
      'THE_NAME',
    ],
    minion_id_caching:
      "Read the id from the `minion_id` file, and save one that was made from the host's name there.",
    minion_id_lowercase: "Put an id that is made from the host's name in lower case.",
    minion_id_remove_domain:
      "Remove this domain from an id that is made from the host's name. True removes any domain.",
    append_domain: [
      "Add this domain to the minion's id, even to one that `id` or the `minion_id` file gives.",
      'example.com',
    ],
    user: [
      'The Unix user that the master runs as. It starts as root, gives its folders to this user, and then switches. The packages make the user `brine`.',
      'brine',
    ],
    interface: 'The address on which the master listens.',
    ipv6: "Make `::` the master's default `interface`, so that it listens on IPv6 too. A minion needs no setting to use IPv6.",
    ret_port: 'The port on which minions enrol.',
    publish_port: [
      'The port on which minions get jobs. A minion learns it from the master, so set it there only if the port is forwarded under another number.',
      '4507',
    ],
    auto_accept: "Accept every new minion's key. Any host that reaches the master can then join.",
    autosign_file: [
      'A file of ids whose keys are accepted at once: one id, glob or regular expression a line.',
      '/etc/brine/autosign',
    ],
    autoreject_file: ['A file of ids whose keys are rejected at once.', '/etc/brine/autoreject'],
    database_url: [
      'A PostgreSQL database that several masters share. Without it, the master keeps its store in SQLite.',
      'postgres://brine@db.example.com/brine?sslmode=verify-full&sslrootcert=system',
    ],
  },
  'The state tree': {
    file_client:
      "`remote` gets states and pillar from the master. `local` reads this host's own trees.",
    file_roots:
      'The folders of each environment of the state tree. A folder may be a glob, and `__env__` serves any other environment.',
    file_ignore_glob: ['Globs of files to leave out of the state tree.', "['*.swp']"],
    file_ignore_regex: [
      'Regular expressions of files to leave out of the state tree.',
      "['/\\.git($|/)']",
    ],
    file_cache_max_mb: "Megabytes of the master's files that the minion keeps between jobs.",
    hash_type: 'The kind of hash that `cp.hash_file` gives.',
    saltenv: ['The one environment that state runs use.', 'base'],
    state_top: 'The name of the top file, which says which minions get which states.',
    state_top_saltenv: ['Read the top file of this environment alone.', 'base'],
    top_file_merging_strategy: "How several environments' top files are combined.",
    env_order: ["The order in which environments' top files are read.", '[base, prod]'],
    master_tops: [
      'Programs and modules that assign SLS files, besides the top file. A minion reads this only if it has no master.',
      '{ext_nodes: /usr/local/bin/classify}',
    ],
    master_tops_first: 'Put the SLS files of `master_tops` before those of the top file.',
    default_top:
      'Under the strategy `same`, the environment whose top file serves those that have none.',
    nodegroups: ['Names for compound targets or lists of ids.', "{web: 'G@role:web'}"],
    autoload_dynamic_modules: "Fetch the tree's own modules at the start of each highstate.",
    extmod_whitelist: ["Sync only these of the tree's own modules, by kind.", '{modules: [site]}'],
    extmod_blacklist: ["Never sync these of the tree's own modules, by kind.", '{grains: [slow]}'],
  },
  'State runs': {
    test: 'Make every state run a dry run, unless it is given `test=False`.',
    failhard: 'End a state run at its first failure.',
    state_auto_order: 'Run states that nothing else orders in the order in which they are written.',
    state_strict_args: 'Run no states if one of them has an unknown argument, instead of warning.',
    state_max_parallel: 'How many states with `parallel: True` run at once. 0 is no limit.',
    state_queue:
      'Have a state run wait for one that is under way, instead of failing. A number limits how many may wait.',
    state_events: 'Send an event to the master as each state ends.',
    backup_mode: ['`minion` keeps a copy of each file that a state replaces.', 'minion'],
    obfuscate_templates: 'Leave the diff of a template out of the result of `file.managed`.',
    startup_states: [
      'What to apply when the minion starts: `highstate`, `sls` with `sls_list`, or `top` with `top_file`.',
      'highstate',
    ],
    sls_list: ['The SLS files for `startup_states: sls`.', '[base, monitoring]'],
    top_file: ['The top file for `startup_states: top`.', 'boot.sls'],
  },
  Templates: {
    renderer: 'The renderers that a file passes through, unless its first line names others.',
    jinja_env: ['Jinja options for templates other than SLS files.', '{trim_blocks: true}'],
    jinja_sls_env: ['Jinja options for SLS files and what they import.', '{trim_blocks: true}'],
    jinja_trim_blocks: 'Remove the line break that follows a Jinja block tag.',
    jinja_lstrip_blocks: 'Remove the indentation before a Jinja block tag.',
    allow_undefined: 'Treat a missing value in a template as empty and false, instead of failing.',
    gpg_keydir: [
      'The keys that the `gpg` renderer decrypts with. The default is `gpgkeys` beside this file.',
      '/etc/brine/gpgkeys',
    ],
  },
  Pillar: {
    pillar_roots: 'The folders of each environment of the pillar tree.',
    pillarenv: ['The one environment that pillar is read from.', 'base'],
    pillarenv_from_saltenv: 'Read pillar from the environment that has the name of the `saltenv`.',
    pillar_source_merging_strategy:
      'How the values of pillar files and external pillars are merged.',
    pillar_merge_lists: 'Join lists when pillar is merged, instead of keeping the later one.',
    pillar_includes_override_sls: 'Let an included pillar file override the file that includes it.',
    pillar_raise_on_missing: 'Make `pillar.get` fail for a missing key that has no default.',
    ext_pillar: ['External sources of pillar, in order.', '[{cmd_yaml: /usr/local/bin/inventory}]'],
    ext_pillar_first:
      'Read the external sources before the pillar tree, which then overrides them.',
    on_demand_ext_pillar: [
      'The types of external pillar that a minion may ask for with `pillar.ext`, with settings of its own choice.',
      '[vault]',
    ],
    vault: [
      "HashiCorp Vault's address, the login, and the policies that minions get. A minion reads this key too if it has no master, or with `config_location: local`.",
      "{server: {url: 'https://vault.example.com:8200'}, auth: {token: 'sdb://osenv/VAULT_TOKEN'}}",
    ],
    pillar_timeout: "Seconds that one minion's pillar may take to compile.",
    pillar_memory_mb: "Megabytes of heap that one minion's pillar may take to compile.",
    worker_threads: [
      'How many pillars are compiled at once. The default is one for each core, up to 8.',
      '4',
    ],
    pillar_trust: [
      'Grains and environments that a minion may change without approval, even if that changes its pillar.',
      '{grains: [osrelease], environments: [dev]}',
    ],
    minion_data_cache:
      "Must stay True, since targets are matched on the minions' stored grains and pillar.",
  },
  Grains: {
    grains: ['Grains of your own for this host.', '{role: web}'],
    grains_deep_merge: 'Merge mappings from different sources of grains at every depth.',
    grains_blacklist: [
      'Names, globs or regular expressions of grains to leave out.',
      '[serialnumber]',
    ],
    enable_fqdns_grains: "Look up each of the host's addresses in DNS, for the grain `fqdns`.",
  },
  Jobs: {
    timeout: 'Seconds that a minion has to take a job.',
    gather_job_timeout: 'Seconds to wait for a minion that loses its connection during a job.',
    batch_safe_limit: 'Run a job in batches if this many minions or more match. 0 turns that off.',
    batch_safe_size: 'The size of those batches: a number, or a percentage.',
    job_cache: 'Must stay True, since returns reach the command line through the store.',
    keep_jobs_seconds: 'Seconds that a finished job is kept. 0 keeps it for ever.',
    keep_jobs: ['An older form of `keep_jobs_seconds`, in hours.', '24'],
    keep_audit_days: 'Days that a record of the audit trail is kept. 0 keeps it for ever.',
    process_count_max: 'How many jobs the minion runs at once. The others wait. -1 is no limit.',
    journal_max_mb: 'Megabytes of returns that the minion keeps until the master has stored them.',
    schedule: ['Jobs that run on a timer, by name.', '{hourly: {function: test.arg, hours: 1}}'],
    schedule_deleted: [
      'Scheduled jobs of other config files that are not to run. `schedule.delete` writes this key.',
      '[nightly]',
    ],
  },
  'The mine': {
    mine_functions: [
      'Functions whose results this minion shares with others.',
      '{network.ip_addrs: []}',
    ],
    mine_enabled: "Send the mine functions' results to the master on a timer.",
    mine_interval: "Minutes between updates of this minion's mine.",
    mine_return_job: 'Record each update of the mine as a job on the master.',
    mine_get: [
      'Which minions may read which names in the mine, both as regular expressions. Without it, any minion may read all.',
      "{'web.*': ['network\\..*']}",
    ],
  },
  'What minions may ask for': {
    file_recv: 'Take the files that minions send with `cp.push`.',
    file_recv_max_size: 'The largest such file, in MB.',
    file_recv_quota: [
      "The most that one minion's pushed files may hold together, in MB. The default is 1,000, or ten times `file_recv_max_size` if that is more.",
      '5000',
    ],
    peer: [
      'Which minions may run which functions on other minions, both as regular expressions. Without it, none may.',
      "{'web.*': ['network\\.ip_addrs']}",
    ],
    peer_run: [
      'Which minions may start which runners, in the same form.',
      "{'lb1': ['manage\\.up']}",
    ],
  },
  'Events and the reactor': {
    start_event_grains: ["Grains to send in the minion's start event.", '[os, role]'],
    presence_events: 'Fire events that list the minions which are connected.',
    loop_interval:
      'On a master, the seconds between those lists. On a minion, the seconds between polls of a beacon that has no `interval`.',
    beacons: [
      'What the minion watches and sends events about, by name.',
      '{memusage: [{percent: 90%}, {interval: 60}]}',
    ],
    beacon_timeout:
      "Seconds that one poll of a beacon may take. A tree's own beacon is then killed, and started again.",
    reactor: [
      "Globs of events' tags, each with the reactor files that it sets off.",
      "[{'salt/minion/*/start': ['salt://reactor/start.sls']}]",
    ],
    reactor_worker_threads: "How many reactions' runners run at once.",
    reactor_queue_mb: 'Megabytes of events that may wait for the reactor.',
    reactor_max_repeats: 'How often a reaction may set itself off before the loop is stopped.',
    reactor_max_echoes:
      'For loops that pass through programs on minions: how often in ten minutes a minion that a reaction sends jobs to may set that reaction off, before it is paused for a minute. 0 is no limit.',
  },
  Returners: {
    return: ["Returners that get the return of each of this minion's jobs.", '[syslog]'],
    schedule_returner: ['Returners that get the return of each scheduled job.', '[syslog]'],
    event_return: ["Returners that get the master's events.", '[rawfile_json]'],
    event_return_whitelist: [
      'Globs of the tags that `event_return` gets. Without any, it gets all.',
      "['salt/job/*/ret/*']",
    ],
    event_return_blacklist: [
      'Globs of the tags that `event_return` does not get, even if the whitelist has them.',
      "['salt/auth']",
    ],
    event_return_queue: 'How many events to collect before they go to `event_return` together.',
    event_return_queue_max_seconds:
      'The longest that an event waits for `event_return_queue` to fill. 0 is no limit.',
    returner_backlog_mb:
      'Megabytes that may wait on disk for each returner. Past that, new data is dropped and an error is logged.',
  },
  Downloads: {
    proxy_host: ['The HTTP proxy for downloads, `http.query` and pip.', 'proxy.example.com'],
    proxy_port: ["The proxy's port.", '3128'],
    proxy_username: ['The user name for the proxy.', 'brine'],
    proxy_password: [
      'The password for the proxy. Keep it in a file that other users cannot read.',
      'THE_PASSWORD',
    ],
    no_proxy: [
      'Hosts to reach without the proxy. A leading dot covers a domain.',
      '[.example.com]',
    ],
  },
  Output: {
    output: ['The default for `--out`.', 'yaml'],
    color: 'Use colour on a terminal.',
    state_output: 'How much of each state a run shows.',
    state_verbose: 'Show the states that succeeded and changed nothing.',
    state_output_diff:
      'Hide the states that succeeded and changed nothing, as `state_verbose: False` does.',
    state_output_profile: 'Show when each state started, and how long it took.',
    cli_summary: 'End each job with a count of the answers, as `--summary` does.',
    show_jid: "Print each job's id, as `--show-jid` does.",
    show_timeout: 'List the minions that did not return.',
  },
  'Logs and metrics': {
    log_level: [
      "How much to log on stderr, or in systemd's journal. `info` names each state and command, and `debug` adds guards, files and rendered SLS. Without this key, a daemon logs at `info` but leaves out the steps of jobs.",
      'info',
    ],
    log_level_logfile: [
      'How much to log in `log_file`. The default is `log_level`, or else `warning`.',
      'warning',
    ],
    log_file: [
      'The log file. The default is `master` or `minion` in /var/log/brine.',
      '/var/log/brine/ROLE',
    ],
    log_format: '`json` writes one object a line.',
    metrics_port: ['Serve metrics for Prometheus on this port.', '9507'],
    metrics_interface: 'The address on which metrics are served.',
  },
  Folders: {
    root_dir: "Goes before each of the daemon's own folders, but not before the trees.",
    pki_dir: [
      "The daemon's keys. A path with no `brine` in it gets a `brine` folder inside, as do the next two.",
      '/var/lib/brine/ROLE/pki',
    ],
    cachedir: ['Fetched files and synced modules.', '/var/cache/brine/ROLE'],
    sock_dir: ['The socket through which the programs reach the daemon.', '/var/run/brine/ROLE'],
  },
  'Beside Salt': {
    ignored_settings: [
      'Settings of a config shared with Salt that Brine lacks, and is to run without.',
      '[engines]',
    ],
  },
} as const satisfies Record<string, Partial<Record<ConfigKey, KeyDescription>>>;

/** Keys that are in no schema, since the reader of the config or one module takes them as they are. */
export const OTHER_KEYS = {
  include: 'More config files to read, as a path, a glob or a list of them.',
  default_include: 'The glob of files that are read after this one, in place of `ROLE.d/*.conf`.',
  environment: 'An older name for `saltenv`.',
  exclude_ext_pillar: 'Types of external pillar to leave out.',
  pillar: 'On a minion with no master, data that every other source of pillar overrides.',
  ca_bundle: "The file of certificates that HTTPS downloads trust, in place of the host's.",
  cmd_safe: 'With False, a `cmd` function that a template or module calls uses a shell by default.',
  cmd_whitelist_glob:
    'Globs of the only command lines that an operator may run with `cmd` functions.',
  cmd_blacklist_glob: 'Globs of command lines that an operator may not run with `cmd` functions.',
  'aliases.file': 'The file of mail aliases, in place of `/etc/aliases`.',
  'hosts.file': 'The hosts file, in place of `/etc/hosts`.',
  'systemd.scope': 'With False, apt and dnf do not run in a systemd scope of their own.',
  'iptables.save_filters': 'Regular expressions for lines to leave out of saved iptables rules.',
  'postgres.*': 'Defaults for connecting to PostgreSQL, such as `postgres.host`.',
  venv_bin: 'The default for that argument of the `virtualenv` functions.',
} as const;
