# For each built-in state, arguments with which it has something to change on the machine of dry-run.test.ts.
alias.absent: { name: old }
alias.present: { name: new, target: root }
alternatives.auto: { name: thing }
alternatives.install: { name: thing, link: /usr/local/bin/thing, path: /bin/ls, priority: 3 }
alternatives.remove: { name: thing, path: /bin/true }
alternatives.set: { name: thing, path: /bin/false }
archive.extracted: { name: /srv/w/unpacked, source: /srv/w/pack.tar, enforce_toplevel: false }
beacon.absent: { name: load }
beacon.disabled: { name: load }
beacon.enabled: { name: paused }
beacon.present: { name: memusage, percent: 90, save: true }
cmd.run: { name: touch /srv/w/ran }
cmd.script: { name: salt://touch.sh }
cmd.wait: { name: touch /srv/w/ran }
cmd.wait_script: { name: salt://touch.sh }
cmd.watch: { name: touch /srv/w/ran }
cron.absent: { name: old }
cron.env_absent: { name: OLD }
cron.env_present: { name: NEW, value: x }
cron.file: { name: salt://crontab }
cron.present: { name: new }
debconf.set: { name: tool, data: { tool/a: { type: string, value: x } } }
debconf.set_file: { source: salt://answers }
environ.setenv: { name: NEW, value: x }
event.fire_master: { name: tag }
event.send: { name: tag }
event.wait: { name: tag }
file.absent: { name: /srv/w/file }
file.accumulated: { filename: /srv/w/file, text: x, require_in: [file.blockreplace] }
file.append: { name: /srv/w/deep/new, text: x, makedirs: true }
file.blockreplace: { name: /srv/w/file, content: x, append_if_not_found: true }
file.cached: { name: 'http://127.0.0.1:1/file', skip_verify: true }
file.comment: { name: /srv/w/file, regex: ^a }
file.copy: { name: /srv/w/deep/copy, source: /srv/w/file, makedirs: true }
file.decode: { name: /srv/w/decoded, encoded_data: eA== }
file.directory: { name: /srv/w, mode: 700, user: old, recurse: [user], clean: true }
file.exists: { name: /srv/w/file }
file.hardlink: { name: /srv/w/hard, target: /srv/w/file }
file.keyvalue: { name: /srv/w/file, key: a, value: 2 }
file.line: { name: /srv/w/file, mode: delete, match: a=1 }
file.managed: { name: /srv/w/file, contents: x, mode: 600, user: old, backup: minion }
file.missing: { name: /srv/w/none }
file.patch: { name: /srv/w/file, source: salt://change.patch }
file.prepend: { name: /srv/w/file, text: x }
file.pruned: { name: /srv/w, ignore_errors: true }
file.recurse: { name: /srv/w, source: salt://folder, clean: true }
file.rename: { name: /srv/w/renamed, source: /srv/w/file }
file.replace: { name: /srv/w/file, pattern: a, repl: x }
file.serialize: { name: /srv/w/data, dataset: [1] }
file.symlink: { name: /srv/w/file, target: x, backupname: /srv/w/file.old }
file.tidied: { name: /srv/w }
file.touch: { name: /srv/w/file }
file.uncomment: { name: /srv/w/file, regex: b=2 }
git.cloned: { name: /srv/origin, target: /srv/w/clone }
git.config_set: { name: a.b, value: x, repo: /srv/clone }
git.config_unset: { name: remote.origin.url, repo: /srv/clone }
git.detached: { name: /srv/origin, target: /srv/clone, rev: next }
git.latest: { name: /srv/origin, target: /srv/clone }
git.present: { name: /srv/w/bare }
grains.absent: { name: one, destructive: true }
grains.append: { name: many, value: x }
grains.exists: { name: one }
grains.list_absent: { name: many, value: a }
grains.list_present: { name: many, value: x }
grains.present: { name: new, value: x }
group.absent: { name: olds }
group.present: { name: new }
host.absent: { name: machine, ip: 127.0.1.1 }
host.only: { name: 127.0.1.1, hostnames: [x] }
host.present: { name: new, ip: 192.0.2.1 }
ini.options_absent: { name: /srv/w/app.ini, sections: { main: [a] } }
ini.options_present: { name: /srv/w/new.ini, sections: { main: { a: 2 } } }
ini.sections_absent: { name: /srv/w/app.ini, sections: [main] }
ini.sections_present: { name: /srv/w/app.ini, sections: [new] }
iptables.append: { chain: old, jump: DROP, save: true }
iptables.chain_absent: { name: old }
iptables.chain_present: { name: new }
iptables.delete: { chain: old, jump: ACCEPT, save: true }
iptables.flush: { chain: old }
iptables.insert: { chain: old, jump: DROP, position: 1 }
iptables.set_policy: { chain: FORWARD, policy: DROP, save: true }
kmod.absent: { name: loop, persist: true }
kmod.present: { name: tun, persist: true }
locale.present: { name: en_GB.UTF-8 }
locale.system: { name: C.UTF-8 }
module.run: { file.touch: [/srv/w/ran] }
module.wait: { file.touch: [/srv/w/ran] }
module.watch: { file.touch: [/srv/w/ran] }
mount.fstab_absent: { name: old, fs_file: /mnt/old }
mount.fstab_present: { name: new, fs_file: /mnt/new, fs_vfstype: tmpfs }
mount.mounted: { name: /mnt/new, device: new, fstype: tmpfs, mkmnt: true }
mount.swap: { name: /srv/w/file }
mount.unmounted: { name: /mnt/old, persist: true }
nftables.append: { table: own, chain: old, jump: drop, save: true }
nftables.chain_absent: { name: old, table: own }
nftables.chain_present: { name: new, table: own }
nftables.delete: { table: own, chain: old, jump: accept, save: true }
nftables.flush: { table: own, chain: old }
nftables.insert: { table: own, chain: old, jump: drop }
nftables.set_policy: { table: own, chain: old, policy: drop }
nftables.table_absent: { name: own }
nftables.table_present: { name: new }
pip.installed: { name: no-such-package, no_index: true }
pip.removed: { name: old }
pkg.held: { name: tool }
pkg.installed: { name: app }
pkg.latest: { name: tool }
pkg.purged: { name: tool }
pkg.removed: { name: tool }
pkg.unheld: { name: extra }
pkg.uptodate: {}
pkgrepo.absent: { name: 'deb [trusted=yes] file:/srv/apt backports main' }
pkgrepo.managed: { name: 'deb file:/srv/apt vendor main', key_url: salt://vendor.asc }
postgres_database.absent: { name: old }
postgres_database.present: { name: new }
postgres_extension.absent: { name: plpgsql }
postgres_extension.present: { name: hstore }
postgres_group.absent: { name: old }
postgres_group.present: { name: new }
postgres_privileges.absent:
  { name: old, object_name: old, object_type: database, privileges: [CREATE] }
postgres_privileges.present:
  { name: old, object_name: postgres, object_type: database, privileges: [CREATE] }
postgres_schema.absent: { name: public, dbname: old }
postgres_schema.present: { name: new, dbname: old }
postgres_user.absent: { name: old }
postgres_user.present: { name: new, password: x }
salt.function: { name: file.touch, tgt: machine, arg: [/srv/w/ran] }
salt.parallel_runners:
  { runners: { one: { name: salt.cmd, kwarg: { fun: file.touch, name: /srv/w/ran } } } }
salt.runner: { name: salt.cmd, arg: [file.touch, /srv/w/ran] }
salt.state: { tgt: machine, sls: touch, test: false }
salt.wait_for_event: { name: never, id_list: [machine] }
salt.wheel: { name: key.delete, match: machine }
schedule.absent: { name: running }
schedule.disabled: { name: running }
schedule.enabled: { name: paused }
schedule.present: { name: new, function: test.ping, seconds: 60 }
service.dead: { name: up, enable: false }
service.disabled: { name: up }
service.enabled: { name: down }
service.masked: { name: down }
service.running: { name: down, enable: true }
service.unmasked: { name: masked }
ssh_auth.absent: { name: AAAAoldA, user: old }
ssh_auth.manage: { user: old, ssh_keys: [AAAAnewA] }
ssh_auth.present: { name: AAAAnewA, user: root }
ssh_known_hosts.absent: { name: old, user: old }
ssh_known_hosts.present:
  {
    name: new,
    user: old,
    enc: ssh-ed25519,
    key: AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA,
  }
sysctl.present: { name: net.ipv4.ip_default_ttl, value: 99 }
test.check_pillar: { present: key }
test.configurable_test_state: {}
test.fail_with_changes: {}
test.fail_without_changes: {}
test.nop: {}
test.show_notification: { text: x }
test.succeed_with_changes: {}
test.succeed_without_changes: {}
timezone.system: { name: Europe/Paris }
user.absent: { name: old, purge: true }
user.present: { name: new }
virtualenv.managed: { name: /srv/w/env }
