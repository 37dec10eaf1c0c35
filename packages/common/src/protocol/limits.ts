/** Ids reach paths, commands and event tags. */
export const MINION_ID = /^\w[\w.@-]{0,254}$/;

export const MAX_ENROLMENT_BYTES = 16 * 1024;
export const MAX_FRAME_BYTES = 256 * 1024;
export const MAX_MESSAGE_BYTES = 64 * 2 ** 20;
/** A job's arguments, or its return: a message, less room for what goes round it. */
export const MAX_PAYLOAD_BYTES = MAX_MESSAGE_BYTES - 2 ** 20;
export const MAX_GRAINS_BYTES = 4 * 2 ** 20;
export const MAX_DEPTH = 256;
/** Decoded, an empty mapping of one byte takes some 200. */
export const MAX_NODES = 2_000_000;
/** For a message from a peer that has not logged in, or one that only wraps encoded bytes. */
export const FEW_NODES = 128;
/** In hexadecimal. Printing an integer takes more than linear time. */
export const MAX_INTEGER_DIGITS = 16_400;

/** How many requests a minion may have unanswered. */
export const REQUEST_WINDOW = 32;
/** How many frames ZeroMQ queues for one peer, each way. */
export const HIGH_WATER_MARK = 64;
export const FILE_CHUNK_BYTES = 240 * 1024;
export const MAX_NAMES_PER_LOOK_UP = 5000;

/** A peer is gone when this many of its heartbeats are missing. */
export const MISSED_BEATS = 3;
