export const scheduleKeys = {};
