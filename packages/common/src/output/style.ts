import type { Paint } from './palette.ts';

/** How results are to look, from the command line and the config. */
export interface Style {
  readonly paint: Paint;
  /** `--out-indent`; negative puts JSON and YAML on one line. */
  readonly indent?: number | 'pretty';
  readonly state_output: string;
  readonly state_verbose: boolean;
  readonly state_output_diff: boolean;
  readonly state_output_profile: boolean;
}
