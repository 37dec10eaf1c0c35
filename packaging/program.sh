#!/bin/sh
# Runs @NAME@ on the Node that came with it, wherever the two were unpacked.
brine_home=/usr/lib/brine
if [ "$0" != /usr/bin/@NAME@ ] || [ -L "$0" ]; then
  brine_program=$(readlink -f -- "$0")
  brine_home=${brine_program%/bin/*}/lib/brine
fi
# Node raises its limit on open files. The programs that Brine runs get this one back.
BRINE_NOFILE=$(ulimit -Sn) exec "$brine_home/node" "$brine_home/@NAME@.cjs" "$@"
