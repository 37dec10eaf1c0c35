import * as z from 'zod';
import { fields } from '../values/schemas.ts';
import { conform } from './codec.ts';
import { Malformed } from './scan.ts';

/** A plain object on the wire, where it is a mapping. */
export function record<Shape extends z.ZodRawShape>(
  shape: Shape,
): z.ZodType<z.output<z.ZodObject<Shape>>> {
  return fields(z.object(shape));
}

export const bytes = z.instanceof(Uint8Array) as z.ZodType<Uint8Array>;
export const bytesOf = (length: number): z.ZodType<Uint8Array> =>
  bytes.refine((given) => given.length === length, `expected ${length} bytes`);
export const nothing = z.null();

/** The requests that one party serves: what is asked, what is answered, and what may stream before it. */
export type Service = Readonly<
  Record<string, { readonly ask: z.ZodType; readonly answer: z.ZodType; readonly item?: z.ZodType }>
>;

export type Ask<S extends Service, Name extends keyof S> = z.output<S[Name]['ask']>;
export type Answer<S extends Service, Name extends keyof S> = z.output<S[Name]['answer']>;
export type Item<S extends Service, Name extends keyof S> = z.output<NonNullable<S[Name]['item']>>;

export type Handlers<S extends Service, From> = {
  readonly [Name in keyof S]: (
    ask: Ask<S, Name>,
    from: From,
  ) => Answer<S, Name> | Promise<Answer<S, Name>>;
};

/** Checks a request against the service, and only then hands it over. */
export async function dispatch<S extends Service, From>(
  service: S,
  handlers: Handlers<S, From>,
  { name, body }: { readonly name: string; readonly body: unknown },
  from: From,
): Promise<unknown> {
  const request = Object.hasOwn(service, name) ? service[name] : undefined;
  const handler = handlers[name];
  if (!request || !handler) throw new Malformed('a request of an unknown kind');
  return handler(conform(request.ask, body) as Ask<S, string>, from);
}

export function checkAnswer<S extends Service, Name extends keyof S>(
  service: S,
  name: Name,
  answer: unknown,
): Answer<S, Name> {
  return conform((service[name] as S[string]).answer, answer) as Answer<S, Name>;
}
