export const UNITS = ['seconds', 'minutes', 'hours', 'days'] as const;

/** The keys of a `schedule` mapping that are settings for all its jobs. */
export const SETTINGS = ['enabled', 'splay', 'skip_during_range', 'skip_function'];
