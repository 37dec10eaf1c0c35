import { BrineError } from '../../errors/error.ts';
import { PythonObject } from '../../python/object.ts';
import type { Value } from '../../values/value.ts';
import { Context, Frame, type Locals } from './frame.ts';
import type { Output } from './output.ts';
import type { TemplateFile } from './template.ts';

export function addBlocks({ blocks }: Context, file: TemplateFile): void {
  for (const [name, block] of file.template.blocks) {
    blocks.set(name, [...(blocks.get(name) ?? []), { ...block, file }]);
  }
}

/** One definition of a block, as `super` and `self.name` give it. */
class BlockReference extends PythonObject {
  readonly typeName = 'BlockReference';

  constructor(
    private readonly frame: Frame,
    private readonly name: string,
    private readonly depth: number,
    /** What a scoped block was given, which its `super` sees too. */
    private readonly locals: Locals,
  ) {
    super();
  }

  #parent(): BlockReference | undefined {
    return reference(this.frame, this.name, this.depth + 1, this.locals);
  }

  override attribute(name: string): Value | undefined {
    return name === 'super' ? this.#parent() : undefined;
  }

  override call(): Value | Promise<Value> {
    return this.frame.render.capture((output) => this.print(output));
  }

  print(output: Output): void | Promise<void> {
    const { render, context } = this.frame;
    const block = context.blocks.get(this.name)?.[this.depth];
    if (!block) return undefined;
    const parent =
      this.#parent() ?? this.frame.missing(() => `no parent template has a block '${this.name}'`);
    const variables = context.variablesWith([...this.locals, ['super', parent]]);
    return block.run(new Frame(render, block.file, new Context(variables, context.blocks)), output);
  }
}

function reference(
  frame: Frame,
  name: string,
  depth: number,
  locals: Locals = [],
): BlockReference | undefined {
  return frame.context.blocks.get(name)?.[depth] && new BlockReference(frame, name, depth, locals);
}

export function runBlock(
  frame: Frame,
  output: Output,
  name: string,
  locals: Locals,
): void | Promise<void> {
  if (frame.context.blocks.get(name)?.[0]?.required) {
    throw new BrineError(`the block '${name}' is required, and no template fills it`);
  }
  return frame.render.nest(() => reference(frame, name, 0, locals)?.print(output));
}

/** A template's `self`. */
export class Blocks extends PythonObject {
  readonly typeName = 'TemplateReference';

  constructor(private readonly frame: Frame) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return reference(this.frame, name, 0);
  }
}
