/** How deep lists and mappings may nest in data that is read or written as text. */
export const MAX_DEPTH = 200;
export const TOO_DEEP = `the data is nested more than ${MAX_DEPTH} levels deep`;

/** Python's own limit. Reading a longer number takes quadratic time. */
export const MAX_DIGITS = 4300;
export const TOO_MANY_DIGITS = `a number has more than ${MAX_DIGITS} digits`;
