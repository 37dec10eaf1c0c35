#!/bin/sh
# The keeper of a disposable machine: see machine.ts. It starts in a mount namespace of its own.
# Usage: machine.sh FOLDER CGROUP systemd|idle [ro:PATH|rw:PATH]...
set -eu
PATH=/usr/sbin:/usr/bin:/sbin:/bin

# Only the journal and D-Bus start, and packages start their services as on a real host.
trim_boot() {
  find /etc/systemd/system/*.target.wants /lib/systemd/system/*.target.wants \
    /etc/rc?.d -type l ! -name 'systemd-journald*' ! -name dbus.socket -delete
  rm -f /usr/sbin/policy-rc.d
}

# Runs as PID 1, in the new namespaces.
enter() {
  root=$1 init=$2
  mount --rbind "$root" "$root"
  cd "$root"
  mount -t proc proc proc
  # Of the kernel's settings, only those of the network are the machine's own.
  mount --bind proc/sys/net proc/sys/net
  for shared in proc/sys proc/sysrq-trigger proc/irq proc/bus proc/fs; do
    [ ! -e $shared ] || { mount --rbind $shared $shared && mount -o remount,bind,ro $shared; }
  done
  mount -t sysfs -o ro sysfs sys
  mount -t cgroup2 cgroup2 sys/fs/cgroup
  mount -t devpts -o newinstance,ptmxmode=666 devpts dev/pts
  pivot_root . run/old
  umount -l /run/old
  rmdir /run/old
  printf '127.0.0.1 localhost\n127.0.1.1 machine\n' >/etc/hosts
  echo machine >/etc/hostname
  hostname machine
  ip link set lo up
  mkdir /sys/fs/cgroup/init.scope
  echo $$ >/sys/fs/cgroup/init.scope/cgroup.procs
  touch /run/entered
  # A shell that waits also reaps orphans.
  [ "$init" = systemd ] || exec sh -c 'sleep infinity & wait'
  trim_boot
  exec env -i container=brine-test /lib/systemd/systemd --unit=multi-user.target
}

if [ "$1" = enter ]; then
  shift
  enter "$@"
fi

folder=$1 cgroup=$2 init=$3
root=$folder/root
shift 3

copy_root() {
  mount -t tmpfs -o mode=755 tmpfs "$folder"
  mkdir "$folder/upper" "$folder/work" "$root"
  mount -t overlay -o "lowerdir=${TEST_ROOT:-/},upperdir=$folder/upper,workdir=$folder/work" overlay "$root"
  mount -t tmpfs -o mode=755 tmpfs "$root/run"
  mount -t tmpfs -o mode=755 tmpfs "$root/dev"
  mount -t tmpfs tmpfs "$root/tmp"
  mkdir -m 1777 "$root/run/old" "$root/run/lock" "$root/dev/shm" "$root/dev/pts"
  cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty \
    /dev/fd /dev/stdin /dev/stdout /dev/stderr "$root/dev"
  ln -s pts/ptmx "$root/dev/ptmx"
  for bind in "$@"; do
    path=${bind#*:}
    mkdir -p "$root$path"
    mount --bind -o "${bind%%:*}" "$path" "$root$path"
  done
}

remove() {
  [ -z "${child-}" ] || kill -KILL "$child" 2>/dev/null || true
  echo 1 >"$cgroup/cgroup.kill"
  until grep -qx 'populated 0' "$cgroup/cgroup.events"; do sleep 0.02; done
  find "$cgroup" -depth -type d -delete
  umount -l "$folder"
  rmdir "$folder"
}

mkdir "$cgroup"
trap remove EXIT
trap exit HUP INT TERM PIPE
copy_root "$@"

# In a user namespace, root cannot load modules, set the clock or add swap. Its ids are the host's.
unshare --user sh -c 'until [ "$(id -u)" = 0 ]; do sleep 0.01; done; exec "$@"' - \
  unshare --mount --pid --net --uts --ipc --cgroup --kill-child sh "$0" enter "$root" "$init" >&2 &
child=$!
echo $child >"$cgroup/cgroup.procs"
while [ "$(readlink /proc/$child/ns/user)" = "$(readlink /proc/$$/ns/user)" ]; do sleep 0.01; done
echo '0 0 2147483648' >/proc/$child/gid_map
echo '0 0 2147483648' >/proc/$child/uid_map
until [ -e "$root/run/entered" ]; do kill -0 $child && sleep 0.02 || exit 1; done
pgrep -P $child

# The input ends when the test does, however that comes about.
read -r _ || true
