import { formatPlace } from '@brine/common/errors/source-error.ts';
import type { High } from '../compile/declaration.ts';
import type { LowState } from '../compile/low.ts';
import type { Problem } from '../problem.ts';
import { Graph, type Group, type Step } from './graph.ts';
import { StateIndex } from './state-index.ts';

export interface Schedule {
  readonly graph: Graph;
  /** Each step comes after all that it depends on. */
  readonly steps: readonly Step[];
  readonly cycles: readonly Problem[];
}

type Node = Step | Group;

/** A graph may have very many cycles, and the first few show what is wrong. */
const MAX_CYCLES = 10;
const MAX_SHOWN_STATES = 40;

const isStep = (node: Node): node is Step => 'state' in node;

function describeCycle(path: readonly Node[]): Problem {
  const lines = path
    .filter(isStep)
    .map(({ state }) => `${state.module}: ${state.id} (${formatPlace(state.place)})`);
  const hidden = lines.length - MAX_SHOWN_STATES;
  if (hidden > 1) lines.splice(MAX_SHOWN_STATES / 2, hidden, `... ${hidden} more`);
  const ring = [...lines, lines[0]].join('\n      -> ');
  return { message: `A recursive requisite was found:\n    ${ring}` };
}

function childrenOf(graph: Graph, node: Node): readonly Node[] {
  if (!isStep(node)) return node;
  const requisites = graph.requisitesOf(node);
  // A state with a missing target fails at once, and pulls nothing forward.
  return requisites.some(({ missing }) => missing) ? [] : requisites.map(({ group }) => group);
}

interface Sequence extends Schedule {
  /** The states that lie on a cycle, or depend on one that does. */
  readonly onCycles: ReadonlySet<LowState>;
}

/** Depth first, on a stack of its own, since a chain of requisites may be very long. */
function sequence(graph: Graph, wanted: readonly LowState[]): Sequence {
  const steps: Step[] = [];
  const cycles: Problem[] = [];
  const done = new Set<Node>();
  const onCycles = new Set<Node>();
  const depths = new Map<Node, number>();
  const roots: Group = wanted.map(graph.stepOf);
  const stack: { node: Node; rest: Iterator<Node> }[] = [{ node: roots, rest: roots.values() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.rest.next();
    if (next.done) {
      stack.pop();
      done.add(top.node);
      if (isStep(top.node)) steps.push(top.node);
      if (onCycles.has(top.node)) onCycles.add(stack.at(-1)?.node ?? roots);
      continue;
    }
    const depth = depths.get(next.value);
    if (depth === undefined) {
      depths.set(next.value, stack.length);
      stack.push({ node: next.value, rest: childrenOf(graph, next.value).values() });
    } else if (!done.has(next.value)) {
      onCycles.add(top.node);
      if (cycles.length >= MAX_CYCLES) continue;
      cycles.push(describeCycle(stack.slice(depth).map(({ node }) => node)));
    } else if (onCycles.has(next.value)) onCycles.add(top.node);
  }
  const states = [...onCycles].filter(isStep).map(({ state }) => state);
  return { graph, steps, cycles, onCycles: new Set(states) };
}

/** Keeps the states in their order, except that each pulls its requisites in front of itself. */
export function buildSchedule(
  states: readonly LowState[],
  only?: string,
  files?: High['files'],
): Schedule {
  const index = new StateIndex(states, ({ name }) => [name], files);
  const wanted = states.filter(({ id }) => only === undefined || id === only);
  const plain = sequence(new Graph(index), wanted);
  const throughTrials = plain.cycles.length > 0 && plain.steps.some(({ trial }) => trial);
  return throughTrials ? sequence(new Graph(index, plain.onCycles), wanted) : plain;
}
