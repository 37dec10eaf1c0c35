const digits = new Intl.NumberFormat('en', { maximumSignificantDigits: 3 });

/** Prints figures as they come, and counts the checks that fail. */
export class Report {
  failures = 0;

  heading(text: string): void {
    console.log(`\n${text}`);
  }

  figure(what: string, value: number, unit: string, remark = ''): void {
    const amount = `${digits.format(value).padStart(9)} ${unit.padEnd(3)}`;
    console.log(`  ${what.padEnd(58)}${amount}  ${remark}`.trimEnd());
  }

  /** A figure that must not be over `limit`. */
  target(what: string, value: number, unit: string, limit: number, remark = ''): void {
    const met = value <= limit;
    if (!met) this.failures += 1;
    const verdict = `${met ? 'within' : 'FAILED: over'} ${digits.format(limit)} ${unit}`.trimEnd();
    this.figure(what, value, unit, [verdict, remark].filter(Boolean).join('; '));
  }
}
