// The work that the benchmarks share: a pillar of 20 templated SLS files that define 100 sites, and
// a state tree that makes a directory, a templated file and a command under `onchanges` for each.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

export const TEAMS = 20;
export const SITES_PER_TEAM = 5;
export const STATES_PER_SITE = 3;

const PILLAR_MAP = `{% set platform = salt['grains.filter_by']({
    'Debian': {'log_dir': '/var/log/nginx', 'socket_dir': '/run/php'},
    'RedHat': {'log_dir': '/var/log/nginx', 'socket_dir': '/run/php-fpm'},
}, default='Debian') %}
{% set stage = 'staging' if grains['id'].endswith('1') else 'production' %}
`;

const teamPillar = (team: string, firstPort: number, apps: string[]): string =>
  `{% from 'map.jinja' import platform, stage %}
{% set team = '${team}' %}
sites:
{%- for app in ${JSON.stringify(apps)} %}
  {%- set name = team ~ '-' ~ app %}
  {{ name }}:
    port: {{ ${firstPort} + loop.index0 }}
    server_name: {{ name }}.{{ grains['id'] }}.example.com
    aliases:
      - {{ app }}.{{ team }}.example.com
    {%- if stage == 'staging' %}
      - {{ app }}.{{ team }}.staging.example.com
    {%- endif %}
    workers: {{ salt['grains.get']('num_cpus', 1) * 2 }}
    tls: {{ stage == 'production' }}
    access_log: {{ platform.log_dir }}/{{ name }}.log
    upstream: unix:{{ platform.socket_dir }}/{{ name | replace('-', '_') }}.sock
{%- endfor %}
`;

const stateMap = (hosts: string): string => `{% set web = salt['grains.filter_by']({
    'Debian': {'user': 'www-data', 'max_body': '10m'},
    'RedHat': {'user': 'nginx', 'max_body': '10m'},
}, default='Debian', merge=salt['pillar.get']('web:lookup', {})) %}
{% set sites_dir = '${hosts}/' ~ grains['id'] %}
`;

const SITES_SLS = `{% from 'sites/map.jinja' import web, sites_dir %}
{% for name, site in salt['pillar.get']('sites', {}) | dictsort %}
{{ name }}-directory:
  file.directory:
    - name: {{ sites_dir }}/{{ name }}
    - mode: '0755'
    - makedirs: True

{{ name }}-config:
  file.managed:
    - name: {{ sites_dir }}/{{ name }}/site.conf
    - source: salt://sites/files/site.conf.jinja
    - template: jinja
    - mode: '0644'
    - context:
        site_name: {{ name }}
        site: {{ site | json }}
        web: {{ web | json }}
    - require:
      - file: {{ name }}-directory

{{ name }}-reload:
  cmd.run:
    - name: echo reloaded {{ name }}
    - onchanges:
      - file: {{ name }}-config
{% endfor %}
`;

const SITE_CONF = `# {{ site_name }} on {{ grains['id'] }} ({{ grains['os'] }}). Local changes are overwritten.
upstream {{ site_name | replace('-', '_') }} {
    server {{ site.upstream }} max_conns={{ site.workers }};
}

server {
    listen {{ site.port }}{% if site.tls %} ssl{% endif %};
    server_name {{ ([site.server_name] + site.aliases) | join(' ') }};
    access_log {{ site.access_log }};
    client_max_body_size {{ site.get('max_body', web.max_body) }};
{%- if site.tls %}
    ssl_certificate /etc/ssl/{{ site.server_name }}.pem;
{%- endif %}
{%- for path in ['/', '/api'] %}

    location {{ path }} {
        proxy_pass http://{{ site_name | replace('-', '_') }};
        proxy_set_header X-Served-By {{ web.user }}@{{ grains['id'] }};
    }
{%- endfor %}
}
`;

const topFile = (names: string[]): string =>
  `base:\n  '*':\n${names.map((name) => `    - ${name}\n`).join('')}`;

/**
 * Writes the trees `folder/pillar` and `folder/salt`. A highstate makes a minion's sites in
 * `folder/sites/ID`, so many minions can share one machine.
 */
export function writeWorkload(folder: string, teamCount = TEAMS): void {
  const teams = Array.from({ length: teamCount }, (_, i) => `team${i + 1}`);
  const apps = ['shop', 'blog', 'api', 'admin', 'docs'];
  const files = new Map([
    ['pillar/top.sls', topFile(teams.map((team) => `teams.${team}`))],
    ['pillar/map.jinja', PILLAR_MAP],
    ['salt/top.sls', topFile(['sites'])],
    ['salt/sites/map.jinja', stateMap(join(folder, 'sites'))],
    ['salt/sites/init.sls', SITES_SLS],
    ['salt/sites/files/site.conf.jinja', SITE_CONF],
  ]);
  for (const [i, team] of teams.entries()) {
    files.set(`pillar/teams/${team}.sls`, teamPillar(team, 8000 + i * SITES_PER_TEAM, apps));
  }
  for (const [name, text] of files) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
}
