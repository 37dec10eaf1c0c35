# Has Salt install Brine's minion beside its own. Copy this folder into Salt's state tree, put the
# packages in it, and run:
#
#   salt '*' state.apply brine pillar='{brine: {master_finger: "THE_FINGERPRINT"}}'
#
# Pillar, under `brine`:
#   master_finger   The fingerprint of Brine's master, from `brine-key -F`. Required.
#   master          Its name, if it is not on the host of Salt's master.
#   version         The version of the packages.
#   config          Any other settings that the minion needs, such as `saltenv` or `grains`.

{%- set given = salt['pillar.get']('brine', {}) %}
{%- set version = given.get('version', '0.2.0') %}
{%- if grains['os_family'] == 'Debian' %}
  {%- set package = 'brine_%s-1_%s.deb' % (version, grains['osarch']) %}
{%- else %}
  {%- set package = 'brine-%s-1.%s.rpm' % (version, grains['cpuarch']) %}
{%- endif %}
{%- set config = {
  'id': grains['id'],
  'master': given.get('master', opts['master']),
  'master_finger': given.get('master_finger'),
} %}
{%- do config.update(given.get('config', {})) %}

brine-fingerprint-is-given:
  test.check_pillar:
    - string: brine:master_finger

brine-package:
  pkg.installed:
    - sources:
        - brine: salt://{{ tpldir }}/{{ package }}
    - require:
        - test: brine-fingerprint-is-given

/etc/brine/minion.d/master.conf:
  file.serialize:
    - serializer: yaml
    - dataset: {{ config | json }}
    - mode: '0640'
    - require:
        - pkg: brine-package

{%- if salt['file.file_exists']('/etc/salt/grains') %}

# The host's own grains are copied once. From then on, each minion keeps its own file.
/etc/brine/grains:
  file.copy:
    - source: /etc/salt/grains
    - preserve: True
    - require:
        - pkg: brine-package
    - require_in:
        - service: brine-minion
{%- endif %}

brine-minion:
  service.running:
    - enable: True
    - watch:
        - file: /etc/brine/minion.d/master.conf

# Salt vouches for the new key: compare this with `brine-key -F` before you accept it.
brine-call --local key.finger:
  cmd.run:
    - onchanges:
        - service: brine-minion
