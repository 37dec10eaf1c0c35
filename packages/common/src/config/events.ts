export const masterEventKeys = {};
export const minionEventKeys = {};
