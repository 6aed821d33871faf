/** The sets of one filter's table, if it has `by`. Each holds 7 keys. */
export const MAX_TABLE_SETS = 2 ** 15;
export const MIN_TABLE_SETS = 2 ** 9;
/** The tables of a replica are made smaller to fit in this together, but no smaller than `MIN_TABLE_SETS`. */
export const ALL_TABLES_BYTES = 80 * 2 ** 20;
