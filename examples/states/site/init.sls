{% set folder = opts['root_dir'] ~ '/site' %}

site-folder:
  file.directory:
    - name: {{ folder }}

site-config:
  file.managed:
    - name: {{ folder }}/site.conf
    - source: salt://site/site.conf.jinja
    - template: jinja
    - require:
      - file: site-folder

site-reload:
  cmd.run:
    - name: cat site.conf
    - cwd: {{ folder }}
    - onchanges:
      - file: site-config
