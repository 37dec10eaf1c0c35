import * as z from 'zod';
import { oneOrMany, scalarText } from '../values/schemas.ts';

const RULE = 'expected a pattern of functions, or a target with a list of such patterns';

const patterns = oneOrMany(scalarText);
const byMinion = <T>(rules: z.ZodType<T>): z.ZodType<Map<string, T> | undefined> =>
  z.map(scalarText, rules, 'expected patterns of ids, each with a list of patterns').optional();

export const masterPeerKeys = {
  peer: byMinion(oneOrMany(z.union([scalarText, z.map(scalarText, patterns)], RULE))),
  peer_run: byMinion(patterns),
};
