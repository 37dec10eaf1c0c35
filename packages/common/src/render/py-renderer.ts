import { SourceError } from '../errors/source-error.ts';
import { pathVariables } from '../template/path-variables.ts';
import { textOf, type Renderer } from './stage.ts';

export const py: Renderer = async (input, job) => {
  const { source, scope, sls = '' } = job;
  const functions = await scope.functions();
  if (!functions.runPython) throw new SourceError('Python cannot run here', { file: source.label });
  const variables = new Map([...pathVariables(source, sls), ['__sls__', sls], ...scope.variables]);
  const text = textOf(input, job, 'py');
  return { value: await functions.runPython({ ...source, text }, variables) };
};
