export interface EventsTables {}
