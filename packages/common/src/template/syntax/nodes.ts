import type { Scalar } from '../../values/value.ts';

/** `colno` is an offset into the whole template, which the tokenizer counts as one line. */
type Node<Name, Own> = Name extends string
  ? { readonly typename: Name; readonly colno: number } & Readonly<Own>
  : never;

export type BinaryName = 'Add' | 'Sub' | 'Concat' | 'Mul' | 'Div' | 'FloorDiv' | 'Mod' | 'Pow';

export interface Arguments {
  readonly positional: Expression[];
  readonly keywords: [name: string, value: Expression][];
  star?: Expression;
  doubleStar?: Expression;
}

export interface Parameter {
  readonly name: string;
  readonly fallback: Expression | undefined;
}

type Pair = Node<'Pair', { key: Expression; value: Expression }>;
type CompareOperand = Node<'CompareOperand', { expr: Expression; type: string }>;

/** Instances of nunjucks's classes, then what Jinja has and nunjucks lacks. */
export type Expression =
  | Node<'Literal', { value: Scalar }>
  | Node<'Symbol', { value: string }>
  | Node<'Group' | 'Array', { children: Expression[] }>
  | Node<'Dict', { children: Pair[] }>
  | Node<'LookupVal', { target: Expression; val: Expression }>
  | Node<'InlineIf', { cond: Expression; body: Expression; else_: Expression | null }>
  | Node<'Neg' | 'Pos' | 'Not', { target: Expression }>
  | Node<BinaryName | 'And' | 'Or', { left: Expression; right: Expression }>
  | Node<'Compare', { expr: Expression; ops: CompareOperand[] }>
  | Node<'Capture', { body: Body }>
  | Node<'Attribute', { target: Expression; name: string }>
  | Node<'Slice', { target: Expression; bounds: (Expression | undefined)[] }>
  | Node<'Call', { target: Expression; args: Arguments }>
  | Node<'Filter' | 'Test', { target: Expression; name: string; args: Arguments }>
  | Node<'Macro', { name: string; parameters: Parameter[]; body: Body }>
  | Node<'Module', { template: Expression; withContext: boolean }>;

export type Target =
  | Node<'Symbol', { value: string }>
  | Node<'Unpack', { targets: Target[] }>
  | Node<'Field', { namespace: Expression; name: string }>;

type TemplateData = Node<'TemplateData', { value: string }>;

export type Body = Node<'NodeList', { children: Statement[] }>;

export type Statement =
  | Body
  | Node<'Output', { children: (Expression | TemplateData)[] }>
  | Node<'If', { cond: Expression; body: Body; else_: Statement | null }>
  | Node<
      'For',
      {
        target: Target;
        items: Expression;
        test: Expression | undefined;
        recursive: boolean;
        body: Body;
        otherwise: Body | undefined;
      }
    >
  | Node<'Break' | 'Continue', unknown>
  | Node<'Set', { target: Target; value: Expression }>
  | Node<'Do', { value: Expression }>
  | Node<'With', { bindings: [Target, Expression][]; body: Body }>
  | Node<'Autoescape', { enabled: Expression; body: Body }>
  | Node<'Import', { module: Expression; name: string }>
  | Node<'FromImport', { module: Expression; names: { name: string; as: string; at: number }[] }>
  | Node<'Include', { template: Expression; ignoreMissing: boolean; withContext: boolean }>
  | Node<'Extends', { template: Expression }>
  | Node<'Block', { name: string; scoped: boolean; required: boolean; body: Body }>;

export type Fields<Name> = Extract<
  Expression | Statement | Pair | CompareOperand,
  { typename: Name }
>;
