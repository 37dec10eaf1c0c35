import { expect, test } from 'vitest';
import { VERSION } from '../../packages/common/src/version.ts';
import { PROGRAMS } from '../../scripts/programs.mjs';
import { Fleet, program, run } from '../support/fleet.ts';
import { stoppedAfter } from '../support/jobs.ts';

const REPORT = `Brine: ${VERSION}
Node.js: ${process.versions.node}
Salt: 3006.0 (the release that Brine follows)`;

test.each(PROGRAMS)('%s --versions-report tells the versions apart', async (name) => {
  for (const flag of ['--versions-report', '-V'])
    expect(await run([...program(name), flag])).toMatchObject({ code: 0, stdout: `${REPORT}\n` });
});

test("test.version gives Salt's release, and tells a person so", async (t) => {
  const fleet = await stoppedAfter(t, Fleet.start({}));
  const web = await fleet.addMinion('web').start();
  expect(await fleet.ask('web', 'test.versions_report')).toEqual({ web: REPORT });
  expect(await fleet.brine('web', 'test.version')).toMatchObject({
    stdout: 'web:\n    3006.0\n',
    stderr: expect.stringMatching(/release of Salt .* run test\.versions_report/),
  });
  expect((await web.call('--out=nested', 'test.version')).stderr).toContain(
    `own version is ${VERSION}`,
  );
  expect((await fleet.brine('--out=json', 'web', 'test.version')).stderr).toBe('');
});
