import { pathVariables } from '../template/path-variables.ts';
import { renderTemplate } from '../template/render-template.ts';
import { textOf, type Renderer } from './stage.ts';

export const jinja: Renderer = async (input, job) => {
  const { source, scope, sls } = job;
  const variables = pathVariables(source, sls);
  for (const [name, value] of scope.variables) variables.set(name, value);
  const text = textOf(input, job, 'jinja');
  const output = await renderTemplate(
    text === source.text ? source : { ...source, text },
    { ...scope, variables },
    { sls: sls !== undefined },
  );
  const value = text.includes('\r\n') ? output.text.replace(/\r?\n/g, '\r\n') : output.text;
  return { value, placeOfLine: (line) => output.placeOfLine(line) };
};
