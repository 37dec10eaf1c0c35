import { pathVariables } from '../template/path-variables.ts';
import { renderTemplate } from '../template/render-template.ts';
import { textOf, type Renderer } from './stage.ts';

export const jinja: Renderer = async (input, job) => {
  const { source, scope, sls } = job;
  const variables = new Map([...pathVariables(source, sls), ...scope.variables]);
  const output = await renderTemplate(
    { ...source, text: textOf(input, job, 'jinja') },
    { ...scope, variables },
    { sls: sls !== undefined },
  );
  return { value: output.text, placeOfLine: (line) => output.placeOfLine(line) };
};
