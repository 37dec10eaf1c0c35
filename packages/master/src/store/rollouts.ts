export interface RolloutsTables {}
