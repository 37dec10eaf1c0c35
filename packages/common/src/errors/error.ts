/** Set by the launcher of a built program. It gives each place in a stack trace as a source file's. */
declare const brineMapStack: ((stack: string) => string) | undefined;

/** A fault in what a user gave, or on their host. It is shown as its message, with no stack. */
export class BrineError extends Error {}

/** The text to show for anything thrown. */
export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Whether `error` is a system error with one of these codes, such as `ENOENT`. */
export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Error && 'code' in error && codes.includes(String(error.code));
}

/** The result of `work`, or undefined if it throws an error that `isExcused`. */
function unless<T>(isExcused: (error: unknown) => boolean, work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (isExcused(error)) return undefined;
    throw error;
  }
}

/** The result of a system call, or undefined if it fails with one of these codes. */
export const unlessCode = <T>(codes: string[], call: () => T): T | undefined =>
  unless((error) => hasCode(error, ...codes), call);

/** The result of a file operation, or undefined when its path does not exist. */
export const unlessMissing = <T>(operation: () => T): T | undefined =>
  unlessCode(['ENOENT', 'ENOTDIR'], operation);

/** Like `unlessMissing`, also for a path that can name no file: a loop of links, or too long a name. */
export const unlessUnreachable = <T>(look: () => T): T | undefined =>
  unlessCode(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG'], look);

/** The result of `work`, or undefined if it refuses its input with a `BrineError`. */
export const unlessInvalid = <T>(work: () => T): T | undefined =>
  unless((error) => error instanceof BrineError, work);

/** Whether the message says all that a user needs: it is not a fault in Brine itself. */
export function isExpected(error: unknown): boolean {
  return error instanceof BrineError || (error instanceof Error && 'syscall' in error);
}

/** The text to log for anything thrown: a fault in Brine itself comes with its stack. */
export function stackOf(error: unknown): string {
  if (!(error instanceof Error) || isExpected(error)) return messageOf(error);
  const stack = String(error.stack);
  return typeof brineMapStack === 'undefined' ? stack : brineMapStack(stack);
}

/** What `work` gives, or undefined if the system refuses it or its file is gone. */
export const unlessExpected = <T>(work: () => T): T | undefined => unless(isExpected, work);

/** The result of `work`. Whatever it throws becomes a `BrineError` whose message begins with `lead`. */
export function failingAs<T>(lead: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw new BrineError(`${lead}: ${messageOf(error)}`);
  }
}

/** Why `work` failed, or undefined if it did not. */
export async function failureOf(work: Promise<unknown>): Promise<string | undefined> {
  try {
    await work;
    return undefined;
  } catch (error) {
    if (error instanceof BrineError) return error.message;
    throw error;
  }
}
