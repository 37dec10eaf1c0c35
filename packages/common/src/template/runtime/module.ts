import { PythonObject } from '../../python/object.ts';
import { repr } from '../../values/repr.ts';
import type { Value } from '../../values/value.ts';
import type { Output } from './output.ts';

/** An imported template: what it set, and as text what it printed. */
export class Module extends PythonObject {
  readonly typeName = 'TemplateModule';

  constructor(
    readonly name: string,
    private readonly exported: ReadonlyMap<string, Value>,
    readonly output: Output,
  ) {
    super();
  }

  override attribute(name: string): Value | undefined {
    return this.exported.get(name);
  }

  override lacks(): { what: string; known: Iterable<string> } {
    return { what: `exported by ${this.name}`, known: this.exported.keys() };
  }

  override repr(): string {
    return `<TemplateModule ${repr(this.name)}>`;
  }

  override text(): string {
    return this.output.text();
  }
}
