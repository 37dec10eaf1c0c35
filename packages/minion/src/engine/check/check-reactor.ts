// A reactor file renders only with an event, so a check goes by its text.
import { SourceError, type Place } from '@brine/common/errors/source-error.ts';
import type { MasterConfig } from '@brine/common/config/master.ts';
import type { Log } from '@brine/common/log/log.ts';
import { shebangOf } from '@brine/common/render/render.ts';
import { compileTemplate } from '@brine/common/template/compiler/compile.ts';
import type { Rendered } from '@brine/common/template/scope.ts';
import { headerSyntax, syntaxOf } from '@brine/common/template/syntax/options.ts';
import type { Source } from '@brine/common/trees/source.ts';
import { loadYamlDocument } from '@brine/common/yaml/load.ts';

export interface NamedReaction {
  readonly kind: string;
  readonly fun: string;
  readonly place: Place;
}

export interface ReactorText {
  /** The reactions whose names it spells out. */
  readonly reactions: NamedReaction[];
  /** Present if it is plain YAML, and so the same for every event. */
  readonly rendered?: Rendered;
}

const USUAL_PIPE = /^(?:(jinja\s*\|\s*yaml|yaml_jinja)|yaml)$/;
const REACTION = /^\s+(local|cmd|caller|runner|wheel)\.([\w-]+\.\w+)\s*(?::|$)/;

/** Throws for a fault of syntax. Undefined if the file is neither YAML nor Jinja that gives YAML. */
export function readReactorText(
  source: Source,
  config: MasterConfig,
  log: Log,
): ReactorText | undefined {
  const { text, label: file } = source;
  const pipe = shebangOf(text)?.slice(2).trim() ?? config.renderer;
  if (/^(pydsl|pyobjects|mako|wempy|genshi|cheetah)\b/.test(pipe))
    throw new SourceError(`the renderer '${pipe}' is not available`, { file, line: 1 });
  const [usual, hasJinja] = USUAL_PIPE.exec(pipe) ?? [];
  if (usual === undefined) return undefined;
  const uncommented = text.replace(/\{#.*?#\}/gs, (comment) => comment.replace(/[^\n]/g, ''));
  const reactions = uncommented.split(/\r?\n/).flatMap((line, at) => {
    const [, kind, fun] = REACTION.exec(line) ?? [];
    return kind && fun ? { kind, fun, place: { file, line: at + 1 } } : [];
  });
  if (hasJinja) {
    const configured = syntaxOf(config, true, log);
    const asked = headerSyntax(source, configured, log);
    compileTemplate(source, asked ? { ...asked, hasHeader: true } : configured);
    const marks = Object.entries(asked ?? configured).flatMap(([key, mark]) =>
      /_start_string$|_prefix$/.test(key) && typeof mark === 'string' && mark ? mark : [],
    );
    if (marks.some((mark) => text.includes(mark))) return { reactions };
  }
  const document = loadYamlDocument(text, file);
  const placeOf: Rendered['placeOf'] = (mapping, key) => ({
    file,
    line: document.lineOf(mapping, key),
  });
  return { reactions, rendered: { value: document.value, placeOf } };
}
