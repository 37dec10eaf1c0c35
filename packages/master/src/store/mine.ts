export interface MineTables {}
