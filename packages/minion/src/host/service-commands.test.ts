import { expect, test } from 'vitest';
import { serviceChangeIn } from './service-commands.ts';

test.for([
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
  expect(serviceChangeIn([command])).toBe(change);
});
