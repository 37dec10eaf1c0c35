import { Dict, type Value } from '@brine/common/values/value.ts';
import type { Context } from '../../define/context.ts';
import { defineFunction } from '../../define/define-function.ts';
import type { Source } from '@brine/common/trees/source.ts';
import { jobFrame } from './job-frame.ts';
import { request } from './request.ts';

export async function runPython(
  context: Context,
  { label, path, text }: Source,
  variables: ReadonlyMap<Value, Value>,
): Promise<Value> {
  const from = { file: label };
  const run = async (): Promise<Value> =>
    request(
      await jobFrame(context, from),
      'render',
      label,
      path ?? label,
      text,
      new Dict(variables),
    );
  // To whoever watches a render's calls, Python is one call that may do anything.
  const call = defineFunction({ summary: '', args: {}, effect: 'changes-host', run });
  context.render.observe?.('#!py', call, from);
  return run();
}
