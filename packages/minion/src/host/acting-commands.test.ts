import { expect, test } from 'vitest';
import { actionIn } from './acting-commands.ts';

test.for([
  ['docker rm -f web', 'docker'],
  ['docker rm -f logs', 'docker'],
  ['docker exec db rm -r logs', 'docker'],
  ['docker compose config', undefined],
  ['docker container inspect web', undefined],
  ['pkill -HUP nginx', 'pkill'],
  ['kill -0 12', undefined],
  ['iptables -A INPUT -j DROP', 'iptables'],
  ['iptables -t nat -nL', undefined],
  ['blkid /dev/x || mkfs.ext4 /dev/x', 'mkfs.ext4'],
  ['ip link set x down', 'ip'],
  ['ip -j addr show', undefined],
  ['curl -s -X DELETE http://x/', 'curl'],
  ['curl -fsS http://x/', undefined],
  ['systemctl restart nginx', 'systemctl restart'],
  ['/usr/bin/systemctl --no-block -s HUP kill nginx', 'systemctl kill'],
  ['systemctl is-active x >/dev/null 2>&1 || sudo -n systemctl start x', 'systemctl start'],
  ["/bin/sh -c 'if true; then A=/b systemctl daemon-reload; fi'", 'systemctl daemon-reload'],
  ['timeout 5 service nginx reload', 'service reload'],
  ['service nginx status', undefined],
  ['service --status-all 2>&1', undefined],
  ['systemctl --version | head -1', undefined],
  ['systemctl --failed > /dev/null', undefined],
  ['systemctl -p MainPID show nginx', undefined],
  ['systemctl --type service list-units', undefined],
  ['grep systemctl /etc/rc.local', undefined],
  ['docker service ls x', undefined],
] as const)('%s', ([command, change]) => {
  expect(actionIn([command])).toBe(change);
});
