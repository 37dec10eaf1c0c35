import { BrineError } from '../../errors/error.ts';
import { asText } from '../../python/expect.ts';
import { Undefined } from '../../python/undefined.ts';
import type { Value } from '../../values/value.ts';
import { fileVariables } from '../path-variables.ts';
import { addBlocks } from './blocks.ts';
import { Context, Frame, type Locals } from './frame.ts';
import { Module } from './module.ts';
import { Output } from './output.ts';
import type { TemplateFile } from './template.ts';

/** Runs a template, then the one that it extends. */
export async function runTemplate(frame: Frame, output: Output): Promise<void> {
  addBlocks(frame.context, frame.file);
  await runRoot(frame, output);
}

async function runRoot(frame: Frame, output: Output): Promise<void> {
  const { render, file, context } = frame;
  await file.template.root(frame, output);
  const { parent } = frame;
  if (!parent) return;
  try {
    await render.nest(() => runRoot(new Frame(render, parent.file, context), output));
  } catch (error) {
    throw frame.fault(error, parent.at);
  }
}

function namesIn(choice: Value): string[] {
  if (!Array.isArray(choice)) return [asText(choice, "a template's name")];
  return choice.filter((name) => !(name instanceof Undefined)).flatMap(namesIn);
}

async function findFirst(frame: Frame, choice: Value): Promise<TemplateFile | undefined> {
  for (const name of namesIn(choice)) {
    const file = await frame.render.loader.find(name, frame.file);
    if (!file) continue;
    await frame.render.fetchGlobals(file.template);
    return file;
  }
  return undefined;
}

async function load(frame: Frame, choice: Value): Promise<TemplateFile> {
  const file = await findFirst(frame, choice);
  if (!file) throw await frame.render.loader.notFound(namesIn(choice));
  return file;
}

/** Without `locals` the file runs without context, and only once in a render. */
async function moduleOf(frame: Frame, file: TemplateFile, locals?: Locals): Promise<Module> {
  const { render } = frame;
  const known = locals ? undefined : render.modules.get(file.name);
  if (known) return known;
  const context = new Context(
    locals ? frame.context.variablesWith(locals) : fileVariables(file.name, file.folder),
  );
  const output = new Output();
  await render.nest(() => runTemplate(new Frame(render, file, context), output));
  const module = new Module(file.name, context.exported, output);
  if (!locals) render.modules.set(file.name, module);
  return module;
}

export async function importModule(frame: Frame, name: Value, locals?: Locals): Promise<Module> {
  return moduleOf(frame, await load(frame, name), locals);
}

export async function include(
  frame: Frame,
  output: Output,
  choice: Value,
  locals: Locals | undefined,
  ignoreMissing: boolean,
): Promise<void> {
  const file = await (ignoreMissing ? findFirst : load)(frame, choice);
  if (!file) return;
  const module = await moduleOf(frame, file, locals);
  output.write(module.text(), module.output);
}

export async function extend(frame: Frame, name: Value, at: number): Promise<void> {
  if (frame.parent) throw new BrineError('a template can extend only one other');
  frame.parent = { file: await load(frame, name), at };
  addBlocks(frame.context, frame.parent.file);
}
