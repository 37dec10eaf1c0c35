/** Text to render. */
export interface Source {
  /** Its name within its tree, which relative imports start from. Absent outside any tree. */
  readonly name?: string;
  /** Where it lies on this host. Absent for inline text. */
  readonly path?: string;
  /** What messages call it. */
  readonly label: string;
  readonly text: string;
}
